// Once `transform` and content hashes have had their say, takes hooks out of the sources and describes each release.
import { groupBy } from "../../model/group";
import { isContainer, valueAt, walk } from "../../model/json";
import type { Json } from "../../model/json";
import { groupKind } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import type { Release } from "../../model/release";
import type { RenderedRelease, Rendering, Source } from "../../sources/document";
import { canonicalJson, changedLeaves, digestOf } from "../../model/leaves";
import type { ChartSource } from "./saved-render";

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

function hooksAndVariants(sources: ChartSource[]): Pick<Release, "hooks" | "variants"> {
  const hooks = sources
    .filter(({ rendering }) => rendering.role === "hook")
    .map(({ manifest, secrets, rendering }) => ({
      id: rendering.id,
      manifest,
      secrets,
      edits: digestEdits(manifest, rendering, new Set()),
    }));
  const variants = sources
    .map(({ rendering }) => [rendering.id, rendering.variants] as const)
    .filter(
      ([, { generated, offline, ...rest }]) =>
        generated?.length || offline?.length || Object.values(rest).some(Boolean),
    );
  return { hooks, variants: Object.fromEntries(variants) };
}

function toRelease(
  { secretValues, chartName, hasRetry, ...release }: RenderedRelease,
  sources: ChartSource[],
): Release {
  const retry = hasRetry ? hooksAndVariants(sources.filter(({ rendering }) => rendering.forRetry)) : undefined;
  return { ...release, ...hooksAndVariants(sources.filter(({ rendering }) => !rendering.forRetry)), retry };
}

/** What a chart only brings along, a CRD or its Namespace, gives way to the set's own, and then to an earlier chart's. */
function superfluousIn(all: readonly Source[]): Set<Source> {
  const objects = all.filter(({ rendering }) => rendering?.role !== "hook");
  const groups = groupBy(objects, ({ manifest }) => `${groupKind(manifest)}/${manifest.metadata.name}`);
  return new Set(
    groups.flatMap((group) => group.filter(({ keep }) => keep).slice(group.every(({ keep }) => keep) ? 1 : 0)),
  );
}

const isFromChart = (source: Source): source is ChartSource => source.rendering !== undefined;

export function collectReleases(all: readonly Source[]): { sources: Source[]; releases?: Release[] } {
  const charted = all.filter(isFromChart);
  if (charted.length === 0) return { sources: [...all] };
  const names = distinctNames(charted.map(({ rendering }) => rendering.release));
  // A content hash of generated data is as random as that data.
  const unstable = new Set<Json>(
    charted
      .filter(({ hashed, rendering }) => hashed && rendering.variants.generated?.length)
      .map(({ manifest }) => manifest.metadata.name),
  );
  const superfluous = superfluousIn(all);

  const sources = all.flatMap((source): Source[] => {
    const { rendering, ...rest } = source;
    if (!rendering) return [source];
    if (rendering.role === "hook" || superfluous.has(source)) return [];
    const edits = digestEdits(source.manifest, rendering, unstable);
    const editedKeys = digestEditedKeys(source.manifest, rendering);
    const release = names.get(rendering.release) ?? rendering.release.name;
    return [{ ...rest, chart: { release, id: rendering.id, edits, editedKeys } }];
  });
  const releases = [...names].map(([release, name]) =>
    toRelease(
      { ...release, name },
      charted.filter(({ rendering }) => rendering.release === release),
    ),
  );
  return { sources, releases };
}
