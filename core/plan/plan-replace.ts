// Plans the deletion and creation that a change to an immutable field needs.
import { isApiError } from "../kube/errors";
import type { ApiError } from "../kube/errors";
import type { Draft } from "../merge/draft";
import { memoOfNew } from "../merge/observe";
import { replacementRolls } from "../merge/rollout";
import type { ReplaceOperation } from "../model/change-set";
import { dig } from "../model/json";
import { withMarks } from "../model/marks";
import type { KubeDocument } from "../model/object";
import { withNote } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import { dryRun, inconclusive, objectProblem, redactorOf } from "./dry-run";
import { onObject } from "./operations";
import { planRemovals } from "./removals";
import type { ObjectChange, OnlineScope, Scope, Target } from "./scope";

/** The manifest of a replacement: the program's, at the size that an autoscaler chose. */
function successorOf({ normalized }: Target, draft: Draft): KubeDocument {
  const { manifest } = normalized;
  const replicas = dig(draft.expected, "spec", "replicas");
  return replicas === undefined ? manifest : { ...manifest, spec: { ...(manifest.spec as object), replicas } };
}

function replaceOperation(
  { marks, settings }: Scope,
  target: Target,
  plan: ObjectPlan,
  draft: Draft,
): ReplaceOperation {
  return {
    verb: "replace",
    ...onObject(target, plan),
    preconditions: { uid: draft.live.metadata.uid },
    body: withMarks(successorOf(target, draft), marks),
    literal: target.normalized.literal,
    timeout: settings.timeout,
  };
}

/** Turns a planned update into a replacement. */
export async function replacement(scope: Scope, update: ObjectChange, draft: Draft): Promise<ObjectChange> {
  const { target, live } = update;
  const record = { ...target.record, ref: target.ref, uid: live?.metadata.uid ?? target.record!.uid };
  const readings = live && new Map([[target.key, live]]);
  const removal = await planRemovals(scope, "replace", [record], readings);

  // A new object starts without what others added to the old one.
  const lost = update.plan.kept.filter(({ builtin }) => !builtin).map(({ path }) => path);
  const plan = withNote(
    {
      ...update.plan,
      action: "replace",
      rollout: replacementRolls(draft.live),
      kept: [],
      manifest: redactorOf(target).value([], successorOf(target, draft)),
      dependents: removal.plans[0]?.dependents,
    },
    ...(removal.plans[0]?.notes ?? []),
    ...(lost.length > 0 ? [`What others set is lost with the old object: ${lost.join(", ")}.`] : []),
  );
  return {
    ...update,
    plan,
    operations: [replaceOperation(scope, target, plan, draft)],
    memo: memoOfNew(target.normalized.manifest),
    problem: removal.problems[0],
  };
}

const isHeldByOldObject = (error: ApiError) =>
  error.status.details?.causes?.every(({ message }) => /already allocated/.test(message ?? ""));

/** The server validates a new object before it notices that the name is taken, so a conflict means "valid". */
export async function planReplace(scope: OnlineScope, update: ObjectChange, draft: Draft): Promise<ObjectChange> {
  const { target, plan } = update;
  const { answer, warnings } = await dryRun(scope, { ...replaceOperation(scope, target, plan, draft), literal: true });
  if (!isApiError(answer) || answer.code === 409 || isHeldByOldObject(answer)) {
    return replacement(scope, { ...update, plan: { ...plan, warnings } }, draft);
  }
  const unverified = scope.preview ? inconclusive(answer) : undefined;
  if (unverified) return replacement(scope, { ...update, plan: { ...plan, unverified } }, draft);
  return { ...update, problem: objectProblem(scope, target, answer, draft.redactor) };
}
