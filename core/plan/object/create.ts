// Plans an object that does not exist.
import { deletesItself } from "../../kinds/kinds";
import { isApiError } from "../../kube/errors";
import type { ApiError } from "../../kube/errors";
import { unknownChanges } from "../../merge/normalize";
import { recordDraftOfNew } from "../../merge/observe";
import type { CreateOperation } from "../../model/change-set";
import type { KubeDocument } from "../../model/object";
import { emptyPlan, withNote } from "../../model/plan";
import type { ObjectPlan } from "../../model/plan";
import { cannotAsk, denialIn, dryRun, inconclusive, objectProblem, redactorOf, skippedByRule } from "./dry-run";
import { planFinished } from "../by-kind/job";
import { createOperation, deferred, waitOperation } from "./operations";
import { predecessorProblem, shouldExist } from "./ownership";
import type { ObjectChange, OnlineScope, Scope, Target } from "../scope";

const NOT_SEEN_TO_COMPLETE = "It was not seen to complete at the last up, so it runs again.";

/** `more` adds to the plan that is shown. */
export function creation(scope: Scope, target: Target, more: Partial<ObjectPlan> = {}): ObjectChange {
  const { ref, normalized, record } = target;
  const missing = record !== undefined && shouldExist(record);
  const plan: ObjectPlan = {
    ...emptyPlan(ref, "create"),
    changes: unknownChanges(normalized),
    manifest: redactorOf(target).value([], normalized.manifest),
    ...(missing && { missing: true }),
    ...(record?.pending && deletesItself(record.applied.declared) && { notes: [NOT_SEEN_TO_COMPLETE] }),
    ...more,
  };
  // Until its kind is served, even whether it has a namespace is a guess.
  const operations = target.unserved
    ? [waitOperation(scope, target, plan, "served"), deferred(target, plan)]
    : [createOperation(scope, target, plan)];
  return { target, plan, operations, recordDraft: recordDraftOfNew(normalized.manifest) };
}

/** For an object that is being deleted. */
export function planRecreation(scope: Scope, target: Target, live: KubeDocument): ObjectChange {
  const change = creation(scope, target);
  const plan = withNote(change.plan, "It is being deleted, and will be created once it is gone.");
  const operations = [waitOperation(scope, target, plan, "gone", live.metadata.uid), ...change.operations];
  return { ...change, plan, live, operations };
}

const lacksNamespace = (error: ApiError) => error.notFound && error.status.details?.kind === "namespaces";

async function checkCreation(scope: OnlineScope, target: Target, create: CreateOperation): Promise<ObjectChange> {
  const first = await dryRun(scope, create);
  let { answer } = first;
  if (isApiError(answer) && lacksNamespace(answer)) {
    const body = { ...create.body, metadata: { ...create.body.metadata, namespace: "default" } };
    const elsewhere = (await dryRun(scope, { ...create, body })).answer;
    const namespace = { apiVersion: "v1", kind: "Namespace", name: target.ref.namespace ?? "" };
    if (!isApiError(elsewhere) && scope.stack.declarationOf(namespace)) answer = elsewhere;
    else if (isApiError(elsewhere) && elsewhere.breaksSchema) answer = elsewhere;
  }
  if (!isApiError(answer) || answer.code === 409) return creation(scope, target, { warnings: first.warnings });
  // The port may be held by a Service that is about to be changed or pruned.
  const unverified = inconclusive(answer) ?? (answer.portTaken ? answer.message : undefined);
  if (unverified) return creation(scope, target, { unverified });
  return {
    ...creation(scope, target),
    problem: objectProblem(scope, target, answer),
    denial: denialIn(scope, target, answer),
  };
}

export async function planCreate(scope: OnlineScope, target: Target): Promise<ObjectChange> {
  const finished = await planFinished(scope, target);
  if (finished) return finished;
  const problem = await predecessorProblem(scope, target);
  // In an up, the write itself is the check.
  if (problem || !scope.preview) return { ...creation(scope, target), problem };
  const unverified = cannotAsk(target, target.normalized.manifest) ?? skippedByRule(scope, target);
  if (unverified) return creation(scope, target, { unverified });
  return checkCreation(scope, target, createOperation(scope, target, emptyPlan(target.ref, "create")));
}
