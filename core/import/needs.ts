// The cluster-scoped objects that a namespace's objects cannot do without.
import { isPodSpec } from "../kinds/references";
import type { LeftOut } from "../model/import";
import { dig, field, objectsIn, walk } from "../model/json";
import type { Json } from "../model/json";
import { describeRef, groupKind, keyOf, refOf } from "../model/object";
import type { KubeDocument, Ref, Type } from "../model/object";

const type = (group: string, kind: string): Type => ({ apiVersion: group ? `${group}.k8s.io/v1` : "v1", kind });

const BINDING = type("rbac.authorization", "ClusterRoleBinding");
const CRD = type("apiextensions", "CustomResourceDefinition");

/** These name something in a namespace, and nothing there names them. */
export const POINTING_INWARDS = [
  BINDING,
  type("admissionregistration", "MutatingWebhookConfiguration"),
  type("admissionregistration", "ValidatingWebhookConfiguration"),
  type("apiregistration", "APIService"),
];

/** The cluster-scoped objects that this one names. */
function namedBy(object: KubeDocument): Ref[] {
  const refs: Ref[] = [];
  const add = (of: Type, name: Json | undefined) => typeof name === "string" && name && refs.push({ ...of, name });
  const { spec, roleRef } = object;

  if (field(roleRef, "kind") === "ClusterRole") add(type("rbac.authorization", "ClusterRole"), field(roleRef, "name"));
  if (groupKind(object) === "PersistentVolumeClaim") add(type("", "PersistentVolume"), field(spec, "volumeName"));
  walk(spec, (value) => {
    add(type("storage", "StorageClass"), field(value, "storageClassName"));
    add(type("networking", "IngressClass"), field(value, "ingressClassName"));
    if (!isPodSpec(value)) return;
    add(type("scheduling", "PriorityClass"), value.priorityClassName);
    add(type("node", "RuntimeClass"), value.runtimeClassName);
  });
  return refs;
}

/** The ServiceAccounts that it binds, and the Services that it calls. */
function pointedAtBy(object: KubeDocument): Ref[] {
  const inCore = (kind: string) => (reference: Json | undefined) => ({
    apiVersion: "v1",
    kind,
    namespace: `${field(reference, "namespace")}`,
    name: `${field(reference, "name")}`,
  });
  const accounts = objectsIn(object.subjects).filter(({ kind }) => kind === "ServiceAccount");
  const services = [
    dig(object, "spec", "service"),
    ...objectsIn(object.webhooks).map((hook) => dig(hook, "clientConfig", "service")),
  ];
  return [...accounts.map(inCore("ServiceAccount")), ...services.filter(Boolean).map(inCore("Service"))];
}

export interface ClusterLookups {
  /** The objects of the kinds in `POINTING_INWARDS`. */
  readonly pointing: readonly KubeDocument[];
  /** The name of the CRD that defines a kind. */
  readonly definitionOf: (type: Type) => string | undefined;
}

export function clusterScopedNeeds(
  objects: readonly KubeDocument[],
  { pointing, definitionOf }: ClusterLookups,
): LeftOut[] {
  const needs = new Map<string, LeftOut>();
  const add = (ref: Ref, user?: Ref) => {
    if (!needs.has(keyOf(ref)))
      needs.set(keyOf(ref), { ...ref, reason: "cluster-scoped", by: user && describeRef(user) });
  };

  for (const object of objects) {
    add({ ...type("", "Namespace"), name: object.metadata.namespace ?? "" });
    const definition = definitionOf(object);
    if (definition) add({ ...CRD, name: definition }, refOf(object));
    for (const ref of namedBy(object)) add(ref, refOf(object));
  }

  const imported = new Set(objects.map((object) => keyOf(refOf(object))));
  for (const object of pointing) {
    const user = pointedAtBy(object).find((ref) => imported.has(keyOf(ref)));
    if (user) for (const ref of [refOf(object), ...namedBy(object)]) add(ref, user);
  }
  return [...needs.values()];
}
