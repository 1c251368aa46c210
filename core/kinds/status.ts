// Reading an object's `status`, and the verdicts that come of it.
import { dig, objectsIn } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { KubeDocument } from "../model/object";

/**
 * "failed" means that waiting cannot help. "silent" means that no controller has reported anything, and "unknown" that
 * its report shows neither health nor trouble in words that we know.
 */
export type Readiness = { state: "ready" } | { state: "waiting" | "failed" | "silent" | "unknown"; reason: string };

export const READY: Readiness = { state: "ready" };
export const waiting = (reason: string): Readiness => ({ state: "waiting", reason });
export const failed = (reason: string): Readiness => ({ state: "failed", reason });
export const notKnown = (reason: string): Readiness => ({ state: "unknown", reason });
export const NOT_OBSERVED = waiting("its controller has not seen the change yet");

/** Controllers leave out a count that is zero. */
export const statusCount = (object: KubeDocument, name: string) => Number(dig(object, "status", name) ?? 0);

export const conditionsOf = (object: KubeDocument) => objectsIn(dig(object, "status", "conditions"));

/** The last one of its type, since some operators append conditions as a log. */
export const conditionOf = (object: KubeDocument, type: string) =>
  conditionsOf(object).findLast((condition) => condition.type === type);

export const hasStatus = (condition: JsonObject | undefined, status: string) =>
  String(condition?.status).toLowerCase() === status.toLowerCase();

export const isTrue = (object: KubeDocument, type: string) => hasStatus(conditionOf(object, type), "True");

export const trueCondition = (object: KubeDocument, type: string) =>
  isTrue(object, type) ? conditionOf(object, type) : undefined;

export const reasonOf = (condition: JsonObject | undefined) =>
  [condition?.reason, condition?.message].filter(Boolean).join(": ");

/** `Ready is False (Busy: still copying)` */
export function describeCondition(condition: JsonObject): string {
  const reason = reasonOf(condition);
  return `${condition.type} is ${condition.status}${reason && ` (${reason})`}`;
}

/** Whether an `observedGeneration` is from before the object's last change. Some operators write it as text. */
export function isOutdated(object: KubeDocument, observedGeneration: Json | undefined): boolean {
  return /^-?\d+$/.test(`${observedGeneration}`) && Number(observedGeneration) < (object.metadata.generation ?? 0);
}

export const statusIsOutdated = (object: KubeDocument) =>
  isOutdated(object, dig(object, "status", "observedGeneration"));

/** Whether the status says which generation it describes. If not, it may be about the spec before our write. */
export function tracksGeneration(object: KubeDocument): boolean {
  const reports = [object.status, ...conditionsOf(object)];
  return reports.some((report) => dig(report, "observedGeneration") !== undefined);
}

export function podReadiness(wanted: number, updated: number, toUpdate: number, available: number): Readiness {
  if (updated < toUpdate) return waiting(`${updated} of ${toUpdate} pods are updated`);
  return available < wanted ? waiting(`${available} of ${wanted} pods are available`) : READY;
}
