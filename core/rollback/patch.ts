// The way back for a Patch whose up has failed.
import { isApiError } from "../kube/errors";
import { mergePatch } from "../merge/diff";
import { stripServerFields } from "../merge/normalize";
import { undo } from "../merge/undo";
import { oneByOne } from "../model/change-set";
import type { ChangeSet } from "../model/change-set";
import { describeRef } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { ObjectPlan } from "../model/plan";
import { onObject } from "../plan/object/operations";
import type { OnlineScope, Target } from "../plan/scope";
import { findIrreversible } from "./irreversible";

export interface PatchedObject {
  readonly target: Target;
  readonly plan: ObjectPlan;
  readonly manager: string;
  readonly before: KubeDocument;
  readonly written: KubeDocument;
}

/** Why it stays as it is, if it does. A patch's record cannot say that only some of its fields went back. */
export const whyPatchStays = ({ plan, before, written }: PatchedObject) =>
  findIrreversible(plan, before, written)?.reason;

export async function planPatchBack({ session }: OnlineScope, patched: PatchedObject): Promise<ChangeSet> {
  const { target, plan, manager, before, written } = patched;
  const now = await session.reader.get(target.ref);
  if (!now || isApiError(now) || now.metadata.uid !== before.metadata.uid) {
    return oneByOne([], [], `${describeRef(target.ref)} was deleted meanwhile, or could not be read.`);
  }
  const { uid, resourceVersion } = now.metadata;
  const body = mergePatch(stripServerFields(now), undo(before, written, now).object);
  return oneByOne([
    { verb: "patch", ...onObject(target, plan), body, preconditions: { uid, resourceVersion }, fieldManager: manager },
    {
      verb: "restore",
      ...onObject(target, plan),
      managedFields: before.metadata.managedFields ?? [],
      fieldManager: manager,
    },
  ]);
}
