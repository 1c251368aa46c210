// The server makes a merge patch the owner of just the fields that it changed. A patch must also own those that already
// had its value, or removing another patch that set them would undo them. And it must not own those that it has put
// back, or their real owner's next apply would meet a conflict. Only a write to `managedFields` can say either.
import { Ownership } from "../merge/ownership";
import type { PatchOperation } from "../model/change-set";
import { equal, isObject } from "../model/json";
import type { JsonObject } from "../model/json";
import type { KubeDocument } from "../model/object";
import type { FieldPath, PatchedField } from "../model/patch";
import { onObject } from "../plan/object/operations";
import { emptyPatchPlan } from "./plan";
import type { PatchRequest } from "./request";
import { ownersAt, readField } from "./fields";

/** A step as `managedFields` spells it. */
function spell(live: KubeDocument, path: FieldPath, step: FieldPath[number], depth: number): string {
  if (typeof step === "string") return `f:${step}`;
  if (!isObject(readField(live, path.slice(0, depth + 1)))) return `v:${JSON.stringify(step.key.value)}`;
  return `k:${JSON.stringify(step.key, Object.keys(step.key).sort())}`;
}

function toFieldSet(live: KubeDocument, paths: readonly FieldPath[]): JsonObject {
  const root: JsonObject = {};
  for (const path of paths) {
    path.reduce((set: JsonObject, step, depth) => (set[spell(live, path, step, depth)] ??= {}) as JsonObject, root);
  }
  return root;
}

/**
 * The write that makes the patch the owner of the `fields` that hold its values. With `release`, it also gives up all
 * others. Undefined if none is needed.
 */
export function ownershipOperation(
  { target, manager }: PatchRequest,
  live: KubeDocument,
  fields: readonly PatchedField[],
  release: boolean,
): PatchOperation | undefined {
  const { managedFields = [], uid, resourceVersion } = live.metadata;
  const owners = Ownership.of(live);
  const held = fields
    .filter(({ path, observed }) => observed !== undefined && equal(readField(live, path), observed))
    .map(({ path }) => path)
    .filter((path) => !ownersAt(owners, path).insideAtomic);
  const isOwned = (path: FieldPath) =>
    ownersAt(owners, path)
      .others()
      .some((owner) => owner.manager === manager);
  const others = managedFields.filter((entry) => entry.manager !== manager);
  const mustRelease = release && others.length < managedFields.length;
  // The server tracks no updates to an object that has no entries.
  if (managedFields.length === 0 || (held.every(isOwned) && !mustRelease)) return undefined;

  const own = {
    manager,
    operation: "Update",
    apiVersion: live.apiVersion,
    time: new Date().toISOString().replace(/\.\d+/, ""),
    fieldsType: "FieldsV1",
    fieldsV1: toFieldSet(live, held),
  };
  const entries = held.length > 0 ? [...others, own] : others;
  return {
    verb: "patch",
    ...onObject(target, emptyPatchPlan(target)),
    // An empty list would mean "no change".
    body: { metadata: { managedFields: entries.length > 0 ? entries : [{}] } },
    preconditions: { uid, resourceVersion },
    fieldManager: manager,
  };
}
