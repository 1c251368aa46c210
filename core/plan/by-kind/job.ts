// A Job runs once, so running it again takes a replacement.
import { deletesItself, isJob } from "../../kinds/kinds";
import { isTrue } from "../../kinds/status";
import { Draft } from "../../merge/draft";
import { keyOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import { emptyPlan } from "../../model/plan";
import type { ObjectRecord } from "../../model/state";
import type { ObjectChange, Scope, Target } from "../scope";
import { decideWait } from "../waves";

async function isReplacedOnRequest({ replacedOnRequest, previousResource }: Scope): Promise<boolean> {
  return replacedOnRequest === true && (await previousResource?.()) !== undefined;
}

/** A note for the plan, if the object is a Job that is to run again. */
export async function whyJobRunsAgain(scope: Scope, { target, live, plan }: ObjectChange): Promise<string | undefined> {
  const { ref, record, normalized } = target;
  if (!isJob(ref) || !live) return undefined;
  if (await isReplacedOnRequest(scope)) return "Its resource is being replaced, so it runs again.";
  if (!isTrue(live, "Failed")) return undefined;

  // Only where its failure would stop this up. A Job that nobody waits for would else be replaced by every up.
  const rules = scope.rules.for(ref);
  const gatesLaterWave = record?.pending === true && rules.option("wave") !== undefined;
  const awaited = decideWait(rules.option("wait"), scope.settings.wait || gatesLaterWave, normalized.manifest);
  const unsettled = !record || record.pending === true || plan.action !== "none";
  return awaited && unsettled ? "It has failed, so it runs again." : undefined;
}

/** The record that another resource of the stack has of this object, as after a rename. */
async function recordElsewhere({ stack }: Scope, { key }: Target): Promise<ObjectRecord | undefined> {
  for (const { owner, records } of (await stack.inventory())?.resources ?? []) {
    const record = records.find(({ ref, dropped }) => !dropped && keyOf(ref) === key);
    const applied = record && (await stack.lastApplied(owner, record.uid));
    if (record && applied) return { ...record, applied };
  }
  return undefined;
}

/** A Job with a TTL that has completed and gone does not run again until its manifest changes. */
export async function planFinished(scope: Scope, target: Target): Promise<ObjectChange | undefined> {
  const { ref, normalized } = target;
  if (!deletesItself(normalized.manifest) || (await isReplacedOnRequest(scope))) return undefined;
  const record = target.record ?? (await recordElsewhere(scope, target));
  if (!record || record.pending || record.dropped) return undefined;
  const { applied } = record;
  const recorded = (applied.observed ?? applied.declared) as KubeDocument;
  if (new Draft(normalized, applied, recorded, scope.rules.for(ref)).edited) return undefined;
  return { target, plan: emptyPlan(ref), operations: [], formerRecord: target.record ? undefined : record };
}
