// Reads the part of the cluster that a question to the graph needs. Nothing is read until someone asks.
import { isCrd, isNamespace, isStatefulSet } from "../kinds/kinds";
import type { ServedApis } from "../kube/discovery";
import { catchApiError, isApiError } from "../kube/errors";
import type { ClusterSession } from "../kube/session";
import { groupBy } from "../model/group";
import { dig } from "../model/json";
import { groupKind, groupOf, refOf, uidOf } from "../model/object";
import type { KubeDocument, Type } from "../model/object";
import { Graph } from "./graph";
import type { Unread } from "./graph";
import { BYPRODUCTS, isClaim, isVolume, ownerRefsOf, VOLUME } from "./owners";
import type { OwnerRef } from "./owners";
import { isPodClass } from "./uses";

const inApps = (...kinds: string[]) => kinds.map((kind) => ({ apiVersion: "apps/v1", kind }));
export const POD = { apiVersion: "v1", kind: "Pod" };
export const WORKLOADS = inApps("Deployment", "StatefulSet", "DaemonSet");
/** Pods, and whatever can start one. `kubectl rollout undo` goes back to a ReplicaSet or a ControllerRevision. */
export const PODS_AND_MAKERS = [
  ...WORKLOADS,
  ...inApps("ReplicaSet", "ControllerRevision"),
  { apiVersion: "batch/v1", kind: "Job" },
  { apiVersion: "batch/v1", kind: "CronJob" },
  POD,
];

/** In milliseconds. Pulumi calls for many resources at once, and they share what was read this recently. */
const SHARED_FOR = 1000;

const sharedBySession = new WeakMap<ClusterSession, Map<string, { since: number; answer: Promise<unknown> }>>();

function shared<T>(
  session: ClusterSession,
  key: string,
  fresh: boolean | undefined,
  ask: () => Promise<T>,
): Promise<T> {
  const answers = sharedBySession.get(session) ?? new Map<string, { since: number; answer: Promise<unknown> }>();
  sharedBySession.set(session, answers);
  const earlier = answers.get(key);
  if (earlier && !fresh && Date.now() - earlier.since < SHARED_FOR) return earlier.answer as Promise<T>;
  const answer = ask();
  answers.set(key, { since: Date.now(), answer });
  return answer;
}

export interface ReadOptions {
  /** Absent for the whole cluster. */
  readonly namespace?: string;
  /** Enough to tell what owns what, but not what uses what. */
  readonly metadataOnly?: boolean;
  /** Nothing is shared with an earlier read. */
  readonly fresh?: boolean;
}

interface Listed {
  readonly objects: KubeDocument[];
  readonly unread: Unread[];
}

async function list(session: ClusterSession, type: Type, { fresh, ...options }: ReadOptions): Promise<Listed> {
  const key = [groupKind(type), options.namespace, options.metadataOnly].join();
  const answer = await shared(session, key, fresh, () => catchApiError(session.cluster.list(type, options)));
  if (!isApiError(answer)) return { objects: answer, unread: [] };
  const failure = answer.code === 403 ? undefined : answer.message;
  return { objects: [], unread: [{ ...type, namespace: options.namespace, failure }] };
}

const joined = (lists: readonly Listed[]): Listed => ({
  objects: lists.flatMap(({ objects }) => objects),
  unread: lists.flatMap(({ unread }) => unread),
});

/** Reads the owners that no list has, one by one. Only the server's answer shows that one is gone. */
async function withOwners(
  session: ClusterSession,
  found: Listed,
  { fresh, skips }: { fresh?: boolean; skips?: (owner: OwnerRef) => boolean },
) {
  const seen = new Set(found.objects.map(uidOf));
  const [objects, unread, goneOwners] = [[...found.objects], [...found.unread], new Set<string>()];
  for (let latest = found.objects; latest.length > 0; objects.push(...latest)) {
    const missing = latest
      .flatMap(ownerRefsOf)
      .filter((one) => !seen.has(one.uid) && seen.add(one.uid) && !skips?.(one));
    const reads = missing.map(async (owner) => {
      const { apiVersion, kind, namespace, uid } = owner;
      const reading = await shared(session, uid, fresh, () => catchApiError(session.cluster.get(owner)));
      if (isApiError(reading)) unread.push({ apiVersion, kind, namespace });
      else if (reading?.metadata.uid === uid) return [reading];
      else goneOwners.add(uid);
      return [];
    });
    latest = (await Promise.all(reads)).flat();
  }
  return { objects, unread, goneOwners };
}

