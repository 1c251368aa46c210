// Plans one run of one hook, by what has its name in the cluster.
import { endOf, runsOnce } from "../../kinds/completion";
import { isCrd } from "../../kinds/kinds";
import { about, isApiError } from "../../kube/errors";
import { oneByOne } from "../../model/change-set";
import type { ChangeSet, CreateOperation, Operation } from "../../model/change-set";
import { dig } from "../../model/json";
import { known, unknown } from "../../model/known";
import { HOOK_RUN_ANNOTATION, marksOf } from "../../model/marks";
import { describeRef } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import { emptyPlan, withNote } from "../../model/plan";
import { hookEvents } from "../../model/release";
import { cannotAsk } from "../../plan/object/dry-run";
import { createOperation, deferred, replaceOperation, waitOperation } from "../../plan/object/operations";
import { whenDue } from "../../plan/object/replace";
import { checkSuccessor, successorProblem } from "../../plan/object/successor";
import { onHold, planWrite } from "../../plan/object/write";
import { askGateAbout } from "../../plan/removal/evidence";
import { whyItStays } from "../../plan/removal/refusals";
import { isOnline } from "../../plan/scope";
import type { ObjectChange, OnlineScope, Scope } from "../../plan/scope";
import { failureHeading, isAwaited, isOfThisAttempt, markOf, policiesOf } from "./planned-hook";
import type { PlannedHook } from "./planned-hook";

/** In milliseconds. No state tells one uninstall from the next, so a backup that is older than this is made again. */
const DELETE_HOOK_COUNTS_FOR = 3_600_000;
const FINISHED = "It has finished in a run that failed later, and does not run again.";

type HookRun = Omit<ObjectChange, "target">;

const untouched = ({ plan }: PlannedHook, note: string): HookRun => ({
  plan: withNote({ ...emptyPlan(plan), hook: plan.hook }, note),
  operations: [],
});

function createOf(scope: Scope, { target, plan, mark }: PlannedHook): CreateOperation {
  const create = createOperation(scope, target, plan);
  const { metadata } = create.body;
  const annotations = { ...metadata.annotations, [HOOK_RUN_ANNOTATION]: mark };
  return { ...create, body: { ...create.body, metadata: { ...metadata, annotations } } };
}

/** Helm deletes whatever has a hook's name. We touch only what an earlier run of a hook left. */
function leftoverProblem(scope: Scope, { target: { ref } }: PlannedHook, live: KubeDocument): string | undefined {
  const { marks, formerStack, settings, stack } = scope;
  const found = marksOf(live);
  const start = `${describeRef(ref)} is a Helm hook, and an object of that name`;
  const declaration = stack.declarationOf(ref);
  if (declaration) return `${start} is declared by "${declaration.resource}". Rename one of them.`;
  if (found.stack !== undefined) {
    if (![marks.stack, formerStack].includes(found.stack))
      return `${start} belongs to the stack ${found.stackName ?? found.stack}. Use another release name.`;
    const isLeftover = hookEvents(live) !== undefined || found.owner === marks.owner;
    return isLeftover ? undefined : `${start} belongs to another resource of this stack. Rename one of them.`;
  }
  if (hookEvents(live) || settings.adopt) return undefined;
  return `${start} exists that no hook made. Delete it, or set adopt: true to let the hook replace it.`;
}

/** Whether the object is this very run, which an up or a destroy began before it failed. */
function isThisRun({ mark, event }: PlannedHook, live: KubeDocument): boolean {
  const age = Date.now() - Date.parse(`${dig(live, "metadata", "creationTimestamp")}`);
  const isOutdated = event.endsWith("delete") && age > DELETE_HOOK_COUNTS_FOR;
  return markOf(live) === mark && !isOutdated && !live.metadata.deletionTimestamp;
}

function inPlace(scope: Scope, hook: PlannedHook, live: KubeDocument, ...notes: string[]): HookRun {
  const plan = withNote({ ...hook.plan, action: isOfThisAttempt(hook, live) ? "create" : "update" }, ...notes);
  // The mark would let the clean-up delete it.
  const { timeout, literal, ...write } = isOfThisAttempt(hook, live)
    ? createOf(scope, hook)
    : createOperation(scope, hook.target, plan);
  return {
    plan,
    live,
    expected: write.body,
    operations: [{ ...write, plan, verb: "apply", preconditions: { uid: live.metadata.uid } }],
  };
}

