// Pulumi runs deletions last. A set that pruned during its own update would destroy an object that is moving to
// another set, or that a workload still rolling out needs. So each set has a companion resource with no state of its
// own: it asks to be replaced when there is something to prune, and the deletion of its old self does the pruning.
import type { ChangeSet } from "../../core/model";
import { isOnline } from "../../core/plan";
import { Prune } from "../../core/set";
import { isWhole } from "../engine/command-line";
import { assertAllowed, report } from "../plans/present";
import type { PendingPrune } from "../run/pending-plans";
import type { Run } from "../run/run";
import { resourceName } from "../stored/pulumi-kubernetes";
import { carryOutRemoval } from "./remove";

/** What a set no longer declares, and what a killed run left of it. */
export interface Prunable extends Omit<PendingPrune, "shown"> {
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
  // Old hashed config whose last user has gone since the preview is no reason to fail. A later up prunes it.
  const writer = { server: (await set.scope.stack.identify?.())?.server ?? "", owner: set.scope.marks.owner, urn };
  const unreferenced = set.unreferenced.filter(
    ({ hashed, ref }) => !hashed || run.preview || run.confirmedPlan.allowsDelete(writer, ref),
  );
  const prune = await Prune.of({ ...set, unreferenced }, run.pending.claimed);
  if (!prune) return undefined;
  const plan = () => {
    run.program.catchUp();
    return prune.plan();
  };
  return { urn, scope: set.scope, prune, plan };
}

/** Whether the companion of the set at `urn` has anything to do. If so, `prune` with this id will do it. */
export async function planPrune(run: Run, urn: string, id: string): Promise<boolean> {
  const prunable = await findPrunable(run, urn);
  return prunable !== undefined && proposePrune(run, prunable, id);
}

/** Shows the prune, stops the run if it is not allowed, and keeps it for `prune`. Call it after the program's end. */
export async function proposePrune(run: Run, prunable: Prunable, id: string): Promise<boolean> {
  const { urn, scope, prune } = prunable;
  const shown = await prunable.plan();
  const { waves, plans, problems } = shown;
  if (run.progress.unclean) {
    if (waves.length > 0) run.host.say(`Nothing is pruned from "${resourceName(urn)}" until an up has no failure.`);
    return false;
  }
  if (plans.length > 0) assertAllowed(run, await report(run, scope, { urn, plans }), problems);
  run.pending.prunes.set(id, { scope, prune, shown });
  return waves.flat().length > 0 || plans.some(({ action }) => action === "delete");
}

/** A companion is deleted with its set too, and then has nothing to do. */
export async function prune(run: Run, id: string): Promise<void> {
  const planned = run.pending.prunes.get(id);
  if (!planned || planned.prune.affectedBy(planned.shown).length === 0) return;
  if (run.progress.unclean) return run.host.say("Nothing is pruned until an up has no failure.");
  run.program.catchUp();
  const { scope } = planned;
  if (!isOnline(scope)) throw new Error("Pulumi asked to prune a set whose kubeconfig is not known.");
  await run.endedPods.duringRemoval(scope.marks.owner, async () =>
    carryOutRemoval(run, scope, await planned.prune.planAgain(scope, planned.shown)),
  );
}
