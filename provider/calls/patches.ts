// Pulumi's calls for a Patch.
import { setTimeout as sleep } from "node:timers/promises";
import { isSecretKind, looksNamespaced } from "../../core/kinds";
import { loadConnection } from "../../core/kube";
import type { Reading } from "../../core/kube";
import { withoutCopies } from "../../core/merge";
import { equal, keyOf, patchManager, uidOf, UNKNOWN, UserError, withNote } from "../../core/model";
import type { ChangeSet, ObjectPlan, PatchRecord, Program, State } from "../../core/model";
import {
  declaredValues,
  emptyPatchPlan,
  patchTarget,
  PatchWrite,
  planPatch,
  recordedTarget,
  recordPatch,
} from "../../core/patch";
import type { PatchChange, PatchRequest } from "../../core/patch";
import { isOnline, readObjects } from "../../core/plan";
import type { Target } from "../../core/plan";
import { withIrreversible } from "../../core/rollback";
import { combine } from "../../core/rules";
import { Redactor } from "../../core/secrets";
import type { PlannedPatch } from "../run/pending-plans";
import { PartialFailure } from "./failures";
import { assertAllowed, carryOut, report } from "../plans/present";
import { rollPatchBack, wantsRollback } from "./rollback";
import type { Run, RunScope } from "../run/run";
import { readStored } from "../stored/scope";
import type { StoredScope } from "../stored/scope";
import { encodeState } from "../stored/outputs";
import type { Outputs } from "../stored/outputs";

/** In seconds. A controller makes some objects just after what they belong to, such as a namespace's ServiceAccount. */
const APPEARS_WITHIN = 10;

function requestFor(run: Run, scope: RunScope, target: Target, manager: string, last?: PatchRecord): PatchRequest {
  const { manifest, secrets } = target.normalized;
  if (secrets.length > 0 || isSecretKind(manifest))
    run.secrets.add(target.key, new Redactor(target.ref, secrets, [manifest]));
  const stored = async () =>
    (await run.stack.decryptedStates()).flatMap(({ patch }) => (patch && keyOf(patch.ref) === target.key ? patch : []));
  return { target, manager, last, written: scope.stack.patchesOn(target.ref).written, stored };
}

/** Stops, as for any object, if the kubeconfig now leads to another cluster than the one that was patched. */
async function readTarget({ session, marks }: StoredScope, { ref, key }: Target, state?: State): Promise<Reading> {
  if (!state?.patch || keyOf(state.patch.ref) !== key) return session.reader.get(ref);
  return (await readObjects(session, marks.stack, { ...state, records: [{ ref, uid: state.patch.uid }] })).get(key);
}

async function planChange(
  scope: RunScope,
  request: PatchRequest,
  program: Program,
  state?: State,
): Promise<PatchChange> {
  const { target } = request;
  const later = (unverified: string): PatchChange => ({
    target,
    operations: [],
    plan: { ...emptyPatchPlan(target), action: "update", rollout: "unknown", unverified },
  });
  if (!isOnline(scope)) return later("the cluster is not known yet");
  let reading = await readTarget(scope, target, state);
  if (!reading && program.patch?.hasDependencies) {
    if (scope.preview) return later("it does not exist yet");
    const deadline = Date.now() + Math.min(APPEARS_WITHIN, scope.settings.timeout) * 1000;
    while (!reading && Date.now() < deadline)
      reading = await sleep(250).then(() => scope.session.reader.get(target.ref));
  }
  return planPatch(scope, request, reading);
}

async function plan(run: Run, program: Program, state?: State): Promise<PlannedPatch | undefined> {
  const settings = combine(program.stackSettings, program.ownSettings);
  const access = { kubeconfig: program.kubeconfig, context: settings.context };
  const scope = await run.openScope(settings, access, state, program.protect);
  run.program.noteActedOn(scope.marks.owner, program.urn);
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
  const { manifest } = desired;
  const served = await scope.session?.cluster.discovery.find(manifest);
  const namespace =
    settings.namespace ?? (scope.session ? loadConnection(access).namespace : state?.namespace) ?? UNKNOWN;
  const namespaced = served?.namespaced ?? looksNamespaced(manifest);
  const target = patchTarget(desired, namespaced ? manifest.metadata.namespace || namespace : undefined);
  const last = state?.patch && keyOf(state.patch.ref) === target.key ? state.patch : undefined;
  const manager = last?.manager ?? patchManager(program.stackName, program.urn);
  const request = requestFor(run, scope, target, manager, last);
  scope.stack.patchesOn(target.ref).declare({ urn: program.urn, manager, values: declaredValues(target) });
  return { scope, request, access, namespace, change: await planChange(scope, request, program, state) };
}

