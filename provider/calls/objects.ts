// Pulumi's check, diff, create and update, for a KubeObject or a Manifests.
import { keyOf, UserError } from "../../core/model";
import type { Program, State } from "../../core/model";
import { isOnline, planRemovals, Restarts } from "../../core/plan";
import type { RestartSteps } from "../../core/plan";
import { withIrreversible } from "../../core/rollback";
import { planProgram, Replanner } from "../../core/set";
import { assertAllowed, carryOut, report } from "../plans/present";
import { isRendering, sendRendered } from "../plans/rendered";
import type { PendingSet } from "../run/pending-plans";
import type { Run, RunScope } from "../run/run";
import { encodeState } from "../stored/outputs";
import type { Outputs } from "../stored/outputs";
import { PartialFailure } from "./failures";
import { finishRestarts, undoRestarts } from "./restarts";
import { rollBack, wantsRollback } from "./rollback";

async function plan(
  run: Run,
  program: Program,
  state?: State,
  replacement: Partial<Pick<RunScope, "previousResource" | "replacedOnRequest">> = {},
): Promise<PendingSet> {
  const opened = await run.openProgram(program, state);
  const scope = { ...opened.scope, ...replacement };

  const planned = await planProgram(scope, program, opened.access, state);
  const plans = withIrreversible(scope, planned.changeSet.plans, planned.changes);
  return scope.stack.reloads.addTo({ ...planned, scope, changeSet: { ...planned.changeSet, plans } });
}

/** Shows a plan, stops the run if it may not be carried out, and keeps it for the call that will. */
async function propose(run: Run, set: PendingSet): Promise<void> {
  const { scope, program, changeSet, targets, chartCrds } = set;
  const plans = await report(run, scope, {
    urn: program.urn,
    plans: [...changeSet.plans, ...(program.unknown ?? [])],
    declared: {
      owner: scope.marks.owner,
      refs: targets.map(({ ref }) => ref),
      rules: scope.settings.rules,
      chartCrds,
    },
  });
  if (isRendering(run.preview)) await sendRendered(set);
  assertAllowed(run, plans, changeSet.problems);
  await run.approval.assertCoversPrune(set);
  run.pending.sets.set(program.urn, set);
  set.writer.notePlanned({ willWrite: set.changed });
  if (set.changed) run.progress.noteChanges(program.urn);
}

/** Pulumi calls nothing else for a new resource in a preview. */
export async function checkNew(run: Run, program: Program, isFirstCheck: boolean): Promise<void> {
  const previousResource = async () => (await run.stack.inventory())?.resources.find(({ urn }) => urn === program.urn);
  // Any other replacement than `--replace` starts with a check against the old inputs.
  await propose(run, await plan(run, program, undefined, { previousResource, replacedOnRequest: isFirstCheck }));
}

export async function diff(run: Run, program: Program, state: State): Promise<"same" | "update" | "replace"> {
  const set = await plan(run, program, state);
  const [was, now] = [set.state?.records.find(({ dropped }) => !dropped), set.targets[0]];
  if (program.pruned || !was || !now || keyOf(was.ref) === now.key) {
    await propose(run, set);
    return set.changed ? "update" : "same";
  }
  // Pulumi checks the new object as a resource of its own, and deletes the old one last.
  // The workloads that use it are planned later, and may well move to the new name.
  const removal = await planRemovals(set.scope, {
    cause: "prune",
    records: set.dropped,
    readings: set.readings,
    planned: null,
  });
  const entry = { urn: program.urn, plans: removal.plans, provisional: { problems: [] } };
  assertAllowed(run, await report(run, set.scope, entry), removal.problems);
  return "replace";
}

export async function apply(run: Run, urn: string, isUpdate: boolean): Promise<{ id: string; outputs: Outputs }> {
  const set = run.pending.sets.get(urn);
  if (!set) throw new Error(`Pulumi asked to apply ${urn}, which it had not asked to check.`);
  const { scope } = set;
  if (!isOnline(scope)) throw new Error(`Pulumi asked to apply ${urn}, whose kubeconfig is not known.`);

  const cluster = await scope.session.cluster.identify();
  const replanner = new Replanner(scope, set);
  const planAgain: RestartSteps["planAgain"] = async (key, ...rest) => {
    const changeSet = await replanner.planAgain(key, ...rest);
    // Its kind may be served only now, and in another scope than was guessed.
    const ref = replanner.changes.get(key)?.target.ref;
    if (ref) scope.stack.declare(urn, [ref], scope);
    return changeSet;
  };
  // A first up has nothing to go back to, unless it is that of a resource which was renamed.
  const hasPast = isUpdate || set.changes.some(({ formerOwner }) => formerOwner !== undefined);
  const rollsBack = () => hasPast && wantsRollback(run, scope);
  const restarts = new Restarts(set.writer, run.host.signal);
  const steps = restarts.around({ changeSet: set.changeSet, planAgain });
  const own = await carryOut(run, scope, steps.changeSet, steps.planAgain, rollsBack());
  restarts.noteOutcome(own, replanner.changes);
  const outcome = await finishRestarts(run, scope, restarts, { outcome: own, rollsBack: rollsBack() });
  const state = replanner.stateAfter(outcome, cluster);
  const { failure } = outcome;
  const id = state.marks.owner;
  if (failure === undefined) {
    run.progress.noteWritten(urn);
    return { id, outputs: encodeState(state) };
  }
  if (rollsBack()) {
    const back = await rollBack(run, { scope, set, done: replanner, outcome, state });
    const message = `${failure}\n${back.result}${await undoRestarts(run, scope, restarts)}`;
    throw isUpdate || back.state.records.length > 0
      ? new PartialFailure(message, id, encodeState(back.state))
      : new UserError(message);
  }
  // The next up has to know which hooks an install has run, also where they are all that it got to.
  const hasRunHooks = outcome.written.size + outcome.unconfirmed.size > 0;
  const hasState = isUpdate || state.records.length > 0 || (hasRunHooks && state.releases?.[0]?.pending === "install");
  throw hasState ? new PartialFailure(failure, id, encodeState(state)) : new UserError(failure);
}
