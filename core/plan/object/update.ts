// Plans an object that exists: asks the pure merge, and where that sees a change, the server.
import { leavesHeadless } from "../../kinds/allocations";
import { deployerOf, helmReleaseOf, isNamespace } from "../../kinds/kinds";
import type { Draft } from "../../merge/draft";
import { marksOf } from "../../model/marks";
import { uidOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import { deployerNote, emptyPlan, withNote } from "../../model/plan";
import type { ObjectPlan } from "../../model/plan";
import { whyJobRunsAgain } from "../by-kind/job";
import type { ObjectChange, OnlineScope, Target } from "../scope";
import { draftFor } from "./draft-for";
import { cannotAsk, denialIn, mayNeedReplacement, objectProblem, skippedByRule } from "./dry-run";
import { updateOperation } from "./operations";
import { classifyOwnership } from "./ownership";
import { guessReplacement, planReplace } from "./replace";
import { checkUpdate, onHold } from "./write";

interface Update {
  readonly draft: Draft;
  /** Our marks are missing or outdated, so it is written even if nothing else changes. */
  readonly mustMark: boolean;
  /** Counts from 1, and grows with each conflict. */
  readonly number: number;
}

/** Undefined if the object changed meanwhile. */
async function askServer(scope: OnlineScope, local: ObjectChange, attempt: Update): Promise<ObjectChange | undefined> {
  const { target } = local;
  const { draft, mustMark } = attempt;
  const write = updateOperation(scope, target, local.plan, draft, attempt.number);
  const withWrite = (plan: ObjectPlan, answer?: KubeDocument): ObjectChange => {
    const needed = plan.action !== "none" || mustMark;
    const expectation = answer && draft.expectation(answer);
    return { ...local, plan, operations: needed ? [{ ...write, plan, expectation }] : [] };
  };
  const guess = (unverified: string) => {
    const looksImmutable = draft.looksImmutable || leavesHeadless(draft.live, draft.expected);
    const plan = local.plan.action === "none" ? local.plan : { ...local.plan, unverified };
    return looksImmutable ? guessReplacement(scope, { ...local, plan }, draft, unverified) : withWrite(plan);
  };

  const mustReplace =
    leavesHeadless(draft.live, draft.expected) || (skippedByRule(scope, target) && draft.looksImmutable);
  if (mustReplace && !cannotAsk(target, draft.declared)) return planReplace(scope, local, draft);

  const check = await checkUpdate(scope, target, write, draft.declared);
  if (check.verdict === "outdated") return undefined;
  if (check.verdict !== "accepted") {
    const { error } = check;
    if (error && mayNeedReplacement(target.ref, error)) return planReplace(scope, local, draft);
    // When its turn has come, a replacement has the server's word or fails with the server's error.
    if (check.verdict === "unchecked" && !(error && scope.aboutToApply && draft.looksImmutable))
      return guess(check.because);
    const problem = objectProblem(scope, target, error, draft.mask);
    const denial = denialIn(scope, target, error, draft.mask);
    if (denial) return { ...withWrite(local.plan), problem, denial };
    return error?.onlyPortTaken ? { ...withWrite(local.plan), problem, portTaken: true } : { ...local, problem };
  }
  const { answer, warnings } = check;
  const checked = draft.describe(answer);
  const notes = (draft.edited ? draft.unmet(answer) : []).map(
    (path) => `${path} is no longer declared, but the server keeps its value or has it as the default.`,
  );
  return withWrite(withNote(checked.action === "none" ? checked : { ...checked, warnings }, ...notes), answer);
}

function asAdoption(plan: ObjectPlan, live: KubeDocument): ObjectPlan {
  const deployer = deployerOf(live);
  const contents = isNamespace(live) ? ", with all that is in it" : "";
  return withNote(
    { ...plan, action: plan.action === "replace" ? "replace" : "adopt", adoptedFromRelease: helmReleaseOf(live) },
    ...(deployer ? [deployerNote(deployer)] : []),
    `Once it is adopted, removing it from the program deletes it${contents}, unless it has a retain rule.`,
  );
}

/** With `mustWrite`, it is applied even if nothing changes. Undefined if the object changed meanwhile. */
export async function planExisting(
  scope: OnlineScope,
  target: Target,
  live: KubeDocument,
  attempt: number,
  mustWrite = false,
): Promise<ObjectChange | undefined> {
  const ownership = await classifyOwnership(scope, target, live);
  if (ownership.kind === "refused") {
    return { target, live, plan: emptyPlan(target.ref), operations: [], problem: ownership.problem };
  }
  const { last } = ownership;
  const found = marksOf(live);
  const formerOwner = ownership.kind === "moved" ? found.owner : undefined;
  const draft = await draftFor(scope.session.cluster, scope.rules, target.normalized, live, last);
  const unwritten = { target, live, formerOwner, plan: draft.describe(), operations: [] };
  const held = onHold(unwritten.plan, live);
  if (held) {
    const formerRecord =
      formerOwner && last ? { ref: target.ref, uid: uidOf(live), owner: formerOwner, applied: last } : undefined;
    return { ...unwritten, formerRecord, plan: held };
  }

  const local = { ...unwritten, expected: draft.expected, recordDraft: draft.recordDraft, edited: draft.edited };
  const outdatedMarks =
    found.stack !== undefined && (found.stack !== scope.marks.stack || found.owner !== scope.marks.owner);
  const mustMark = mustWrite || ownership.kind !== "ours" || outdatedMarks;
  const rerun = await whyJobRunsAgain(scope, local);
  if (!rerun && !mustMark && !draft.edited && local.plan.action === "none") return local;
  const change = rerun
    ? await planReplace(scope, { ...local, plan: withNote(local.plan, rerun) }, draft)
    : await askServer(scope, local, { draft, mustMark, number: attempt });
  return change && ownership.kind === "adopted" ? { ...change, plan: asAdoption(change.plan, live) } : change;
}
