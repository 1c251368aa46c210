// Carries out a resource's operations along with the restarts that follow from them, and undoes those in a rollback.
import { describeError, describeRef } from "../../core/model";
import type { Outcome } from "../../core/model";
import type { OnlineScope, Restarts } from "../../core/plan";
import { planRestartsBack } from "../../core/rollback";
import { carryOut } from "../plans/present";
import type { Run, RunScope } from "../run/run";

/** Call it when the resource's own operations have ended. Returns their outcome, with the failure of a restart if one fails. */
export async function finishRestarts(
  run: Run,
  scope: RunScope & OnlineScope,
  restarts: Restarts,
  { outcome, rollsBack }: { outcome: Outcome; rollsBack: boolean },
): Promise<Outcome> {
  let { failure } = outcome;
  while (failure === undefined) {
    const steps = restarts.next();
    if (!steps) return outcome;
    const made = await carryOut(run, scope, steps.changeSet, steps.planAgain, rollsBack);
    restarts.noteRestarts(made);
    failure = made.failure;
  }
  restarts.noteFailure();
  return { ...outcome, failure };
}

/** Call it after the resource's own rollback. Never throws, and returns what to add to that one's result. */
export async function undoRestarts(run: Run, scope: RunScope & OnlineScope, restarts: Restarts): Promise<string> {
  try {
    const undone = await restarts.toUndo();
    if (undone.length === 0) return "";
    const { changeSet, planAgain } = planRestartsBack(undone);
    const { failure } = await carryOut(run, scope, changeSet, planAgain, true);
    const names = undone.map(({ target }) => describeRef(target.ref)).join(", ");
    return failure === undefined
      ? `\nThe restart of ${names} was undone too.`
      : `\nUndoing the restart failed: ${failure}`;
  } catch (error) {
    return `\nThe restarts were not undone: ${describeError(error)}`;
  }
}
