import { runsOnce } from "../../kinds/completion";
import { isCrd } from "../../kinds/kinds";
import type { Outcome } from "../../model/change-set";
import { HOOK_RUN_ANNOTATION } from "../../model/marks";
import type { KubeDocument } from "../../model/object";
import type { ObjectPlan } from "../../model/plan";
import { helmList } from "../../model/release";
import type { Target } from "../../plan/scope";

/** One hook on one event. */
export interface PlannedHook {
  readonly id: string;
  readonly release: string;
  readonly event: string;
  /** Its key names the event too, since one object may be a hook on several. */
  readonly target: Target;
  readonly objectKey: string;
  /** For a run that finds nothing under its name. */
  readonly plan: ObjectPlan;
  readonly attemptId: string;
  /** The annotation of the object that this very run makes. */
  readonly mark: string;
  /** An up that failed later has run it to its end. */
  readonly finished: boolean;
}

export const policiesOf = ({ target }: PlannedHook) =>
  helmList(target.normalized.manifest, "helm.sh/hook-delete-policy") ?? ["before-hook-creation"];

export const isAwaited = ({ target }: PlannedHook) => runsOnce(target.ref) || isCrd(target.ref);

export const markOf = (live: KubeDocument) => live.metadata.annotations?.[HOOK_RUN_ANNOTATION];

/** Whether this install, upgrade or uninstall has made the object, on whichever of its events. */
export const isOfThisAttempt = ({ attemptId }: PlannedHook, live: KubeDocument) =>
  markOf(live)?.startsWith(`${attemptId} `) === true;

export function hasFinished(hook: PlannedHook, { ready, written }: Outcome): boolean {
  return hook.finished || (isAwaited(hook) ? ready : written).has(hook.target.key);
}

export function failureHeading({ event, release }: PlannedHook): string {
  const wayOut = event.endsWith("delete")
    ? " To go on without hooks, set KUBESTEADY_SKIP_HOOKS=true."
    : " Nothing that comes after it was written, and the next up runs it again.";
  return `A ${event} hook of the release ${release} failed.${event.endsWith("rollback") ? "" : wayOut}`;
}
