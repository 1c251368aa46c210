// What a rollback has reached, for the state and for the error.
import { withoutCopies } from "../merge/normalize";
import { mayWrite } from "../model/change-set";
import type { Outcome } from "../model/change-set";
import { keyOf, uidOf } from "../model/object";
import type { Ref } from "../model/object";
import { hookEvents } from "../model/release";
import type { ReleaseRecord } from "../model/release";
import type { RollbackSummary } from "../model/rollback";
import { UNCONFIRMED } from "../model/state";
import type { ObjectRecord, State } from "../model/state";
import { withFieldsOf } from "./object";
import type { UndoneWrite } from "./object";
import type { Rollback } from "./plan";

const awaitedIn = ({ changeSet }: Rollback) =>
  changeSet.waves
    .flat()
    .flatMap((operation) =>
      operation.verb === "wait" && operation.until === "ready" && !operation.plan.hook ? operation.key : [],
    );

/** One that needed no write is back once the operations around it are done. */
function isBack({ writes }: Rollback, { written, failure }: Outcome, key: string): boolean {
  const wayBack = writes.get(key)?.wayBack;
  if (!wayBack || wayBack.problem || wayBack.plan.held) return false;
  return (
    written.has(key) ||
    (!mayWrite(wayBack.operations) && (failure === undefined || wayBack.target.record !== undefined))
  );
}

/** What stays of the write has to be in the record too, or it would be drift. */
function withWhatStays(old: ObjectRecord, { record, stays }: UndoneWrite): ObjectRecord {
  if (stays.length === 0) return old;
  const { declared, observed = declared } = old.applied;
  const failed = record.applied;
  return {
    ...old,
    applied: {
      ...old.applied,
      declared: withFieldsOf(declared, failed.declared, stays),
      observed: withFieldsOf(observed, failed.observed ?? failed.declared, stays),
    },
  };
}

function recordsAfter(rollback: Rollback, outcome: Outcome): ObjectRecord[] {
  const { set, state, outcome: failed } = rollback.up;
  const olds = new Map(set.state?.records.map((record) => [keyOf(record.ref), record]));
  const news = new Map(state.records.map((record) => [keyOf(record.ref), record]));
  const awaited = awaitedIn(rollback);

  const recordOf = (key: string): ObjectRecord | undefined => {
    const [old, left, write] = [olds.get(key), news.get(key), rollback.writes.get(key)];
    const wasReached = failed.written.has(key) || failed.unconfirmed.has(key);
    if (outcome.deleted.has(key)) return old;
    if (wasReached && !isBack(rollback, outcome, key)) {
      return left && outcome.unconfirmed.has(key) ? { ...left, uid: UNCONFIRMED, pending: true } : left;
    }
    // An object that was adopted or moved has its former marks again.
    if (!old) return wasReached ? undefined : left;
    const live = outcome.objects.get(key) ?? outcome.written.get(key) ?? write?.written;
    const pending = awaited.includes(key) ? !outcome.ready.has(key) : old.pending;
    // A delete goes by the recorded `retain`, and one that this up brought is not lost.
    const retain = old.retain ?? left?.retain;
    return {
      ...(write ? withWhatStays(old, write) : old),
      uid: live ? uidOf(live) : old.uid,
      retain,
      pending: pending || undefined,
    };
  };
  return [...new Set([...olds.keys(), ...news.keys()])].flatMap((key) => recordOf(key) ?? []);
}

/** Each as it was, so that the next plan has the same upgrade again, with all its hooks. */
function releasesAfter(rollback: Rollback, records: readonly ObjectRecord[], isComplete: boolean): ReleaseRecord[] {
  const { set, state } = rollback.up;
  const partly = new Set([...rollback.writes].filter(([, { stays }]) => stays.length > 0).map(([key]) => key));
  return (state.releases ?? []).flatMap((left): ReleaseRecord[] => {
    const old = set.state?.releases?.find(({ name }) => name === left.name);
    const own = records.flatMap(({ ref, applied: { chart } }) => (chart?.release === left.name ? { ref, chart } : []));
    if (!old || !isComplete) return own.length > 0 || old ? [{ ...left, attempt: undefined }] : [];
    // A generated value that stays is kept by what its own render showed.
    const newer = own.filter(({ ref, chart }) => chart.revision === left.revision || partly.has(keyOf(ref)));
    const variants = newer.flatMap(({ chart: { id } }) =>
      Object.entries(left.variants).filter(([other]) => other === id),
    );
    return [{ ...old, variants: { ...old.variants, ...Object.fromEntries(variants) }, attempt: undefined }];
  });
}

export function summarizeRollback(rollback: Rollback, outcome: Outcome): RollbackSummary {
  const writes = [...rollback.writes].map(([key, { target, wayBack }]) => ({
    ref: target.ref,
    wayBack,
    isBack: isBack(rollback, outcome, key),
  }));
  const isDeleted = (ref: Ref) => outcome.deleted.has(keyOf(ref));
  const stays = (ref: Ref) => rollback.staying.some((one) => keyOf(one.ref) === keyOf(ref));
  const created = (rollback.deletes?.plans ?? []).filter((ref) => !stays(ref));
  const lastingHooks = rollback.hooks.filter(
    ({ target, event }) => !hookEvents(target.desired.manifest)?.includes(event),
  );
  const returned = [...rollback.returning, ...lastingHooks].map(({ target }) => ({
    ref: target.ref,
    isBack: outcome.written.has(target.key),
  }));
  const unreached = [
    ...[...writes, ...returned].filter((one) => !one.isBack).map(({ ref }) => ref),
    ...created.filter((ref) => !isDeleted(ref)),
  ];
  const contested = writes.filter((one) => one.isBack && one.wayBack.contested);
  const awaited = awaitedIn(rollback);
  return {
    putBack: [...writes, ...returned].filter((one) => one.isBack).map(({ ref }) => ref),
    deleted: created.filter(isDeleted),
    staying: [
      ...rollback.staying,
      ...contested.map(({ ref }) => ({ ref, reason: "in part, as others have changed the same fields since" })),
      ...unreached.map((ref) => ({ ref, reason: "the rollback did not get to it" })),
    ],
    isComplete: unreached.length === 0,
    unreadyBefore: rollback.unreadyBefore,
    isReady: awaited.length > 0 ? awaited.every((key) => outcome.ready.has(key)) : undefined,
    failure: outcome.failure,
  };
}

/** What is known to be in the cluster after the rollback, also if it has failed. */
export function stateAfter(rollback: Rollback, outcome: Outcome): State {
  const { set, state } = rollback.up;
  const records = recordsAfter(rollback, outcome);
  const releases = releasesAfter(rollback, records, summarizeRollback(rollback, outcome).isComplete);
  const live = state.live && set.targets.map(({ key }) => outcome.objects.get(key))[0];
  return {
    ...state,
    records,
    releases: releases.length > 0 ? releases : undefined,
    live: live ? withoutCopies(live) : state.live,
  };
}
