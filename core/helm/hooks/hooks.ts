// Helm's hooks: which run on an event, in what order, and what is deleted around them.
import { holdsData, isCrd } from "../../kinds/kinds";
import { about, isApiError } from "../../kube/errors";
import type { Reading } from "../../kube/reader";
import { inSequence } from "../../model/change-set";
import type { ChangeSet, Operation } from "../../model/change-set";
import { dig } from "../../model/json";
import { marksOf } from "../../model/marks";
import { describeRef, groupKind, refOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import { withNote } from "../../model/plan";
import type { ObjectPlan } from "../../model/plan";
import { helmList, hookEvents, hooksOn } from "../../model/release";
import { isSwitchedOn } from "../../model/switches";
import type { Hook } from "../../model/release";
import { createOperation, onObject, waitOperation } from "../../plan/object/operations";
import { creation } from "../../plan/object/create";
import type { Scope, Target } from "../../plan/scope";
import { resolveTargets } from "../../plan/targets";

export interface PlannedHook {
  readonly id: string;
  readonly target: Target;
  readonly plan: ObjectPlan;
  readonly problem?: string;
}

/** The hooks of one release for one event, in the order in which they run. */
export interface HookPhase {
  readonly release: string;
  readonly event: string;
  readonly hooks: PlannedHook[];
}

export type Phase = ChangeSet | HookPhase;

export interface PhasedPlan {
  readonly phases: Phase[];
  /** All the phases in one, to be shown and checked. */
  readonly changeSet: ChangeSet;
}

export function toPhasedPlan(phases: Phase[]): PhasedPlan {
  const flat = phases.map((phase): ChangeSet => {
    if (!("hooks" in phase)) return phase;
    const { hooks } = phase;
    return { waves: [], plans: hooks.map(({ plan }) => plan), problems: hooks.flatMap(({ problem }) => problem ?? []) };
  });
  return { phases, changeSet: inSequence(...flat) };
}

function weightOf({ manifest }: Hook): number {
  const weight = `${dig(manifest, "metadata", "annotations", "helm.sh/hook-weight")}`;
  return /^[+-]?\d+$/.test(weight) ? Number(weight) : 0;
}

/** Until it runs, such a hook goes by its `generateName`. */
const hasGeneratedName = ({ metadata }: KubeDocument) => metadata.name === dig(metadata, "generateName");

/** By weight, then by name. Helm prints them by kind, which settles the rest. */
function inHelmOrder(hooks: readonly Hook[]): Hook[] {
  const nameOf = ({ manifest }: Hook) => (hasGeneratedName(manifest) ? "" : manifest.metadata.name);
  const byName = (a: Hook, b: Hook) => Buffer.compare(Buffer.from(nameOf(a)), Buffer.from(nameOf(b)));
  return hooks.toSorted((a, b) => weightOf(a) - weightOf(b) || byName(a, b));
}

const policiesOf = ({ normalized }: Target) =>
  helmList(normalized.manifest, "helm.sh/hook-delete-policy") ?? ["before-hook-creation"];
/** A running Pod and a suspended Job count as ready elsewhere. A hook has to finish. */
const FINISHED: Record<string, string> = {
  Pod: 'status.phase == "Succeeded"',
  "Job.batch": 'status.conditions.exists(c, c.type == "Complete" && c.status == "True")',
};
const runsOnce = ({ ref }: Target) => groupKind(ref) in FINISHED;

/**
 * Whether what an earlier run left under a hook's name is deleted first. A Job or a Pod cannot run again otherwise.
 * Unlike Helm, we never delete data for it.
 */
function replacesLeftover(target: Target, live: KubeDocument): boolean {
  return runsOnce(target) || (policiesOf(target).includes("before-hook-creation") && !holdsData(live) && !isCrd(live));
}

/** Helm deletes whatever has a hook's name. We delete only what an earlier run of a hook left. */
function leftoverProblem(
  { marks, formerStack, settings, stack }: Scope,
  { ref }: Target,
  live: Reading,
): string | undefined {
  if (!live) return undefined;
  if (isApiError(live)) return about(ref, live).message;
  const found = marksOf(live);
  const start = `${describeRef(ref)} is a Helm hook, and an object of that name`;
  if (stack.declarationOf(ref))
    return `${start} is declared by "${stack.declarationOf(ref)!.resource}". Rename one of them.`;
  if (found.stack !== undefined) {
    if (![marks.stack, formerStack].includes(found.stack))
      return `${start} belongs to the stack ${found.stackName ?? found.stack}. Use another release name.`;
    const isLeftover = hookEvents(live) !== undefined || found.owner === marks.owner;
    return isLeftover ? undefined : `${start} belongs to another resource of this stack. Rename one of them.`;
  }
  if (hookEvents(live) || settings.adopt) return undefined;
  return `${start} exists that no hook made. Delete it, or set adopt: true to let the hook replace it.`;
}

export const readLeftover = async ({ session }: Scope, { ref, normalized }: Target): Promise<Reading> =>
  hasGeneratedName(normalized.manifest) ? undefined : session?.reader.get(ref);

/** `own` has the keys of the release's ordinary objects. A hook of such a name is left to that object. */
export async function planHooks(
  scope: Scope,
  release: string,
  all: readonly Hook[],
  event: string,
  own: ReadonlySet<string>,
): Promise<HookPhase & { readonly shared: string[] }> {
  const skips = isSwitchedOn("KUBESTEADY_SKIP_HOOKS");
  const planned = (skips ? [] : inHelmOrder(hooksOn(all, event))).map(async ({ id, manifest, secrets }) => {
    const desired = { manifest, secrets, origin: `the ${event} hook of ${release}` };
    const target = (await resolveTargets(scope, [desired], manifest.metadata.namespace ?? "default", []))[0]!;
    const { plan } = creation(scope, target, { hook: event });
    if (own.has(target.key)) return { id, target, plan };

    const live = await readLeftover(scope, target);
    if (isApiError(live) && scope.preview) return { id, target, plan: { ...plan, unverified: "it could not be read" } };
    const replaces = live && !isApiError(live) && replacesLeftover(target, live);
    const notes = replaces ? ["What its last run left is deleted first."] : [];
    return { id, target, plan: withNote(plan, ...notes), problem: leftoverProblem(scope, target, live) };
  });
  const hooks = await Promise.all(planned);
  const isShared = ({ target }: PlannedHook) => own.has(target.key);
  const shared = hooks.filter(isShared).map(({ target }) => target.key);
  return { release, event, hooks: hooks.filter((hook) => !isShared(hook)), shared };
}

/** Runs one hook and waits for it. `live` is what has its name at this moment, which an earlier hook may have changed. */
export function planStart(scope: Scope, { target, plan }: PlannedHook, live: Reading): ChangeSet {
  const problem = leftoverProblem(scope, target, live);
  if (problem || isApiError(live)) return { waves: [], plans: [plan], problems: [problem!] };

  const create = createOperation(scope, target, plan);
  const { name, ...unnamed } = create.body.metadata;
  const preconditions = { uid: live?.metadata.uid };
  let write: Operation = create;
  if (hasGeneratedName(create.body))
    write = { ...create, literal: true, body: { ...create.body, metadata: unnamed } as KubeDocument };
  else if (live) write = { ...create, preconditions, verb: replacesLeftover(target, live) ? "replace" : "apply" };

  const served = target.unserved ? [[waitOperation(scope, target, plan, "served")]] : [];
  const ready = waitOperation(scope, target, plan, "ready");
  const readyWhen = FINISHED[groupKind(target.ref)];
  const finished = readyWhen ? { ...ready, criteria: { readyWhen } } : ready;
  const awaited = runsOnce(target) || isCrd(target.ref) ? [[finished]] : [];
  return { waves: [...served, [write], ...awaited], plans: [plan], problems: [] };
}

export interface FinishedHook {
  readonly hook: PlannedHook;
  readonly made: KubeDocument;
  /** It was there before this run. */
  readonly existed: boolean;
  readonly failed: boolean;
}

/** Deletes the objects that these hooks have made, as far as their policies ask for it. The last one goes first. */
export function planCleanUp(scope: Scope, ran: readonly FinishedHook[]): ChangeSet {
  const toDelete = ran.filter(({ hook: { target }, made, existed, failed }) => {
    const holdsOlderData = existed && holdsData(made);
    return policiesOf(target).includes(failed ? "hook-failed" : "hook-succeeded") && !isCrd(made) && !holdsOlderData;
  });
  const waves = toDelete.toReversed().flatMap(({ hook: { target, plan }, made }): Operation[][] => {
    const { uid } = made.metadata;
    const named = { ...target, ref: refOf(made) };
    return [
      [{ verb: "delete", ...onObject(named, plan), preconditions: { uid } }],
      [waitOperation(scope, named, plan, "gone", uid)],
    ];
  });
  return { waves, plans: [], problems: [] };
}
