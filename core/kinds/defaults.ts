// A tool that creates an object without server-side apply is recorded as the owner of the server's defaults too.
// This table tells those apart from values that someone chose.
import { dig, equal, field } from "../model/json";
import type { Json } from "../model/json";
import { endsWith } from "../model/path";
import type { Path } from "../model/path";

const ANY = () => true;
type Default = Json | ((value: Json, item: Json | undefined) => boolean);

function pullPolicy(value: Json, container: Json | undefined): boolean {
  const image = String(field(container, "image"));
  const floating = /:latest(@|$)/.test(image) || !/[:@][^/]*$/.test(image);
  return value === (floating ? "Always" : "IfNotPresent");
}

/** By the end of the path. */
const DEFAULTS: [string, Default][] = [
  ["imagePullPolicy", pullPolicy],
  ["terminationMessagePath", "/dev/termination-log"],
  ["terminationMessagePolicy", "File"],
  ["dnsPolicy", "ClusterFirst"],
  ["restartPolicy", "Always"],
  ["schedulerName", "default-scheduler"],
  ["terminationGracePeriodSeconds", 30],
  ["enableServiceLinks", true],
  ["shareProcessNamespace", false],
  ["mountPropagation", "None"],
  ["spec.serviceAccount", ANY],
  ["protocol", "TCP"],
  ["defaultMode", 0o644],
  ["fieldRef.apiVersion", "v1"],
  ["divisor", "0"],
  ["hostPath.type", ""],
  ["expirationSeconds", 3600],
  ["timeoutSeconds", (value, item) => value === (field(item, "clientConfig") ? 10 : 1)],
  ["periodSeconds", 10],
  ["successThreshold", 1],
  ["failureThreshold", 3],
  ["httpGet.path", "/"],
  ["httpGet.scheme", "HTTP"],
  ["grpc.service", ""],
  ["spec.replicas", 1],
  ["revisionHistoryLimit", 10],
  ["progressDeadlineSeconds", 600],
  ["strategy.type", "RollingUpdate"],
  ["updateStrategy.type", "RollingUpdate"],
  ["strategy.rollingUpdate.maxSurge", "25%"],
  ["strategy.rollingUpdate.maxUnavailable", "25%"],
  ["updateStrategy.rollingUpdate.maxSurge", 0],
  ["updateStrategy.rollingUpdate.maxUnavailable", 1],
  ["rollingUpdate.partition", 0],
  ["podManagementPolicy", "OrderedReady"],
  ["whenDeleted", "Retain"],
  ["whenScaled", "Retain"],
  ["volumeClaimTemplates.*.apiVersion", "v1"],
  ["volumeClaimTemplates.*.kind", "PersistentVolumeClaim"],
  ["volumeClaimTemplates.*.status.phase", "Pending"],
  ["volumeMode", "Filesystem"],
  ["persistentVolumeReclaimPolicy", "Retain"],
  ["reclaimPolicy", "Delete"],
  ["volumeBindingMode", "Immediate"],
  ["backoffLimit", 6],
  ["completions", 1],
  ["parallelism", 1],
  ["completionMode", "NonIndexed"],
  ["podReplacementPolicy", "TerminatingOrFailed"],
  ["manualSelector", false],
  ["suspend", false],
  ["concurrencyPolicy", "Allow"],
  ["successfulJobsHistoryLimit", 3],
  ["failedJobsHistoryLimit", 1],
  ["spec.type", "ClusterIP"],
  ["sessionAffinity", "None"],
  ["clientIP.timeoutSeconds", 10800],
  ["internalTrafficPolicy", "Cluster"],
  ["externalTrafficPolicy", "Cluster"],
  ["allocateLoadBalancerNodePorts", true],
  ["targetPort", (value, port) => value === dig(port, "port")],
  ["type", "Opaque"],
  ["spec.policyTypes", (value) => equal(value, ["Ingress"]) || equal(value, ["Ingress", "Egress"])],
  ["minReplicas", 1],
  ["selectPolicy", "Max"],
  ["preemptionPolicy", "PreemptLowerPriority"],
  ["apiGroup", "rbac.authorization.k8s.io"],
  ["failurePolicy", "Fail"],
  ["matchPolicy", "Equivalent"],
  ["reinvocationPolicy", "Never"],
  ["rules.*.scope", "*"],
  ["service.port", 443],
  ["conversion.strategy", "None"],
  ["names.listKind", ANY],
  ["names.singular", ANY],
];

const byField = new Map<string, [string[], Default][]>();
for (const [suffix, value] of DEFAULTS) {
  const names = suffix.split(".");
  byField.set(names.at(-1)!, [...(byField.get(names.at(-1)!) ?? []), [names, value]]);
}

/** Whether a built-in kind has this value here when nothing is said. */
export function isDefault(path: Path, value: Json): boolean {
  if (["data", "binaryData", "annotations", "labels"].includes(path.at(-2) as string)) return false;
  const item = path.findLast((step) => typeof step !== "string")?.item;
  return (byField.get(path.at(-1) as string) ?? []).some(
    ([names, expected]) =>
      endsWith(path, ...names) && (typeof expected === "function" ? expected(value, item) : equal(expected, value)),
  );
}
