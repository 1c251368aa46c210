// What a write changes in a ConfigMap or a Secret, and who reads that.
import type { Graph } from "../../graph/graph";
import { controllerOf } from "../../graph/owners";
import { POD, readGraph } from "../../graph/read";
import { usesOf } from "../../graph/uses";
import type { Read } from "../../graph/uses";
import { isConfig } from "../../kinds/kinds";
import { RELOADED_TYPES } from "../../kinds/reloader";
import type { DataChange } from "../../kinds/restarters";
import type { ClusterSession } from "../../kube/session";
import { dig, equal, hasUnknown, keysOf, UNKNOWN } from "../../model/json";
import { groupKind, keyOf, refOf } from "../../model/object";
import type { KubeDocument, Type } from "../../model/object";
import type { ObjectChange } from "../scope";

export interface ChangedConfig extends DataChange {
  /** The keys that change, and whose new values are known. */
  readonly certainKeys?: readonly string[];
  /** False if its only changes are to values that are not known yet. */
  readonly certain: boolean;
  /** Nothing had its name before, so only a pod that can do without it can be running. */
  readonly isFirst?: boolean;
  readonly wasImmutable?: boolean;
}

const valueIn = (config: KubeDocument | undefined, key: string) =>
  dig(config, "data", key) ?? dig(config, "binaryData", key);

export const keysIn = (config: KubeDocument | undefined) => keysOf(config?.data, config?.binaryData);

export const changesKey = (before: KubeDocument | undefined, after: KubeDocument | undefined, key: string) =>
  !equal(valueIn(before, key), valueIn(after, key));

/** Undefined unless this is a write that changes the data of a ConfigMap or a Secret. */
export function changedConfigOf({ target, plan, live, expected }: ObjectChange): ChangedConfig | undefined {
  if (!isConfig(plan) || plan.action === "none") return undefined;
  const isNew = plan.action === "create" || plan.action === "replace";
  const before = live ?? target.record?.applied.declared;
  const object = (!isNew && expected) || target.normalized.manifest;
  const common = { object, isNew, isFirst: isNew && !before, wasImmutable: before?.immutable === true };
  if (object.data === UNKNOWN || object.binaryData === UNKNOWN) return { ...common, certain: false };
  // Without a merge to go by, a key that others have added is taken to stay.
  const former = keysIn(isNew || expected ? before : target.record?.applied.declared);
  const keys = [...new Set([...keysIn(object), ...former])].filter((key) => changesKey(before, object, key));
  // A Patch of an object that is yet to be made may well set what is there.
  const certainKeys = before || isNew ? keys.filter((key) => !hasUnknown(valueIn(object, key))) : [];
  return keys.length > 0 ? { ...common, keys, certainKeys, certain: certainKeys.length > 0 } : undefined;
}

/** The changed keys that a workload's containers read in one of these ways. Undefined if they read none. */
export function changedKeysReadBy(
  workload: KubeDocument,
  { object, keys, isFirst }: ChangedConfig,
  ways: readonly Read["as"][] = ["env", "file", "subPath"],
): string[] | undefined {
  const reads = usesOf(workload)
    .filter(({ ref, optional }) => keyOf(ref) === keyOf(refOf(object)) && (optional || !isFirst))
    .flatMap((use) => use.reads.filter((read) => ways.includes(read.as)));
  if (reads.length === 0) return undefined;
  if (!keys) return [...new Set(reads.flatMap((read) => read.keys ?? []))];
  const changed = keys.filter((key) => reads.some((read) => read.keys?.includes(key) ?? !read.except?.includes(key)));
  return changed.length > 0 ? changed : undefined;
}

const READERS = [...RELOADED_TYPES, { apiVersion: "apps/v1", kind: "ReplicaSet" }, POD];

/** Whatever may read the config of a namespace, whoever deployed it. */
export const readReaders = (session: ClusterSession, namespace: string | undefined): Promise<Graph> =>
  readGraph(session, READERS, { namespace });

/** Those that a person would name: the workloads, and the pods that belong to none. */
export function workloadsIn(graph: Graph): KubeDocument[] {
  const kinds = new Set(RELOADED_TYPES.map(groupKind));
  return graph.objects.filter((one) => kinds.has(groupKind(one)) || (groupKind(one) === "Pod" && !controllerOf(one)));
}

/** The kinds of workload that could not be listed. One that has no pods here has nothing to restart. */
export function unlistedIn(graph: Graph): Type[] {
  const unread = new Set(graph.unread.map(groupKind));
  const pods = graph.objects.filter((object) => groupKind(object) === "Pod");
  const runs = ({ kind }: Type, pod: KubeDocument) =>
    kind === "Rollout"
      ? pod.metadata.labels?.["rollouts-pod-template-hash"] !== undefined
      : controllerOf(pod)?.kind === (kind === "Deployment" ? "ReplicaSet" : kind);
  const mayHavePods = (type: Type) => unread.has("Pod") || pods.some((pod) => runs(type, pod));
  return RELOADED_TYPES.filter((type) => unread.has(groupKind(type)) && mayHavePods(type));
}
