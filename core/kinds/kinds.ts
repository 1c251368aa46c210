// What is special about particular kinds.
import { dig, objectsIn } from "../model/json";
import type { Json } from "../model/json";
import { groupKind, groupOf } from "../model/object";
import type { KubeDocument, Type } from "../model/object";

/** Objects are applied in this order, and deleted in the reverse. */
export const Rank = { foundation: 0, policy: 1, config: 2, other: 3, custom: 4, admission: 5 } as const;

interface Quirks {
  readonly rank?: number;
  /** Deleting it destroys data, so pruning and replacing need `allowDestroy`. */
  readonly holdsData?: true;
  /** It runs pods, which go when it is replaced. */
  readonly runsPods?: true;
  /** Its containers restart in place for some changes, such as of their images. */
  readonly restartsInPlace?: true;
  /** It starts Jobs from a template. */
  readonly startsJobs?: true;
  /** How many of its pods follow a change of `spec.template` at once. */
  readonly rolling?: (object: KubeDocument) => number;
  /** Whether some of its pods are still on an older template. */
  readonly behind?: (object: KubeDocument) => boolean;
  /** Whether converting it to another API version and back would change it. */
  readonly convertsBadly?: (object: KubeDocument) => boolean;
}

const count = (object: Json, ...keys: string[]) => Number(dig(object, ...keys) ?? 0);
/** An unknown count may well be above zero. */
export const replicasOf = (object: KubeDocument): number => {
  const replicas = dig(object, "spec", "replicas");
  return typeof replicas === "number" ? replicas : 1;
};
export const updatesOnDelete = (object: KubeDocument) => dig(object, "spec", "updateStrategy", "type") === "OnDelete";
export const partitionOf = (object: KubeDocument) =>
  count(object, "spec", "updateStrategy", "rollingUpdate", "partition");

const deployment: Quirks = {
  runsPods: true,
  rolling: (object) => (dig(object, "spec", "paused") === true ? 0 : Infinity),
  behind: (object) => count(object, "status", "updatedReplicas") < count(object, "status", "replicas"),
};
const config = { rank: Rank.config };
const policy = { rank: Rank.policy };
const admission = { rank: Rank.admission };

const QUIRKS: Record<string, Quirks> = {
  Namespace: { rank: Rank.foundation, holdsData: true },
  "CustomResourceDefinition.apiextensions.k8s.io": {
    rank: Rank.foundation,
    holdsData: true,
  },
  ResourceQuota: policy,
  LimitRange: policy,
  ServiceAccount: policy,
  "Role.rbac.authorization.k8s.io": policy,
  "ClusterRole.rbac.authorization.k8s.io": policy,
  "PriorityClass.scheduling.k8s.io": policy,
  "RuntimeClass.node.k8s.io": policy,
  "StorageClass.storage.k8s.io": policy,
  "RoleBinding.rbac.authorization.k8s.io": config,
  "ClusterRoleBinding.rbac.authorization.k8s.io": config,
  ConfigMap: config,
  Secret: config,
  Service: config,
  PersistentVolume: { ...config, holdsData: true },
  PersistentVolumeClaim: {
    ...config,
    holdsData: true,
  },
  Pod: { runsPods: true, restartsInPlace: true },
  ReplicationController: { runsPods: true },
  "ReplicaSet.apps": { runsPods: true },
  "Job.batch": { runsPods: true },
  "CronJob.batch": { startsJobs: true },
  "Deployment.apps": deployment,
  "Rollout.argoproj.io": deployment,
  "StatefulSet.apps": {
    runsPods: true,
    rolling: (object) => (updatesOnDelete(object) ? 0 : Math.max(0, replicasOf(object) - partitionOf(object))),
    behind: deployment.behind,
  },
  "DaemonSet.apps": {
    runsPods: true,
    rolling: (object) => (updatesOnDelete(object) ? 0 : Infinity),
    behind: (object) =>
      count(object, "status", "updatedNumberScheduled") < count(object, "status", "desiredNumberScheduled"),
  },
  // By way of autoscaling/v1, a CPU metric moves to the end, and an Object metric gains `value: 0`.
  "HorizontalPodAutoscaler.autoscaling": { convertsBadly: (object) => dig(object, "spec", "metrics") !== undefined },
  "APIService.apiregistration.k8s.io": admission,
  "MutatingWebhookConfiguration.admissionregistration.k8s.io": admission,
  "ValidatingWebhookConfiguration.admissionregistration.k8s.io": admission,
  "ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io": admission,
};

