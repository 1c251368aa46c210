// Pulumi's delete, for a resource that an up no longer has or that a destroy removes.
import { withDeleteHooks } from "../../core/helm";
import type { WithHooks } from "../../core/helm";
import type { Reading } from "../../core/kube";
import { hookEvents, keyOf, UserError } from "../../core/model";
import type { ChangeSet, RecordedState, State } from "../../core/model";
import { findInterruptedWrites, findUnrecorded, planRemovals, readObjects, withTrueRefs } from "../../core/plan";
import type { RemovalCause, UnrecordedObject } from "../../core/plan";
import { isCommand, isWhole } from "../engine/command-line";
import { assertAllowed, carryOutRemoval, report } from "../plans/present";
import type { Run, RunScope } from "../run/run";
import { readStored } from "../stored/scope";
import type { StoredScope } from "../stored/scope";

export interface PlannedRemoval extends WithHooks {
  readonly scope: StoredScope;
}

/** A removed resource and a partial destroy get the same calls as a whole destroy, so only the command line tells. */
const causeOf = ({ host: { command } }: Run): RemovalCause =>
  isCommand(command, "destroy") && isWhole(command) ? "destroy" : "remove";

/** `readings` is absent if the cluster cannot be asked. */
export async function planRecords(
  run: Run,
  scope: RunScope,
  records: RecordedState["records"],
  readings?: Map<string, Reading>,
): Promise<ChangeSet> {
  // If another resource has taken over some objects, this one was renamed, and the rest are pruned under its rules.
  const successor = records.map(({ ref, dropped }) => !dropped && scope.stack.declarationOf(ref)).find(Boolean);
  if (!successor) return planRemovals(scope, causeOf(run), records, readings);
  const renamed = { ...scope, rules: successor.rules ?? scope.rules };
  return planRemovals(renamed, "rename", records, readings);
}

/** What a killed run added to this set. A whole destroy also takes what it made of resources that were never recorded. */
async function findUnrecordedOf(run: Run, scope: StoredScope, state: RecordedState): Promise<UnrecordedObject[]> {
  const takesAll = causeOf(run) === "destroy";
  const interrupted = await findInterruptedWrites(scope, state.namespace);
  const found = [
    // As under Helm, what a hook leaves behind stays.
    ...(await findUnrecorded(scope, state.records)).filter(({ live }) => !hookEvents(live)),
    ...interrupted.filter(({ record }) => takesAll || !record.owner),
  ];
  return [...new Map(found.map((object) => [keyOf(object.record.ref), object])).values()];
}

/** `isSet` says that a killed run may have added objects to it. */
export function planRemoval(run: Run, stored: RecordedState, isSet: boolean): Promise<PlannedRemoval> {
  return readStored(run, stored, async (scope) => {
    const state = { ...stored, records: await withTrueRefs(scope.session, stored.records) };
    const readings = await readObjects(scope.session, state.marks.stack, state);
    const unrecorded = isSet ? await findUnrecordedOf(run, scope, state) : [];
    for (const { record, live } of unrecorded) readings.set(keyOf(record.ref), live);
    const changeSet = await planRecords(
      run,
      scope,
      [...state.records, ...unrecorded.map(({ record }) => record)],
      readings,
    );
    const whole = stored.hasDeleteHooks ? await run.stack.decryptedState(stored.marks.owner) : stored;
    return { scope, ...(await withDeleteHooks(scope, changeSet, whole ?? { records: [] }, readings)) };
  });
}

export async function remove(run: Run, state: State): Promise<void> {
  run.secrets.learn(state);
  const { scope, changeSet, hooks } = await planRemoval(run, state, !state.live);
  if (changeSet.waves.length > 0 && run.progress.mustWaitToDelete(state.marks.owner)) {
    // Its objects may be moving to the resource that failed.
    throw new UserError(
      "Its objects were not deleted, since another resource has failed. The next up that succeeds deletes them.",
    );
  }
  assertAllowed(run, await report(run, scope, { plans: changeSet.plans }), changeSet.problems);
  await carryOutRemoval(run, scope, { changeSet, hooks });
}
