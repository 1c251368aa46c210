// Pulumi's delete, for a resource that an up no longer has or that a destroy removes.
import { UserError } from "../../core/model";
import type { RecordedState, State } from "../../core/model";
import { planResourceRemoval } from "../../core/set";
import { isCommand, isWhole } from "../engine/command-line";
import { assertAllowed, carryOutRemoval, report } from "../plans/present";
import type { Run, RunScope } from "../run/run";
import { readStored } from "../stored/scope";

/** `isSet` says that a killed run may have added objects to it. */
export async function planRemoval<S extends RunScope>(run: Run, scope: S, stored: RecordedState, isSet: boolean) {
  // A removed resource and a partial destroy get the same calls as a whole destroy, so only the command line tells.
  const { command } = run.host;
  const cause = isCommand(command, "destroy") && isWhole(command) ? "destroy" : "remove";
  const decrypted = () => run.stack.decryptedState(stored.marks.owner);
  return { scope, ...(await planResourceRemoval(scope, stored, { cause, isSet, decrypted })) };
}

export async function remove(run: Run, state: State): Promise<void> {
  run.secrets.learn(state);
  const { scope, changeSet, hooks } = await readStored(run, state, (stored) =>
    planRemoval(run, stored, state, !state.live),
  );
  if (changeSet.waves.length > 0 && run.progress.mustWaitToDelete(state.marks.owner)) {
    // Its objects may be moving to the resource that failed.
    throw new UserError(
      "Its objects were not deleted, since another resource has failed. The next up that succeeds deletes them.",
    );
  }
  assertAllowed(run, await report(run, scope, { plans: changeSet.plans }), changeSet.problems);
  await carryOutRemoval(run, scope, { changeSet, hooks });
}
