// Says how an up goes beyond a plan that was reviewed.
import { isConfig } from "../kinds/kinds";
import { keyOf } from "../model/object";
import type { ObjectPlan } from "../model/plan";
import type { Escalation, ShownPlan } from "../shown/graver";
import { nameOf } from "./lines";
import { restarterName, rollingChanges } from "./pods";
import { listed } from "./words";

function causesOf(plan: ObjectPlan): string {
  const { restartedFor = [], reloadedBy = [], rolloutReason } = plan;
  const paths = rollingChanges(plan).map(({ path, cause, manager }) =>
    cause === "drift" ? `${path}, drift${manager ? ` by ${manager}` : ""}` : path,
  );
  const causes = [
    ...paths,
    ...restartedFor,
    ...reloadedBy.map((config) => `${restarterName(plan)}, for ${config}`),
    ...(rolloutReason ? [rolloutReason] : []),
  ];
  return causes.length > 0 ? ` (${listed(causes, 3)})` : "";
}

function insteadOf(plan: ObjectPlan, approved: readonly ShownPlan[]): string {
  const same = approved.find(
    (other) => keyOf(other) === keyOf(plan) && (other.cluster ?? plan.cluster) === plan.cluster,
  );
  if (!same || same.action === "none") return "the approved plan leaves it alone";
  return `the approved plan has ${same.action}${same.rollout === false ? " with no rollout" : ""}`;
}

export function describeUnapproved({ what, name, key, plan }: Escalation, approved: readonly ShownPlan[]): string {
  if (!key) {
    return what === "delete"
      ? `${name} would be deleted along with ${nameOf(plan)}, but the approved plan does not list it.`
      : `${nameOf(plan)} would make ${restarterName(plan)} restart ${name}, which the approved plan does not roll.`;
  }
  if (what === "scale to 0")
    return `The pods of ${nameOf(plan)} would stop, but the approved plan does not scale it to 0.`;
  if (what !== "rollout") return `${nameOf(plan)} would be ${plan.action}d, but ${insteadOf(plan, approved)}.`;
  const verb = plan.rollout === true ? "would roll" : "may roll";
  return `The pods ${isConfig(plan) ? "that use" : "of"} ${nameOf(plan)} ${verb}${causesOf(plan)}, but ${insteadOf(plan, approved)}.`;
}
