// Plans one object, by what was read of it.
import { setTimeout as sleep } from "node:timers/promises";
import { TTL_WHILE_AWAITED } from "../../kinds/kinds";
import { CONFLICT_ATTEMPTS, isApiError, keepsChanging } from "../../kube/errors";
import type { Reading } from "../../kube/reader";
import { dig } from "../../model/json";
import { describeRef } from "../../model/object";
import { emptyPlan, hasDrift, withNote } from "../../model/plan";
import { withLastFailure } from "./after-failure";
import { objectProblem } from "./dry-run";
import { withIndirectRollout } from "../restarts/indirect-rollouts";
import { planCreate, planRecreation } from "./create";
import { planFromState } from "./offline";
import { planExisting } from "./update";
import { goesWithNamespace } from "./terminating";
import { withScaledAwayClaims } from "../by-kind/scaled-claims";
import { mayBeUnfinished, planUnfinished } from "../by-kind/unfinished-recreation";
import type { ObjectChange, OnlineScope, Scope, Target } from "../scope";

export const UNREADABLE = "no permission to read it, so it was compared with the last up";

const KEEPS_ITS_NAME =
  "Pods that use it will not roll, since its generated name stays. pulumi-kubernetes would rename it. " +
  "To roll them, give it a content-hashed name: annotate it kustomize.config.k8s.io/needs-hash.";

function driftProblem({ settings }: Scope, { plan, live }: ObjectChange): string | undefined {
  // A run that is killed while it waits for a Job leaves that with our own, longer TTL.
  const hasOurTtl = dig(live, "spec", "ttlSecondsAfterFinished") === TTL_WHILE_AWAITED;
  const changes = plan.changes.filter(
    ({ path, manager }) => !(hasOurTtl && !manager && path === "spec.ttlSecondsAfterFinished"),
  );
  if (settings.onDrift !== "fail" || plan.held || !hasDrift({ ...plan, changes })) return undefined;
  const drifted = changes.filter(({ cause, undeclared }) => cause === "drift" && !undeclared);
  const what = drifted.map(({ path, manager }) => (manager ? `${path} by ${manager}` : path)).join(", ");
  return (
    `${describeRef(plan)} ${plan.missing ? "was deleted from the cluster" : `has drifted (${what})`}, and onDrift is fail. ` +
    "Make the same change in the program, annotate the object kubesteady/hold, or set onDrift: revert."
  );
}

/** Undefined if the object changed meanwhile. */
async function planReading(scope: OnlineScope, target: Target, reading: Reading, attempt: number) {
  if (isApiError(reading)) {
    const guess = await planFromState(scope, target, UNREADABLE);
    const change: ObjectChange = { ...guess, plan: { ...guess.plan, unreadable: true } };
    return scope.preview ? change : { ...change, problem: objectProblem(scope, target, reading) };
  }
  const ordinary = async (mustWrite = false) => {
    if (!reading) return planCreate(scope, target);
    if (reading.metadata.deletionTimestamp || (await goesWithNamespace(scope, reading)))
      return planRecreation(scope, target, reading);
    return planExisting(scope, target, reading, attempt, mustWrite);
  };
  return mayBeUnfinished(scope, target, reading)
    ? planUnfinished(scope, target, reading, attempt, ordinary)
    : ordinary();
}

function completed(scope: Scope, change: ObjectChange): ObjectChange {
  const { target, edited } = change;
  const untouched = change.plan.action === "none" && !edited;
  let plan = untouched ? change.plan : withNote(change.plan, ...target.normalized.warnings);
  plan = withLastFailure(scope, { ...change, plan });
  const changesContent = plan.changes.some(({ path }) => /^(data|binaryData)\b/.test(path));
  if (target.desired.autonamed && plan.action === "update" && changesContent) plan = withNote(plan, KEEPS_ITS_NAME);
  const operations = change.operations.map((operation) => ({ ...operation, plan }));
  return withScaledAwayClaims(scope, {
    ...change,
    plan,
    operations,
    problem: change.problem ?? driftProblem(scope, change),
  });
}

/** `firstAttempt` is above 1 when writes have met conflicts already. */
export async function planObject(
  scope: OnlineScope,
  target: Target,
  first: Reading,
  firstAttempt = 1,
): Promise<ObjectChange> {
  let reading = first;
  for (let attempt = firstAttempt; attempt <= CONFLICT_ATTEMPTS; attempt++) {
    const change = await planReading(scope, target, reading, attempt);
    if (change) return completed(scope, await withIndirectRollout(scope, change));
    await sleep(Math.random() * 20 * attempt);
    reading = await scope.session.reader.get(target.ref);
  }
  return { target, plan: emptyPlan(target.ref), operations: [], problem: keepsChanging(target.ref) };
}
