import { withLiveGenerated } from "../helm/release/follow-live";
import { normalize } from "../merge/normalize";
import { pathOf } from "../merge/template-keys";
import { keyOf } from "../model/object";
import type { Ref } from "../model/object";
import { formatPath } from "../model/path";
import { withNote, withoutDryRun } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import type { State } from "../model/state";
import { planTargets } from "./plan";
import { readObjects, servedKinds, withTrueRefs } from "../plan/read";
import { withRuleWarnings } from "../plan/rule-warnings";
import type { ObjectChange, OnlineScope, Target } from "../plan/scope";

function asDrift(change: ObjectChange): ObjectChange {
  const { target, problem, live, recordDraft } = change;
  // Undoing drift in a pod template takes along what waits for a rollout, which is no drift itself.
  const postponed = target.record?.applied.postponed?.map((key) => formatPath(pathOf(key))) ?? [];
  const changes = change.plan.changes.filter(({ path, cause }) => cause === "drift" || !postponed.includes(path));
  const plan = { ...change.plan, changes };
  // Someone else's object has taken its name.
  const isTaken = problem && live && !recordDraft;
  return { ...change, plan: withoutDryRun(isTaken ? withNote({ ...plan, missing: true }, problem) : plan) };
}

/** Plans a program that declares exactly what was last applied, or `only` some of it. */
export async function planLastUp(given: OnlineScope, stored: State, only?: readonly Ref[]): Promise<ObjectChange[]> {
  const settings = { ...given.settings, onDrift: "revert" as const, adopt: false, handedOver: [] };
  const scope = { ...given, preview: true, settings };
  const wanted = stored.records.filter(({ ref }) => only?.includes(ref) ?? true);
  const state = { ...stored, records: await withTrueRefs(scope.session, wanted) };
  const records = state.records.filter(({ dropped }) => !dropped);
  const served = await servedKinds(
    scope.session,
    records.map(({ ref }) => ref),
  );
  const targets = records.map((record): Target => {
    const { ref, applied } = record;
    const desired = { manifest: applied.declared };
    const normalized = { ...normalize(desired, ref.namespace), secrets: applied.secrets ?? [], warnings: [] };
    const unserved = !served(ref);
    return { key: keyOf(ref), ref, desired, normalized, unserved, record: { ...record, pending: undefined } };
  });
  const readings = await readObjects(scope.session, state.marks.stack, state, targets);
  const expected = withLiveGenerated(targets, state.releases ?? [], readings);
  return (await withRuleWarnings(scope, await planTargets(scope, expected, readings))).map(asDrift);
}

export async function planDrift(scope: OnlineScope, stored: State): Promise<ObjectPlan[]> {
  return (await planLastUp(scope, stored)).map(({ plan }) => plan);
}
