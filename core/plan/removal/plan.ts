// Plans the removal of recorded objects, for a prune, a removed resource or a destroy.
import { isStatefulSet } from "../../kinds/kinds";
import { isApiError } from "../../kube/errors";
import type { ApiError } from "../../kube/errors";
import { isLive } from "../../kube/reader";
import type { Reading } from "../../kube/reader";
import { dig, objectsIn } from "../../model/json";
import { describeRef, keyOf, refOf } from "../../model/object";
import { emptyPlan, withNote } from "../../model/plan";
import { UNCONFIRMED } from "../../model/state";
import type { PublicRecord } from "../../model/state";
import { savedCopyRef } from "../by-kind/saved-copy";
import { lostItsLabels, stillOurs } from "../object/ownership";
import { onHold } from "../object/write";
import { misspeltRetain } from "../rule-warnings";
import type { Scope } from "../scope";
import { askGate } from "./evidence";
import type { Candidate, GateOptions, Judgement } from "./evidence";
import { blocksDestroy, isDestroy } from "./gate";
import type { RemovalCause } from "./gate";
import { inTurn, planDelete } from "./in-turn";
import type { Removal, RemovalPlan } from "./in-turn";
import { describeRefusal, describeRetention, whyItStays } from "./refusals";
import { renamedReleaseAdvice } from "./renamed-release";
import { afterKilledMove } from "./unrecorded";

interface Recorded extends Candidate {
  readonly record: PublicRecord;
  readonly unreadable?: ApiError;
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
async function unfinishedProblems({ session, stack }: Scope, { records, readings }: Departure): Promise<string[]> {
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

function planAbandon(candidate: Recorded, why: string): Removal<Recorded> {
  const { ref, live, record } = candidate;
  const plan = withNote({ ...emptyPlan(ref), abandoned: true }, why);
  const uid = live?.metadata.uid ?? record.uid;
  return { candidate, plan, operation: { verb: "abandon", key: keyOf(ref), ref, plan, uid } };
}

/** Some refusals only mean that the object stays. Nothing is said of old config that a later up comes back to. */
function planOne(scope: Scope, given: RemovalCause, judgement: Judgement<Recorded>): Removal<Recorded> | [] {
  const { candidate, evidence, decision } = judgement;
  const [{ refusal }, { ref, live }, { cause }] = [decision, candidate, evidence.purpose];
  if (refusal?.reason === "retained") return planAbandon(candidate, describeRetention(cause, refusal.by));
  const held = refusal?.reason === "held" && live && onHold(emptyPlan(ref), live);
  if (held) {
    const plan = withNote(held, "It is no longer declared, and will be deleted once the hold is lifted.");
    // If its resource is leaving the state, no later up could delete it.
    return { candidate, plan, problem: cause === "prune" ? undefined : describeRefusal(evidence, refusal) };
  }
  if (refusal?.reason === "needed") {
    const [why, neededBy] = [whyItStays(ref, refusal), describeRef(refusal.needed.by)];
    if (given === "remove") {
      const left = planAbandon(candidate, `It is left in place, since ${why}. It will not be managed any more.`);
      return { ...left, plan: { ...left.plan, neededBy } };
    }
    if (refusal.needed.past) return [];
    const note = `It is no longer declared, and stays for now, since ${why}. Once that is no longer so, the next up deletes it.`;
    return { candidate, plan: withNote({ ...emptyPlan(ref), neededBy }, note) };
  }
  const isOthers =
    refusal?.reason === "unmanaged" || (refusal?.reason === "obstacle" && !blocksDestroy(refusal.obstacle));
  if (isOthers && isDestroy(cause))
    return planAbandon(candidate, `It is left in place, since ${whyItStays(ref, refusal)}.`);
  return planDelete(scope, judgement);
}

/** On the plan that most needs it, and on every refusal. */
function withAdvice(removals: readonly Removal<Recorded>[], advice: string): Removal<Recorded>[] {
  const first = removals.find(({ problem }) => problem) ?? removals.find(({ plan }) => plan.action === "delete");
  return removals.map((removal) => ({
    ...removal,
    plan: removal === first ? withNote(removal.plan, advice) : removal.plan,
    problem: removal.problem && `${removal.problem} ${advice}`,
  }));
}

/** The objects that a resource lets go of. `readings` is absent if the cluster cannot be asked. */
export interface Departure extends GateOptions {
  readonly cause: RemovalCause;
  readonly records: readonly PublicRecord[];
  readonly readings: Map<string, Reading> | undefined;
}

/** What becomes of each object, under the rules and in the cluster as they are now. */
export async function judgeRemovals(scope: Scope, departure: Departure): Promise<Removal<Recorded>[]> {
  // A renamed set has taken over its old hashed config.
  const records = departure.records.filter(({ hashed }) => !hashed || departure.cause !== "rename");
  const candidates = await findCandidates(scope, records, departure.readings);
  const advice = renamedReleaseAdvice(
    scope.stack,
    candidates.map(({ record }) => record),
  );
  const cause = advice && departure.cause === "remove" ? "rename" : departure.cause;
  // Under its new name, a StatefulSet starts with empty claims, and the password of the old ones is pruned.
  const judged = candidates.map((candidate) => {
    const templates = dig(candidate.live ?? candidate.record.applied?.declared, "spec", "volumeClaimTemplates");
    return { ...candidate, wouldOrphanClaims: advice !== undefined && objectsIn(templates).length > 0 };
  });
  const judgements = await askGate(scope, { cause }, judged, departure);
  const planned = judgements.flatMap((judgement) => planOne(scope, departure.cause, judgement));
  return Promise.all(
    (advice ? withAdvice(planned, advice) : planned).map(async ({ plan, ...removal }) => ({
      ...removal,
      plan: plan.action === "delete" ? withNote(plan, ...(await misspeltRetain(scope, plan))) : plan,
    })),
  );
}

/** Call it once the program has declared all that it will, since an object that another resource declares is moving. */
export async function planRemovals(scope: Scope, departure: Departure): Promise<RemovalPlan> {
  const plan = inTurn(scope, await judgeRemovals(scope, departure), async (now, candidates) => {
    const records = candidates.map(({ record }) => record);
    const readings = await now.session.reader.read(
      records.map(({ ref }) => ref),
      now.marks.stack,
      true,
    );
    return judgeRemovals(now, { ...departure, records, readings });
  });
  const unlabelled = departure.records.flatMap((record) => {
    const live = departure.readings?.get(keyOf(record.ref));
    const isLeft = isLive(live) && lostItsLabels(live, record) && !scope.stack.declarationOf(record.ref);
    return isLeft ? withNote(emptyPlan(record.ref), "It has lost this stack's labels, so it is left in place.") : [];
  });
  const problems = [...plan.problems, ...(await unfinishedProblems(scope, departure))];
  return { ...plan, plans: [...plan.plans, ...unlabelled], problems };
}
