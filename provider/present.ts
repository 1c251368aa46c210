// What happens to every ChangeSet, whoever planned it: it is shown, checked, and carried out.
import { applyChangeSet } from "../core/apply";
import type { ApplyContext } from "../core/apply";
import { isNoteworthy, spansClusters, throwIfAny } from "../core/model";
import type { ChangeSet, ObjectPlan, Outcome } from "../core/model";
import type { PlanEntry } from "./engine/host";
import type { Run, RunScope } from "./run";

async function hasSeveralClusters(run: Run): Promise<boolean> {
  return run.clusters.length > 1 || spansClusters(await run.stack.inventory());
}

/** Shows plans, and returns them as they were shown. */
export async function report(run: Run, scope: RunScope, entry: Omit<PlanEntry, "cluster">): Promise<ObjectPlan[]> {
  const cluster = await scope.stack.identify?.();
  const namesCluster = cluster && entry.plans.some(isNoteworthy) && (await hasSeveralClusters(run));
  const plans = namesCluster ? entry.plans.map((plan) => ({ ...plan, cluster: cluster.server })) : entry.plans;
  run.host.report({ ...entry, plans, cluster }, run.preview);
  if (cluster) run.confirmedPlan.hold(run.preview, cluster.server, plans);
  return plans;
}

/** Stops the run, before any write, if these plans may not be carried out. */
export function assertAllowed(run: Run, plans: readonly ObjectPlan[], problems: readonly string[]): void {
  throwIfAny(problems);
  run.approval.assertCovers(plans);
}

export function carryOut(
  run: Run,
  scope: RunScope,
  changeSet: ChangeSet,
  planAgain?: ApplyContext["planAgain"],
): Promise<Outcome> {
  return applyChangeSet(changeSet, {
    session: scope.session!,
    stack: scope.marks.stack,
    signal: run.host.signal,
    say: (line) => run.host.say(line),
    masker: (key) => run.secrets.masker(key),
    planAgain,
  });
}