/** With the workloads that Reloader restarts for it. */
async function plansOf(scope: RunScope, change: PatchChange): Promise<ObjectPlan[]> {
  const { target, expected } = change;
  const whole = expected && { ...target, normalized: { ...target.normalized, manifest: expected } };
  const changeSet: ChangeSet = { waves: [], plans: withIrreversible(scope, [change.plan], [change]), problems: [] };
  const changes = [{ ...change, target: whole ?? target }];
  return (await scope.stack.reloads.addTo({ scope, changes, changeSet, changed: false })).changeSet.plans;
}

async function propose(run: Run, urn: string, planned: PlannedPatch): Promise<void> {
  const { scope, request, change } = planned;
  const waits = request.last?.pending && change.plan.action === "none";
  const plan = waits
    ? withNote(change.plan, "It was not ready at the last up, which the next one waits for.")
    : change.plan;
  const plans = await report(run, scope, { urn, plans: await plansOf(scope, { ...change, plan }) });
  assertAllowed(run, plans, change.problem ? [change.problem] : []);
  run.pending.patches.set(urn, planned);
}

export async function checkNewPatch(run: Run, program: Program): Promise<void> {
  const planned = await plan(run, program);
  if (planned) await propose(run, program.urn, planned);
}

/** Whether the state has to be written again, though the object may need no write. */
async function isOutdated({ scope, request, change, access }: PlannedPatch, state: State): Promise<boolean> {
  const { merge, live, plan } = change;
  if (plan.action !== "none") return true;
  if (!merge || !live) return !plan.held && !equal(request.target.desired.manifest, state.patch?.declared);
  const record = await recordPatch(scope as StoredScope, request, merge, live);
  const { wait, timeout } = scope.settings;
  const summary = (...parts: unknown[]) => JSON.parse(JSON.stringify(parts)) as never;
  return !equal(summary(record, access, wait, timeout), summary(state.patch, state.access, state.wait, state.timeout));
}

export async function diffPatch(run: Run, program: Program, state: State): Promise<"same" | "update" | "replace"> {
  const planned = await plan(run, program, state);
  if (!planned) return "update";
  // Pulumi checks the patch of the other object as a resource of its own, and deletes the old one last.
  if (!planned.request.last) return planned.scope.session ? "replace" : "update";
  await propose(run, program.urn, planned);
  return (await isOutdated(planned, state)) ? "update" : "same";
}

/** Writes the values, and then their ownership. Call it in the patch's turn. */
async function write(run: Run, scope: StoredScope, request: PatchRequest, shown: PatchChange) {
  const patch = new PatchWrite(scope, request, shown);
  const outcome = await carryOut(run, scope, patch.changeSet, (...step) => patch.planAgain(...step));
  const record = await patch.recordAfter(outcome);
  if (record) scope.stack.patchesOn(request.target.ref).written.set(request.manager, record);
  return { patch, outcome, record };
}

