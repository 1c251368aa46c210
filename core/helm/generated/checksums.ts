// A checksum of a Secret with generated data is itself new in every render. It has to change when that Secret does, which
// rolls the pods, and at no other time.
import { isConfig } from "../../kinds/kinds";
import { referencesIn } from "../../kinds/references";
import { keysOf, valueAt } from "../../model/json";
import type { Json, Pointer } from "../../model/json";
import { FIELD_MANAGER } from "../../model/marks";
import type { KubeDocument } from "../../model/object";
import type { Variant, Variants } from "../../model/release";
import { counterpart } from "./fields";
import type { RenderedObject } from "./candidate";

export function isChecksum(manifest: KubeDocument, { pointer, other }: Variant): boolean {
  const [mine, theirs] = [`${valueAt(manifest, pointer)}`, `${other}`];
  return mine.length === theirs.length && [mine, theirs].every((text) => /^[0-9a-f]{8,}$/.test(text));
}

const varying = ({ generated = [], offline = [] }: Variants) =>
  [...generated, ...offline].map(({ pointer }) => pointer);

function dataChanges(
  { manifest, variants }: RenderedObject,
  previous: KubeDocument | undefined,
  onlyVarying: boolean,
): boolean {
  const allData = ["data", "stringData", "binaryData"].flatMap((map) =>
    [...keysOf(manifest[map], previous?.[map])].map((key) => [map, key]),
  );
  const pointers = onlyVarying ? varying(variants).filter((pointer) => pointer.length === 2) : allData;
  return pointers.some((at) => counterpart(manifest, at, manifest) !== counterpart(manifest, at, previous));
}

/** A checksum that is generated covers config that is generated: what the object uses of that, or else any of it. */
function coveredConfig({ manifest }: RenderedObject, all: readonly RenderedObject[]): RenderedObject[] {
  const used = new Set(referencesIn(manifest).map(({ kind, name }) => `${kind}/${name}`));
  const isUsed = (config: RenderedObject) => used.has(`${config.manifest.kind}/${config.manifest.metadata.name}`);
  const configs = all.filter(
    ({ manifest: config, variants }) => isConfig(config) && (variants.generated?.length || variants.lookedUp),
  );
  return configs.some(isUsed) ? configs.filter(isUsed) : configs;
}

function checksumIsOutdated(
  candidate: RenderedObject,
  { pointer, standalone }: Variant,
  all: readonly RenderedObject[],
): boolean {
  // The predictable copy of the chart has the same checksum for the same inputs. A list's items may have moved.
  const predicted = candidate.variants.offline?.find((variant) => variant.pointer.join() === pointer.join())?.other;
  const earlier = candidate.previousVariants?.offline?.filter(({ pointer: at }) => at.at(-1) === pointer.at(-1)) ?? [];
  const canCompare = predicted !== undefined && earlier.length > 0;
  if (canCompare && !earlier.some(({ other }) => other === predicted)) return true;
  return (
    !standalone && coveredConfig(candidate, all).some((config) => dataChanges(config, config.previous, canCompare))
  );
}

/** Whether we wrote it, and not `kubectl rollout undo`, whose checksum is that of older config. */
function isOurs({ metadata }: KubeDocument, pointer: Pointer): boolean {
  const end = pointer.findIndex((key) => typeof key === "number");
  const keys = (end < 0 ? pointer : pointer.slice(0, end)).map((key) => `f:${key}`);
  const entries = metadata.managedFields?.filter(({ manager }) => manager === FIELD_MANAGER) ?? [];
  return entries.some(({ fieldsV1 }) => valueAt(fieldsV1, keys) !== undefined);
}

/** Undefined if the checksum must be new. Call it once all other generated values are settled. */
export function checksumToKeep(
  candidate: RenderedObject,
  variant: Variant,
  all: readonly RenderedObject[],
): Json | undefined {
  const { manifest, live, previous } = candidate;
  const [inCluster, recorded] = [live, previous].map((version) => counterpart(manifest, variant.pointer, version));
  const isNewerThanState =
    live && inCluster !== undefined && (live === previous || (inCluster !== recorded && isOurs(live, variant.pointer)));
  if (!isNewerThanState) return checksumIsOutdated(candidate, variant, all) ? undefined : (inCluster ?? recorded);
  // It goes with the config that is live.
  const changes = (config: RenderedObject) => dataChanges(config, config.live ?? config.previous, false);
  return !variant.standalone && coveredConfig(candidate, all).some(changes) ? undefined : inCluster;
}
