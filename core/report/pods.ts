// Why an object's pods roll or stop, in words.
import { isBuiltin, isConfig, isJob } from "../kinds/kinds";
import { RESTART_STAMP } from "../model/marks";
import { formatPath } from "../model/path";
import type { ObjectPlan } from "../model/plan";
import { UNKNOWN_TEXT } from "../secrets/redact";
import { stopsPods as scalesToZero } from "../shown/graver";
import { listed } from "./words";

/** Why its pods stop with none to take their place, if they do. */
export function whyPodsStop(plan: ObjectPlan): string | undefined {
  if (scalesToZero(plan)) return "scaled to 0";
  if (!isJob(plan) || plan.action === "replace" || plan.rollout !== true) return undefined;
  const causes = plan.changes.filter(({ rollout }) => rollout).map(({ path }) => path);
  if (causes.includes("spec.suspend")) return "suspended";
  return causes.includes("spec.parallelism") ? "lower parallelism" : undefined;
}

export const takesPodsDown = (plan: ObjectPlan) => whyPodsStop(plan) !== undefined;

/** The reason for a rollout that is possible, but not certain. */
export function whyUncertain(plan: ObjectPlan): string {
  if (plan.rolloutReason) return plan.rolloutReason;
  if (plan.kind === UNKNOWN_TEXT) return "its manifest is not known yet";
  return isBuiltin(plan) || plan.reloadedBy || plan.restartedFor ? "a value is not known yet" : "its operator decides";
}

export const restarterName = ({ restarter }: ObjectPlan) => restarter ?? "Reloader";

const STAMP_PATH = formatPath(["spec", "template", "metadata", "annotations", RESTART_STAMP]);

/** The changes that roll its pods, apart from the stamp of a restart, which `restartedFor` puts in words. */
export const rollingChanges = ({ changes, restartedFor }: ObjectPlan) =>
  changes.filter(({ rollout, path }) => rollout && !(restartedFor && path === STAMP_PATH));

const changedKeysText = (restartedFor: readonly string[]) => `it reads ${restartedFor.join("; ")}`;

function causes(plan: ObjectPlan): string[] {
  const { rollout, reloadedBy, restartedFor, rolloutReason } = plan;
  const forConfig = [
    ...(restartedFor ? [changedKeysText(restartedFor)] : []),
    ...(reloadedBy ? [`${restarterName(plan)} watches ${reloadedBy.join(", ")}`] : []),
  ];
  if (forConfig.length === 0)
    return rollout === "unknown" ? [whyUncertain(plan)] : rolloutReason ? [rolloutReason] : [];
  const own = rollingChanges(plan).length > 0 ? "its pod template changes" : rolloutReason;
  return [...(own ? [own] : []), ...forConfig];
}

export const oldValuesText = (workloads: string, count: number) =>
  `${workloads} ${count === 1 ? "keeps the old values until it restarts" : "keep the old values until they restart"}`;

/** What happens to pods because of this object. Undefined where a reader would not wonder. */
export function podsText(plan: ObjectPlan): string | undefined {
  if (takesPodsDown(plan)) return `pods will stop: ${whyPodsStop(plan)}`;
  const parts = plan.restarts?.length ? [`${restarterName(plan)} restarts ${listed(plan.restarts, 10)}`] : [];
  if (plan.restartingReaders) parts.push(`restartOnConfigChange is on for ${listed(plan.restartingReaders, 10)}`);
  if (plan.rollout !== false) {
    const outcome = `${isConfig(plan) ? "pods that use it" : "pods"} ${plan.rollout === true ? "will" : "may"} roll`;
    const because = causes(plan);
    parts.push(because.length > 0 ? `${outcome}: ${because.join(", and ")}` : outcome);
  }
  if (parts.length === 0 && ["update", "adopt", "replace"].includes(plan.action)) parts.push("no rollout");
  if (plan.keepOldValues) parts.push(oldValuesText(listed(plan.keepOldValues, 10), plan.keepOldValues.length));
  return parts.length > 0 ? parts.join("; ") : undefined;
}
