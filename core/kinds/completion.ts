// The kinds that run once, to an end.
import { dig } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument, Type } from "../model/object";
import { isJob, isStatefulSet, quirksOf, replicasOf } from "./kinds";
import { isTrue } from "./status";

export const runsOnce = (type: Type) => ["Job.batch", "Pod"].includes(groupKind(type));

/** Undefined while it has yet to end. */
export function endOf(object: KubeDocument): "succeeded" | "failed" | undefined {
  const phase = dig(object, "status", "phase");
  if (phase === "Succeeded" || isTrue(object, "Complete")) return "succeeded";
  return phase === "Failed" || isTrue(object, "Failed") ? "failed" : undefined;
}

/** Whether deleting the object and creating it again takes running pods with it. */
export function replacementRolls(live: KubeDocument): boolean {
  const finished = isJob(live) && (isTrue(live, "Complete") || isTrue(live, "Failed"));
  return quirksOf(live).runsPods === true && !finished && replicasOf(live) > 0;
}

/** Whether it never has old and new pods at once, as when they share a volume, a port or a task. */
export function forbidsOverlap(workload: KubeDocument): boolean {
  const recreates =
    groupKind(workload) === "Deployment.apps" && dig(workload, "spec", "strategy", "type") === "Recreate";
  return recreates || isJob(workload) || isStatefulSet(workload) || groupKind(workload) === "DaemonSet.apps";
}
