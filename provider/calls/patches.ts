// Pulumi's calls for a Patch.
import { oneByOne, UserError } from "../../core/model";
import type { ObjectPlan, Program, State } from "../../core/model";
import { patchIn, PlannedPatch } from "../../core/patch";
import { isOnline, planRestarts, plansOf, Restarts } from "../../core/plan";
import type { Writer } from "../../core/plan";
import { withIrreversible } from "../../core/rollback";
import { assertAllowed, carryOut, report } from "../plans/present";
import { removalCause } from "../removal/remove";
import type { PendingPatch } from "../run/pending-plans";
import type { Run, RunScope } from "../run/run";
import { encodeState } from "../stored/outputs";
import type { Outputs } from "../stored/outputs";
import { readStored } from "../stored/scope";
import type { StoredScope } from "../stored/scope";
import { PartialFailure } from "./failures";
import { finishRestarts, undoRestarts } from "./restarts";
import { rollPatchBack, wantsRollback } from "./rollback";

async function plan(run: Run, program: Program, state?: State): Promise<Omit<PendingPatch, "writer"> | undefined> {
  const { scope, access } = await run.openProgram(program, state);
  const [desired] = program.objects;
  if (!desired) {
    const plans = (program.unknown ?? []).map((unknown): ObjectPlan => ({
      ...unknown,
      action: "update",
      rollout: "unknown",
      patch: true,
    }));
    assertAllowed(run, await report(run, scope, { urn: program.urn, plans }), []);
    return undefined;
  }
  return { scope, patch: await PlannedPatch.ofProgram(scope, program, desired, access, state) };
}

/** Its plans, with the workloads that restart for it. Without a `writer`, kubesteady itself restarts none. */
async function withRestarts(scope: RunScope, change: PlannedPatch["change"], writer?: Writer) {
  const { target, expected } = change;
  const whole = expected && { ...target, normalized: { ...target.normalized, manifest: expected } };
  const changes = [{ ...change, target: whole ?? target }];
  const { others = [], hasWork = false } = writer ? await planRestarts(writer, changes) : {};
  const changeSet = oneByOne([], [...withIrreversible(scope, plansOf(change), [change]), ...others]);
  const { plans } = (await scope.stack.reloads.addTo({ scope, changes, changeSet, changed: false })).changeSet;
  return { plans, hasWork };
}

/** Returns whether it has a workload to restart. */
async function propose(run: Run, urn: string, { scope, patch }: Omit<PendingPatch, "writer">): Promise<boolean> {
  const writer = scope.stack.restarts.open(scope, urn);
  const { plans, hasWork } = await withRestarts(scope, { ...patch.change, plan: patch.plan }, writer);
  const { target, manager } = patch.request;
  assertAllowed(run, await report(run, scope, { urn, plans, patch: { ref: target.ref, manager } }), patch.problems);
  run.pending.patches.set(urn, { scope, patch, writer });
  return hasWork;
}

export async function checkNewPatch(run: Run, program: Program): Promise<void> {
  const planned = await plan(run, program);
  if (planned) await propose(run, program.urn, planned);
}

export async function diffPatch(run: Run, program: Program, state: State): Promise<"same" | "update" | "replace"> {
  const planned = await plan(run, program, state);
  if (!planned) return "update";
  // Pulumi checks the patch of the other object as a resource of its own, and deletes the old one last.
  if (!planned.patch.request.last) return planned.scope.session ? "replace" : "update";
  const hasRestarts = await propose(run, program.urn, planned);
  return hasRestarts || (await planned.patch.changesState(state)) ? "update" : "same";
}

/** Writes the values, and then their ownership. Call it in the patch's turn. */
async function write(run: Run, scope: StoredScope, patch: PlannedPatch, restarts: Restarts) {
  const { target, manager } = patch.request;
  const writing = patch.startWrite(scope);
  const { changeSet, planAgain } = restarts.around({
    changeSet: writing.changeSet,
    planAgain: (key, attempt, soFar) => writing.planAgain(key, attempt, soFar),
  });
  const outcome = await carryOut(run, scope, changeSet, planAgain);
  const record = await writing.recordAfter(outcome);
  if (record) scope.stack.patchesOn(target.ref).written.set(manager, record);
  return { writing, outcome, record };
}

