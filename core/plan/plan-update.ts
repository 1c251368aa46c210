// Plans an object that exists: asks the pure planner, and where that sees a change, the server.
import { isApiError, catchApiError } from "../kube/errors";
import { deployerOf } from "../kinds/kinds";
import { isHeld, marksOf } from "../model/marks";
import type { KubeDocument } from "../model/object";
import { emptyPlan, withNote } from "../model/plan";
import { draftFor } from "./draft-for";
import { classifyOwnership } from "./ownership";
import { cannotAsk, inconclusive, isImmutableChange } from "./dry-run";
import { planReplace, replacement } from "./plan-replace";
import type { ClusterSession } from "./run";
import type { Scope, Step, Target } from "./scope";
import { objectProblem, writeDraft } from "./write";

/** Undefined if the object changed meanwhile. */
async function askServer(
  scope: Scope,
  session: ClusterSession,
  step: Step,
  mustMark: boolean,
): Promise<Step | undefined> {
  const { target, plan } = step;
  const draft = step.draft!;
  const guess = (unverified: string): Step => {
    const guessed = { ...step, plan: plan.action === "none" ? plan : { ...plan, unverified } };
    if (draft.looksImmutable || draft.leavesHeadless) return replacement(scope, guessed);
    return { ...guessed, write: plan.action !== "none" || mustMark ? "update" : undefined };
  };
  const obstacle = cannotAsk(session, { ...target, normalized: { ...target.normalized, manifest: draft.declared } });
  if (obstacle) return guess(obstacle);
  if (draft.leavesHeadless) return planReplace(scope, session, step);

  const answer = await catchApiError(writeDraft(session.cluster, target.ref, draft, scope.marks, true));
  if (isApiError(answer)) {
    if (answer.conflict) return undefined;
    if (isImmutableChange(answer)) return planReplace(scope, session, step);
    const reason = inconclusive(answer);
    return reason ? guess(reason) : { ...step, problem: objectProblem(target, answer, draft) };
  }
  const checked = draft.describe(answer);
  const notes = draft
    .unmet(answer)
    .map((path) => `${path} is no longer declared, but the server keeps its value or has it as the default.`);
  const write = checked.action !== "none" || mustMark ? "update" : undefined;
  return { ...step, answer, write, plan: draft.edited ? withNote(checked, ...notes) : checked };
}

export async function planExisting(
  scope: Scope,
  session: ClusterSession,
  target: Target,
  live: KubeDocument,
): Promise<Step | undefined> {
  const custody = await classifyOwnership(scope, target, live);
  if (custody.kind === "refused") return { target, live, plan: emptyPlan(target.ref), problem: custody.problem };
  const ours = custody.kind === "ours";
  const draft = await draftFor(session.cluster, scope.rules, target.normalized, live, custody.last);
  const local: Step = { target, live, draft, plan: draft.describe() };
  if (isHeld(live)) return { target, live, plan: { ...local.plan, action: "none", rollout: false, held: true } };

  const mustMark = !ours || (marksOf(live).stack ?? scope.marks.stack) !== scope.marks.stack;
  if (!mustMark && !draft.edited && local.plan.action === "none") return local;
  const step = await askServer(scope, session, local, mustMark);
  if (!step || custody.kind !== "adopted") return step;
  const deployer = deployerOf(live);
  const adopted = step.write === "replace" ? step.plan : { ...step.plan, action: "adopt" as const };
  return {
    ...step,
    plan: deployer ? withNote(adopted, `It was deployed by ${deployer}, which must let go of it too.`) : adopted,
  };
}
