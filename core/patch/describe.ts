// The plan that a person sees for a patch, and the reasons to refuse one.
import { Schema } from "../kinds/schema";
import { describeChange } from "../merge/describe";
import { diff } from "../merge/diff";
import type { Difference } from "../merge/diff";
import { Mask } from "../merge/mask";
import { stripServerFields } from "../merge/normalize";
import { Ownership } from "../merge/ownership";
import { predictRollout } from "../merge/rollout";
import { findUnrecordedValues } from "../merge/unrecorded";
import { equal, hasUnknown } from "../model/json";
import { marksOf } from "../model/marks";
import { describeRef, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { isPatchManager } from "../model/patch";
import type { FieldPath } from "../model/patch";
import { formatPath, overlaps } from "../model/path";
import { emptyPlan, withNote } from "../model/plan";
import type { Change, Kept, ObjectPlan } from "../model/plan";
import type { Scope } from "../plan/scope";
import { isItemKey, ownersAt, readField, toPath } from "./fields";
import type { FieldDecision, PatchMerge } from "./merge";
import type { PatchRequest } from "./request";

interface Merged {
  readonly live: KubeDocument;
  readonly merge: PatchMerge;
  readonly mask: Mask;
}

export function maskFor({ target, last }: PatchRequest, live: KubeDocument): Mask {
  const { manifest, secrets } = target.normalized;
  return new Mask({
    type: { apiVersion: live.apiVersion, kind: live.kind },
    paths: [...secrets, ...(last?.secrets ?? [])],
    versions: [manifest, last?.declared ?? null, stripServerFields(live)],
    // If it is another stack's object, only that stack knows which of its values are secret.
    unrecorded: findUnrecordedValues(live, manifest, undefined, new Schema(live)),
  });
}

const shownPath = ({ live, mask }: Merged, path: FieldPath) => formatPath(mask.path(toPath(path, live)));

function toChange({ live, merge, mask }: Merged, difference: Difference, rolls: boolean): Change {
  const { path, before, after, order } = difference;
  const related = merge.decisions.filter(({ field, cause }) => cause && overlaps(toPath(field.path), path));
  const decision = related.find(({ cause }) => cause === "program") ?? related[0];
  if (order) {
    const reason = { path, cause: decision?.cause ?? "program", foreign: false };
    return { ...describeChange(refOf(live), mask, difference, reason), ...(rolls && { rollout: true }) };
  }
  const onlyDrift = merge.dropped.length === 0 && merge.decisions.every(({ cause }) => cause !== "program");
  return {
    path: formatPath(mask.path(path)),
    before: mask.liveValue(path, before),
    after: mask.newValue(path, after),
    cause: decision?.cause ?? (onlyDrift ? "drift" : "program"),
    ...(before !== undefined && decision?.foreign && { ...decision.author, foreign: true }),
    ...(rolls && { rollout: true }),
  };
}

function toKept(merged: Merged, { field, keptBy, author }: FieldDecision): Kept[] {
  if (!keptBy) return [];
  const value = merged.mask.liveValue(toPath(field.path, merged.live), readField(merged.live, field.path));
  const path = shownPath(merged, field.path);
  return [{ path, value, reason: "rule", rule: keptBy.name, ...author, ...(!keptBy.place && { builtin: true }) }];
}

function notesOn(merged: Merged, removed: boolean): string[] {
  const { dropped, left, before, after } = merged.merge;
  const listed = (paths: FieldPath[]) =>
    [...new Set(paths.flatMap((path) => (isItemKey(path) ? [] : shownPath(merged, path))))].join(", ");
  const alreadySo = dropped.filter((field) => equal(field.original.value, field.observed)).map(({ path }) => path);
  return [
    ...(removed && !equal(before, after) ? ["The patch is removed, which puts back what was there before."] : []),
    ...(listed(left) ? [`Left as it is, since someone else has written it too: ${listed(left)}.`] : []),
    ...(listed(alreadySo) ? [`Left as it is, since it was so before this patch: ${listed(alreadySo)}.`] : []),
  ];
}

/** `after` is the merge's own, or the dry run's answer. */
export function describePatch(request: PatchRequest, merged: Merged & { after: KubeDocument }): ObjectPlan {
  const { live, merge, after } = merged;
  const differences = diff(merge.before, after, Ownership.of(live));
  const { causes, ...rollout } = predictRollout(live, after, differences);
  const changes = differences.map((difference) => toChange(merged, difference, causes.includes(difference)));
  const recreated = request.last !== undefined && request.last.uid !== live.metadata.uid;
  const plan: ObjectPlan = {
    ...emptyPlan(request.target.ref, changes.length > 0 ? "update" : "none"),
    ...rollout,
    patch: true,
    changes: recreated ? changes.map((change) => ({ ...change, cause: "drift" })) : changes,
    kept: merge.decisions.flatMap((decision) => toKept(merged, decision)),
  };
  return withNote(plan, ...notesOn(merged, request.removed === true));
}

/** Two resources that each put back their own value would never reach an empty plan. */
function rivalOf({ rules }: Scope, { target, manager }: PatchRequest, merged: Merged, path: FieldPath) {
  const owners = ownersAt(Ownership.of(merged.live), path);
  // Inside an atomic map, ownership says only who last changed any of it.
  if (owners.insideAtomic) return undefined;
  const patch = owners.others().find((other) => other.manager !== manager && isPatchManager(other.manager ?? ""));
  if (patch) {
    return `is set to another value by another Patch (field manager ${patch.manager}). Make the two agree, or remove that one first.`;
  }
  if (!owners.ours || rules.for(target.ref).find(toPath(path, merged.live), true, [manager])) return undefined;
  const stack = marksOf(merged.live).stackName;
  if (!stack) return undefined;
  return `is declared by the stack ${stack}, which would put its own value back. Change it there, or give both stacks a rule that ignores the field.`;
}

export function rivalProblems(scope: Scope, request: PatchRequest, merged: Merged): string[] {
  const { before, decisions } = merged.merge;
  const object = describeRef(request.target.ref);
  const writes = decisions.filter(
    ({ cause, field }) => cause && !hasUnknown(field.value) && !equal(readField(before, field.path), field.value),
  );
  return writes.flatMap(({ field }) => {
    const rival = rivalOf(scope, request, merged, field.path);
    return rival ? `${object}: ${shownPath(merged, field.path)} ${rival}` : [];
  });
}
