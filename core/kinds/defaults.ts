// The defaults of built-in kinds, by kind and full path. `*` stands for any item of a list.
// A tool that creates an object without server-side apply is recorded as the owner of the server's defaults too, so
// `managedFields` alone cannot tell them from values that someone chose.
import { dig, equal, field, objectsIn } from "../model/json";
import type { Json } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { Path } from "../model/path";
import { CONTAINER_LISTS } from "./fields";

/** A test gets the value, the nearest list item around it, and the whole object. */
type Default = Json | ((value: Json, item: Json | undefined, object: KubeDocument) => boolean);
type Table = Record<string, Default>;

/** The same table under each of these paths. */
function under(prefixes: string | string[], table: Table): Table {
  const entries = [prefixes]
    .flat()
    .flatMap((prefix) => Object.entries(table).map(([path, value]) => [`${prefix}.${path}`, value]));
  return Object.fromEntries(entries) as Table;
}

/** The server derives it from another field. */
const derived = () => true;

const pullPolicyFor = (imageField: string) => (value: Json, item: Json | undefined) => {
  const image = String(dig(item, ...imageField.split(".")));
  const floating = /:latest(@|$)/.test(image) || !/[:@][^/]*$/.test(image);
  return value === (floating ? "Always" : "IfNotPresent");
};

const HANDLER = { "httpGet.path": "/", "httpGet.scheme": "HTTP" };
const FIELD_SOURCE = { "fieldRef.apiVersion": "v1", "resourceFieldRef.divisor": "0" };
const CONTAINERS = CONTAINER_LISTS.map((list) => `${list}.*`);

const POD_SPEC: Table = {
  dnsPolicy: "ClusterFirst",
  restartPolicy: "Always",
  schedulerName: "default-scheduler",
  terminationGracePeriodSeconds: 30,
  serviceAccount: derived,
  ...under(CONTAINERS, {
    imagePullPolicy: pullPolicyFor("image"),
    terminationMessagePath: "/dev/termination-log",
    terminationMessagePolicy: "File",
    "ports.*.protocol": "TCP",
    ...under("env.*.valueFrom", { ...FIELD_SOURCE, "fileKeyRef.optional": false }),
    ...under(["lifecycle.postStart", "lifecycle.preStop"], HANDLER),
    ...under(["livenessProbe", "readinessProbe", "startupProbe"], {
      ...HANDLER,
      "grpc.service": "",
      timeoutSeconds: 1,
      periodSeconds: 10,
      successThreshold: 1,
      failureThreshold: 3,
    }),
  }),
  ...under("volumes.*", {
    ...under(["secret", "configMap", "downwardAPI", "projected"], { defaultMode: 0o644 }),
    ...under(["downwardAPI.items.*", "projected.sources.*.downwardAPI.items.*"], FIELD_SOURCE),
    "projected.sources.*.serviceAccountToken.expirationSeconds": 3600,
    "ephemeral.volumeClaimTemplate.spec.volumeMode": "Filesystem",
    "hostPath.type": "",
    "image.pullPolicy": pullPolicyFor("image.reference"),
  }),
};

/** The server does not fill these in, but they mean what their absence means. Terraform writes them out. */
const POD_SPEC_NO_OPS: Table = {
  enableServiceLinks: true,
  shareProcessNamespace: false,
  preemptionPolicy: "PreemptLowerPriority",
  ...under(CONTAINERS, { "volumeMounts.*.mountPropagation": "None" }),
};

