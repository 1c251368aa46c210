// Once `transform` and content hashes have had their say, takes hooks out of the sources and describes each release.
import { groupBy } from "../../model/group";
import { isContainer, valueAt, walk } from "../../model/json";
import type { Json } from "../../model/json";
import type { KubeDocument } from "../../model/object";
import type { Release, Variants } from "../../model/release";
import type { Source } from "../../sources/document";
import { canonicalJson, changedLeaves, digestOf } from "../../model/leaves";
import { withoutRepeats } from "./output";
import type { Rendered } from "./output";

export interface RenderedRelease extends Omit<Release, "hooks" | "variants" | "retry"> {
  /** Its install hooks were rendered once more, as an install. */
  readonly hasRetry: boolean;
  readonly chartName: string;
  /** Which of the values are secret. Making one secret changes how objects are stored, and is no upgrade. */
  readonly secretValues: string;
}

/** What a source from a chart carries along. */
export interface Rendering extends Pick<Rendered, "role"> {
  readonly release: RenderedRelease;
  readonly id: string;
  /** As the chart rendered it. */
  readonly original: KubeDocument;
  readonly variants: Variants;
  /** A hook from that render. */
  readonly forRetry?: boolean;
}

/** A digest of what was done to an object since the chart rendered it. What varies by itself is left out. */
function digestEdits(manifest: KubeDocument, { original, variants, release }: Rendering, unstable: Set<Json>): string {
  const varying = new Set(
    [...(variants.generated ?? []), ...(variants.offline ?? [])].map(({ pointer }) => pointer.join()),
  );
  const edits: Json[] = [];
  if (manifest !== original) {
    walk(manifest, (value, pointer) => {
      const before = valueAt(original, pointer);
      const isEdit = isContainer(value) ? !isContainer(before) : value !== before;
      const isLiteral = !isContainer(value) && !varying.has(pointer.join()) && !unstable.has(value);
      if (isEdit) edits.push(["set", pointer.join(), isLiteral ? value : null]);
    });
    walk(original, (_value, pointer) => {
      if (valueAt(manifest, pointer) === undefined) edits.push(["removed", pointer.join()]);
    });
  }
  return digestOf(canonicalJson([release.secretValues, edits.map(canonicalJson).sort()]));
}

function digestEditedKeys(manifest: KubeDocument, { original }: Rendering): string[] | undefined {
  const keys = changedLeaves(manifest, original).map(({ pointer }) =>
    pointer.findLast((key) => typeof key === "string"),
  );
  return keys.length > 0 ? [...new Set(keys)].map((key) => digestOf(`${key}`)) : undefined;
}

/** The charts of one set have the same release name unless they are given their own. */
function distinctNames(releases: readonly RenderedRelease[]): Map<RenderedRelease, string> {
  const names = new Map<RenderedRelease, string>();
  for (const sameName of groupBy([...new Set(releases)], ({ name }) => name)) {
    for (const sameChart of groupBy(sameName, ({ chartName }) => chartName)) {
      sameChart.forEach((release, index) => {
        const chart = sameName.length > 1 ? ` (${release.chartName}${index > 0 ? ` ${index + 1}` : ""})` : "";
        names.set(release, release.name + chart);
      });
    }
  }
  return names;
}

function hooksAndVariants(sources: Source[]): Pick<Release, "hooks" | "variants"> {
  const hooks = sources
    .filter(({ rendering }) => rendering!.role === "hook")
    .map(({ manifest, secrets, rendering }) => ({
      id: rendering!.id,
      manifest,
      secrets,
      edits: digestEdits(manifest, rendering!, new Set()),
    }));
  const variants = sources
    .map(({ rendering }) => [rendering!.id, rendering!.variants] as const)
    .filter(([, found]) => found.generated?.length || found.offline?.length || found.offlineManifest || found.lookedUp);
  return { hooks, variants: Object.fromEntries(variants) };
}

function toRelease({ secretValues, chartName, hasRetry, ...release }: RenderedRelease, sources: Source[]): Release {
  const retry = hasRetry ? hooksAndVariants(sources.filter(({ rendering }) => rendering!.forRetry)) : undefined;
  return { ...release, ...hooksAndVariants(sources.filter(({ rendering }) => !rendering!.forRetry)), retry };
}

export function collectReleases(all: readonly Source[]): { sources: Source[]; releases?: Release[] } {
  const charted = all.filter(({ rendering }) => rendering);
  if (charted.length === 0) return { sources: [...all] };
  const names = distinctNames(charted.map(({ rendering }) => rendering!.release));
  // A content hash of generated data is as random as that data.
  const unstable = new Set<Json>(
    charted
      .filter(({ hashed, rendering }) => hashed && rendering!.variants.generated?.length)
      .map(({ manifest }) => manifest.metadata.name),
  );
  const crds = charted
    .filter(({ keep }) => keep)
    .map((source) => ({ source, manifest: source.manifest, role: "crd" as const }));
  const firstCrds = new Set(withoutRepeats(crds).map(({ source }) => source));

  const sources = all.flatMap((source): Source[] => {
    const { rendering, ...rest } = source;
    if (!rendering) return [source];
    if (rendering.role === "hook" || (source.keep && !firstCrds.has(source))) return [];
    const edits = digestEdits(source.manifest, rendering, unstable);
    const editedKeys = digestEditedKeys(source.manifest, rendering);
    return [{ ...rest, chart: { release: names.get(rendering.release)!, id: rendering.id, edits, editedKeys } }];
  });
  const releases = [...names].map(([release, name]) =>
    toRelease(
      { ...release, name },
      charted.filter(({ rendering }) => rendering!.release === release),
    ),
  );
  return { sources, releases };
}
