// What widely used operators do to their own resources, and to other objects when one of those changes.
import { dig, isEmptyContainer } from "../model/json";
import type { Json } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument, Type } from "../model/object";
import type { Path } from "../model/path";
import { isCollection } from "./fields";

/** Their controllers write the whole object back from Go types, which leave most empty values out. */
const REWRITTEN_KINDS = new Set(["Rollout.argoproj.io", "ScaledObject.keda.sh", "ScaledJob.keda.sh"]);

/** For these, `false` or 0 is the same as no value. For others, such as `runAsUser` and `minReplicaCount`, it is not. */
const ZERO_IS_UNSET = new Set<unknown>([
  ...["hostIPC", "hostNetwork", "hostPID", "hostPort", "initialDelaySeconds", "readOnly", "stdin", "stdinOnce", "tty"],
  ...["autoPromotionSeconds", "dynamicStableScale", "minReadySeconds", "paused", "progressDeadlineAbort"],
  ...["restoreToOriginalReplicaCount", "useCachedMetrics"],
]);

/** Whether the object's controller drops this value when it writes the object back, as it means nothing. */
export function isDroppedByOperator(type: Type, path: Path, value: Json | undefined): boolean {
  if (!REWRITTEN_KINDS.has(groupKind(type))) return false;
  if (value === false || value === 0) return ZERO_IS_UNSET.has(path.at(-1));
  // The entries of a map stay, even empty ones, and so does a struct such as `emptyDir: {}`.
  const parent = path.slice(0, -1);
  if (value === "") return !isCollection(parent) || parent.length <= 1;
  return isEmptyContainer(value) && (Array.isArray(value) || isCollection(path));
}

/** KEDA deletes the Jobs of a ScaledJob, running or not, at any change of its spec. */
export function deletesItsJobs(object: KubeDocument): boolean {
  const strategy = dig(object, "spec", "rolloutStrategy") || dig(object, "spec", "rollout", "strategy");
  return groupKind(object) === "ScaledJob.keda.sh" && strategy !== "gradual";
}
