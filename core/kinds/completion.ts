// The kinds that run once, to an end.
import { dig } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument, Type } from "../model/object";
import { isTrue } from "./status";

export const runsOnce = (type: Type) => ["Job.batch", "Pod"].includes(groupKind(type));

/** Undefined while it has yet to end. */
export function endOf(object: KubeDocument): "succeeded" | "failed" | undefined {
  const phase = dig(object, "status", "phase");
  if (phase === "Succeeded" || isTrue(object, "Complete")) return "succeeded";
  return phase === "Failed" || isTrue(object, "Failed") ? "failed" : undefined;
}
