// Why an object's pods roll or stop, in words.
import { isBuiltin, isConfig } from "../kinds/kinds";
import type { ObjectPlan } from "../model/plan";
import { UNKNOWN_TEXT } from "../secrets/redact";
import { stopsPods } from "../shown/graver";
import { listed } from "./words";

export { stopsPods };

/** The reason for a rollout that is possible, but not certain. */
export function whyUncertain(plan: ObjectPlan): string {
  if (plan.rolloutReason) return plan.rolloutReason;
  if (plan.kind === UNKNOWN_TEXT) return "its manifest is not known yet";
  return isBuiltin(plan) || plan.reloadedBy ? "a value is not known yet" : "its operator decides";
}

function causes(plan: ObjectPlan): string[] {
  const { rollout, reloadedBy, rolloutReason, changes } = plan;
  if (!reloadedBy) return rollout === "unknown" ? [whyUncertain(plan)] : rolloutReason ? [rolloutReason] : [];
  const own = changes.some((change) => change.rollout) ? "its pod template changes" : rolloutReason;
  return [...(own ? [own] : []), `Reloader watches ${reloadedBy.join(", ")}`];
}

export const oldValuesText = (workloads: string, count: number) =>
  `${workloads} ${count === 1 ? "keeps the old values until it restarts" : "keep the old values until they restart"}`;

/** What happens to pods because of this object. Undefined where a reader would not wonder. */
export function podsText(plan: ObjectPlan): string | undefined {
  if (stopsPods(plan)) return "pods will stop: scaled to 0";
  const parts = plan.restarts?.length ? [`Reloader restarts ${listed(plan.restarts, 10)}`] : [];
  if (plan.rollout !== false) {
    const outcome = `${isConfig(plan) ? "pods that use it" : "pods"} ${plan.rollout === true ? "will" : "may"} roll`;
    const because = causes(plan);
    parts.push(because.length > 0 ? `${outcome}: ${because.join(", and ")}` : outcome);
  }
  if (parts.length === 0 && ["update", "adopt", "replace"].includes(plan.action)) parts.push("no rollout");
  if (plan.keepOldValues) parts.push(oldValuesText(listed(plan.keepOldValues, 10), plan.keepOldValues.length));
  return parts.length > 0 ? parts.join("; ") : undefined;
}
