// Plans one object: asks the pure planner, and where that sees a change, the server.
import { setTimeout as sleep } from "node:timers/promises";
import { isApiError } from "../cluster/errors";
import type { ApiError } from "../cluster/errors";
import type { Reading } from "../cluster/reader";
import { deletesItself, deployerOf } from "../kinds/kinds";
import { dig, hasUnknown } from "../model/json";
import { isHeld, marksOf, withMarks } from "../model/marks";
import { describeRef, groupKind } from "../model/object";
import type { KubeDocument } from "../model/object";
import { emptyPlan, hasDrift, withNote } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import type { Applied } from "../model/state";
import { Draft } from "../plan/draft";
import { unknownChanges } from "../plan/normalize";
import { replacementRolls } from "../plan/rollout";
import { custodyOf, destructionProblem, predecessorProblem } from "./custody";
import type { Link } from "./run";
import type { Scope, Step, Target } from "./scope";
import { inconclusive, isImmutableChange, objectProblem, writeDraft, writeNew } from "./write";

export const CONFLICT_ATTEMPTS = 10;
export const UNREADABLE = "no permission to read it, so it was compared with the last up";
const UNKNOWN_VALUES = "some values are not known yet";

/** Plans against what was last applied, for an object that cannot be read. */
export function planFromState(scope: Scope, target: Target, unverified: string): Step {
  const { ref, record, normalized } = target;
  if (!record) return { target, write: "create", plan: { ...creation(target), unverified } };
  const recorded = (record.applied.observed ?? record.applied.declared) as KubeDocument;
  const draft = new Draft(normalized, record.applied, recorded, scope.rules.for(ref));
  const plan = { ...draft.describe(), unverified };
  return draft.looksImmutable ? replacement(scope, { target, draft, live: recorded, plan }) : { target, draft, plan };
}

function creation({ ref, normalized, record }: Target): ObjectPlan {
  const missing = record && !record.dropped && !deletesItself(record.applied.declared);
  return { ...emptyPlan(ref, "create"), changes: unknownChanges(normalized), ...(missing && { missing: true }) };
}

/** Why the server cannot be asked about this manifest, if it cannot. */
function cannotAsk({ site }: Link, { normalized, ref, unserved }: Target): string | undefined {
  if (hasUnknown(normalized.manifest)) return UNKNOWN_VALUES;
  if (unserved) return `the cluster does not serve ${ref.kind} in ${ref.apiVersion} yet`;
  return site.definitions.get(groupKind(ref))?.changing ? "its definition changes too" : undefined;
}

const refusal = <T>(request: Promise<T>) =>
  request.catch((error: unknown) => (isApiError(error) ? error : Promise.reject(error as Error)));

async function planCreate(scope: Scope, link: Link, target: Target): Promise<Step> {
  const { record, normalized, ref } = target;
  if (record && !record.pending && !record.dropped && deletesItself(normalized.manifest)) {
    const done = planFromState(scope, target, "");
    if (!done.draft?.edited) return { target, plan: emptyPlan(ref) };
  }
  const step: Step = {
    target,
    write: "create",
    plan: creation(target),
    problem: await predecessorProblem(scope, target),
  };
  // In an up, the write itself is the check.
  if (!scope.run.preview) return step;
  const unverified = cannotAsk(link, target);
  if (unverified) return { ...step, plan: { ...step.plan, unverified } };

  const attempt = (manifest: KubeDocument) =>
    refusal(writeNew(link.cluster, { ...normalized, manifest }, scope.marks, true));
  const inDefault = { ...normalized.manifest, metadata: { ...normalized.manifest.metadata, namespace: "default" } };
  let answer = await attempt(normalized.manifest);
  if (isApiError(answer) && answer.notFound && answer.status.details?.kind === "namespaces") {
    // The schema is the same in every namespace. Policies are not, so only its verdict counts.
    const elsewhere = await attempt(inDefault);
    const invalid =
      isApiError(elsewhere) && (elsewhere.malformed || elsewhere.status.details?.causes?.some(({ field }) => field));
    if (invalid && elsewhere.code !== 403 && !/immutable/.test(elsewhere.message)) answer = elsewhere;
    else if (!isApiError(elsewhere) && link.site.claims.has(`Namespace//${ref.namespace}`)) return step;
  }
  if (!isApiError(answer) || answer.code === 409) return step;
  // The port may be held by a Service that is about to be changed or pruned.
  const reason = inconclusive(answer) ?? (/already allocated/.test(answer.message) ? answer.message : undefined);
  return reason
    ? { ...step, plan: { ...step.plan, unverified: reason } }
    : { ...step, problem: objectProblem(target, answer) };
}

