// What the state says after an up, also after one that has failed.
import { nextReleases } from "../helm/release/record";
import { contentTimesAfter } from "../kinds/content-times";
import { isCrd, isNamespace, isStatefulSet } from "../kinds/kinds";
import { isApiError } from "../kube/errors";
import { withoutCopies } from "../merge/normalize";
import { rememberWrite } from "../merge/observe";
import { mayWrite } from "../model/change-set";
import type { Outcome } from "../model/change-set";
import { marksOf } from "../model/marks";
import { keyOf, uidOf } from "../model/object";
import type { ObjectPlan } from "../model/plan";
import { UNCONFIRMED } from "../model/state";
import type { ClusterId, ObjectRecord, State } from "../model/state";
import { stillOurs } from "../plan/object/ownership";
import { recordOptions } from "../plan/record";
import type { ObjectChange, Scope } from "../plan/scope";
import type { SetPlan } from "./set-plan";

/** Undefined is "not recorded", as in format 1. Only what holds other objects needs the difference. */
function adoptedOf(plan: ObjectPlan, earlier?: ObjectRecord): boolean | undefined {
  if (plan.action === "adopt") return true;
  if (earlier) return earlier.adopted;
  return plan.action === "create" && (isNamespace(plan) || isCrd(plan)) ? false : undefined;
}

/** The record of an object once `outcome` is known. Undefined if it was never written. */
function nextRecord(scope: Scope, change: ObjectChange, outcome: Outcome, awaited: boolean): ObjectRecord | undefined {
  const { target, recordDraft, operations, plan, live } = change;
  const { key, ref, desired } = target;
  const earlier = target.record ?? change.formerRecord;
  if (!recordDraft) {
    // It is held, or a Job that has come and gone: what was last applied stands.
    if (!earlier) return undefined;
    const { secrets, sensitive, ...options } = recordOptions(scope, { ...target, record: earlier }, earlier.applied);
    const chart = plan.held ? earlier.applied.chart : desired.chart;
    const applied = { ...earlier.applied, secrets, sensitive: sensitive ?? earlier.applied.sensitive, chart };
    return { ...earlier, ...options, applied, dropped: undefined };
  }
  const written = outcome.written.get(key);
  const result = written ?? (change.problem || mayWrite(operations) ? undefined : live);
  if (!result && !outcome.unconfirmed.has(key)) return earlier;

  const { secrets, sensitive, ...options } = recordOptions(scope, target, recordDraft);
  const applied = { declared: recordDraft.declared, secrets, sensitive, chart: desired.chart };
  const record = { ref, ...options, keep: isCrd(ref) ? desired.keep === true : desired.keep };
  if (!result) {
    // The next run finds out by our marks whether the object is there. Without a record, it would not even look.
    const isNewObject = plan.action === "create" || plan.action === "replace";
    if (earlier) return { ...earlier, uid: isNewObject ? UNCONFIRMED : earlier.uid, pending: true, dropped: undefined };
    return isNewObject ? { ...record, uid: UNCONFIRMED, adopted: adoptedOf(plan), pending: true, applied } : undefined;
  }
  const isSameObject = earlier?.uid === result.metadata.uid || earlier?.uid === UNCONFIRMED;
  return {
    ...record,
    // Reloader creates a watched Job anew.
    uid: uidOf(outcome.objects.get(key) ?? result),
    adopted: adoptedOf(plan, isSameObject ? earlier : undefined),
    pending: (awaited && !outcome.ready.has(key)) || undefined,
    applied: {
      ...applied,
      ...rememberWrite(recordDraft, result),
      contentTimes: live && contentTimesAfter({ before: live, after: result }, earlier?.applied.contentTimes),
    },
  };
}

/** What is known to be in the cluster after `outcome`, also after a failure. `changes` are as last planned. */
export function nextState(set: SetPlan, changes: readonly ObjectChange[], outcome: Outcome, cluster: ClusterId): State {
  const { scope, access, namespace, program, readings, changeSet } = set;
  const waits = changeSet.waves.flat().filter((operation) => operation.verb === "wait" && operation.until === "ready");
  const awaited = new Set(waits.map(({ key }) => key));
  const declared = changes.flatMap(
    (change) => nextRecord(scope, change, outcome, awaited.has(change.target.key)) ?? [],
  );

  // Dropped objects stay in the state until they are seen gone, so a failed prune is planned again.
  const mayRemain = (record: ObjectRecord) => {
    const key = keyOf(record.ref);
    const reading = readings?.get(key);
    if (!readings?.has(key) || isApiError(reading)) return true;
    if (!reading) return record.uid === UNCONFIRMED && isStatefulSet(record.ref);
    // One that has just moved to another resource comes back if that one is rolled back.
    const hasJustMoved =
      !record.dropped && uidOf(reading) === record.uid && marksOf(reading).stack === scope.marks.stack;
    return hasJustMoved || stillOurs(reading, record, scope.marks.owner);
  };
  const dropped = set.dropped.filter(mayRemain).map((record) => ({ ...record, pending: undefined, dropped: true }));
  const records = new Map([...dropped, ...declared].map((record) => [keyOf(record.ref), record]));

  const [only] = program.single ? changes : [];
  const live = only && (outcome.objects.get(only.target.key) ?? only.live);
  const { wait, timeout } = scope.settings;
  return {
    marks: scope.marks,
    cluster,
    access,
    namespace,
    wait,
    timeout,
    records: [...declared, ...dropped].filter((record) => records.get(keyOf(record.ref)) === record),
    releases: nextReleases(set, [...declared, ...dropped], outcome),
    skippedHooks: program.skippedHooks?.map(keyOf),
    live: live ? withoutCopies(live) : set.state?.live,
  };
}
