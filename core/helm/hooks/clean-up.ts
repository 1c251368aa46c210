// Deletes what hooks have made, as far as their policies ask for it.
import { runsOnce } from "../../kinds/completion";
import { isCrd } from "../../kinds/kinds";
import { about, isApiError } from "../../kube/errors";
import { oneByOne } from "../../model/change-set";
import type { ChangeSet, DeferredOperation, Outcome } from "../../model/change-set";
import { deferred, deleteOperation } from "../../plan/object/operations";
import { askGateAbout } from "../../plan/removal/evidence";
import type { OnlineScope } from "../../plan/scope";
import { hasFinished, isOfThisAttempt, policiesOf } from "./planned-hook";
import type { PlannedHook } from "./planned-hook";

export const cleanUpKey = ({ target }: PlannedHook) => `clean-up of the ${target.key}`;

/** A failed removal leaves no state, so only the Job itself can tell the next one that it has run. */
const staysToTheEnd = ({ event, target }: PlannedHook) => event.endsWith("delete") && runsOnce(target.ref);

/** For the end of their event, or else for the end of the whole removal. The last hook goes first. */
export function cleanUpOperations(hooks: readonly PlannedHook[], atTheEnd: boolean): DeferredOperation[] {
  return hooks
    .filter((hook) => staysToTheEnd(hook) === atTheEnd && !isCrd(hook.target.ref))
    .filter((hook) => policiesOf(hook).some((policy) => policy === "hook-succeeded" || policy === "hook-failed"))
    .map((hook): DeferredOperation => ({ ...deferred(hook.target, hook.plan), key: cleanUpKey(hook), always: true }))
    .reverse();
}

/** A hook whose end was not seen stays, so that the next run can see it. */
function isDue(hook: PlannedHook, soFar: Outcome): boolean {
  if (soFar.unready.has(hook.target.key)) return policiesOf(hook).includes("hook-failed");
  if (staysToTheEnd(hook) && soFar.failure !== undefined) return false;
  return hasFinished(hook, soFar) && policiesOf(hook).includes("hook-succeeded");
}

export async function planCleanUp(scope: OnlineScope, hook: PlannedHook, soFar: Outcome): Promise<ChangeSet> {
  const { ref } = hook.target;
  const live = isDue(hook, soFar) ? await scope.session.reader.get(ref) : undefined;
  if (isApiError(live)) return oneByOne([], [], about(ref, live).message);
  if (!live || !isOfThisAttempt(hook, live)) return oneByOne([]);
  const { decision } = await askGateAbout(scope, { cause: "temporary" }, { ref, live });
  return oneByOne(decision.permit ? [deleteOperation(decision.permit, hook.plan, cleanUpKey(hook))] : []);
}
