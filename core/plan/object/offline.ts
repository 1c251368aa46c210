import { Draft } from "../../merge/draft";
import type { KubeDocument } from "../../model/object";
import { withIndirectRollout } from "../restarts/indirect-rollouts";
import { creation } from "./create";
import { guessReplacement } from "./replace";
import type { ObjectChange, Scope, Target } from "../scope";

/** Plans against what was last applied, for an object that cannot be read. Such a plan is only ever shown. */
export async function planFromState(scope: Scope, target: Target, unverified: string): Promise<ObjectChange> {
  const { ref, record, normalized } = target;
  if (!record) return creation(scope, target, { unverified });
  const recorded = (record.applied.observed ?? record.applied.declared) as KubeDocument;
  const draft = new Draft(normalized, record.applied, recorded, scope.rules.for(ref));
  const change = { target, plan: { ...draft.describe(), unverified }, operations: [], edited: draft.edited };
  return draft.looksImmutable ? guessReplacement(scope, change, draft, unverified) : withIndirectRollout(scope, change);
}
