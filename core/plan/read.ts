// Reads what a resource declares and records.
import type { Resource } from "../kube/discovery";
import { isApiError } from "../kube/errors";
import type { Reading } from "../kube/reader";
import type { ClusterSession } from "../kube/session";
import { UserError } from "../model/errors";
import { keyOf } from "../model/object";
import type { Ref, Type } from "../model/object";
import { isCertainlySameCluster, isSameCluster } from "../model/state";
import type { PublicRecord, RecordedState } from "../model/state";
import { isSwitchedOn } from "../model/switches";
import { shouldExist } from "./object/ownership";

/** Looks these kinds up, once each. The answer is undefined for one that the cluster does not serve. */
export async function servedKinds(
  session: ClusterSession | undefined,
  types: readonly Type[],
): Promise<(type: Type) => Resource | undefined> {
  const id = ({ apiVersion, kind }: Type) => `${apiVersion} ${kind}`;
  const distinct = [...new Map(types.map((type) => [id(type), type]))];
  const found = new Map(
    await Promise.all(distinct.map(async ([key, type]) => [key, await session?.cluster.discovery.find(type)] as const)),
  );
  return (type) => found.get(id(type));
}

/**
 * Records with each object's identity as the server has it. Earlier releases recorded a guessed namespace for a
 * cluster-scoped object whose kind was installed during the up, and the object would then pass for two.
 */
export async function withTrueRefs<T extends PublicRecord>(
  session: ClusterSession | undefined,
  records: readonly T[],
): Promise<T[]> {
  const served = await servedKinds(
    session,
    records.map(({ ref }) => ref),
  );
  const corrected = records.map((record): T => {
    if (record.ref.namespace === undefined || served(record.ref)?.namespaced !== false) return record;
    const { applied } = record;
    const unscoped = <Copy>(copy: Copy) =>
      copy && { ...copy, metadata: { ...(copy as { metadata?: object }).metadata, namespace: undefined } };
    return {
      ...record,
      ref: { ...record.ref, namespace: undefined },
      applied: applied && { ...applied, declared: unscoped(applied.declared), observed: unscoped(applied.observed) },
    };
  });
  // Of two records that are now one, the one that is still declared wins.
  const declared = new Set(corrected.filter(({ dropped }) => !dropped).map(({ ref }) => keyOf(ref)));
  return corrected.filter(({ ref, dropped }) => !dropped || !declared.has(keyOf(ref)));
}

/** On another cluster every object looks deleted, so an up would build a second copy and a destroy would forget the first. */
async function assertSameCluster(
  { cluster }: ClusterSession,
  state: RecordedState,
  readings: Map<string, Reading>,
): Promise<void> {
  const isThere = ({ ref, uid }: PublicRecord) => {
    const reading = readings.get(keyOf(ref));
    return !isApiError(reading) && reading?.metadata.uid === uid;
  };
  if (state.records.length === 0 || state.records.some(isThere) || isSwitchedOn("KUBESTEADY_NEW_CLUSTER")) return;
  const [was, now] = [state.cluster, await cluster.identify()];
  // That none of them is there is itself a sign of another cluster, and only proof outweighs it.
  const areMissing = state.records.some(
    (record) => shouldExist(record) && !isApiError(readings.get(keyOf(record.ref))),
  );
  if ((areMissing ? isCertainlySameCluster : isSameCluster)(was, now)) return;
  const found = isSameCluster(was, now)
    ? `none of them is at ${now.server}, where the kubeconfig now leads. That may be another cluster, as kube-system cannot be read to tell`
    : `the kubeconfig now leads to a different cluster, at ${now.server}`;
  throw new UserError(
    `These objects were deployed to the cluster at ${was.server}, and ${found}. ` +
      "Select the right context. If the cluster was rebuilt, run once with KUBESTEADY_NEW_CLUSTER=1.",
  );
}

/** Reads what the state records and what the program declares, on the cluster that the state is about. */
export async function readObjects(
  session: ClusterSession,
  stack: string,
  state?: RecordedState,
  declared: readonly { ref: Ref }[] = [],
): Promise<Map<string, Reading>> {
  const refs = new Map([...(state?.records ?? []), ...declared].map(({ ref }) => [keyOf(ref), ref]));
  const readings = await session.reader.read([...refs.values()], stack, declared.length === 0);
  if (state) await assertSameCluster(session, state, readings);
  return readings;
}
