import { normalize } from "../merge/normalize";
import { keyOf } from "../model/object";
import { withNote } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import type { State } from "../model/state";
import { NO_DRY_RUN } from "./object/dry-run";
import { planTargets } from "./set";
import { readObjects, withTrueRefs } from "./read";
import type { OnlineScope, Target } from "./scope";

/** The plan for a program that declares exactly what was last applied. */
export async function planDrift(given: OnlineScope, stored: State): Promise<ObjectPlan[]> {
  const settings = { ...given.settings, onDrift: "revert" as const, adopt: false, handedOver: [] };
  const scope = { ...given, preview: true, settings };
  const state = { ...stored, records: await withTrueRefs(scope.session, stored.records) };
  const targets = state.records
    .filter(({ dropped }) => !dropped)
    .map((record): Target => {
      const { ref, applied } = record;
      const desired = { manifest: applied.declared };
      const normalized = { ...normalize(desired, ref.namespace), secrets: applied.secrets ?? [], warnings: [] };
      return { key: keyOf(ref), ref, desired, normalized, record: { ...record, pending: undefined } };
    });
  const readings = await readObjects(scope.session, state.marks.stack, state, targets);
  return (await planTargets(scope, targets, readings)).map(
    ({ plan: { manifest, ...plan }, problem, live, recordDraft }) => {
      // Someone else's object has taken its name.
      if (problem && live && !recordDraft) return withNote({ ...plan, missing: true }, problem);
      return plan.unverified === NO_DRY_RUN ? { ...plan, unverified: undefined } : plan;
    },
  );
}
