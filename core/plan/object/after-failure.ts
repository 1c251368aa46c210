// What a plan says about an object that was not ready at the last up.
import { runsOnce } from "../../kinds/completion";
import { changesSpec, withNote } from "../../model/plan";
import type { ObjectPlan } from "../../model/plan";
import { readinessCheck } from "../../rules/readiness-check";
import type { ObjectChange, Scope } from "../scope";
import { waitOptions } from "./operations";

export function withLastFailure(scope: Scope, { target, live, plan }: ObjectChange): ObjectPlan {
  if (!target.record?.pending || plan.held) return plan;
  // Someone has run `kubectl rollout undo`, and the program still has what they undid.
  if (plan.changes.some(({ cause, undeclared, rollout }) => cause === "drift" && !undeclared && rollout)) {
    const rolloutReason = plan.rolloutReason ?? "it deploys again what failed at the last up";
    return withNote(
      { ...plan, rolloutReason },
      "This deploys again what failed at the last up. To stay on what runs now, change the program.",
    );
  }
  if (!["none", "update"].includes(plan.action) || changesSpec(plan)) return plan;
  const readiness = live && !runsOnce(live) && readinessCheck(waitOptions(scope, target.ref, live).criteria)(live);
  if (readiness && "reason" in readiness) return { ...plan, unready: scope.stack.mask(readiness.reason, target.key) };
  return plan.action === "none"
    ? withNote(plan, "It was not ready at the last up, which the next one waits for.")
    : plan;
}
