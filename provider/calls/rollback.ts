// `onFailure: rollback`. Pulumi has no transactions, so it is about one resource, within the call that has failed.
import { describeError, keyOf, oneByOne } from "../../core/model";
import type { ChangeSet, RollbackSummary, State } from "../../core/model";
import { describeRollback } from "../../core/report";
import { planPatchBack, Rollback, stateAfter, summarizeRollback, whyPatchStays } from "../../core/rollback";
import type { FailedUp } from "../../core/rollback";
import { carryOut, learnHookSecrets } from "../plans/present";
import type { Run, RunScope } from "../run/run";
import type { StoredScope } from "../stored/scope";

const STARTING = "The up has failed. Rolling back.";

/** Whoever presses Ctrl-C wants it to stop writing. */
export const wantsRollback = ({ host }: Run, { settings }: RunScope) =>
  settings.onFailure === "rollback" && !host.signal.aborted;

/** Never throws: what the up has written has to be recorded. `result` follows the up's own failure in the error. */
export async function rollBack(
  run: Run,
  up: FailedUp & { scope: StoredScope },
): Promise<{ state: State; result: string }> {
  run.host.say(STARTING);
  try {
    const rollback = await Rollback.plan(up);
    learnHookSecrets(run, rollback.hooks);
    const outcome = await carryOut(run, up.scope, rollback.changeSet, (...step) => rollback.planAgain(...step), true);
    const result = describeRollback(summarizeRollback(rollback, outcome));
    return { state: stateAfter(rollback, outcome), result };
  } catch (error) {
    return { state: up.state, result: `Nothing was rolled back: ${describeError(error)}` };
  }
}

/** `wait` is the one that the patch had. */
export async function rollPatchBack(
  run: Run,
  scope: StoredScope,
  patched: Parameters<typeof planPatchBack>[1],
  wait: ChangeSet,
): Promise<{ isBack: boolean; result: string }> {
  const { target, plan } = patched;
  const { key, ref } = target;
  const nothing: RollbackSummary = { putBack: [], deleted: [], staying: [], unreadyBefore: [], isComplete: true };
  const reason = await whyPatchStays(scope, patched);
  if (reason) return { isBack: false, result: describeRollback({ ...nothing, staying: [{ ref, reason }] }) };

  run.host.say(STARTING);
  const write = () =>
    carryOut(run, scope, oneByOne([{ verb: "deferred", key, ref, plan }]), () => planPatchBack(scope, patched), true);
  const written = await scope.stack.patchesOn(ref).inTurn(write);
  const isBack = written.written.has(keyOf(ref));
  const { failure, ready } =
    written.failure === undefined ? await carryOut(run, scope, wait, undefined, true) : written;
  const staying = isBack ? [] : [{ ref, reason: "the rollback did not get to it" }];
  const summary = { ...nothing, putBack: isBack ? [ref] : [], staying, isReady: ready.has(key) || undefined, failure };
  return { isBack, result: describeRollback(summary) };
}