export async function applyPatch(run: Run, urn: string): Promise<{ id: string; outputs: Outputs }> {
  const planned = run.pending.patches.get(urn);
  if (!planned) throw new Error(`Pulumi asked to apply ${urn}, which it had not asked to check.`);
  const { scope, patch } = planned;
  if (!isOnline(scope)) throw new Error(`Pulumi asked to apply ${urn}, whose kubeconfig is not known.`);
  const { change } = patch;
  const { target, manager } = patch.request;
  const cluster = await scope.session.cluster.identify();
  const restarts = new Restarts(planned.writer, run.host.signal);
  const { writing, outcome, record } = await scope.stack
    .patchesOn(target.ref)
    .inTurn(() => write(run, scope, patch, restarts));
  const rollsBack = wantsRollback(run, scope);
  const waited =
    record && outcome.failure === undefined ? await carryOut(run, scope, writing.wait, undefined, rollsBack) : outcome;
  let { failure } = await finishRestarts(run, scope, restarts, { outcome: waited, rollsBack });
  const written = outcome.written.get(target.key) ?? writing.change.expected;
  if (failure !== undefined && record && writing.before && written && wantsRollback(run, scope)) {
    const wasPending = patch.request.last?.pending;
    const patched = { target, plan: change.plan, manager, before: writing.before, written, wasPending };
    const { isBack, result } = await rollPatchBack(run, scope, patched, writing.wait);
    failure += `\n${result}${await undoRestarts(run, scope, restarts)}`;
    if (isBack) {
      scope.stack.patchesOn(target.ref).written.delete(manager);
      // Without a new state, Pulumi keeps the old one.
      throw new UserError(failure);
    }
  }
  const live = waited.objects.get(target.key) ?? outcome.objects.get(target.key) ?? writing.change.live ?? change.live;
  if (!live || (failure !== undefined && !record)) throw new UserError(failure);

  const outputs = encodeState(patch.stateAfter(cluster, live, record, failure !== undefined));
  if (failure !== undefined) throw new PartialFailure(failure, scope.marks.owner, outputs);
  return { id: scope.marks.owner, outputs };
}

/** It has no plans if nothing is taken back. */
export function planPatchRemoval(run: Run, state: State) {
  return readStored(run, state, async (scope) => {
    const { patch, retained } = await PlannedPatch.ofRemoval(scope, state, removalCause(run));
    const writer = scope.stack.restarts.open(scope);
    // It is replaced by itself, as with `--replace`, and its successor takes its record over.
    if (scope.stack.patchesOn(patch.request.target.ref).declares(patch.request.manager))
      return { scope, patch, writer, plans: [] };
    const kept = { ...patch.change.plan, notes: ["The patch is removed. Its values are retained."] };
    // A destroy is about to delete the workloads too.
    const restarting = removalCause(run) === "remove" ? writer : undefined;
    return {
      scope,
      patch,
      writer,
      plans: retained ? [kept] : (await withRestarts(scope, patch.change, restarting)).plans,
    };
  });
}

async function takeBack(run: Run, state: State): Promise<void> {
  const { scope, patch, writer, plans } = await planPatchRemoval(run, state);
  if (plans.length === 0) return;
  if (patch.change.operations.length > 0 && run.progress.mustWaitToDelete(state.marks.owner)) {
    throw new UserError(
      "The patch was not taken back, since another resource has failed. The next up that succeeds does that.",
    );
  }
  assertAllowed(run, await report(run, scope, { plans }), patch.problems);
  // What it leaves is someone else's to keep ready, so there is no wait.
  const restarts = new Restarts(writer, run.host.signal);
  const { outcome } = await write(run, scope, patch, restarts);
  const { failure } = await finishRestarts(run, scope, restarts, { outcome, rollsBack: false });
  if (failure !== undefined) throw new UserError(failure);
}

/** It is planned in its turn too, since of several patches that go together, the last puts a shared field back. */
export async function removePatch(run: Run, state: State): Promise<void> {
  const ledger = await readStored(run, state, async (scope) => scope.stack.patchesOn(patchIn(state).ref));
  await ledger.inTurn(() => takeBack(run, state));
}