function replacement(scope: Scope, step: Step): Step {
  const { plan, live } = step;
  // A new object starts without what others added to the old one.
  const lost = plan.kept.filter(({ builtin }) => !builtin).map(({ path }) => path);
  const replaced: ObjectPlan = { ...plan, action: "replace", rollout: replacementRolls(live!), kept: [] };
  return {
    ...step,
    write: "replace",
    plan:
      lost.length > 0
        ? withNote(replaced, `What others set is lost with the old object: ${lost.join(", ")}.`)
        : replaced,
    problem: destructionProblem(scope, live!, "replaced"),
  };
}

/** The manifest of a replacement: the program's, at the size that an autoscaler chose. */
export function successor({ normalized }: Target, draft: Draft): KubeDocument {
  const { manifest } = normalized;
  const replicas = dig(draft.expected, "spec", "replicas");
  return replicas === undefined ? manifest : { ...manifest, spec: { ...(manifest.spec as object), replicas } };
}

/** The server validates a new object before it notices that the name is taken, so a conflict means "valid". */
async function planReplace(scope: Scope, { cluster }: Link, step: Step): Promise<Step> {
  const answer = await refusal(cluster.create(withMarks(successor(step.target, step.draft!), scope.marks), true));
  const takenByOld = (error: ApiError) =>
    error.status.details?.causes?.every(({ message }) => /already allocated/.test(message ?? ""));
  if (!isApiError(answer) || answer.code === 409 || takenByOld(answer)) return replacement(scope, step);
  const unverified = scope.run.preview ? inconclusive(answer) : undefined;
  if (unverified) return replacement(scope, { ...step, plan: { ...step.plan, unverified } });
  return { ...step, problem: objectProblem(step.target, answer, step.draft) };
}

async function isAutoscaled({ cluster }: Link, { ref }: Target, live: KubeDocument): Promise<boolean> {
  const type = { apiVersion: "autoscaling/v1", kind: "HorizontalPodAutoscaler" };
  const autoscalers = await refusal(cluster.list(type, { namespace: ref.namespace }));
  if (isApiError(autoscalers)) {
    // Without permission to list them, go by who scaled it last.
    return !!live.metadata.managedFields?.some(
      (entry) => entry.subresource === "scale" && entry.manager === "kube-controller-manager",
    );
  }
  const target = (autoscaler: KubeDocument, name: string) => dig(autoscaler, "spec", "scaleTargetRef", name);
  return autoscalers.some(
    (autoscaler) => target(autoscaler, "kind") === ref.kind && target(autoscaler, "name") === ref.name,
  );
}

async function draftFor(scope: Scope, link: Link, target: Target, live: KubeDocument, last?: Applied): Promise<Draft> {
  const draft = new Draft(target.normalized, last, live, scope.rules.for(target.ref));
  if (!draft.disputesReplicas || !(await isAutoscaled(link, target, live))) return draft;
  return new Draft(target.normalized, last, live, scope.rules.for(target.ref, true));
}

