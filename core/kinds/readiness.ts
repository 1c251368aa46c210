import { dig, objectsIn } from "../model/json";
import type { JsonObject } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument } from "../model/object";
import { isBuiltin, partitionOf, replicasOf, updatesOnDelete } from "./kinds";

export type Readiness = { state: "ready" } | { state: "waiting" | "failed" | "silent"; reason: string };

const READY: Readiness = { state: "ready" };
const waiting = (reason: string): Readiness => ({ state: "waiting", reason });
const failed = (reason: string): Readiness => ({ state: "failed", reason });

const status = (object: KubeDocument, name: string) => Number(dig(object, "status", name) ?? 0);
const condition = (object: KubeDocument, type: string) =>
  objectsIn(dig(object, "status", "conditions")).find((item) => item.type === type);
const isTrue = (object: KubeDocument, type: string) => condition(object, type)?.status === "True";
const explain = (item: JsonObject | undefined) => [item?.reason, item?.message].filter(Boolean).join(": ");

const UNSEEN = waiting("its controller has not seen the change yet");
const unseen = (object: KubeDocument) => status(object, "observedGeneration") < (object.metadata.generation ?? 0);

function pods(wanted: number, updated: number, toUpdate: number, available: number): Readiness {
  if (updated < toUpdate) return waiting(`${updated} of ${toUpdate} pods are updated`);
  return available < wanted ? waiting(`${available} of ${wanted} pods are available`) : READY;
}

// Claims are absent on purpose: one that waits for its first consumer would never be bound before that is applied.
const CHECKS: Record<string, (object: KubeDocument) => Readiness> = {
  "Deployment.apps"(object) {
    if (dig(object, "spec", "paused") === true) return READY;
    if (unseen(object)) return UNSEEN;
    const progress = condition(object, "Progressing");
    if (progress?.reason === "ProgressDeadlineExceeded") return failed(explain(progress));
    if (isTrue(object, "ReplicaFailure")) return waiting(explain(condition(object, "ReplicaFailure")));
    const [wanted, updated] = [replicasOf(object), status(object, "updatedReplicas")];
    const old = status(object, "replicas") - updated;
    if (updated >= wanted && old > 0) return waiting(`${old} old pods are still running`);
    return pods(wanted, updated, wanted, status(object, "availableReplicas"));
  },
  "StatefulSet.apps"(object) {
    if (unseen(object)) return UNSEEN;
    const wanted = replicasOf(object);
    const toUpdate = updatesOnDelete(object) ? 0 : wanted - partitionOf(object);
    return pods(wanted, status(object, "updatedReplicas"), toUpdate, status(object, "availableReplicas"));
  },
  "DaemonSet.apps"(object) {
    if (unseen(object)) return UNSEEN;
    const wanted = status(object, "desiredNumberScheduled");
    const toUpdate = updatesOnDelete(object) ? 0 : wanted;
    return pods(wanted, status(object, "updatedNumberScheduled"), toUpdate, status(object, "numberAvailable"));
  },
  "Job.batch"(object) {
    if (isTrue(object, "Failed")) return failed(explain(condition(object, "Failed")));
    return isTrue(object, "Complete") || dig(object, "spec", "suspend") === true
      ? READY
      : waiting("it has not finished");
  },
  Pod(object) {
    const phase = dig(object, "status", "phase");
    if (phase === "Failed") return failed("it failed");
    return phase === "Succeeded" || isTrue(object, "Ready") ? READY : waiting(`it is ${phase} and not ready`);
  },
  Service(object) {
    const addressed = objectsIn(dig(object, "status", "loadBalancer", "ingress")).length > 0;
    return dig(object, "spec", "type") !== "LoadBalancer" || addressed
      ? READY
      : waiting("its load balancer has no address");
  },
  "CustomResourceDefinition.apiextensions.k8s.io"(object) {
    const names = condition(object, "NamesAccepted");
    if (names?.status === "False") return failed(explain(names));
    return isTrue(object, "Established") ? READY : waiting("it is not established");
  },
};

function customResource(object: KubeDocument): Readiness {
  const ready = condition(object, "Ready");
  if (!ready) return object.status === undefined ? { state: "silent", reason: "it reports no status" } : READY;
  const seen = ready.observedGeneration ?? dig(object, "status", "observedGeneration");
  if (seen !== undefined && Number(seen) < (object.metadata.generation ?? 0)) return UNSEEN;
  return ready.status === "True"
    ? READY
    : waiting(`Ready is ${ready.status}${explain(ready) && ` (${explain(ready)})`}`);
}

export function readinessOf(object: KubeDocument): Readiness {
  return CHECKS[groupKind(object)]?.(object) ?? (isBuiltin(object) ? READY : customResource(object));
}
