import type { ChangeSet, Outcome } from "../../model/change-set";
import type { OnlineScope } from "../../plan/scope";
import { cleanUpKey, planCleanUp } from "./clean-up";
import type { PlannedHook } from "./planned-hook";
import { planRun } from "./run";

/** Plans a hook's write or its clean-up when its turn has come. Undefined if the key is none of theirs. */
export async function planHookAgain(
  scope: OnlineScope,
  hooks: readonly PlannedHook[],
  key: string,
  soFar: Outcome,
): Promise<ChangeSet | undefined> {
  const hook = hooks.find((one) => one.target.key === key || cleanUpKey(one) === key);
  if (!hook) return undefined;
  return hook.target.key === key ? planRun({ ...scope, aboutToApply: true }, hook) : planCleanUp(scope, hook, soFar);
}
