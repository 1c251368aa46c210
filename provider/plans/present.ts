// What happens to every ChangeSet, whoever planned it: it is shown, checked, and carried out.
import { applyChangeSet } from "../../core/apply";
import type { PlanAgain } from "../../core/apply";
import type { WithHooks } from "../../core/helm";
import { hasDrift, isNoteworthy, spansClusters, throwIfAny, UserError } from "../../core/model";
import type { ChangeSet, ObjectPlan, Outcome } from "../../core/model";
import type { OnlineScope } from "../../core/plan";
import type { PlanEntry } from "../engine/host";
import type { Run, RunScope } from "../run/run";
import { isRendering } from "./rendered";

async function hasSeveralClusters(run: Run): Promise<boolean> {
  return run.clusters.length > 1 || spansClusters(await run.stack.inventory());
}

/** Shows a resource's plans, each joined with what other resources do to that object. Returns the resource's own. */
export async function report(run: Run, scope: RunScope, entry: Omit<PlanEntry, "cluster">): Promise<ObjectPlan[]> {
  const cluster = await scope.stack.identify?.();
  const namesCluster = cluster && entry.plans.some(isNoteworthy) && (await hasSeveralClusters(run));
  const named = (plan: ObjectPlan) => (namesCluster ? { ...plan, cluster: cluster.server } : plan);
  const joined = entry.provisional ? entry.plans : entry.plans.map((plan) => scope.stack.plans.add(plan));
  // A resource that leaves an object alone does not repeat what another does to it.
  const plans = entry.plans.map((own, index) => named(isNoteworthy(own) ? (joined[index] ?? own) : own));
  await run.secrets.prepareFor(plans);
  const uses = entry.urn ? scope.stack.plannedUses(entry.urn) : undefined;
  run.host.report({ ...entry, plans, cluster, uses }, run.preview);
  if (cluster) {
    const writer = { server: cluster.server, owner: scope.marks.owner, urn: entry.urn };
    if (run.preview) run.confirmedPlan.note(writer, entry.plans, joined);
    else run.confirmedPlan.assertCovers(writer, entry.plans);
  }
  return entry.plans.map(named);
}

/** Some of the plans that were refused have drift. */
export class DriftRefusal extends UserError {}

/** Stops the run, before any write, if these plans may not be carried out. */
export function assertAllowed(run: Run, plans: readonly ObjectPlan[], problems: readonly string[]): void {
  // What the program declares does not depend on whether an update would be allowed.
  if (isRendering(run.preview)) return;
  throwIfAny(problems, plans.some(hasDrift) ? DriftRefusal : UserError);
  run.approval.assertCovers(plans);
}

export function carryOut(
  run: Run,
  scope: RunScope & OnlineScope,
  changeSet: ChangeSet,
  planAgain: PlanAgain = () => Promise.resolve(undefined),
  rollsBack = false,
): Promise<Outcome> {
  const plans = changeSet.plans.map((plan) => scope.stack.plans.get(plan));
  return applyChangeSet(
    { ...changeSet, plans },
    {
      session: scope.session,
      stack: scope.marks.stack,
      signal: run.host.signal,
      say: (line) => run.host.say(line),
      warnOnce: (line) => run.warnOnce(line),
      activity: run.activity,
      endedPods: run.endedPods,
      owner: scope.marks.owner,
      masker: (key, ownWords) => run.secrets.masker(key, ownWords),
      learnSecrets: (secrets) => run.secrets.learnLive(secrets),
      planAgain,
      rollsBack,
    },
  );
}

export function learnHookSecrets(run: Run, hooks: Readonly<WithHooks["hooks"]>): void {
  for (const { target } of hooks) run.secrets.learnTarget(target);
}
