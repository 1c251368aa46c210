// Plans the way back for one object, by declaring to the planner what the object was.
import { isSecretKind } from "../kinds/kinds";
import { isApiError } from "../kube/errors";
import { stripServerFields } from "../merge/normalize";
import { rememberWrite } from "../merge/observe";
import { undo } from "../merge/undo";
import type { Operation } from "../model/change-set";
import { clone, isContainer, setAt, valueAt } from "../model/json";
import type { Json, Pointer } from "../model/json";
import { marksOf, marksPatch } from "../model/marks";
import { uidOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { emptyPlan } from "../model/plan";
import type { Variants } from "../model/release";
import type { ObjectRecord } from "../model/state";
import { canKeepPods } from "../plan/by-kind/statefulset";
import { onObject } from "../plan/object/operations";
import { planObject } from "../plan/object/plan";
import { revertingDrift } from "../plan/scope";
import type { ObjectChange, OnlineScope, Target } from "../plan/scope";

/** What an up did to an object that was there before it. */
export interface UndoneWrite {
  readonly target: Target;
  readonly before: KubeDocument;
  readonly written: KubeDocument;
  /** As the failed up would leave it. */
  readonly record: ObjectRecord;
  /** The fields that do not go back. */
  readonly stays: Pointer[];
}

/** A password that the up added to a Secret may be in a database by now. */
export function newPasswords(before: KubeDocument, written: KubeDocument, variants: Variants | undefined): Pointer[] {
  const keys = isSecretKind(written)
    ? (variants?.generated ?? []).map(({ pointer }) => ["data", `${pointer.at(-1)}`])
    : [];
  return keys.filter((pointer) => valueAt(written, pointer) !== undefined && valueAt(before, pointer) === undefined);
}

/** `into`, with what `from` has at these places. */
export function withFieldsOf<T extends Json>(into: T, from: Json, pointers: readonly Pointer[]): T {
  const result = clone(into);
  for (const pointer of pointers) {
    // The outermost part that `into` lacks is copied whole.
    const length = pointer.findIndex((_, index) => !isContainer(valueAt(result, pointer.slice(0, index + 1)))) + 1;
    const at = length > 0 ? pointer.slice(0, length) : pointer;
    const value = valueAt(from, at);
    if (value !== undefined) setAt(result, at, value);
  }
  return result;
}

/** The declared fields as they were in the cluster, a hotfix included. */
export function asItRan(live: KubeDocument, record: ObjectRecord | undefined): KubeDocument {
  if (!record) return stripServerFields(live);
  const { declared, observed = declared } = rememberWrite({ declared: record.applied.declared, unobserved: [] }, live);
  return observed as KubeDocument;
}

/** The target of a program that declares `manifest`. */
export function declaring(target: Target, manifest: KubeDocument, record?: ObjectRecord, literal = false): Target {
  const secrets = [...target.normalized.secrets, ...(target.record?.applied.secrets ?? [])];
  const normalized = { manifest, secrets, literal, warnings: [] };
  return {
    key: target.key,
    ref: target.ref,
    desired: { manifest },
    normalized,
    record,
    schemaChanges: target.schemaChanges,
  };
}

export interface WayBack extends ObjectChange {
  /** Others have changed some of the same fields since, and their values stay. */
  readonly contested?: boolean;
}

/** The write has given the object our marks and taken fields from their managers. */
function restoreOperation({ target, before }: UndoneWrite, change: ObjectChange): Operation {
  const marks = target.record ? undefined : marksPatch(marksOf(before));
  return {
    verb: "restore",
    ...onObject(target, change.plan),
    managedFields: before.metadata.managedFields ?? [],
    marks,
  };
}

export async function planWayBack(given: OnlineScope, write: UndoneWrite, attempt = 1): Promise<WayBack> {
  const { target, before, written, record, stays } = write;
  // Nothing here is drift, and no failed Job is to run again.
  const scope = revertingDrift({ ...given, replacedOnRequest: false, settings: { ...given.settings, wait: false } });
  const now = await scope.session.reader.get(target.ref);
  if (!now || isApiError(now)) {
    const problem = now ? `it could not be read: ${now.message}` : "it was deleted meanwhile";
    return { target, plan: emptyPlan(target.ref), operations: [], problem };
  }
  const settled = { ...record, uid: uidOf(now), pending: undefined };
  if (uidOf(before) !== uidOf(written) && !canKeepPods(before, written)) {
    return planObject(scope, declaring(target, asItRan(before, target.record), settled), now, attempt);
  }

  // To a planner that has the whole object as last applied, the way back is an edit of just those fields. It is written
  // as a patch, since an apply would make all the others ours.
  const { object, contested } = undo(withFieldsOf(before, written, stays), written, now);
  const applied = { declared: stripServerFields(now), verbatim: true as const, secrets: record.applied.secrets };
  const change = await planObject(scope, declaring(target, object, { ...settled, applied }, true), now, attempt);
  const isLastStep = !change.plan.held && !change.operations.some(({ verb }) => verb === "deferred");
  return {
    ...change,
    contested,
    operations: [...change.operations, ...(isLastStep ? [restoreOperation(write, change)] : [])],
  };
}