const WORKLOAD = under("spec.template.spec", POD_SPEC);
const REPLICATED = { ...WORKLOAD, "spec.replicas": 1 };
const JOB_SPEC: Table = {
  backoffLimit: 6,
  completions: 1,
  parallelism: 1,
  completionMode: "NonIndexed",
  podReplacementPolicy: "TerminatingOrFailed",
  manualSelector: false,
  suspend: false,
};
const CONDITION_STATUS = { "podFailurePolicy.rules.*.onPodConditions.*.status": "True" };
const RBAC = "rbac.authorization.k8s.io";
const BINDING: Table = { "roleRef.apiGroup": RBAC, "subjects.*.apiGroup": RBAC };
const WEBHOOK: Table = {
  failurePolicy: "Fail",
  matchPolicy: "Equivalent",
  timeoutSeconds: 10,
  "rules.*.scope": "*",
  "clientConfig.service.port": 443,
};
const MATCH_RESOURCES: Table = {
  matchPolicy: "Equivalent",
  ...under(["resourceRules.*", "excludeResourceRules.*"], { scope: "*" }),
};

const DEFAULTS: Record<string, Table> = {
  Pod: under("spec", { ...POD_SPEC, enableServiceLinks: true, preemptionPolicy: "PreemptLowerPriority" }),
  PodTemplate: under("template.spec", POD_SPEC),
  ReplicationController: REPLICATED,
  "ReplicaSet.apps": REPLICATED,
  "Deployment.apps": {
    ...REPLICATED,
    ...under("spec", { revisionHistoryLimit: 10, progressDeadlineSeconds: 600, "strategy.type": "RollingUpdate" }),
    ...under("spec.strategy.rollingUpdate", { maxSurge: "25%", maxUnavailable: "25%" }),
  },
  "DaemonSet.apps": {
    ...WORKLOAD,
    ...under("spec", { revisionHistoryLimit: 10, "updateStrategy.type": "RollingUpdate" }),
    ...under("spec.updateStrategy.rollingUpdate", { maxSurge: 0, maxUnavailable: 1 }),
  },
  "StatefulSet.apps": {
    ...REPLICATED,
    ...under("spec", { revisionHistoryLimit: 10, "updateStrategy.type": "RollingUpdate" }),
    ...under("spec.updateStrategy.rollingUpdate", { partition: 0, maxUnavailable: 1 }),
    ...under("spec.persistentVolumeClaimRetentionPolicy", { whenDeleted: "Retain", whenScaled: "Retain" }),
    "spec.podManagementPolicy": "OrderedReady",
    ...under("spec.volumeClaimTemplates.*", {
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      "spec.volumeMode": "Filesystem",
      "status.phase": "Pending",
    }),
  },
  "Job.batch": { ...WORKLOAD, ...under("spec", { ...JOB_SPEC, ...CONDITION_STATUS }) },
  "CronJob.batch": under("spec", {
    ...under("jobTemplate", { ...WORKLOAD, ...under("spec", CONDITION_STATUS) }),
    concurrencyPolicy: "Allow",
    suspend: false,
    successfulJobsHistoryLimit: 3,
    failedJobsHistoryLimit: 1,
  }),
  Service: under("spec", {
    type: "ClusterIP",
    sessionAffinity: "None",
    "sessionAffinityConfig.clientIP.timeoutSeconds": 10800,
    internalTrafficPolicy: "Cluster",
    externalTrafficPolicy: "Cluster",
    allocateLoadBalancerNodePorts: true,
    "ports.*.protocol": "TCP",
    "ports.*.targetPort": (value, port) => value === dig(port, "port"),
  }),
  Endpoints: { "subsets.*.ports.*.protocol": "TCP" },
  "EndpointSlice.discovery.k8s.io": under("ports.*", { protocol: "TCP", name: "" }),
  Secret: { type: "Opaque" },
  PersistentVolume: under("spec", {
    persistentVolumeReclaimPolicy: "Retain",
    volumeMode: "Filesystem",
    "hostPath.type": "",
  }),
  PersistentVolumeClaim: { "spec.volumeMode": "Filesystem" },
  "StorageClass.storage.k8s.io": { reclaimPolicy: "Delete", volumeBindingMode: "Immediate" },
  "CSIDriver.storage.k8s.io": under("spec", {
    attachRequired: true,
    podInfoOnMount: false,
    storageCapacity: false,
    requiresRepublish: false,
    seLinuxMount: false,
    fsGroupPolicy: "ReadWriteOnceWithFSType",
    volumeLifecycleModes: ["Persistent"],
    "volumeLifecycleModes.*": "Persistent",
  }),
  "NetworkPolicy.networking.k8s.io": under("spec", {
    ...under(["ingress.*", "egress.*"], { "ports.*.protocol": "TCP" }),
    policyTypes: (value, _item, policy) =>
      equal(value, objectsIn(field(policy.spec, "egress")).length > 0 ? ["Ingress", "Egress"] : ["Ingress"]),
  }),
  "IngressClass.networking.k8s.io": { "spec.parameters.scope": "Cluster" },
  "HorizontalPodAutoscaler.autoscaling": {
    "spec.minReplicas": 1,
    ...under(["spec.behavior.scaleUp", "spec.behavior.scaleDown"], { selectPolicy: "Max" }),
    "spec.behavior.scaleUp.stabilizationWindowSeconds": 0,
    "spec.behavior.scaleUp.policies": [
      { type: "Pods", value: 4, periodSeconds: 15 },
      { type: "Percent", value: 100, periodSeconds: 15 },
    ],
    "spec.behavior.scaleDown.policies": [{ type: "Percent", value: 100, periodSeconds: 15 }],
  },
  "PriorityClass.scheduling.k8s.io": { preemptionPolicy: "PreemptLowerPriority" },
  [`RoleBinding.${RBAC}`]: BINDING,
  [`ClusterRoleBinding.${RBAC}`]: BINDING,
  "ValidatingWebhookConfiguration.admissionregistration.k8s.io": under("webhooks.*", WEBHOOK),
  "MutatingWebhookConfiguration.admissionregistration.k8s.io": under("webhooks.*", {
    ...WEBHOOK,
    reinvocationPolicy: "Never",
  }),
  "ValidatingAdmissionPolicy.admissionregistration.k8s.io": {
    "spec.failurePolicy": "Fail",
    ...under("spec.matchConstraints", MATCH_RESOURCES),
  },
  "ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io": under("spec.matchResources", MATCH_RESOURCES),
  "MutatingAdmissionPolicy.admissionregistration.k8s.io": {
    "spec.failurePolicy": "Fail",
    ...under("spec.matchConstraints", MATCH_RESOURCES),
  },
  "MutatingAdmissionPolicyBinding.admissionregistration.k8s.io": under("spec.matchResources", MATCH_RESOURCES),
  "APIService.apiregistration.k8s.io": { "spec.service.port": 443 },
  "CustomResourceDefinition.apiextensions.k8s.io": under("spec", {
    "conversion.strategy": "None",
    "conversion.webhook.clientConfig.service.port": 443,
    "names.listKind": derived,
    "names.singular": derived,
  }),
};

const NO_OPS: Table = {
  ...under(["spec", "spec.template.spec", "spec.jobTemplate.spec.template.spec"], POD_SPEC_NO_OPS),
  ...under("spec.jobTemplate.spec", JOB_SPEC),
};

function isListed(table: Table | undefined, object: KubeDocument, path: Path, value: Json): boolean {
  const key = path.map((step) => (typeof step === "string" ? step : "*")).join(".");
  if (!table || !Object.hasOwn(table, key)) return false;
  const expected = table[key];
  const item = path.findLast((step) => typeof step !== "string")?.item;
  return typeof expected === "function" ? expected(value, item, object) : equal(expected, value);
}

/** Whether the server fills in this very value when the field is left out. */
export function isDefault(object: KubeDocument, path: Path, value: Json): boolean {
  return isListed(DEFAULTS[groupKind(object)], object, path, value);
}

/** Whether the value only spells out what leaving the field out would mean. */
export function isNoOp(object: KubeDocument, path: Path, value: Json): boolean {
  return isListed(NO_OPS, object, path, value);
}