/** The objects of these kinds, and their owners of any kind. A kind that cannot be listed is `unread` in the graph. */
export function readGraph(session: ClusterSession, types: readonly Type[], options: ReadOptions): Promise<Graph> {
  // A plan asks once for each changed object, and indexing the same lists for each would take quadratic time.
  const key = ["graph", ...types.map(groupKind), options.namespace, options.metadataOnly].join();
  return shared(session, key, options.fresh, async () => {
    const found = joined(await Promise.all(types.map((type) => list(session, type, options))));
    const { objects, unread, goneOwners } = await withOwners(session, found, options);
    return new Graph(objects, unread, { goneOwners });
  });
}

/** Each kind that holds objects, at its preferred version. */
export function storedKinds({ resources }: ServedApis) {
  const kinds = [...resources].flatMap(([apiVersion, served]) =>
    served
      .filter(({ kind, verbs = [] }) => verbs.includes("delete") && verbs.includes("list") && kind !== "Event")
      .map(({ kind, namespaced, name }) => ({ apiVersion, kind, namespaced, crd: `${name}.${groupOf(apiVersion)}` })),
  );
  return groupBy(kinds, groupKind).map(([preferred]) => preferred);
}

/** These are computed from other objects. One is often down, and then holds nothing that could be lost. */
const isMetricsApi = (apiVersion: string) => groupOf(apiVersion).endsWith("metrics.k8s.io");

/** The kinds whose links are not all in their metadata. */
function needsSpec(type: Type, { withUses }: { withUses: boolean }): boolean {
  if (isClaim(type) || isVolume(type) || isStatefulSet(type)) return true;
  return withUses && PODS_AND_MAKERS.some((maker) => groupKind(maker) === groupKind(type));
}

/** All that could go along with these objects, or need them: their namespaces, or for one that has none, the cluster. */
export async function readAround(session: ClusterSession, starts: readonly KubeDocument[], fresh?: boolean) {
  const apis = await shared(session, "APIs", fresh, () => session.cluster.discovery.all());
  const kinds = storedKinds(apis);
  const namespaces = new Set(
    starts.map((start) => (isNamespace(start) ? start.metadata.name : start.metadata.namespace)),
  );
  if (starts.some(isNamespace)) namespaces.add(undefined);
  // The whole cluster comes first, and without its many pods. What a namespace's own lists say then counts.
  const wholeCluster = namespaces.has(undefined) ? [undefined] : [];
  const lists = [...new Set([...wholeCluster, ...namespaces])].flatMap((namespace) =>
    kinds
      .filter((kind) => (namespace === undefined ? !BYPRODUCTS.includes(groupKind(kind)) : kind.namespaced))
      .map(({ apiVersion, kind }) => {
        const metadataOnly = !needsSpec(
          { apiVersion, kind },
          { withUses: namespace !== undefined || starts.some(isPodClass) },
        );
        return list(session, { apiVersion, kind }, { namespace, metadataOnly, fresh });
      }),
  );
  const skips = (owner: OwnerRef) => !namespaces.has(owner.namespace) && BYPRODUCTS.includes(groupKind(owner));
  const found = joined(await Promise.all(lists));
  const { objects, unread, goneOwners } = await withOwners(session, found, { fresh, skips });
  // A claim's volume is in no namespace.
  const hasVolumes = objects.some((object) => isClaim(object) && dig(object, "spec", "volumeName"));
  const volumes = hasVolumes && !namespaces.has(undefined) ? (await list(session, VOLUME, { fresh })).objects : [];
  // Definitions are too large to read whole, and discovery says what each defines.
  const byName = new Map(kinds.map((kind) => [kind.crd, kind]));
  const withDefinedKind = (object: KubeDocument): KubeDocument => {
    const defined = isCrd(object) ? byName.get(refOf(object).name) : undefined;
    return defined
      ? { ...object, spec: { group: groupOf(defined.apiVersion), names: { kind: defined.kind } } }
      : object;
  };
  const unavailable = apis.unavailable.filter((apiVersion) => !isMetricsApi(apiVersion));
  return new Graph([...objects.map(withDefinedKind), ...volumes, ...starts], unread, { unavailable, goneOwners });
}
