// A release changes only when its chart or its values do. Until then its objects are declared as they were last applied,
// whatever a new render makes of `lookup`, `.Capabilities` or `.Release.IsUpgrade`.
import { Draft } from "../../merge/draft";
import { normalize } from "../../merge/normalize";
import { setAt, valueAt } from "../../model/json";
import { changedLeaves, digestOf } from "../../model/leaves";
import type { KubeDocument } from "../../model/object";
import type { ChartOrigin, Release, ReleaseRecord, Variant } from "../../model/release";
import type { ObjectRecord } from "../../model/state";
import { asApplied, counterpart } from "../generated/fields";
import type { RenderedObject } from "../generated/candidate";
import type { Scope } from "../../plan/scope";
import { withAppliedAnswers } from "./as-applied";
import { chartObjectId, readLive } from "./history";
import type { ChartObject, ReleasePast } from "./history";

export function asRecorded(
  { applied, hashed, keep }: ObjectRecord,
  chart: ChartOrigin,
  now?: ChartObject,
): ChartObject {
  const { declared: manifest, secrets = [], sensitive } = applied;
  return { manifest, recordedSecrets: secrets, sensitive, hashed, keep: now?.keep ?? keep, origin: now?.origin, chart };
}

/**
 * For a record with no digest to go by: whether the same chart and values could have made it. Earlier releases of
 * kubesteady rendered every chart as a first install, with no cluster to ask.
 */
export function matchesRecord(
  { rules }: Scope,
  { manifest, variants }: RenderedObject,
  { ref, applied }: ObjectRecord,
): boolean {
  const { declared, observed = declared } = applied;
  const spelled = (object: KubeDocument) => normalize({ manifest: object }, ref.namespace);
  const now = spelled(manifest);
  if (!new Draft(now, applied, observed as KubeDocument, rules.for(ref)).edited) return true;
  if (!variants.offlineManifest) return false;

  // What is generated differs in any two renders, and has been settled in `manifest` already.
  const then = spelled(variants.offlineManifest).manifest;
  const unexplained = [...changedLeaves(then, declared), ...changedLeaves(declared, then)];
  return unexplained.every(({ pointer }) => valueAt(now.manifest, pointer) === valueAt(declared, pointer));
}

/** A value that the chart takes from the live object is no drift: under Helm, too, a rotated password stays. */
async function followOwnLookups(
  scope: Scope,
  release: Release,
  pairs: [ChartObject, ChartObject][],
): Promise<Map<ChartObject, ChartObject>> {
  const moved = ([now, recorded]: [ChartObject, ChartObject]) => {
    const { lookedUp, offline = [] } = release.variants[chartObjectId(now)] ?? {};
    return (lookedUp ? offline : [])
      .map(({ pointer }) => asApplied(now.manifest, pointer))
      .filter((pointer) => pointer.length > 0 && valueAt(recorded.manifest, pointer) !== undefined)
      .filter(
        (pointer) => counterpart(recorded.manifest, pointer, now.manifest) !== valueAt(recorded.manifest, pointer),
      );
  };
  const affected = pairs.filter((pair) => moved(pair).length > 0);
  const lives = await readLive(
    scope,
    affected.map(([now, { manifest }]) => ({ id: chartObjectId(now), manifest })),
  );
  return new Map(
    affected.map(([now, recorded]) => {
      const manifest = structuredClone(recorded.manifest);
      for (const pointer of moved([now, recorded])) {
        const live = counterpart(manifest, pointer, lives.get(chartObjectId(now)));
        if (live !== undefined && live === counterpart(manifest, pointer, now.manifest)) setAt(manifest, pointer, live);
      }
      return [recorded, { ...recorded, manifest }];
    }),
  );
}

/** `objects` are as rendered now, with generated values kept. `fresh` are the same from before that. */
export async function unchangedObjects(
  scope: Scope,
  release: Release,
  objects: readonly ChartObject[],
  fresh: readonly ChartObject[],
  { stored, records }: ReleasePast,
): Promise<ChartObject[]> {
  const pairs: [ChartObject, ChartObject][] = [];
  const declared = objects.flatMap((object): ChartObject[] => {
    const record = records.get(chartObjectId(object));
    if (!record) {
      const onlyInUpgrades = stored ? !stored.rendered.includes(chartObjectId(object)) : !object.keep;
      return onlyInUpgrades ? [] : [object];
    }
    const { chart, declared: manifest } = record.applied;
    // A held object has missed revisions, and a cluster may have stopped serving a version.
    const isCurrent = !stored || chart?.revision === stored.revision;
    const isServed = manifest.apiVersion === object.manifest.apiVersion;
    if (!isCurrent || !isServed || becameSecret(release, object, record)) return [object];
    if (stored && chart?.edits !== object.chart.edits) {
      const { manifest: transformed } = fresh.find((other) => chartObjectId(other) === chartObjectId(object)) ?? object;
      return [withAppliedAnswers(object, transformed, release.variants[chartObjectId(object)] ?? {}, record, true)];
    }
    const recorded = asRecorded(record, object.chart, object);
    pairs.push([object, recorded]);
    return [recorded];
  });

  const rendered = new Set(release.rendered);
  const revision = stored?.revision ?? 1;
  const noLongerRendered = [...records]
    // What a rollback has left of a later revision is no part of this one.
    .filter(([id, { keep, applied }]) => !rendered.has(id) && !keep && (applied.chart?.revision ?? 0) <= revision)
    .map(([id, record]) => asRecorded(record, { release: release.name, id, revision }));
  const followed = await followOwnLookups(scope, release, pairs);
  return [...declared.map((object) => followed.get(object) ?? object), ...noLongerRendered];
}

/** A new `transform` may overwrite a generated field, move it, or stop overwriting it. */
export function withEditedVariants(
  stored: ReleaseRecord,
  release: Release,
  objects: readonly ChartObject[],
  { records }: ReleasePast,
): ReleaseRecord {
  const variants = { ...stored.variants };
  for (const { chart } of objects) {
    const record = records.get(chart.id);
    if (!record || record.applied.chart?.edits === chart.edits) continue;
    const now = release.variants[chart.id]?.generated ?? [];
    // A field that only the install generated is missing from a later render too, and stays generated.
    const stays = ({ pointer }: Variant) =>
      !now.some((variant) => variant.pointer.join() === pointer.join()) &&
      !chart.editedKeys?.includes(digestOf(`${pointer.findLast((key) => typeof key === "string")}`));
    const then = variants[chart.id];
    if (then || now.length > 0)
      variants[chart.id] = { ...then, generated: [...now, ...(then?.generated ?? []).filter(stays)] };
  }
  return { ...stored, variants };
}

/** With a digest, `edits` says this. */
function becameSecret(release: Release, object: ChartObject, { applied }: ObjectRecord): boolean {
  if (applied.chart || applied.secrets || applied.sensitive) return false;
  const { generated = [], offline = [] } = release.variants[chartObjectId(object)] ?? {};
  const varying = new Set([...generated, ...offline].map(({ pointer }) => pointer.join()));
  return object.secrets?.some((pointer) => pointer.length > 0 && !varying.has(pointer.join())) ?? false;
}
