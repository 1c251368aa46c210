// Pulumi runs deletions last. A set that pruned during its own update would destroy an object that is moving to
// another set, or that a workload still rolling out needs. So each set has a companion resource with no state of its
// own: it asks to be replaced when there is something to prune, and the deletion of its old self does the pruning.
import { withDeleteHooks } from "../../core/helm";
import { keyOf, UserError } from "../../core/model";
import type { ChangeSet } from "../../core/model";
import { findInterruptedWrites, isOnline, planRemovals } from "../../core/plan";
import { isWhole } from "../engine/command-line";
import type { PlannedPrune } from "../run/pending-plans";
import { assertAllowed, carryOutRemoval, report } from "../plans/present";
import type { Run } from "../run/run";
import { resourceName } from "../stored/legacy";

/** What a set no longer declares, and what a killed run left of it. */
export interface Prunable extends Omit<PlannedPrune, "deletes"> {
  readonly urn: string;
  /** Plans their removal, given what the program has declared by now. */
  plan(): Promise<ChangeSet>;
}

/** Undefined if there is nothing. Ask once for each set. */
export async function findPrunable(run: Run, urn: string): Promise<Prunable | undefined> {
  const set = run.pending.sets.get(urn);
  if (!set) {
    if (run.progress.failed || !isWhole(run.host.command)) return undefined;
    throw new Error(`Pulumi asked to prune ${urn}, which it had not asked to check.`);
  }
  run.program.catchUp();
  const { scope, unreferenced } = set;
  const left = isOnline(scope) ? await findInterruptedWrites(scope, set.namespace) : [];
  const unrecorded = run.pending.claim(left);
  const records = [...unreferenced, ...unrecorded.map(({ record }) => record)];
  if (records.length === 0) return undefined;

  const readings =
    set.readings &&
    new Map([...set.readings, ...unrecorded.map(({ record, live }) => [keyOf(record.ref), live] as const)]);
  const withHooks = (removal: ChangeSet) =>
    withDeleteHooks(scope, removal, { releases: set.releases.departed, records: set.state?.records ?? [] });
  async function plan(): Promise<ChangeSet> {
    run.program.catchUp();
    return (await withHooks(await planRemovals(scope, "prune", records, readings))).changeSet;
  }
  return { urn, scope, records, withHooks, plan };
}

/** Whether the companion of the set at `urn` has anything to do. If so, `prune` with this id will do it. */
export async function planPrune(run: Run, urn: string, id: string): Promise<boolean> {
  const prunable = await findPrunable(run, urn);
  return prunable !== undefined && proposePrune(run, prunable, id);
}

/** Shows the prune, stops the run if it is not allowed, and keeps it for `prune`. Call it after the program's end. */
export async function proposePrune(run: Run, prunable: Prunable, id: string): Promise<boolean> {
  const { urn, scope, records, withHooks } = prunable;
  const { waves, plans, problems } = await prunable.plan();
  if (run.progress.unclean) {
    if (waves.length > 0) run.host.say(`Nothing is pruned from "${resourceName(urn)}" until an up has no failure.`);
    return false;
  }
  if (plans.length > 0) assertAllowed(run, await report(run, scope, { urn, plans }), problems);
  const deletes = new Set(plans.filter(({ action }) => action === "delete").map(keyOf));
  const affected = new Set([...deletes, ...waves.flat().map(({ key }) => key)]);
  run.pending.prunes.set(id, {
    scope,
    records: records.filter(({ ref }) => affected.has(keyOf(ref))),
    deletes,
    withHooks,
  });
  return affected.size > 0;
}

/** A companion is deleted with its set too, and then has nothing to do. */
export async function prune(run: Run, id: string): Promise<void> {
  const planned = run.pending.prunes.get(id);
  if (!planned || planned.records.length === 0) return;
  if (run.progress.unclean) return run.host.say("Nothing is pruned until an up has no failure.");
  run.program.catchUp();
  const { scope, records, deletes, withHooks } = planned;
  if (!isOnline(scope)) throw new Error("Pulumi asked to prune a set whose kubeconfig is not known.");
  // Planned again, since the plan is as old as the slowest rollout.
  const readings = await scope.session.reader.read(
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
  await carryOutRemoval(run, scope, await withHooks(changeSet));
}