/** Undefined if the object changed meanwhile. */
async function askServer(scope: Scope, link: Link, step: Step, mustMark: boolean): Promise<Step | undefined> {
  const { target, plan } = step;
  const draft = step.draft!;
  const guess = (unverified: string): Step => {
    const guessed = { ...step, plan: plan.action === "none" ? plan : { ...plan, unverified } };
    if (draft.looksImmutable || draft.leavesHeadless) return replacement(scope, guessed);
    return { ...guessed, write: plan.action !== "none" || mustMark ? "update" : undefined };
  };
  const obstacle = cannotAsk(link, { ...target, normalized: { ...target.normalized, manifest: draft.declared } });
  if (obstacle) return guess(obstacle);
  if (draft.leavesHeadless) return planReplace(scope, link, step);

  const answer = await refusal(writeDraft(link.cluster, target.ref, draft, scope.marks, true));
  if (isApiError(answer)) {
    if (answer.conflict) return undefined;
    if (isImmutableChange(answer)) return planReplace(scope, link, step);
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

async function planExisting(scope: Scope, link: Link, target: Target, live: KubeDocument): Promise<Step | undefined> {
  const custody = await custodyOf(scope, target, live);
  if (custody.kind === "refused") return { target, live, plan: emptyPlan(target.ref), problem: custody.problem };
  const ours = custody.kind === "ours";
  const draft = await draftFor(scope, link, target, live, ours ? target.record?.applied : undefined);
  const local: Step = { target, live, draft, plan: draft.describe() };
  if (isHeld(live)) return { target, live, plan: { ...local.plan, action: "none", rollout: false, held: true } };

  const mustMark = !ours || (marksOf(live).stack ?? scope.marks.stack) !== scope.marks.stack;
  if (!mustMark && !draft.edited && local.plan.action === "none") return local;
  const step = await askServer(scope, link, local, mustMark);
  if (!step || custody.kind !== "adopted") return step;
  const deployer = deployerOf(live);
  const adopted = step.write === "replace" ? step.plan : { ...step.plan, action: "adopt" as const };
  return {
    ...step,
    plan: deployer ? withNote(adopted, `It was deployed by ${deployer}, which must let go of it too.`) : adopted,
  };
}

function guardDrift({ settings }: Scope, step: Step): Step {
  const { plan } = step;
  if (settings.onDrift !== "fail" || step.problem || plan.held || !hasDrift(plan)) return step;
  const drifted = plan.changes.filter(({ cause, undeclared }) => cause === "drift" && !undeclared);
  const what = drifted.map(({ path, manager }) => (manager ? `${path} by ${manager}` : path)).join(", ");
  const problem =
    `${describeRef(plan)} ${plan.missing ? "was deleted from the cluster" : `has drifted (${what})`}, and onDrift is fail. ` +
    "Make the same change in the program, annotate the object kubesteady/hold, or set onDrift: revert.";
  return { ...step, problem };
}

export async function planObject(scope: Scope, link: Link, target: Target, first: Reading): Promise<Step> {
  let reading = first;
  for (let attempt = 1; ; attempt++) {
    let step: Step | undefined;
    if (isApiError(reading)) {
      step = planFromState(scope, target, UNREADABLE);
      if (!scope.run.preview) step = { ...step, problem: objectProblem(target, reading) };
    } else if (!reading) {
      step = await planCreate(scope, link, target);
    } else if (reading.metadata.deletionTimestamp) {
      const plan = withNote(creation(target), "It is being deleted, and will be created once it is gone.");
      step = { target, live: reading, write: "create", plan };
    } else {
      step = await planExisting(scope, link, target, reading);
    }
    if (step) {
      const { plan } = step;
      return guardDrift(
        scope,
        plan.action === "none" && !step.draft?.edited
          ? step
          : { ...step, plan: withNote(plan, ...target.normalized.warnings) },
      );
    }
    if (attempt === CONFLICT_ATTEMPTS) return { target, plan: emptyPlan(target.ref), problem: keepsChanging(target) };
    await sleep(Math.random() * 20 * attempt);
    reading = await link.reader.get(target.ref);
  }
}

export function keepsChanging({ ref }: Target): string {
  return `${describeRef(ref)}: something else kept writing to it through ${CONFLICT_ATTEMPTS} attempts. Try again when it has settled.`;
}