export async function applyPatch(run: Run, urn: string): Promise<{ id: string; outputs: Outputs }> {
  const planned = run.pending.patches.get(urn);
  if (!planned) throw new Error(`Pulumi asked to apply ${urn}, which it had not asked to check.`);
  const { scope, request, change, access, namespace } = planned;
  if (!isOnline(scope)) throw new Error(`Pulumi asked to apply ${urn}, whose kubeconfig is not known.`);
  const { target, manager, last } = request;
  const cluster = await scope.session.cluster.identify();
  const { patch, outcome, record } = await scope.stack
    .patchesOn(target.ref)
    .inTurn(() => write(run, scope, request, change));
  const waited =
    record && outcome.failure === undefined
      ? await carryOut(run, scope, patch.wait, undefined, wantsRollback(run, scope))
      : outcome;
  let { failure } = waited;
  const written = outcome.written.get(target.key) ?? patch.change.expected;
  if (failure !== undefined && record && patch.before && written && wantsRollback(run, scope)) {
    const patched = { target, plan: change.plan, manager, before: patch.before, written };
    const { isBack, result } = await rollPatchBack(run, scope, patched, patch.wait);
    failure += `\n${result}`;
    if (isBack) {
      scope.stack.patchesOn(target.ref).written.delete(manager);
      // Without a new state, Pulumi keeps the old one.
      throw new UserError(failure);
    }
  }
  const live = waited.objects.get(target.key) ?? outcome.objects.get(target.key) ?? patch.change.live ?? change.live;
  if (!live || (failure !== undefined && !record)) throw new UserError(failure);

  // A new patch of an object that is on hold has set nothing yet.
  const { secrets } = target.normalized;
  const nothing = {
    ref: target.ref,
    uid: uidOf(live),
    manager,
    fields: [],
    secrets,
    declared: target.desired.manifest,
  };
  const { marks, settings } = scope;
  const { wait, timeout } = settings;
  const outputs = encodeState({
    ...{ marks, cluster, access, namespace, wait, timeout, records: [], live: withoutCopies(live) },
    patch: record ? { ...record, pending: failure === undefined ? undefined : true } : (last ?? nothing),
  });
  if (failure !== undefined) throw new PartialFailure(failure, marks.owner, outputs);
  return { id: marks.owner, outputs };
}

function patchIn({ patch }: State): PatchRecord {
  if (!patch) throw new Error("The state of a Patch has no record of it.");
  return patch;
}

async function planRecorded(run: Run, scope: StoredScope, state: State, removed: boolean) {
  const last = patchIn(state);
  const target = recordedTarget(last);
  const request = { ...requestFor(run, scope, target, last.manager, last), removed };
  const reading = await readTarget(scope, target, state);
  return { scope, request, change: await planPatch(scope, request, reading) };
}

/** The plan for a program that declares exactly what was last applied. */
export async function planPatchDrift(run: Run, scope: StoredScope, state: State): Promise<PatchChange> {
  const settings = { ...scope.settings, onDrift: "revert" as const };
  return (await planRecorded(run, { ...scope, settings, preview: true }, state, false)).change;
}

export function planPatchRemoval(run: Run, state: State) {
  return readStored(run, state, async (scope) => {
    const patch = patchIn(state);
    const retained = scope.rules.for(patch.ref).option("retain") ?? patch.retain;
    // As if each field had been so before.
    const fields = patch.fields.map((field) => ({ ...field, original: { ...field.original, value: field.observed } }));
    const planned = await planRecorded(
      run,
      scope,
      retained ? { ...state, patch: { ...patch, fields, orders: [] } } : state,
      true,
    );
    const { change } = planned;
    const kept = { ...change.plan, notes: ["The patch is removed. Its values are retained."] };
    return { ...planned, plans: retained ? [kept] : await plansOf(scope, change) };
  });
}

async function takeBack(run: Run, state: State): Promise<void> {
  const { scope, request, change, plans } = await planPatchRemoval(run, state);
  // It is replaced by itself, as with `--replace`, and its successor has taken its record over.
  if (scope.stack.patchesOn(request.target.ref).declares(request.manager)) return;
  if (change.operations.length > 0 && run.progress.mustWaitToDelete(state.marks.owner)) {
    throw new UserError(
      "The patch was not taken back, since another resource has failed. The next up that succeeds does that.",
    );
  }
  assertAllowed(run, await report(run, scope, { plans }), change.problem ? [change.problem] : []);
  // What it leaves is someone else's to keep ready, so there is no wait.
  const { failure } = (await write(run, scope, request, change)).outcome;
  if (failure !== undefined) throw new UserError(failure);
}

/** It is planned in its turn too, since of several patches that go together, the last puts a shared field back. */
export async function removePatch(run: Run, state: State): Promise<void> {
  const ledger = await readStored(run, state, async (scope) => scope.stack.patchesOn(patchIn(state).ref));
  await ledger.inTurn(() => takeBack(run, state));
}
