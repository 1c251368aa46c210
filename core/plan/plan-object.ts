// Plans one object, by what was read of it.
import { setTimeout as sleep } from "node:timers/promises";
import { isApiError } from "../kube/errors";
import type { Reading } from "../kube/reader";
import { describeRef } from "../model/object";
import { emptyPlan, hasDrift, withNote } from "../model/plan";
import { planCreate } from "./plan-create";
import { creation, planFromState } from "./plan-offline";
import { planExisting } from "./plan-update";
import type { ClusterSession } from "./run";
import type { Scope, Step, Target } from "./scope";
import { objectProblem } from "./write";

export const CONFLICT_ATTEMPTS = 10;
export const UNREADABLE = "no permission to read it, so it was compared with the last up";

function guardDrift({ settings }: Scope, step: Step): Step {
  const { plan } = step;
  if (settings.onDrift !== "fail" || step.problem || plan.held || !hasDrift(plan)) return step;
  const drifted = plan.changes.filter(({ cause, undeclared }) => cause === "drift" && !undeclared);
  const what = drifted.map(({ path, manager }) => (manager ? `${path} by ${manager}` : path)).join(", ");
  const problem =
    `${describeRef(plan)} ${plan.missing ? "was deleted from the cluster" : `has drifted (${what})`}, and onDrift is fail. ` +
    "Make the same change in the program, annotate the object kubesteady/hold, or set onDrift: revert.";
  return { ...step, problem };
}

export async function planObject(scope: Scope, session: ClusterSession, target: Target, first: Reading): Promise<Step> {
  let reading = first;
  for (let attempt = 1; ; attempt++) {
    let step: Step | undefined;
    if (isApiError(reading)) {
      step = planFromState(scope, target, UNREADABLE);
      if (!scope.run.preview) step = { ...step, problem: objectProblem(target, reading) };
    } else if (!reading) {
      step = await planCreate(scope, session, target);
    } else if (reading.metadata.deletionTimestamp) {
      const plan = withNote(creation(target), "It is being deleted, and will be created once it is gone.");
      step = { target, live: reading, write: "create", plan };
    } else {
      step = await planExisting(scope, session, target, reading);
    }
    if (step) {
      const { plan } = step;
      return guardDrift(
        scope,
        plan.action === "none" && !step.draft?.edited
          ? step
          : { ...step, plan: withNote(plan, ...target.normalized.warnings) },
      );
    }
    if (attempt === CONFLICT_ATTEMPTS) return { target, plan: emptyPlan(target.ref), problem: keepsChanging(target) };
    await sleep(Math.random() * 20 * attempt);
    reading = await session.reader.get(target.ref);
  }
}

export function keepsChanging({ ref }: Target): string {
  return `${describeRef(ref)}: something else kept writing to it through ${CONFLICT_ATTEMPTS} attempts. Try again when it has settled.`;
}
