// Pulumi plans one resource at a time, and stops at the first that fails. Under `onDrift: fail`, the user would then
// need one run for each drifted resource to learn of them all.
import { describeDrift, describeRef, hasDrift, UserError } from "../../core/model";
import type { ObjectPlan } from "../../core/model";
import { combine } from "../../core/rules";
import { isWhole } from "../engine/command-line";
import type { Run } from "../run/run";
import { decodePublicState } from "../stored/outputs";
import { findDrift } from "./drift";
import type { ComparedState } from "./drift";

/** The states of the resources that are yet to be planned, and that drift would stop. */
async function statesAtRisk(run: Run): Promise<ComparedState[]> {
  const states: ComparedState[] = [];
  for (const { outputs } of await run.stack.storedResources()) {
    if (typeof outputs?.__state !== "string") continue;
    const recorded = decodePublicState(outputs.__state);
    const { owner } = recorded.marks;
    const resource = await run.stack.resource(owner);
    if (!resource || run.program.hasActedOn(owner)) continue;
    if (combine(run.program.stackSettings ?? {}, resource.ownSettings).onDrift !== "fail") continue;
    const records = recorded.records.flatMap(({ applied, ...record }) => (applied ? { ...record, applied } : []));
    // A Patch has no records, and all that it wrote is encrypted.
    const isAllPlain = records.length > 0 && records.length === recorded.records.length;
    const decrypted = isAllPlain ? undefined : await run.stack.decryptedState(owner);
    states.push(decrypted ?? { ...recorded, records });
  }
  return states;
}

const lineOf = (plan: ObjectPlan) =>
  `  ${describeRef(plan)} (${plan.missing ? "deleted" : describeDrift(plan.changes)})`;

/** The same refusal, with the drift in the stack's other resources. */
export async function withOtherDrift(run: Run, refusal: UserError): Promise<UserError> {
  if (!isWhole(run.host.command)) return refusal;
  const plans = await findDrift(run, await statesAtRisk(run)).catch(() => []);
  const drifted = plans.filter((plan) => hasDrift(plan) && !plan.held);
  if (drifted.length === 0) return refusal;
  const heading = "These have drifted too, and will stop the up unless the program has the same change:";
  return new UserError([refusal.message, heading, ...drifted.map(lineOf)].join("\n"));
}
