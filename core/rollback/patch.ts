// The way back for a Patch whose up has failed.
import { isLive } from "../kube/reader";
import { mergePatch } from "../merge/diff";
import { stripServerFields } from "../merge/normalize";
import { undo } from "../merge/undo";
import { oneByOne } from "../model/change-set";
import type { ChangeSet } from "../model/change-set";
import { isHeld } from "../model/marks";
import { describeRef, uidOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { changesSpec } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import { patchOperation } from "../patch/plan";
import { onObject } from "../plan/object/operations";
import { onHold, planWrite } from "../plan/object/write";
import { revertingDrift } from "../plan/scope";
import type { ObjectChange, OnlineScope, Target } from "../plan/scope";
import { HAD_FAILED, wasUnready } from "./failed-before";
import { findIrreversible } from "./irreversible";

export interface PatchedObject {
  readonly target: Target;
  readonly plan: ObjectPlan;
  readonly manager: string;
  readonly before: KubeDocument;
  readonly written: KubeDocument;
  /** The last up of this patch did not see the object ready. */
  readonly wasPending?: boolean;
}

/** Why it stays as it is, if it does. A patch's record cannot say that only some of its fields went back. */
export async function whyPatchStays(scope: OnlineScope, { target, plan, before, written, wasPending }: PatchedObject) {
  if (wasPending && changesSpec(plan) && wasUnready(scope, target, before)) return HAD_FAILED;
  const now = await scope.session.reader.get(target.ref).catch(() => undefined);
  return isLive(now) && isHeld(now) ? "it is on hold" : findIrreversible(plan, before, written)?.reason;
}

export async function planPatchBack(given: OnlineScope, patched: PatchedObject): Promise<ChangeSet> {
  const { target, plan, manager, before, written } = patched;
  const scope = { ...revertingDrift(given), aboutToApply: true };
  const first = { reading: await scope.session.reader.get(target.ref), number: 1 };
  const change = await planWrite(scope, target, first, async ({ reading: live }): Promise<ObjectChange> => {
    const stop = (why: string) => ({ target, plan, operations: [], problem: `${describeRef(target.ref)} ${why}.` });
    if (!isLive(live) || uidOf(live) !== uidOf(before)) return stop("was deleted meanwhile, or could not be read");
    if (onHold(plan, live)) return stop("is on hold");
    const back = { target, plan, live, expected: undo(before, written, live).object, operations: [] };
    const write = patchOperation(back, mergePatch(stripServerFields(live), back.expected), manager);
    const managedFields = before.metadata.managedFields ?? [];
    return {
      ...back,
      operations: [write, { verb: "restore", ...onObject(target, plan), managedFields, fieldManager: manager }],
    };
  });
  return oneByOne(change.operations, change.removals, change.problem);
}
