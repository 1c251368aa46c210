// Plans the deletion and creation that a change to an immutable field needs.
import { isService } from "../../kinds/allocations";
import { isClaim } from "../../graph/owners";
import { replacementRolls, runsOnce } from "../../kinds/completion";
import { holdsData, isJob } from "../../kinds/kinds";
import { catchApiError, isApiError } from "../../kube/errors";
import type { Draft } from "../../merge/draft";
import { recordDraftOfNew } from "../../merge/observe";
import type { Operation } from "../../model/change-set";
import { dig } from "../../model/json";
import { known, unknown } from "../../model/known";
import { withMarks } from "../../model/marks";
import { describeRef } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import type { Permit } from "../../model/permit";
import { withNote } from "../../model/plan";
import type { ObjectPlan } from "../../model/plan";
import { planResize } from "../by-kind/resize";
import { copyWithChanges, SAVED, savedCopyOf } from "../by-kind/saved-copy";
import { canKeepPods, partitionProblem, planClaims, whyPodsGo } from "../by-kind/statefulset";
import { askGateAbout } from "../removal/evidence";
import type { Judgement } from "../removal/evidence";
import type { DryRunEvidence } from "../removal/gate";
import { describeLoss, describeRefusal } from "../removal/refusals";
import type { ObjectChange, OnlineScope, Scope, Target } from "../scope";
import { redactorOf } from "./dry-run";
import { createOperation, deferred, replaceOperation } from "./operations";
import { checkSuccessor, successorProblem } from "./successor";

/** At the size that an autoscaler chose. */
function atSizeOf(object: KubeDocument, manifest: KubeDocument): KubeDocument {
  const replicas = dig(object, "spec", "replicas");
  return replicas === undefined ? manifest : { ...manifest, spec: { ...(manifest.spec as object), replicas } };
}

const successorOf = ({ normalized }: Target, draft: Draft) => atSizeOf(draft.expected, normalized.manifest);

/** A replacement waits for its turn, and is then carried out on the evidence of that moment or not at all. */
export function whenDue(
  scope: Scope,
  target: Target,
  plan: ObjectPlan,
  { evidence, decision }: Judgement,
  operationsWith: (permit: Permit) => Operation[],
): Pick<ObjectChange, "operations" | "problem"> {
  const { permit, refusal } = decision;
  if (permit && scope.aboutToApply) return { operations: operationsWith(permit) };
  const isFinal = refusal && (scope.aboutToApply || refusal.reason !== "unproven");
  return { operations: [deferred(target, plan)], problem: isFinal ? describeRefusal(evidence, refusal) : undefined };
}

/** The plan for a StatefulSet that is deleted without its pods and claims, which a copy with the changes then adopts. */
export async function recreateKeepingPods(scope: Scope, update: ObjectChange, draft: Draft) {
  const { target } = update;
  const claims = await planClaims(scope, draft.live, draft.expected);
  const plan = withNote(
    { ...update.plan, action: "replace", manifest: redactorOf(target).value([], successorOf(target, draft)) },
    `Only the StatefulSet object is replaced. Its ${update.plan.rollout ? "pods roll as in an update" : "pods keep running"}, and its claims stay.`,
    ...claims.notes,
  );
  const body = copyWithChanges(draft.expected, scope.marks);
  const create = { ...createOperation(scope, target, plan), body, literal: true, interim: true as const };
  return { plan, expansions: claims.expansionsFor(target, plan), create };
}

async function recreation(
  scope: Scope,
  update: ObjectChange,
  draft: Draft,
  word: DryRunEvidence,
): Promise<ObjectChange> {
  const { target, live } = update;
  const { plan, expansions, create } = await recreateKeepingPods(scope, update, draft);
  const purpose = { cause: "recreate" as const, savedCopy: savedCopyOf(draft.live, scope.marks), ...word };
  const judgement = await askGateAbout(scope, purpose, { ref: target.ref, live });
  const { operations, problem } = whenDue(scope, target, plan, judgement, (permit) => [
    ...expansions,
    { ...replaceOperation(create, permit, draft.live), generation: draft.live.metadata.generation },
    // What is left is the same as after an up that stopped here. See unfinished-recreation.ts.
    deferred(target, plan),
  ]);
  return { ...update, plan, operations, problem: problem ?? partitionProblem(draft.live, draft.expected) };
}

