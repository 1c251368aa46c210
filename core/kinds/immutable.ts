// The fields of built-in kinds that an update may not change, as Kubernetes 1.29 to 1.34 validate them. Consulted only
// where the server cannot be asked.
import { dig, UNKNOWN } from "../model/json";
import type { Json } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { Path } from "../model/path";

export interface FieldChange {
  readonly path: Path;
  readonly before?: Json;
  readonly after?: Json;
}

type Test = (change: FieldChange, live: KubeDocument, next: KubeDocument) => boolean;

/** Whether the change is at or under one of these dotted paths, in which `*` stands for any item of a list. */
function isUnder({ path }: FieldChange, ...fields: string[]): boolean {
  const startsWith = (names: string[]) =>
    names.every((name, i) => (name === "*" ? typeof path[i] === "object" : path[i] === name));
  return fields.some((dotted) => startsWith(dotted.split(".")));
}

const inSpec = (...names: string[]) => names.map((name) => `spec.${name}`);
const spec = (object: KubeDocument, name: string) => dig(object, "spec", name);

function fixed(...fields: string[]): Test {
  return (change) => isUnder(change, ...fields);
}

function specFixedExcept(...names: string[]): Test {
  return (change) => isUnder(change, "spec") && !isUnder(change, ...inSpec(...names));
}

const frozenData: Test = (change, live) =>
  live.immutable === true && isUnder(change, "data", "binaryData", "immutable");

const job: Test = (change, live, next) => {
  if (isUnder(change, "spec.completions")) {
    // An indexed Job can be resized, together with its parallelism.
    return spec(next, "completionMode") !== "Indexed" || spec(next, "completions") !== spec(next, "parallelism");
  }
  const neverStarted = spec(live, "suspend") === true && dig(live, "status", "startTime") === undefined;
  const scheduling = [
    ...inSpec("template.metadata.labels", "template.metadata.annotations"),
    ...["nodeSelector", "tolerations", "schedulingGates", "affinity.nodeAffinity"].map(
      (name) => `spec.template.spec.${name}`,
    ),
  ];
  if (neverStarted && isUnder(change, ...scheduling)) return false;
  return isUnder(
    change,
    ...inSpec("selector", "template", "completionMode", "managedBy"),
    ...inSpec("podFailurePolicy", "successPolicy", "backoffLimitPerIndex"),
  );
};

const pod: Test = (change, live, next) => {
  // Tolerations can be added, and nothing of one changed but its duration.
  if (isUnder(change, "spec.tolerations")) {
    const added = change.path.length <= 3 && change.before === undefined;
    return !added && !isUnder(change, "spec.tolerations.*.tolerationSeconds");
  }
  const { before, after } = change;
  // A deadline can only come nearer, gates can only go, and a gated Pod's choice of nodes can only narrow.
  if (isUnder(change, "spec.activeDeadlineSeconds")) return Number(after ?? Infinity) > Number(before ?? Infinity);
  if (isUnder(change, "spec.schedulingGates")) return after !== undefined;
  const gated = spec(live, "schedulingGates") !== undefined;
  if (gated && isUnder(change, "spec.nodeSelector")) return before !== undefined;
  return specFixedExcept(
    ...["containers.*.image", "initContainers.*.image"],
    ...(gated ? ["affinity.nodeAffinity"] : []),
  )(change, live, next);
};

const service: Test = (change, live, next) => {
  const both = (name: string, value: string) => spec(live, name) === value && spec(next, name) === value;
  if (isUnder(change, "spec.loadBalancerClass")) return both("type", "LoadBalancer");
  // The server keeps an allocated value that is left out.
  if (change.before === undefined || change.after === undefined) return false;
  if (spec(next, "type") === "ExternalName") return false;
  if (isUnder(change, "spec.healthCheckNodePort")) return both("externalTrafficPolicy", "Local");
  if (isUnder(change, "spec.clusterIP")) return change.after !== "";
  // A second IP family can come and go; the first cannot.
  const first = (list: Json | undefined) => (Array.isArray(list) ? list[0] : list);
  const hasAddress = spec(live, "clusterIP") !== "None";
  const families = isUnder(change, "spec.clusterIPs") || (hasAddress && isUnder(change, "spec.ipFamilies"));
  return families && first(change.before) !== first(change.after);
};

