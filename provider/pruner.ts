// Pulumi runs deletions last. A set that pruned during its own update would destroy an object that is moving to
// another set, or that a workload still rolling out needs. So each set has a companion resource with no state of its
// own: it asks to be replaced when there is something to prune, and the deletion of its old self does the pruning.
import { withDeleteHooks } from "../core/helm";
import { groupKind, keyOf, UserError } from "../core/model";
import type { ChangeSet, State } from "../core/model";
import { findInterruptedWrites, isOnline, planRemovals } from "../core/plan";
import { carryOutPhases } from "./hooks";
import { assertAllowed, report } from "./present";
import type { Run } from "./run";
import type { DeclaredByResource } from "./stored/inputs";
import { resourceName } from "./stored/legacy";

/** Under `--target` Pulumi does not ask about the other resources, so the program says what they declare. */
export function noteLeftOut(run: Run, others: readonly DeclaredByResource[]): void {
  for (const { urn, refs } of others.filter((resource) => !run.planned.has(resource.urn))) {
    for (const ref of refs) {
      const key = `${groupKind(ref)}/${ref.name}`;
      run.leftOut.set(key, [...(run.leftOut.get(key) ?? []), { ref, resource: resourceName(urn) }]);
    }
  }
}

/** Whether a resource has failed, or was skipped since something that it depends on has. */
const isUnclean = (run: Run) => run.failed || run.unapplied.size > 0;

/** With `deleteBeforeReplace`, a resource is deleted in the midst of an up, when others are still to be written. */
export function mustWaitToDelete(run: Run, { marks }: State): boolean {
  return run.replacing.has(marks.owner) ? run.failed : isUnclean(run);
}

/** Whether the companion of the set at `urn` has anything to do. If so, `prune` with this id will do it. */
export async function planPrune(run: Run, urn: string, id: string): Promise<boolean> {
  const set = run.planned.get(urn);
  if (!set) {
    if (run.failed || run.host.command?.partial !== false) return false;
    throw new Error(`Pulumi asked to prune ${urn}, which it had not asked to check.`);
  }
  const { scope, unreferenced } = set;
  const left = isOnline(scope) ? await findInterruptedWrites(scope, set.namespace) : [];
  const unrecorded = left.filter(({ record }) => !run.unrecorded.has(keyOf(record.ref)));
  for (const { record } of unrecorded) run.unrecorded.add(keyOf(record.ref));
  const records = [...unreferenced, ...unrecorded.map(({ record }) => record)];
  if (records.length === 0) return false;

  const readings =
    set.readings &&
    new Map([...set.readings, ...unrecorded.map(({ record, live }) => [keyOf(record.ref), live] as const)]);
  const withHooks = (removal: ChangeSet) =>
    withDeleteHooks(scope, removal, set.releases.departed, set.state?.records ?? []);
  const { waves, plans, problems } = (await withHooks(await planRemovals(scope, "prune", records, readings))).changeSet;
  if (isUnclean(run)) {
    if (waves.length > 0) run.host.say(`Nothing is pruned from "${resourceName(urn)}" until an up has no failure.`);
    return false;
  }
  if (plans.length > 0) assertAllowed(run, await report(run, scope, { urn, plans }), problems);
  const operations = waves.flat();
  const affected = new Set(operations.map(({ key }) => key));
  const deletes = new Set(operations.filter(({ verb }) => verb === "delete").map(({ key }) => key));
  run.prunes.set(id, { scope, records: records.filter(({ ref }) => affected.has(keyOf(ref))), deletes, withHooks });
  return waves.length > 0;
}

/** A companion is deleted with its set too, and then has nothing to do. */
export async function prune(run: Run, id: string): Promise<void> {
  const planned = run.prunes.get(id);
  if (!planned || planned.records.length === 0) return;
  if (isUnclean(run)) return run.host.say("Nothing is pruned until an up has no failure.");
  const { scope, records, deletes, withHooks } = planned;
  // Planned again, since the plan is as old as the slowest rollout.
  const readings = await scope.session!.reader.read(
    records.map(({ ref }) => ref),
    scope.marks.stack,
    true,
  );
  const changeSet = await planRemovals(scope, "prune", records, readings);
  const unshown = changeSet.plans.find((plan) => plan.action === "delete" && !deletes.has(keyOf(plan)));
  if (unshown) {
    throw new UserError(
      `${unshown.kind} ${unshown.name} has changed since the plan, and would now be deleted and not retained. Run up again to see the new plan.`,
    );
  }
  const { failure } = await carryOutPhases(run, scope, (await withHooks(changeSet)).phases);
  if (failure !== undefined) throw new UserError(failure);
}
