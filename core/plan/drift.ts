import { keyOf } from "../model/object";
import { withNote } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import type { Access, State } from "../model/state";
import { normalize } from "../merge/normalize";
import type { Effective } from "../rules/combine-settings";
import { NO_DRY_RUN } from "./dry-run";
import { planTargets } from "./plan-set";
import { readObjects } from "./read";
import type { Run } from "./run";
import { openScope } from "./scope";
import type { Target } from "./scope";

/** The plan for a program that declares exactly what was last applied. */
export async function planDrift(run: Run, state: State, settings: Effective, access: Access): Promise<ObjectPlan[]> {
  const scope = openScope(
    run,
    { ...settings, onDrift: "revert", adopt: false, handedOver: [] },
    access,
    state.marks.stackName,
    state,
  );
  const targets = state.records
    .filter(({ dropped }) => !dropped)
    .map((record): Target => {
      const { ref, applied } = record;
      const normalized = {
        ...normalize({ manifest: applied.declared }, ref.namespace),
        secrets: applied.secrets ?? [],
        warnings: [],
      };
      return { key: keyOf(ref), ref, desired: {}, normalized, record: { ...record, pending: undefined } };
    });
  const readings = await readObjects(scope.session!, state.marks.stack, state, targets);
  return (await planTargets(scope, scope.session!, targets, readings)).map(({ plan, problem, draft, live }) => {
    if (problem && live && !draft) return withNote({ ...plan, missing: true }, problem);
    return plan.unverified === NO_DRY_RUN ? { ...plan, unverified: undefined } : plan;
  });
}
