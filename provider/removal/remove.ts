// Pulumi's delete, for a resource that an up no longer has or that a destroy removes.
import type { WithHooks } from "../../core/helm";
import { UserError } from "../../core/model";
import type { RecordedState, State } from "../../core/model";
import type { OnlineScope } from "../../core/plan";
import { planResourceRemoval } from "../../core/set";
import { isCommand, isWhole } from "../engine/command-line";
import { assertAllowed, carryOut, learnHookSecrets, report } from "../plans/present";
import type { Run, RunScope } from "../run/run";
import { readStored } from "../stored/scope";

/** A removed resource and a destroy get the same calls, so only the command line tells. */
export function removalCause({ host: { command } }: Run) {
  if (!isCommand(command, "destroy")) return "remove";
  return isWhole(command) ? "destroy" : "partialDestroy";
}

/** `isSet` says that a killed run may have added objects to it. */
export async function planRemoval<S extends RunScope>(run: Run, scope: S, stored: RecordedState, isSet: boolean) {
  const cause = removalCause(run);
  const decrypted = () => run.stack.decryptedState(stored.marks.owner);
  return { scope, ...(await planResourceRemoval(scope, stored, { cause, isSet, decrypted })) };
}

export async function carryOutRemoval(run: Run, scope: RunScope & OnlineScope, removal: WithHooks): Promise<void> {
  learnHookSecrets(run, removal.hooks);
  const { failure } = await carryOut(run, scope, removal.changeSet, (key, _, soFar) => removal.planAgain(key, soFar));
  if (failure !== undefined) throw new UserError(failure);
}

export function remove(run: Run, state: State): Promise<void> {
  return run.endedPods.duringRemoval(state.marks.owner, () => planAndRemove(run, state));
}

async function planAndRemove(run: Run, state: State): Promise<void> {
  const removal = await readStored(run, state, (stored) => planRemoval(run, stored, state, !state.live));
  const { scope, changeSet } = removal;
  if (changeSet.waves.length > 0 && run.progress.mustWaitToDelete(state.marks.owner)) {
    // Its objects may be moving to the resource that failed.
    throw new UserError(
      "Its objects were not deleted, since another resource has failed. The next up that succeeds deletes them.",
    );
  }
  assertAllowed(run, await report(run, scope, { plans: changeSet.plans }), changeSet.problems);
  await carryOutRemoval(run, scope, removal);
}
