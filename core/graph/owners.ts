// The links by which Kubernetes deletes one object along with another.
import { definedKind, isCrd, isNamespace, isStatefulSet, replicasOf } from "../kinds/kinds";
import { dig, objectsIn } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument, Ref, Type } from "../model/object";

export const CLAIM = { apiVersion: "v1", kind: "PersistentVolumeClaim" };
export const VOLUME = { apiVersion: "v1", kind: "PersistentVolume" };
export const isClaim = (type: Type) => groupKind(type) === CLAIM.kind;
export const isVolume = (type: Type) => groupKind(type) === VOLUME.kind;

export interface OwnerRef extends Ref {
  readonly uid: string;
  readonly controller: boolean;
}

/** An owner is in the object's own namespace, or in none. */
export function ownerRefsOf({ metadata }: KubeDocument): OwnerRef[] {
  return objectsIn(dig(metadata, "ownerReferences")).map(({ apiVersion, kind, name, uid, controller }) => ({
    apiVersion: `${apiVersion}`,
    kind: `${kind}`,
    namespace: metadata.namespace,
    name: `${name}`,
    uid: `${uid}`,
    controller: controller === true,
  }));
}

export const controllerOf = (object: KubeDocument) => ownerRefsOf(object).find(({ controller }) => controller);

export const isContainerKind = (type: Type) => isNamespace(type) || isCrd(type);

/** A Namespace holds what is in it, and a CRD its instances. */
export function holds(container: KubeDocument, object: Type & { readonly namespace?: string }): boolean {
  if (isNamespace(container)) return object.namespace === container.metadata.name;
  return isCrd(container) && groupKind(object) === definedKind(container);
}

export const deletesClaims = (set: KubeDocument, when: "whenDeleted" | "whenScaled") =>
  isStatefulSet(set) && dig(set, "spec", "persistentVolumeClaimRetentionPolicy", when) === "Delete";

export function ordinalsOf(set: KubeDocument): number[] {
  const start = Number(dig(set, "spec", "ordinals", "start") ?? 0);
  return Array.from({ length: replicasOf(set) }, (_, index) => start + index);
}

/** The claims that a StatefulSet makes for these replicas. Only their names tie them to it. */
export function claimsOf(set: KubeDocument, ordinals: readonly number[]): Ref[] {
  const { name, namespace } = set.metadata;
  return objectsIn(dig(set, "spec", "volumeClaimTemplates")).flatMap((template) =>
    ordinals.map((ordinal) => ({
      ...CLAIM,
      namespace,
      name: `${dig(template, "metadata", "name")}-${name}-${ordinal}`,
    })),
  );
}

/** Whether a volume's storage is erased once no claim is bound to it. */
export const isReclaimed = (volume: KubeDocument) =>
  isVolume(volume) && ["Delete", "Recycle"].includes(`${dig(volume, "spec", "persistentVolumeReclaimPolicy")}`);

/** What a workload's or a Service's own controller keeps making and deleting. Nobody would miss it. */
export const BYPRODUCTS = [
  "Pod",
  "ReplicaSet.apps",
  "ControllerRevision.apps",
  "Job.batch",
  "EndpointSlice.discovery.k8s.io",
  "Endpoints",
  "Lease.coordination.k8s.io",
];

/** Whether Kubernetes makes it by itself: in every Namespace, or from another object. */
export function isRoutine(object: KubeDocument): boolean {
  const { kind, metadata } = object;
  if (["ServiceAccount default", "ConfigMap kube-root-ca.crt"].includes(`${kind} ${metadata.name}`)) return true;
  return kind === "Endpoints" || (BYPRODUCTS.includes(groupKind(object)) && controllerOf(object) !== undefined);
}
