// The steps that every write shares, be it of an object, a Patch, a hook or a rollback: retries, the hold, the dry run,
// drift and loss. What to write is the business of each one's own merge.
import { setTimeout as sleep } from "node:timers/promises";
import { Graph } from "../../graph/graph";
import { isStatefulSet, TTL_WHILE_AWAITED } from "../../kinds/kinds";
import { podShortage } from "../../kinds/pod-counts";
import { statusIsOutdated } from "../../kinds/status";
import { CONFLICT_ATTEMPTS, isApiError, keepsChanging } from "../../kube/errors";
import type { ApiError } from "../../kube/errors";
import type { Reading } from "../../kube/reader";
import type { WriteOperation } from "../../model/change-set";
import { dig } from "../../model/json";
import { HOLD_ANNOTATION, isHeld } from "../../model/marks";
import { describeRef } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import { describeDrift, emptyPlan, hasDrift, withNote } from "../../model/plan";
import type { ObjectPlan } from "../../model/plan";
import { withStuckPods } from "../by-kind/stuck-pods";
import { askGateAbout } from "../removal/evidence";
import { describeRefusal } from "../removal/refusals";
import { withIndirectRollout } from "../restarts/indirect-rollouts";
import type { ObjectChange, OnlineScope, Scope, Target } from "../scope";
import { cannotAsk, dryRun, inconclusive, skippedByRule } from "./dry-run";
import { deferred } from "./operations";

/** The plan as it is shown for an object on hold. Undefined if the object is not. */
export function onHold(plan: ObjectPlan, live: KubeDocument): ObjectPlan | undefined {
  const hold = live.metadata.annotations?.[HOLD_ANNOTATION];
  return isHeld(live) ? { ...plan, action: "none", rollout: false, held: true, hold } : undefined;
}

/** What the server makes of an update. `error` is that of a dry run which says nothing about the manifest. */
export type Check =
  | { readonly verdict: "accepted"; readonly answer: KubeDocument; readonly warnings?: string[] }
  | { readonly verdict: "unchecked"; readonly because: string; readonly error?: ApiError }
  | { readonly verdict: "refused"; readonly error: ApiError }
  | { readonly verdict: "outdated" };

/** `manifest` is what the write declares. */
export async function checkUpdate(
  scope: OnlineScope,
  target: Target,
  write: WriteOperation,
  manifest: KubeDocument,
): Promise<Check> {
  const obstacle = cannotAsk(target, manifest) ?? skippedByRule(scope, target);
  if (obstacle) return { verdict: "unchecked", because: obstacle };
  const { answer, warnings } = await dryRun(scope, write);
  if (!isApiError(answer)) return { verdict: "accepted", answer, warnings };
  if (answer.conflict) return { verdict: "outdated" };
  const because = inconclusive(answer);
  return because ? { verdict: "unchecked", because, error: answer } : { verdict: "refused", error: answer };
}

function driftProblem({ settings }: Scope, { plan, live }: ObjectChange): string | undefined {
  // A run that is killed while it waits for a Job leaves that with our own, longer TTL.
  const hasOurTtl = dig(live, "spec", "ttlSecondsAfterFinished") === TTL_WHILE_AWAITED;
  const changes = plan.changes.filter(
    ({ path, manager }) => !(hasOurTtl && !manager && path === "spec.ttlSecondsAfterFinished"),
  );
  if (settings.onDrift !== "fail" || plan.held || !hasDrift({ ...plan, changes })) return undefined;
  return (
    `${describeRef(plan)} ${plan.missing ? "was deleted from the cluster" : `has drifted (${describeDrift(changes)})`}, and onDrift is fail. ` +
    `Make the same change in the ${plan.patch ? "Patch" : "program"}, annotate the object kubesteady/hold, or set onDrift: revert.`
  );
}

/** Shows what Kubernetes deletes because of an update. Such an update waits for its turn, and is then judged again. */
async function withLoss<C extends ObjectChange>(scope: Scope, change: C): Promise<C> {
  const { target, plan, live, expected: after } = change;
  if (!live || !after || plan.action === "none") return change;
  if (new Graph([]).lossOf({ before: live, after }).length === 0) return change;
  const { evidence, decision } = await askGateAbout(scope, { cause: "update", after }, { ref: target.ref, live });
  const why = isStatefulSet(live)
    ? `Kubernetes deletes it, as ${describeRef(plan)} gives up that replica and has whenScaled: Delete.`
    : "It is released, so with this reclaim policy Kubernetes erases it.";
  const lost = evidence.loss.known ? evidence.loss.value.dependents : [];
  return {
    ...change,
    removals: lost.map((ref) => withNote(emptyPlan(ref, "delete"), why)),
    operations: scope.aboutToApply || change.operations.length === 0 ? change.operations : [deferred(target, plan)],
    problem: change.problem ?? (decision.refusal && describeRefusal(evidence, decision.refusal)),
  };
}

/** So that nobody blames the change for it, or counts on old pods to serve meanwhile. */
function withHealth<C extends ObjectChange>(change: C): C {
  const { plan, live } = change;
  const isReported = live && dig(live, "status", "observedGeneration") !== undefined && !statusIsOutdated(live);
  const unhealthy = isReported && plan.action !== "none" && plan.action !== "create" ? podShortage(live) : undefined;
  return unhealthy ? { ...change, plan: { ...plan, unhealthy } } : change;
}

/** What was read of an object, and how often a write to it has been tried. It counts from 1. */
export interface Attempt {
  readonly reading: Reading;
  readonly number: number;
}

/** `propose` gives undefined if the object has changed since it was read, and is then asked again. */
export async function planWrite<C extends ObjectChange>(
  scope: OnlineScope,
  target: Target,
  first: Attempt,
  propose: (attempt: Attempt) => Promise<C | undefined>,
): Promise<C | ObjectChange> {
  for (let { reading, number } = first; number <= CONFLICT_ATTEMPTS; number++) {
    const proposed = await propose({ reading, number });
    if (proposed) {
      const predicted = withHealth(await withIndirectRollout(scope, proposed));
      const change = await withStuckPods(scope, await withLoss(scope, predicted));
      const operations = change.operations.map((one) =>
        one.plan === proposed.plan ? { ...one, plan: change.plan } : one,
      );
      return { ...change, operations, problem: change.problem ?? driftProblem(scope, change) };
    }
    await sleep(Math.random() * 20 * number);
    reading = await scope.session.reader.get(target.ref);
  }
  return { target, plan: emptyPlan(target.ref), operations: [], problem: keepsChanging(target.ref) };
}
