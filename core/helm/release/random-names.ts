// In a takeover, an object whose name the chart generates cannot be read by that name. Helm's marks lead to it.
import { looksNamespaced } from "../../kinds/kinds";
import { catchApiError, isApiError } from "../../kube/errors";
import { UserError } from "../../model/errors";
import type { KubeDocument } from "../../model/object";
import { hookEvents } from "../../model/release";
import type { Hook, Release } from "../../model/release";
import { patternOf } from "../generated/text";
import type { Scope } from "../../plan/scope";

/** By id, what Helm installed for those of `parts` that have a generated name. */
export async function findRandomlyNamed(
  { session }: Scope,
  release: Release,
  parts: readonly Pick<Hook, "id" | "manifest">[],
): Promise<Map<string, KubeDocument>> {
  const found = new Map<string, KubeDocument>();
  const taken = new Set(parts.map(({ manifest }) => `${manifest.kind}/${manifest.metadata.name}`));
  const isOfRelease = ({ metadata: { annotations = {} } }: KubeDocument) =>
    `${annotations["meta.helm.sh/release-namespace"]}/${annotations["meta.helm.sh/release-name"]}` ===
    release.name.split(" ")[0];

  for (const { id, manifest } of parts) {
    const variant = release.variants[id]?.generated?.find(({ pointer }) => pointer.join() === "metadata,name");
    if (!session || !variant || hookEvents(manifest)) continue;
    const { kind, metadata } = manifest;
    const namespace = looksNamespaced(manifest) ? metadata.namespace : undefined;
    const lives = await catchApiError(
      session.cluster.list(manifest, { namespace, labelSelector: "app.kubernetes.io/managed-by=Helm" }),
    );
    if (isApiError(lives)) continue;

    const { fixed } = patternOf(metadata.name, `${variant.other}`);
    const fits = (name: string) => name.length === metadata.name.length && fixed.every((piece) => name.includes(piece));
    const matches = lives.filter(
      (live) => isOfRelease(live) && fits(live.metadata.name) && !taken.has(`${kind}/${live.metadata.name}`),
    );
    if (matches.length > 1) {
      const names = matches.map((live) => live.metadata.name).join(", ");
      throw new UserError(
        `The release ${release.name} generates the name of a ${kind}, and Helm has installed several that fit: ${names}. Delete those that are not needed, or give each its live name with transform.`,
      );
    }
    if (!matches[0]) continue;
    found.set(id, matches[0]);
    taken.add(`${kind}/${matches[0].metadata.name}`);
  }
  return found;
}