const claim: Test = (change, live, next) => {
  if (isUnder(change, ...inSpec("volumeName", "storageClassName"))) return change.before !== undefined;
  // Taken for bound where the status is not known.
  const unbound = dig(live, "status", "phase") === "Pending";
  const resizable = unbound ? [] : ["resources.requests.storage", "volumeAttributesClassName"];
  return specFixedExcept(...resizable)(change, live, next);
};

const volume: Test = (change, live, next) => {
  if (isUnder(change, ...inSpec("nodeAffinity", "csi.controllerExpandSecretRef"))) return change.before !== undefined;
  return specFixedExcept(
    ...["capacity", "accessModes", "claimRef", "persistentVolumeReclaimPolicy"],
    ...["storageClassName", "mountOptions", "volumeAttributesClassName"],
  )(change, live, next);
};

const IMMUTABLE: Record<string, Test> = {
  ConfigMap: frozenData,
  Secret: (change, live, next) => isUnder(change, "type") || frozenData(change, live, next),
  Service: service,
  Pod: pod,
  PersistentVolume: volume,
  PersistentVolumeClaim: claim,
  ResourceQuota: fixed("spec.scopes"),
  "Deployment.apps": fixed("spec.selector"),
  "ReplicaSet.apps": fixed("spec.selector"),
  "DaemonSet.apps": fixed("spec.selector"),
  "StatefulSet.apps": fixed(...inSpec("selector", "serviceName", "volumeClaimTemplates", "podManagementPolicy")),
  "ControllerRevision.apps": fixed("data"),
  "Job.batch": job,
  "CustomResourceDefinition.apiextensions.k8s.io": fixed("spec.scope", "spec.names.kind"),
  "ClusterTrustBundle.certificates.k8s.io": fixed("spec.signerName"),
  "EndpointSlice.discovery.k8s.io": fixed("addressType"),
  "IngressClass.networking.k8s.io": fixed("spec.controller"),
  "IPAddress.networking.k8s.io": fixed("spec.parentRef"),
  "RuntimeClass.node.k8s.io": fixed("handler"),
  "RoleBinding.rbac.authorization.k8s.io": fixed("roleRef"),
  "ClusterRoleBinding.rbac.authorization.k8s.io": fixed("roleRef"),
  "ResourceClaim.resource.k8s.io": fixed("spec"),
  "ResourceClaimTemplate.resource.k8s.io": fixed("spec"),
  "ResourceSlice.resource.k8s.io": fixed(...inSpec("driver", "nodeName", "pool.name")),
  "PriorityClass.scheduling.k8s.io": fixed("value", "preemptionPolicy"),
  "CSIDriver.storage.k8s.io": fixed(...inSpec("attachRequired", "volumeLifecycleModes")),
  "CSIStorageCapacity.storage.k8s.io": fixed("nodeTopology", "storageClassName"),
  "StorageClass.storage.k8s.io": fixed("provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"),
  "VolumeAttachment.storage.k8s.io": fixed("spec"),
  "VolumeAttributesClass.storage.k8s.io": fixed("driverName", "parameters"),
};

/** The fields that can change only from some minor version of Kubernetes on. */
const MUTABLE_SINCE: Record<string, { readonly minor: number; readonly fields: string[] }> = {
  "StatefulSet.apps": { minor: 31, fields: inSpec("revisionHistoryLimit") },
  "CSIDriver.storage.k8s.io": { minor: 30, fields: inSpec("podInfoOnMount", "fsGroupPolicy") },
};

export function dependsOnVersion(change: FieldChange, live: KubeDocument): boolean {
  return isUnder(change, ...(MUTABLE_SINCE[groupKind(live)]?.fields ?? []));
}

/** Whether the server would refuse this change, which is part of turning `live` into `next`. `minor` is its version. */
export function isImmutable(change: FieldChange, live: KubeDocument, next: KubeDocument, minor = Infinity): boolean {
  if (change.after === UNKNOWN) return false;
  if (dependsOnVersion(change, live)) return minor < (MUTABLE_SINCE[groupKind(live)]?.minor ?? 0);
  return IMMUTABLE[groupKind(live)]?.(change, live, next) ?? false;
}
