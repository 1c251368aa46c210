// Plans the deletion and creation that a change to an immutable field needs.
import { isApiError } from "../../kube/errors";
import { isPortTaken } from "../../kube/write";
import type { Draft } from "../../merge/draft";
import { recordDraftOfNew } from "../../merge/observe";
import { replacementRolls } from "../../merge/rollout";
import type { ChangeSet, ReplaceOperation } from "../../model/change-set";
import { dig } from "../../model/json";
import { withMarks } from "../../model/marks";
import type { KubeDocument } from "../../model/object";
import { withNote } from "../../model/plan";
import type { ObjectPlan } from "../../model/plan";
import { dryRun, inconclusive, objectProblem, redactorOf } from "./dry-run";
import { onObject } from "./operations";
import { planRemovals } from "../removal/plan";
import { canKeepPods, partitionProblem, planClaims, whyPodsGo } from "../by-kind/statefulset";
import type { ObjectChange, OnlineScope, Scope, Target } from "../scope";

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

function planOldObject(scope: Scope, { target, live }: ObjectChange): Promise<ChangeSet> {
  const record = { ...target.record, ref: target.ref, uid: live?.metadata.uid ?? target.record!.uid };
  return planRemovals(scope, "replace", [record], live && new Map([[target.key, live]]));
}

/** The StatefulSet is deleted without its pods and claims, and a copy with the changes adopts them. */
async function replacementAroundPods(scope: Scope, update: ObjectChange, draft: Draft): Promise<ObjectChange> {
  const { target } = update;
  const { expansions, notes } = await planClaims(scope, draft.live, draft.expected);
  const plan = withNote(
    { ...update.plan, action: "replace", manifest: redactorOf(target).value([], successorOf(target, draft)) },
    `Only the StatefulSet object is replaced. Its ${update.plan.rollout ? "pods roll as in an update" : "pods keep running"}, and its claims stay.`,
    ...notes,
  );
  const { generation, managedFields } = draft.live.metadata;
  const operation: ReplaceOperation = {
    ...replaceOperation(scope, target, plan, draft),
    // With what others stamped on the pod template, since the pods would roll without it.
    body: withMarks(draft.expected, scope.marks),
    literal: true,
    propagation: "Orphan",
    generation,
    expansions,
    fieldOwners: managedFields && {
      managedFields,
      applied: draft.patch ? undefined : withMarks(draft.body, scope.marks),
    },
  };
  // No data is lost, so it needs no allowDestroy.
  const isGuarded = scope.protect || scope.rules.for(target.ref).option("retain");
  const problem = isGuarded ? (await planOldObject(scope, update)).problems[0] : undefined;
  return { ...update, plan, operations: [operation], problem: problem ?? partitionProblem(draft.live, draft.expected) };
}

/** Turns a planned update into a replacement. */
export async function replacement(scope: Scope, update: ObjectChange, draft: Draft): Promise<ObjectChange> {
  if (canKeepPods(draft.live, draft.expected)) return replacementAroundPods(scope, update, draft);
  const { target } = update;
  const [removal, claims] = await Promise.all([
    planOldObject(scope, update),
    planClaims(scope, draft.live, draft.expected),
  ]);

  // A new object starts without what others added to the old one.
  const lost = update.plan.kept.filter(({ builtin }) => !builtin).map(({ path }) => path);
  const plan = withNote(
    {
      ...update.plan,
      action: "replace",
      rollout: replacementRolls(draft.live),
      rolloutReason: replacementRolls(draft.live) ? whyPodsGo(draft.live, draft.expected) : undefined,
      kept: [],
      manifest: redactorOf(target).value([], successorOf(target, draft)),
      dependents: removal.plans[0]?.dependents,
    },
    ...(removal.plans[0]?.notes ?? []),
    ...claims.notes,
    ...(lost.length > 0 ? [`What others set is lost with the old object: ${lost.join(", ")}.`] : []),
  );
  return {
    ...update,
    plan,
    operations: [{ ...replaceOperation(scope, target, plan, draft), expansions: claims.expansions }],
    recordDraft: recordDraftOfNew(target.normalized.manifest),
    problem: removal.problems[0],
  };
}

/** The server validates a new object before it notices that the name is taken, so a conflict means "valid". */
export async function planReplace(scope: OnlineScope, update: ObjectChange, draft: Draft): Promise<ObjectChange> {
  const { target, plan } = update;
  const { answer, warnings } = await dryRun(scope, { ...replaceOperation(scope, target, plan, draft), literal: true });
  // The old Service still has the port.
  if (!isApiError(answer) || answer.code === 409 || isPortTaken(answer)) {
    return replacement(scope, { ...update, plan: { ...plan, warnings } }, draft);
  }
  const unverified = scope.preview ? inconclusive(answer) : undefined;
  if (unverified) return replacement(scope, { ...update, plan: { ...plan, unverified } }, draft);
  return { ...update, problem: objectProblem(scope, target, answer, draft.redactor) };
}
