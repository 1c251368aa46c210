// A Job runs once, so running it again takes a replacement.
import { isJob } from "../../kinds/kinds";
import { isTrue } from "../../kinds/status";
import type { ObjectChange, Scope } from "../scope";
import { decideWait } from "../waves";

export async function isReplacedOnRequest({ replacedOnRequest, previousResource }: Scope): Promise<boolean> {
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
