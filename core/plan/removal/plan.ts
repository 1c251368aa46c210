// Plans the removal of recorded objects, for a prune, a removed resource or a destroy.
import { renamedReleaseAdvice } from "./renamed-release";
import { isStatefulSet, rankOf } from "../../kinds/kinds";
import { about, isApiError } from "../../kube/errors";
import type { ApiError } from "../../kube/errors";
import { isLive } from "../../kube/reader";
import type { Reading } from "../../kube/reader";
import type { AbandonOperation, ChangeSet, DeleteOperation, Operation } from "../../model/change-set";
import { dig, objectsIn } from "../../model/json";
import { HOLD_ANNOTATION } from "../../model/marks";
import { describeRef, keyOf, refOf } from "../../model/object";
import { emptyPlan, withNote } from "../../model/plan";
import type { ObjectPlan } from "../../model/plan";
import { UNCONFIRMED } from "../../model/state";
import type { PublicRecord } from "../../model/state";
import { savedCopyRef } from "../by-kind/saved-copy";
import { deleteOperation, timeoutFor, untilGone } from "../object/operations";
import { stillOurs } from "../object/ownership";
import { misspeltRetain } from "../rule-warnings";
import type { Scope } from "../scope";
import { decideWait, inOrderOf, waveOf } from "../waves";
import { askGate } from "./evidence";
import type { Candidate, Judgement } from "./evidence";
import type { RemovalCause } from "./gate";
import { findStillReferenced } from "./hashed-config";
import { describeLoss, describeObstacle, describeRefusal, describeRetention } from "./refusals";
import { afterKilledMove } from "./unrecorded";

interface Recorded extends Candidate {
  readonly record: PublicRecord;
  readonly unreadable?: ApiError;
}

/** What becomes of one object. */
export interface Removal {
  readonly candidate: Candidate;
  readonly plan: ObjectPlan;
  /** A delete that a preview cannot prove has a plan and no operation. */
  readonly operation?: DeleteOperation | AbandonOperation;
  readonly problem?: string;
}

/** The recorded objects that are still there, still this resource's, and not moving to another resource. */
async function findCandidates(
  scope: Scope,
  records: readonly PublicRecord[],
  readings: Map<string, Reading> | undefined,
): Promise<Recorded[]> {
  const inherits = records.some(({ owner }) => owner);
  const resources = inherits ? (await scope.stack.inventory())?.resources : [];
  // Until a former resource has left the stack, what was inherited from it is for that one to remove.
  const formerRemains = ({ owner, dropped }: PublicRecord) =>
    owner && dropped && (!resources || resources.some((resource) => resource.owner === owner));

  const current = await Promise.all(
    records.map(async (record) => {
      const live = readings?.get(keyOf(record.ref));
      const relabelled = isLive(live) && !stillOurs(live, record, scope.marks.owner);
      return relabelled ? afterKilledMove(scope, record, live) : record;
    }),
  );
  return current.flatMap((record): Recorded[] => {
    const reading = readings?.get(keyOf(record.ref));
    if (formerRemains(record)) return [];
    if (!readings || isApiError(reading)) {
      // The state remembers what was pruned until its next update.
      const probablyGone = record.dropped && scope.preview;
      if (probablyGone || scope.stack.declarationOf(record.ref)) return [];
      return [{ record, ref: record.ref, unreadable: isApiError(reading) ? reading : undefined }];
    }
    if (!reading || !stillOurs(reading, record, scope.marks.owner)) return [];
    const ref = { ...refOf(reading), apiVersion: record.ref.apiVersion };
    return scope.stack.declarationOf(ref) ? [] : [{ record, ref, live: reading }];
  });
}

/** A StatefulSet that is missing in the midst of its recreation has left pods, which nothing would ever delete. */
async function unfinishedProblems(
  { session, stack }: Scope,
  records: readonly PublicRecord[],
  readings: Map<string, Reading> | undefined,
): Promise<string[]> {
  const missing = records.filter(
    ({ ref, uid }) =>
      uid === UNCONFIRMED && isStatefulSet(ref) && !readings?.get(keyOf(ref)) && !stack.declarationOf(ref),
  );
  const problems = missing.map(async ({ ref }) => {
    const copy = savedCopyRef(ref);
    if (!(await session?.reader.get(copy))) return [];
    return `${describeRef(ref)} was deleted around its pods by an up that did not finish, and they still run. Declare it for one more up; or delete its pods and ${describeRef(copy)} with kubectl.`;
  });
  return (await Promise.all(problems)).flat();
}

function planAbandon(candidate: Recorded, why: string): Removal {
  const { ref, live, record } = candidate;
  const plan = withNote({ ...emptyPlan(ref), abandoned: true }, why);
  const uid = live?.metadata.uid ?? record.uid;
  return { candidate, plan, operation: { verb: "abandon", key: keyOf(ref), ref, plan, uid } };
}

export function planDelete(
  scope: Scope,
  { candidate, evidence, decision }: Judgement<Candidate & { unreadable?: ApiError }>,
): Removal {
  const { ref, unreadable } = candidate;
  const { permit, refusal } = decision;
  const { dependents, notes } = describeLoss(evidence);
  const plan = withNote({ ...emptyPlan(ref, "delete"), ...(dependents && { dependents }) }, ...notes);
  if (permit) return { candidate, plan, operation: deleteOperation(permit, plan) };
  if (refusal.reason === "unproven" && scope.preview)
    return { candidate, plan: { ...plan, unverified: refusal.because } };
  const unread = unreadable && !scope.preview ? about(ref, unreadable).message : undefined;
  return { candidate, plan, problem: unread ?? describeRefusal(evidence, refusal) };
}

