// Finishes the recreation of a StatefulSet from its saved copy, in the up that began it or in a later one.
import { isStatefulSet } from "../../kinds/kinds";
import { isApiError } from "../../kube/errors";
import { withFormerOwners } from "../../merge/former-owners";
import type { Operation } from "../../model/change-set";
import { marksOf, RECREATED_ANNOTATION } from "../../model/marks";
import { describeRef, refOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import { emptyPlan, withNote } from "../../model/plan";
import { draftFor } from "../object/draft-for";
import { objectProblem } from "../object/dry-run";
import { deferred, deleteOperation, onObject, waitOperation } from "../object/operations";
import { recreateKeepingPods } from "../object/replace";
import { planExisting } from "../object/update";
import { askGateAbout } from "../removal/evidence";
import type { ObjectChange, OnlineScope, Target } from "../scope";
import { savedCopyRef, savedIn } from "./saved-copy";
import { planClaims, whyPodsGo } from "./statefulset";

interface Saved {
  readonly copy: KubeDocument;
  /** The old StatefulSet, as the copy holds it. */
  readonly saved: KubeDocument;
}

const FINISHES = "An earlier up began to create it again around its pods, and this one finishes that.";

const awaitsOwners = (live: KubeDocument) => live.metadata.annotations?.[RECREATED_ANNOTATION] !== undefined;

/** A StatefulSet that is as the last up left it costs no request. */
export function mayBeUnfinished(
  { aboutToApply }: OnlineScope,
  { ref, record }: Target,
  live: KubeDocument | undefined,
): boolean {
  if (!isStatefulSet(ref)) return false;
  if (aboutToApply || !live || live.metadata.deletionTimestamp || awaitsOwners(live)) return true;
  return record !== undefined && (record.pending === true || record.uid !== live.metadata.uid);
}

/** The old object is gone or going, and the plan starts from what it was. */
async function planFromSaved(scope: OnlineScope, target: Target, saved: KubeDocument, going?: KubeDocument) {
  const draft = await draftFor(scope.session.cluster, scope.rules, target.normalized, saved, target.record?.applied);
  const { expected, recordDraft } = draft;
  const update: ObjectChange = { target, live: saved, expected, recordDraft, plan: draft.describe(), operations: [] };
  const { plan, expansions, create } = await recreateKeepingPods(scope, update, draft);
  const gone = going ? [waitOperation(scope, target, plan, "gone", going.metadata.uid)] : [];
  const reason = whyPodsGo(saved, expected);
  const problem =
    reason &&
    `${describeRef(target.ref)} was deleted around its pods by an up that did not finish, and cannot take them back if ${reason}. Undo that change for one up.`;
  const operations = [...expansions, ...gone, create, deferred(target, plan)];
  return { ...update, plan: withNote(plan, FINISHES), operations, problem };
}

/** A create makes every field ours, and the next apply would remove what others had set. */
async function planOwners(
  scope: OnlineScope,
  target: Target,
  live: KubeDocument,
  saved: KubeDocument,
  attempt: number,
) {
  const { managedFields = [] } = saved.metadata;
  const metadata = { ...live.metadata, managedFields: withFormerOwners(live, managedFields) };
  const change = await planExisting(scope, target, { ...live, metadata }, attempt);
  if (!change?.recordDraft) return change;
  const plan = withNote(change.plan, FINISHES);
  const marks = { annotations: { [RECREATED_ANNOTATION]: null } };
  const restore: Operation = { verb: "restore", ...onObject(target, plan), managedFields, marks };
  return { ...change, plan, operations: [restore, deferred(target, plan)] };
}

/** The apply makes the new fields ours. It comes last, since the record that it brings says that all is done. */
async function planLastStep(
  scope: OnlineScope,
  target: Target,
  live: KubeDocument,
  { copy, saved }: Saved,
  attempt: number,
) {
  const change = await planExisting(scope, target, live, attempt, true);
  if (!change?.recordDraft) return change;
  // Once the copy is gone, nothing shows that a claim has yet to grow.
  const expansions = (await planClaims(scope, saved, live)).expansionsFor(target, change.plan);
  const { decision } = await askGateAbout(scope, { cause: "temporary" }, { ref: refOf(copy), live: copy });
  const deletes = decision.permit ? [deleteOperation(decision.permit, change.plan, target.key)] : [];
  return { ...change, operations: [...expansions, ...deletes, ...change.operations] };
}

/** `ordinary` plans the object if there is no saved copy. Undefined if the object changed meanwhile. */
export async function planUnfinished(
  scope: OnlineScope,
  target: Target,
  live: KubeDocument | undefined,
  attempt: number,
  ordinary: (mustWrite?: boolean) => Promise<ObjectChange | undefined>,
): Promise<ObjectChange | undefined> {
  const copy = await scope.session.reader.get(savedCopyRef(target.ref));
  if (isApiError(copy)) {
    if (scope.preview || !(target.record ?? scope.aboutToApply)) return ordinary();
    return { target, plan: emptyPlan(target.ref), operations: [], problem: objectProblem(scope, target, copy) };
  }
  const saved = copy && savedIn(copy);
  const stack = copy && marksOf(copy).stack;
  if (!saved || !stack || ![scope.marks.stack, scope.formerStack].includes(stack)) {
    return ordinary(target.record && target.record.uid !== live?.metadata.uid);
  }
  if (!live || live.metadata.deletionTimestamp) return planFromSaved(scope, target, saved, live);
  return awaitsOwners(live)
    ? planOwners(scope, target, live, saved, attempt)
    : planLastStep(scope, target, live, { copy, saved }, attempt);
}
