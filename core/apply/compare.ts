// Up never does something graver than the plan that it showed.
import { describeRef } from "../model/object";
import type { Change, ObjectPlan } from "../model/plan";
import { describeEscalation } from "../shown/graver";
import type { Escalation } from "../shown/graver";

const describeChange = ({ path, cause, manager }: Change) =>
  cause === "drift" ? `${path} (drift${manager ? ` by ${manager}` : ""})` : path;

const identify = ({ path, before, after }: Change) => JSON.stringify([path, before, after]);

function newChanges(shown: ObjectPlan, next: ObjectPlan): string {
  const known = new Set(shown.changes.map(identify));
  return next.changes
    .filter((change) => !known.has(identify(change)))
    .map(describeChange)
    .join(", ");
}

/** Why a new plan may not be carried out in place of `shown`. */
export function escalationProblem(shown: ObjectPlan, graver: Escalation): string {
  const changes = newChanges(shown, graver.plan);
  return `The cluster changed after the plan was made. ${describeEscalation(graver, "plan")}${changes && `: ${changes}`}. It was not written. Run up again to see the new plan.`;
}

/** How `next` differs from `shown`, if it does. */
export function describeDifference(shown: ObjectPlan, next: ObjectPlan): string | undefined {
  const start = `${describeRef(next)} changed in the cluster after it was planned`;
  if (next.held) return `${start}: it is on hold now, and is left as it is.`;
  if (shown.action === "delete" && next.action === "none") return [`${start}.`, ...(next.notes ?? [])].join(" ");
  const changes = newChanges(shown, next);
  if (changes) return `${start}, so this up also changes ${changes}.`;
  if (next.action === shown.action && next.changes.length === shown.changes.length) return undefined;
  return next.action === "create"
    ? `${start}: it is gone, and is created again.`
    : `${start}, and needs less than the plan showed.`;
}
