// Builds the operations on one declared object.
import { annotatedTimeout, WAIT_FOR } from "../../kinds/await-annotations";
import { endOf, forbidsOverlap } from "../../kinds/completion";
import type { Draft } from "../../merge/draft";
import type {
  ApplyOperation,
  CreateOperation,
  DeferredOperation,
  DeleteOperation,
  PatchOperation,
  ReplaceOperation,
  WaitOperation,
} from "../../model/change-set";
import { UNKNOWN } from "../../model/json";
import { withMarks } from "../../model/marks";
import { keyOf } from "../../model/object";
import type { KubeDocument, Ref } from "../../model/object";
import type { Permit } from "../../model/permit";
import type { ObjectPlan } from "../../model/plan";
import { guardedPatch } from "./guarded-patch";
import type { Scope, Target } from "../scope";

/** From this attempt on, an update is conditional on the fields that it changes, and not on the object's version. */
const FIRST_ATTEMPT_BY_FIELDS = 5;

export function onObject({ key, ref, desired, schemaChanges }: Target, plan: ObjectPlan) {
  return { key, ref, plan, origin: desired.origin, newSchema: schemaChanges };
}

/** In seconds. As in pulumi-kubernetes, `customTimeouts` outranks the object's annotation. */
export function timeoutFor(scope: Scope, step: "write" | "delete", object?: KubeDocument): number {
  return scope.customTimeouts?.[step] ?? (object && annotatedTimeout(object)) ?? scope.settings.timeout;
}

export function createOperation(scope: Scope, target: Target, plan: ObjectPlan): CreateOperation {
  const { manifest, literal } = target.normalized;
  return {
    verb: "create",
    ...onObject(target, plan),
    body: withMarks(manifest, scope.marks),
    literal,
    timeout: timeoutFor(scope, "write"),
  };
}

export function replaceOperation(create: CreateOperation, permit: Permit, old: KubeDocument): ReplaceOperation {
  const podsFirst = !endOf(old) && [old, create.body].some(forbidsOverlap);
  return { ...create, verb: "replace", permit, podsFirst };
}

export const deferred = (target: Target, plan: ObjectPlan): DeferredOperation => ({
  verb: "deferred",
  ...onObject(target, plan),
});

/** `key` is that of the object whose plan the delete is part of. */
export function deleteOperation(permit: Permit, plan: ObjectPlan, key = keyOf(permit.ref)): DeleteOperation {
  return { verb: "delete", key, ref: permit.ref, plan, permit };
}

export function untilGone({ key, ref, plan, permit }: DeleteOperation, timeout: number): WaitOperation {
  return { verb: "wait", until: "gone", key, ref, plan, uid: permit.uid, timeout };
}

/** Lands only on what was planned against, so nothing written since is lost. */
export function updateOperation(
  { marks }: Scope,
  target: Target,
  plan: ObjectPlan,
  draft: Draft,
  attempt: number,
): ApplyOperation | PatchOperation {
  const { uid, resourceVersion } = draft.live.metadata;
  const common = { ...onObject(target, plan), preconditions: { uid, resourceVersion } };
  if (attempt >= FIRST_ATTEMPT_BY_FIELDS || draft.needsJsonPatch) {
    const body = guardedPatch(draft.live, withMarks(draft.expected, marks));
    return { verb: "patch", ...common, preconditions: { uid }, body };
  }
  const patch = draft.patch as KubeDocument | undefined;
  if (!patch) return { verb: "apply", ...common, body: withMarks(draft.body, marks) };
  return { verb: "patch", ...common, body: withMarks({ ...patch, metadata: { ...patch.metadata } }, marks) };
}

/** How an object is awaited, by its rules and its annotations. */
export function waitOptions(scope: Scope, ref: Ref, object: KubeDocument) {
  const own = scope.rules.for(ref);
  const waitFor = object.metadata.annotations?.[WAIT_FOR];
  return {
    timeout: timeoutFor(scope, "write", object),
    pods: {
      stableFor: own.option("stableFor") ?? scope.settings.stableFor,
      giveUpAfter: own.option("giveUpAfter") ?? scope.settings.giveUpAfter,
    },
    criteria: {
      readyWhen: own.option("readyWhen"),
      failedWhen: own.option("failedWhen"),
      waitFor: waitFor === UNKNOWN ? undefined : waitFor,
    },
  };
}

export function waitOperation(
  scope: Scope,
  target: Target,
  plan: ObjectPlan,
  until: WaitOperation["until"],
  uid?: string,
): WaitOperation {
  return {
    verb: "wait",
    ...onObject(target, plan),
    until,
    uid,
    resumed: target.record?.pending,
    ...waitOptions(scope, target.ref, target.normalized.manifest),
  };
}
