import { keyOf } from "../model/object";
import type { ObjectPlan } from "../model/plan";
import type { ObjectChange, Scope } from "../plan/scope";
import { findIrreversible } from "./irreversible";

/** Says in the plans what a rollback would not undo. Where none is asked for, that would only be noise. */
export function withIrreversible(
  { settings }: Scope,
  plans: readonly ObjectPlan[],
  changes: readonly ObjectChange[],
): ObjectPlan[] {
  if (settings.onFailure !== "rollback") return [...plans];
  const reasons = new Map(
    changes.map(({ target, plan, live, expected }) => {
      const isWritten = live && expected && plan.action !== "none" && plan.action !== "create";
      return [keyOf(target.ref), isWritten ? findIrreversible(plan, live, expected)?.reason : undefined];
    }),
  );
  return plans.map((plan) => {
    const irreversible = plan.hook ? undefined : reasons.get(keyOf(plan));
    return irreversible ? { ...plan, irreversible } : plan;
  });
}
