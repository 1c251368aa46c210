import { gravestFirst, isNoteworthy, UNREADABLE, UserError } from "../../core";
import type { ObjectPlan } from "../../core";
import { findDrift } from "../../provider/drift";
import { statesIn } from "../../provider/inventory";
import { planningRun } from "../run";
import type { Stack } from "../stack";

export async function drift(stack: Stack, showIgnored: boolean): Promise<ObjectPlan[]> {
  const { deployment } = await stack.state("--show-secrets");
  const states = statesIn({ deployment: { resources: deployment?.resources?.filter((resource) => !resource.delete) } });
  if (states.length === 0) console.error("This stack has deployed nothing with kubesteady.");

  const all = await findDrift(planningRun(stack), states);
  if (all.length > 0 && all.every(({ unverified }) => unverified === UNREADABLE)) {
    throw new UserError("These credentials may read none of the stack's objects. Grant get and list on them.");
  }
  const shown = all.map((plan) =>
    showIgnored ? plan : { ...plan, kept: plan.kept.filter(({ reason }) => reason !== "rule") },
  );
  return gravestFirst(shown.filter((plan) => isNoteworthy(plan) || plan.kept.length > 0));
}
