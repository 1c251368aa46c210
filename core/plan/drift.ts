import type { Reading } from "../kube/reader";
import { normalize } from "../merge/normalize";
import { keyOf } from "../model/object";
import { withNote } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import type { ObjectRecord, State } from "../model/state";
import { planTargets } from "./set";
import { readObjects, servedKinds, withTrueRefs } from "./read";
import { withRuleWarnings } from "./rule-warnings";
import type { ObjectChange, OnlineScope, Target } from "./scope";

/** A program that declares exactly what was last applied, and what the cluster holds of it. */
export interface LastUp {
  readonly scope: OnlineScope;
  readonly targets: (Target & { readonly record: ObjectRecord })[];
  readonly readings: Map<string, Reading>;
}

export async function readLastUp(given: OnlineScope, stored: State): Promise<LastUp> {
  const settings = { ...given.settings, onDrift: "revert" as const, adopt: false, handedOver: [] };
  const scope = { ...given, preview: true, settings };
  const state = { ...stored, records: await withTrueRefs(scope.session, stored.records) };
  const records = state.records.filter(({ dropped }) => !dropped);
  const served = await servedKinds(
    scope.session,
    records.map(({ ref }) => ref),
  );
  const targets = records.map((record) => {
    const { ref, applied } = record;
    const desired = { manifest: applied.declared };
    const normalized = { ...normalize(desired, ref.namespace), secrets: applied.secrets ?? [], warnings: [] };
    const unserved = !served(ref);
    return { key: keyOf(ref), ref, desired, normalized, unserved, record: { ...record, pending: undefined } };
  });
  return { scope, targets, readings: await readObjects(scope.session, state.marks.stack, state, targets) };
}

/** A drift report is about what is in the cluster, so it does not say what the server thinks of putting that back. */
export function withoutDryRun({ manifest, warnings, unverified, ...plan }: ObjectPlan): ObjectPlan {
  return plan.unreadable ? { ...plan, unverified } : plan;
}

function asDrift({ plan, problem, live, recordDraft }: ObjectChange): ObjectPlan {
  // Someone else's object has taken its name.
  return withoutDryRun(problem && live && !recordDraft ? withNote({ ...plan, missing: true }, problem) : plan);
}

export async function planLastUp({ scope, targets, readings }: LastUp): Promise<ObjectPlan[]> {
  return (await withRuleWarnings(scope, await planTargets(scope, targets, readings))).map(asDrift);
}

export const planDrift = async (scope: OnlineScope, stored: State) => planLastUp(await readLastUp(scope, stored));