/** Some refusals only mean that the object stays. */
function planOne(scope: Scope, cause: RemovalCause, judgement: Judgement<Recorded>): Removal {
  const { candidate, evidence, decision } = judgement;
  const { refusal } = decision;
  if (refusal?.reason === "retained") return planAbandon(candidate, describeRetention(cause, refusal.by));
  if (refusal?.reason === "held") {
    const hold = candidate.live?.metadata.annotations?.[HOLD_ANNOTATION];
    const note = "It is no longer declared, and will be deleted once the hold is lifted.";
    const plan = withNote({ ...emptyPlan(candidate.ref), held: true, hold }, note);
    // If its resource is leaving the state, no later up could delete it.
    return { candidate, plan, problem: cause === "prune" ? undefined : describeRefusal(evidence, refusal) };
  }
  const obstacle = refusal?.reason === "obstacle" ? refusal.obstacle : undefined;
  if (cause === "destroy" && obstacle && ["retained", "otherStack", "otherDeployer"].includes(obstacle.reason)) {
    return planAbandon(candidate, `It is left in place, since it holds ${describeObstacle(obstacle)}.`);
  }
  return planDelete(scope, judgement);
}

/** Abandons first, then deletes in the reverse of the order of creation. */
export function toWaves(scope: Scope, removals: readonly Removal[]): Operation[][] {
  const { rules, settings } = scope;
  const deletions = removals.flatMap(({ candidate, operation }) =>
    operation?.verb === "delete" ? { ...candidate, operation } : [],
  );
  const groups = inOrderOf(deletions, ({ ref }) => -waveOf(rules, ref)).flatMap((wave) =>
    inOrderOf(wave, ({ ref }) => -rankOf(ref)),
  );
  return [
    removals.flatMap(({ operation }) => (operation?.verb === "abandon" ? operation : [])),
    ...groups.flatMap((group) => [
      group.map(({ operation }) => operation),
      group
        .filter(({ ref, record, live }) =>
          decideWait(rules.for(ref).option("wait") ?? record?.wait, settings.wait, live),
        )
        .map(({ operation, live }) => untilGone(operation, timeoutFor(scope, "delete", live))),
    ]),
  ].filter((wave) => wave.length > 0);
}

/** On the plan that most needs it, and on every refusal. */
function withAdvice(removals: readonly Removal[], advice: string): Removal[] {
  const first = removals.find(({ problem }) => problem) ?? removals.find(({ plan }) => plan.action === "delete");
  return removals.map((removal) => ({
    ...removal,
    plan: removal === first ? withNote(removal.plan, advice) : removal.plan,
    problem: removal.problem && `${removal.problem} ${advice}`,
  }));
}

/**
 * Plans the removal of recorded objects, under the rules as they are now. Call it once the program has declared all
 * that it is going to, since an object that another resource declares is moving and not going. `readings` is absent if
 * the cluster cannot be asked.
 */
export async function planRemovals(
  scope: Scope,
  given: RemovalCause,
  records: readonly PublicRecord[],
  readings: Map<string, Reading> | undefined,
): Promise<ChangeSet> {
  const candidates = await findCandidates(scope, records, readings);
  const advice = renamedReleaseAdvice(
    scope.stack,
    candidates.map(({ record }) => record),
  );
  const cause = advice && given === "remove" ? "rename" : given;
  const hashed = candidates.filter(({ record }) => record.hashed && cause !== "destroy").map(({ ref }) => ref);
  const stillReferenced = await findStillReferenced(scope, hashed, given === "remove");

  const withRuleWarnings = async (removal: Removal): Promise<Removal> => {
    const { plan } = removal;
    return plan.action === "delete"
      ? { ...removal, plan: withNote(plan, ...(await misspeltRetain(scope, plan))) }
      : removal;
  };
  // Under its new name, a StatefulSet starts with empty claims, and the password of the old ones is pruned.
  const judged = candidates.map((candidate) => {
    const object = candidate.live ?? candidate.record.applied?.declared;
    return {
      ...candidate,
      leadsToData: advice !== undefined && objectsIn(dig(object, "spec", "volumeClaimTemplates")).length > 0,
    };
  });
  const planned = (await askGate(scope, { cause }, judged)).flatMap((judgement) => {
    const { candidate, evidence } = judgement;
    const isInUse = candidate.record.hashed && stillReferenced.has(keyOf(candidate.ref));
    if (!isInUse || evidence.retention || evidence.held) return planOne(scope, cause, judgement);
    // After a prune or a rename, a later up comes back to it.
    return given === "remove" ? planAbandon(candidate, "It is left in place, since a revision still uses it.") : [];
  });
  const removals = await Promise.all((advice ? withAdvice(planned, advice) : planned).map(withRuleWarnings));
  return {
    waves: toWaves(scope, removals),
    plans: removals.map(({ plan }) => plan),
    problems: [
      ...removals.flatMap(({ problem }) => problem ?? []),
      ...(await unfinishedProblems(scope, records, readings)),
    ],
  };
}
