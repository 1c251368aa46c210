// What is known about a release from before this run.
import { looksNamespaced } from "../../kinds/kinds";
import { isLive } from "../../kube/reader";
import { keyOf, refOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import type { Desired } from "../../model/program";
import { hookEvents } from "../../model/release";
import type { ChartOrigin, Release, ReleaseRecord } from "../../model/release";
import type { ObjectRecord, PublicRecord, State } from "../../model/state";
import type { Scope } from "../../plan/scope";

export type ChartObject = Desired & { readonly chart: ChartOrigin };

type Past = Pick<State, "records" | "releases">;

export interface ReleasePast {
  readonly stored?: ReleaseRecord;
  /** By id, also for what the chart does not render now. */
  readonly records: Map<string, ObjectRecord>;
  /** By id, the hooks that an earlier kubesteady recorded as ordinary objects. */
  readonly hookRecords: Map<string, ObjectRecord>;
}

/** A CRD alone does not count, since it outlives its release. */
export const hasPast = ({ stored, records }: ReleasePast) =>
  stored !== undefined || [...records.values()].some(({ keep }) => !keep);

/** A chart's objects all name a namespace, also those of kinds that have none. */
export function findByKey<T>(byKey: ReadonlyMap<string, T>, manifest: KubeDocument): T | undefined {
  const ref = refOf(manifest);
  return byKey.get(keyOf(ref)) ?? byKey.get(keyOf({ ...ref, namespace: undefined }));
}

export const chartObjectId = ({ chart }: ChartObject) => chart.id;
export const recordsByKey = <T extends PublicRecord>(records: readonly T[]) =>
  new Map(records.filter(({ dropped }) => !dropped).map((record) => [keyOf(record.ref), record]));

/** The state of the resource that had these objects before it was renamed, or they were moved. */
async function stateElsewhere({ stack, marks }: Scope, objects: readonly ChartObject[]): Promise<Past | undefined> {
  for (const { owner, records } of (await stack.inventory())?.resources ?? []) {
    const byKey = recordsByKey(records);
    if (owner === marks.owner || !objects.some(({ manifest, keep }) => !keep && findByKey(byKey, manifest))) continue;
    const opened = [...byKey.values()].map(async (record) => {
      const applied = await stack.lastApplied(owner, record.uid);
      return applied ? { ...record, applied } : [];
    });
    return { records: (await Promise.all(opened)).flat(), releases: await stack.lastReleases(owner) };
  }
  return undefined;
}

export async function historyOf(
  scope: Scope,
  release: Release,
  objects: readonly ChartObject[],
  state: Past | undefined,
): Promise<ReleasePast> {
  const releaseIn = (past?: Past) =>
    past?.releases?.find(({ name, pending }) => name === release.name && pending !== "delete");
  const own = state?.records ?? [];
  const ownByKey = recordsByKey(own);
  const isNewHere = !releaseIn(state) && !objects.some(({ manifest, keep }) => !keep && findByKey(ownByKey, manifest));
  const elsewhere = isNewHere ? await stateElsewhere(scope, objects) : undefined;
  const byKey = elsewhere ? recordsByKey([...elsewhere.records, ...own]) : ownByKey;
  const stored = releaseIn(state) ?? releaseIn(elsewhere);

  const records = new Map<string, ObjectRecord>();
  // Earlier releases of kubesteady did not record where an object came from.
  for (const id of release.offlineOnly ?? []) {
    const withoutNamespace = id.replace(/\/.*?\//, "//");
    const record = byKey.get(id) ?? byKey.get(withoutNamespace);
    if (record && !stored) records.set(id, record);
  }
  for (const record of byKey.values()) {
    const { chart } = record.applied;
    if (chart?.release === release.name) records.set(chart.id, record);
  }
  for (const object of objects.filter((candidate) => !records.has(chartObjectId(candidate)))) {
    const record = findByKey(byKey, object.manifest);
    if (record) records.set(chartObjectId(object), record);
  }
  const hookRecords = release.hooks.flatMap(({ id, manifest }) => {
    const record = findByKey(ownByKey, manifest);
    return record && hookEvents(record.applied.declared) ? [[id, record] as const] : [];
  });
  return { stored, records, hookRecords: new Map(hookRecords) };
}

/** Those that exist and may be read, by id. */
export async function readLive(
  { session, marks }: Scope,
  objects: readonly { id: string; manifest: KubeDocument }[],
): Promise<Map<string, KubeDocument>> {
  const refFor = (manifest: KubeDocument) => ({
    ...refOf(manifest),
    ...(!looksNamespaced(manifest) && { namespace: undefined }),
  });
  const refs = objects.map(({ manifest }) => refFor(manifest));
  const readings = await session?.reader.read(refs, marks.stack, true);
  return new Map(
    objects.flatMap(({ id, manifest }) => {
      const live = readings?.get(keyOf(refFor(manifest)));
      return isLive(live) ? [[id, live] as const] : [];
    }),
  );
}
