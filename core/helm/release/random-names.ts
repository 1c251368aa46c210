// An object whose name the chart generates cannot be read by that name. Where the state does not know it, as in a takeover
// or after a killed update, Helm's marks or ours lead to it.
import { looksNamespaced } from "../../kinds/kinds";
import { catchApiError, isApiError } from "../../kube/errors";
import { UserError } from "../../model/errors";
import { OWNER_LABEL, writtenByUs } from "../../model/marks";
import type { KubeDocument } from "../../model/object";
import { hookEvents } from "../../model/release";
import type { Hook, Release } from "../../model/release";
import { patternOf } from "../generated/text";
import type { Scope } from "../../plan/scope";

interface Search {
  /** The objects that are accounted for. */
  readonly taken: readonly KubeDocument[];
  readonly mayBeHelms: boolean;
}

/** By id, what is live for those of `parts` that have a generated name. */
export async function findRandomlyNamed(
  { session, marks }: Scope,
  release: Release,
  parts: readonly Pick<Hook, "id" | "manifest">[],
  search: Search,
): Promise<Map<string, KubeDocument>> {
  const found = new Map<string, KubeDocument>();
  const taken = new Set(search.taken.map(({ kind, metadata }) => `${kind}/${metadata.name}`));
  const isOfRelease = ({ metadata: { annotations = {} } }: KubeDocument) =>
    `${annotations["meta.helm.sh/release-namespace"]}/${annotations["meta.helm.sh/release-name"]}` ===
    release.name.split(" ")[0];

  for (const { id, manifest } of parts) {
    const variant = release.variants[id]?.generated?.find(({ pointer }) => pointer.join() === "metadata,name");
    if (!session || !variant || hookEvents(manifest)) continue;
    const { kind, metadata } = manifest;
    const namespace = looksNamespaced(manifest) ? metadata.namespace : undefined;
    const list = async (labelSelector: string) => {
      const answer = await catchApiError(session.cluster.list(manifest, { namespace, labelSelector }));
      return isApiError(answer) ? [] : answer;
    };
    const ours = await list(`${OWNER_LABEL}=${marks.owner}`);
    const helms = search.mayBeHelms
      ? await list(`app.kubernetes.io/managed-by=Helm,${OWNER_LABEL}!=${marks.owner}`)
      : [];
    const lives = [...ours.filter(writtenByUs), ...helms.filter(isOfRelease)];

    const { fixed } = patternOf(metadata.name, `${variant.other}`);
    const fits = (name: string) => name.length === metadata.name.length && fixed.every((piece) => name.includes(piece));
    const matches = lives.filter((live) => fits(live.metadata.name) && !taken.has(`${kind}/${live.metadata.name}`));
    if (matches.length > 1) {
      const names = matches.map((live) => live.metadata.name).join(", ");
      throw new UserError(
        `The release ${release.name} generates the name of a ${kind}, and the cluster has several that fit: ${names}. Delete those that are not needed, or give each its live name with transform.`,
      );
    }
    if (!matches[0]) continue;
    found.set(id, matches[0]);
    taken.add(`${kind}/${matches[0].metadata.name}`);
  }
  return found;
}