/** What was last applied, unless creating that again would run it again or start it with no data. */
function fallbackFor({ marks }: Scope, { ref, record }: Target, live: KubeDocument): KubeDocument | undefined {
  if (!record || runsOnce(ref) || holdsData(live)) return undefined;
  return withMarks(atSizeOf(live, record.applied.declared), marks);
}

/** What the users of an object notice while it is replaced. */
function interruptionBy(live: KubeDocument): string[] {
  if (isService(live)) return ["This means downtime: clients cannot reach it until they use the new Service."];
  if (!replacementRolls(live)) return [];
  if (isJob(live)) return ["Its running pods are stopped, and the new Job starts once they are gone."];
  return ["This means downtime: all of its pods stop before a new one is ready."];
}

async function replacement(
  scope: Scope,
  update: ObjectChange,
  draft: Draft,
  word: DryRunEvidence,
): Promise<ObjectChange> {
  if (canKeepPods(draft.live, draft.expected)) return recreation(scope, update, draft, word);
  const { target, live } = update;
  const [judgement, claims] = await Promise.all([
    askGateAbout(scope, { cause: "replace", ...word }, { ref: target.ref, live, record: target.record }),
    planClaims(scope, draft.live, draft.expected),
  ]);
  const { dependents, notes } = describeLoss(judgement.evidence);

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
      dependents,
    },
    ...notes,
    ...claims.notes,
    ...interruptionBy(draft.live),
    ...(isClaim(target.ref) ? ["A claim goes only once no pod uses it, so scale its workloads to 0 first."] : []),
    ...(lost.length > 0 ? [`What others set is lost with the old object: ${lost.join(", ")}.`] : []),
  );
  const create = { ...createOperation(scope, target, plan), body: withMarks(successorOf(target, draft), scope.marks) };
  const steps = whenDue(scope, target, plan, judgement, (permit) => [
    // First, so that an interrupted replacement cannot skip them.
    ...claims.expansionsFor(target, plan),
    { ...replaceOperation(create, permit, draft.live), fallback: fallbackFor(scope, target, draft.live) },
  ]);
  return { ...update, ...steps, plan, recordDraft: recordDraftOfNew(target.normalized.manifest) };
}

/** For a change that looks immutable, where the server cannot be asked. */
export function guessReplacement(
  scope: Scope,
  update: ObjectChange,
  draft: Draft,
  because: string,
): Promise<ObjectChange> {
  return replacement(scope, update, draft, { immutable: unknown(because), successor: unknown(because) });
}

/** Better found before a claim has grown. */
async function savingProblem(scope: OnlineScope, { target }: ObjectChange, draft: Draft): Promise<string | undefined> {
  const answer = await catchApiError(scope.session.cluster.apply(savedCopyOf(draft.live, scope.marks), true));
  if (!isApiError(answer) || !answer.deniedByAdmission) return undefined;
  return (
    `${describeRef(target.ref)} has to be created again for this change, and is first saved in a copy with no replicas, which a policy refuses: ` +
    `${scope.stack.mask(draft.mask.text(answer.message), target.key)}. Let the policy pass objects with the label ${SAVED}.`
  );
}

/** For a change that the server will not make in place, or a Job that is to run again. */
export async function planReplace(scope: OnlineScope, update: ObjectChange, draft: Draft): Promise<ObjectChange> {
  const resized = await planResize(scope, update, draft);
  if (resized) return resized;
  const { target, plan } = update;
  const successor = canKeepPods(draft.live, draft.expected) ? draft.expected : successorOf(target, draft);
  const create = { ...createOperation(scope, target, plan), body: withMarks(successor, scope.marks) };
  const { accepted, refusal, warnings } = await checkSuccessor(scope, create, [draft.live]);
  const problem = refusal && successorProblem(scope, target, refusal, draft.mask);
  if (refusal && !refusal.onlyPortTaken) return { ...update, problem };

  const unsaved =
    accepted.known && canKeepPods(draft.live, draft.expected) && (await savingProblem(scope, update, draft));
  if (unsaved) return { ...update, problem: unsaved };

  const unverified = accepted.known || refusal || !scope.preview ? undefined : accepted.because;
  const checked = { ...update, plan: { ...plan, warnings, unverified } };
  const change = await replacement(scope, checked, draft, { immutable: known(true), successor: accepted });
  // A Service that is dropped in the same up may be about to give the port up.
  return refusal ? { ...change, problem, portTaken: true } : change;
}