async function planOver(scope: OnlineScope, hook: PlannedHook, live: KubeDocument): Promise<HookRun> {
  const { target } = hook;
  const cannotRerun = runsOnce(target.ref);
  const held = cannotRerun ? undefined : onHold(untouched(hook, "This hook is not written.").plan, live);
  if (held) return { plan: held, operations: [] };
  if (isThisRun(hook, live) && endOf(live) !== "failed") {
    if (!cannotRerun) return inPlace(scope, hook, live);
    return untouched(hook, endOf(live) ? FINISHED : "A run that failed has started it, and this one waits for it.");
  }
  // A Job or a Pod cannot run again in place, whatever its policy.
  const isMeantToGo = cannotRerun || policiesOf(hook).some((policy) => policy !== "hook-failed");
  if (!isMeantToGo || isCrd(live)) return inPlace(scope, hook, live);

  const create = createOf(scope, hook);
  const check =
    cannotAsk(target, create.body) && !scope.aboutToApply ? undefined : await checkSuccessor(scope, create, [live]);
  const isTemporary = cannotRerun || isOfThisAttempt(hook, live);
  const successor = check?.accepted ?? unknown("some values are not known yet");
  const purpose = {
    cause: isTemporary ? ("rerun" as const) : ("replace" as const),
    immutable: known(true as const),
    successor,
  };
  const judgement = await askGateAbout(scope, purpose, { ref: target.ref, live, keepsData: true });
  const { refusal } = judgement.decision;
  if (refusal && refusal.reason !== "unproven" && !cannotRerun) {
    return inPlace(
      scope,
      hook,
      live,
      `It is updated in place, and not deleted as under Helm, since ${whyItStays(target.ref, refusal)}.`,
    );
  }
  const plan = withNote(
    { ...hook.plan, action: isTemporary ? "create" : "replace" },
    "What its last run left is deleted first.",
  );
  const steps = whenDue(scope, target, plan, judgement, (permit) => [
    { ...replaceOperation(create, permit, live), plan },
  ]);
  return { plan, ...steps, ...(check?.refusal && { problem: successorProblem(scope, target, check.refusal) }) };
}

async function planHook(scope: Scope, hook: PlannedHook): Promise<HookRun> {
  const { target, plan } = hook;
  if (hook.finished) return untouched(hook, FINISHED);
  if (target.unserved && !scope.aboutToApply) {
    return { plan, operations: [waitOperation(scope, target, plan, "served"), deferred(target, plan)] };
  }
  const live = await scope.session?.reader.get(target.ref);
  if (!live || !isOnline(scope)) return { plan, operations: [createOf(scope, hook)] };
  if (isApiError(live)) {
    const problem = scope.preview ? undefined : about(target.ref, live).message;
    return { plan: { ...plan, unverified: "it could not be read" }, operations: [], problem };
  }
  const problem = leftoverProblem(scope, hook, live);
  if (problem) return { plan, operations: [], problem };
  return planWrite(scope, target, { reading: live, number: 1 }, async () => ({
    target,
    ...(await planOver(scope, hook, live)),
  }));
}

/** With the wait for its end, except where it is planned again in the place of its write. */
export async function planRun(scope: Scope, hook: PlannedHook): Promise<ChangeSet> {
  const { plan, removals = [], operations, problem } = await planHook(scope, hook);
  const wait = { ...waitOperation(scope, hook.target, plan, "ready"), criteria: undefined };
  const waits =
    isAwaited(hook) && !hook.finished && !scope.aboutToApply ? [{ ...wait, toCompletion: runsOnce(wait.ref) }] : [];
  const heading = failureHeading(hook);
  return oneByOne(
    [...operations, ...waits].map((operation): Operation => ({ ...operation, heading })),
    [plan, ...removals],
    problem,
  );
}
