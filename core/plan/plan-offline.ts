// The plans that can be made without the cluster.
import { deletesItself } from "../kinds/kinds";
import type { KubeDocument } from "../model/object";
import { emptyPlan } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import { Draft } from "../merge/draft";
import { unknownChanges } from "../merge/normalize";
import { replacement } from "./plan-replace";
import type { Scope, Step, Target } from "./scope";

export function creation({ ref, normalized, record }: Target): ObjectPlan {
  const missing = record && !record.dropped && !deletesItself(record.applied.declared);
  return { ...emptyPlan(ref, "create"), changes: unknownChanges(normalized), ...(missing && { missing: true }) };
}

/** Plans against what was last applied, for an object that cannot be read. */
export function planFromState(scope: Scope, target: Target, unverified: string): Step {
  const { ref, record, normalized } = target;
  if (!record) return { target, write: "create", plan: { ...creation(target), unverified } };
  const recorded = (record.applied.observed ?? record.applied.declared) as KubeDocument;
  const draft = new Draft(normalized, record.applied, recorded, scope.rules.for(ref));
  const plan = { ...draft.describe(), unverified };
  return draft.looksImmutable ? replacement(scope, { target, draft, live: recorded, plan }) : { target, draft, plan };
}