export function quirksOf(object: Type): Quirks {
  return QUIRKS[groupKind(object)] ?? {};
}

export function holdsData(live: KubeDocument): boolean {
  const takesClaims = dig(live, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") === "Delete";
  return quirksOf(live).holdsData === true || takesClaims;
}

export function rankOf(object: Type): number {
  return quirksOf(object).rank ?? (isBuiltin(object) ? Rank.other : Rank.custom);
}

const BUILTIN_GROUPS =
  /^[^.]*$|^(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io$/;

export function isBuiltin({ apiVersion }: Type): boolean {
  return BUILTIN_GROUPS.test(groupOf(apiVersion));
}

/** Pods read it, and it has none of its own. */
export const isConfig = (object: Type) => ["ConfigMap", "Secret"].includes(groupKind(object));
/** Whether some change to an object of this kind could roll pods: its own, those that read it, or an operator's. */
export const canRollPods = (object: Type) =>
  quirksOf(object).runsPods === true || isConfig(object) || !isBuiltin(object);
export const isSecretKind = (object: Type) => groupKind(object) === "Secret";
export const isCrd = (object: Type) => groupKind(object) === "CustomResourceDefinition.apiextensions.k8s.io";

export const isStatefulSet = (object: Type) => groupKind(object) === "StatefulSet.apps";
export const isNamespace = (object: Type) => groupKind(object) === "Namespace";

/** The kind that a CRD defines, at one of its served versions. */
function definedType(crd: KubeDocument): Type {
  const version = objectsIn(dig(crd, "spec", "versions")).find(({ served }) => served)?.name;
  return { apiVersion: `${dig(crd, "spec", "group")}/${version}`, kind: `${dig(crd, "spec", "names", "kind")}` };
}

export const definedKind = (crd: KubeDocument) => groupKind(definedType(crd));

/** Helm leaves such an object in place when it is dropped from a chart, and at an uninstall. */
export function isKeptByHelm({ metadata }: KubeDocument): boolean {
  return metadata.annotations?.["helm.sh/resource-policy"]?.trim().toLowerCase() === "keep";
}

const CLUSTER_SCOPED =
  /^(Namespace|Node|PersistentVolume|Cluster\w+|CustomResourceDefinition|APIService|(Storage|Priority|Runtime|Ingress|Device)Class|CSI(Driver|Node)|(Mutating|Validating)(WebhookConfiguration|AdmissionPolicy(Binding)?)|FlowSchema|PriorityLevelConfiguration)$/;

/** A guess, for when there is no server to ask. */
export function looksNamespaced({ kind }: Type): boolean {
  return !CLUSTER_SCOPED.test(kind);
}

export const isJob = (object: Type) => groupKind(object) === "Job.batch";

/** In seconds. A Job with a shorter TTL has this one while it is awaited. */
export const TTL_WHILE_AWAITED = 120;

/** A Job with a TTL is expected to vanish. */
export function deletesItself(manifest: KubeDocument): boolean {
  return isJob(manifest) && dig(manifest, "spec", "ttlSecondsAfterFinished") !== undefined;
}

/** These annotations hold a copy of the object, secrets included. */
export const COPY_ANNOTATIONS = [
  "kubectl.kubernetes.io/last-applied-configuration",
  "kopf.zalando.org/last-handled-configuration",
  "kapp.k14s.io/original",
];

const DEPLOYER_KEYS = {
  "meta.helm.sh/release-name": "Helm",
  "argocd.argoproj.io/tracking-id": "Argo CD",
  "kustomize.toolkit.fluxcd.io/name": "Flux",
  "helm.toolkit.fluxcd.io/name": "Flux",
  "kapp.k14s.io/app": "kapp",
};

export const helmReleaseOf = ({ metadata }: KubeDocument) => metadata.annotations?.["meta.helm.sh/release-name"];

/** The other tool that marks this object as its own, if any does. */
export function deployerOf({ metadata }: KubeDocument): string | undefined {
  const marks = { ...metadata.annotations, ...metadata.labels };
  const found = Object.entries(DEPLOYER_KEYS).find(([key]) => key in marks);
  if (found) return `${found[1]} (${marks[found[0]]})`;
  const managers = metadata.managedFields?.map(({ manager }) => manager ?? "") ?? [];
  if (managers.some((manager) => manager.startsWith("pulumi-"))) return "pulumi-kubernetes";
  return managers.some((manager) => /^(terraform|hashicorp)/i.test(manager)) ? "Terraform" : undefined;
}
