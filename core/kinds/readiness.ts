// Whether an object is ready, going by its status alone.
import { dig, isContainer, isEmptyContainer, objectsIn } from "../model/json";
import type { Json } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument } from "../model/object";
import { isBuiltin, partitionOf, replicasOf, updatesOnDelete } from "./kinds";
import { checkResize } from "./pod-changes";
import {
  conditionOf,
  failed,
  isOutdated,
  isTrue,
  NOT_OBSERVED,
  podReadiness,
  READY,
  reasonOf,
  statusCount,
  waiting,
} from "./status";
import type { Readiness } from "./status";
import { checkAttachments, checkConditions, checkPlainFields, checkKstatus, checkPhase } from "./status-conventions";
import { judgeHealth } from "./status-health";
import { checkOperator, isNotReconciled } from "./status-operators";

export type { Readiness };

export const notObserved = (object: KubeDocument) =>
  statusCount(object, "observedGeneration") < (object.metadata.generation ?? 0);

function replicaSet(object: KubeDocument): Readiness {
  if (notObserved(object)) return NOT_OBSERVED;
  if (isTrue(object, "ReplicaFailure")) return waiting(reasonOf(conditionOf(object, "ReplicaFailure")));
  return podReadiness(replicasOf(object), 0, 0, statusCount(object, "availableReplicas"));
}

// PersistentVolumeClaims are absent on purpose: one may stay unbound until a later resource creates its first consumer.
const BUILTIN_CHECKS: Record<string, (object: KubeDocument) => Readiness> = {
  "Deployment.apps"(object) {
    if (dig(object, "spec", "paused") === true) return READY;
    if (notObserved(object)) return NOT_OBSERVED;
    const progress = conditionOf(object, "Progressing");
    if (progress?.reason === "ProgressDeadlineExceeded") return failed(reasonOf(progress));
    if (isTrue(object, "ReplicaFailure")) return waiting(reasonOf(conditionOf(object, "ReplicaFailure")));
    const [wanted, updated] = [replicasOf(object), statusCount(object, "updatedReplicas")];
    const [all, available] = [statusCount(object, "replicas"), statusCount(object, "availableReplicas")];
    if (updated < wanted || all <= updated) return podReadiness(wanted, updated, wanted, available);
    // Old pods stay for as long as the new ones are not available, and are not to blame for that.
    return waiting(
      available < all ? `${available} of ${all} pods are available` : `${all - updated} old pods are still running`,
    );
  },
  "StatefulSet.apps"(object) {
    if (notObserved(object)) return NOT_OBSERVED;
    const [wanted, updated] = [replicasOf(object), statusCount(object, "updatedReplicas")];
    const toUpdate = updatesOnDelete(object) ? 0 : wanted - partitionOf(object);
    return podReadiness(wanted, updated, toUpdate, statusCount(object, "availableReplicas"));
  },
  "DaemonSet.apps"(object) {
    if (notObserved(object)) return NOT_OBSERVED;
    const wanted = statusCount(object, "desiredNumberScheduled");
    const updated = statusCount(object, "updatedNumberScheduled");
    return podReadiness(wanted, updated, updatesOnDelete(object) ? 0 : wanted, statusCount(object, "numberAvailable"));
  },
  "ReplicaSet.apps": replicaSet,
  ReplicationController: replicaSet,
  "Job.batch"(object) {
    if (isTrue(object, "Failed")) return failed(reasonOf(conditionOf(object, "Failed")));
    if (isTrue(object, "Complete")) return READY;
    if (dig(object, "spec", "suspend") !== true) return waiting("it has not finished");
    const running = statusCount(object, "active") + statusCount(object, "terminating");
    return running > 0 ? waiting(`it is suspended, and ${running} of its pods have yet to stop`) : READY;
  },
  Pod(object) {
    const phase = dig(object, "status", "phase");
    if (phase === "Failed") return failed("it failed");
    if (phase === "Succeeded") return READY;
    return checkResize(object) ?? (isTrue(object, "Ready") ? READY : waiting(`it is ${phase} and not ready`));
  },
  Service(object) {
    return dig(object, "spec", "type") !== "LoadBalancer" || hasAddress(object)
      ? READY
      : waiting("its load balancer has no address");
  },
  "CustomResourceDefinition.apiextensions.k8s.io"(object) {
    const names = conditionOf(object, "NamesAccepted");
    if (names?.status === "False") return failed(reasonOf(names));
    return isTrue(object, "Established") ? READY : waiting("it is not established");
  },
};

/** For a Service or an Ingress. */
export function hasAddress(object: KubeDocument): boolean {
  return objectsIn(dig(object, "status", "loadBalancer", "ingress")).length > 0;
}

const SILENT: Readiness = { state: "silent", reason: "it reports no status" };

/** Only zero values, such as a definition's defaults give. */
const isBlank = (value: Json | undefined): boolean =>
  isContainer(value) ? Object.values(value).every(isBlank) : !value;

function customResource(object: KubeDocument): Readiness {
  if (isNotReconciled(object)) return READY;
  if (!object.status || isEmptyContainer(object.status)) return SILENT;
  const decided = checkOperator(object) ?? checkKstatus(object);
  if (decided) return decided;
  const objections = [checkConditions, checkAttachments, checkPhase, checkPlainFields].flatMap(
    (check) => check(object) ?? [],
  );
  if (objections.includes(NOT_OBSERVED)) return NOT_OBSERVED;
  const objection = objections.find(({ state }) => state === "failed") ?? objections[0];
  return objection ?? (isBlank(object.status) ? SILENT : judgeHealth(object));
}

export function readinessOf(object: KubeDocument): Readiness {
  // A Job with a TTL is deleted because it has finished, and its conditions say how.
  if (object.metadata.deletionTimestamp && groupKind(object) !== "Job.batch") return waiting("it is being deleted");
  return BUILTIN_CHECKS[groupKind(object)]?.(object) ?? (isBuiltin(object) ? READY : customResource(object));
}

/** For an Argo Rollout whose `workloadRef` is this workload. Its own generation stays when the workload changes. */
export function readinessOfTemplateUser(rollout: KubeDocument, workload: KubeDocument): Readiness {
  const isBehind = isOutdated(workload, dig(rollout, "status", "workloadObservedGeneration"));
  return isBehind && !isNotReconciled(rollout) ? NOT_OBSERVED : readinessOf(rollout);
}
