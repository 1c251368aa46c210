// The one place that decides whether an object is deleted, for a prune, a removed resource, a replacement or a destroy.
import { annotatedTimeout } from "../../kinds/await-annotations";
import { rankOf } from "../../kinds/kinds";
import { about, isApiError } from "../../kube/errors";
import type { Reading } from "../../kube/reader";
import type { ChangeSet, Operation } from "../../model/change-set";
import { HOLD_ANNOTATION, isHeld } from "../../model/marks";
import { describeRef, keyOf, refOf } from "../../model/object";
import { emptyPlan, withNote } from "../../model/plan";
import type { ObjectPlan } from "../../model/plan";
import type { PublicRecord } from "../../model/state";
import { Dependents } from "./dependents";
import { findStillReferenced } from "./hashed-config";
import { stillOurs } from "../object/ownership";
import { checkContents, checkOwned } from "./contents";
import { checkLoss, findOwned, retentionOf } from "./guards";
import type { Candidate, RemovalCause } from "./guards";
import { misspeltRetain } from "../rule-warnings";
import type { Scope } from "../scope";
import { afterKilledMove } from "./unrecorded";
import { decideWait, inOrderOf, waveOf } from "../waves";

/** What becomes of one object. With no verb, it stays as it is. */
interface Removal {
  readonly candidate: Candidate;
  readonly verb?: "delete" | "abandon";
  readonly plan: ObjectPlan;
  readonly problem?: string;
}

/** The recorded objects that are still there, still this resource's, and not moving to another resource. */
async function findCandidates(
  scope: Scope,
  records: readonly PublicRecord[],
  readings: Map<string, Reading> | undefined,
): Promise<Candidate[]> {
  const inherits = records.some(({ owner }) => owner);
  const resources = inherits ? (await scope.stack.inventory())?.resources : [];
  // Until a former resource has left the stack, what was inherited from it is for that one to remove.
  const formerRemains = ({ owner, dropped }: PublicRecord) =>
    owner && dropped && (!resources || resources.some((resource) => resource.owner === owner));

  const current = await Promise.all(
    records.map(async (record) => {
      const live = readings?.get(keyOf(record.ref));
      const relabelled = live && !isApiError(live) && !stillOurs(live, record, scope.marks.owner);
      return relabelled ? afterKilledMove(scope, record, live) : record;
    }),
  );
  return current.flatMap((record): Candidate[] => {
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

function planHeld(candidate: Candidate, cause: RemovalCause): Removal {
  const { ref, live } = candidate;
  const hold = live?.metadata.annotations?.[HOLD_ANNOTATION];
  const plan = withNote(
    { ...emptyPlan(ref), held: true, hold },
    "It is no longer declared, and will be deleted once the hold is lifted.",
  );
  if (cause === "prune") return { candidate, plan };
  // Its resource is leaving the state, so no later up could delete it.
  const problem = `${describeRef(ref)} is annotated ${HOLD_ANNOTATION}, so it was not deleted. Remove the annotation, then run again.`;
  return { candidate, plan, problem };
}

function planAbandon(candidate: Candidate, why: string): Removal {
  return { candidate, verb: "abandon", plan: withNote({ ...emptyPlan(candidate.ref), abandoned: true }, why) };
}

async function planDeletion(
  scope: Scope,
  cause: RemovalCause,
  candidate: Candidate,
  all: Candidate[],
  dependents?: Dependents,
): Promise<Removal> {
  const { ref, live, unreadable } = candidate;
  const contents = await checkContents(scope, cause, candidate, all, dependents);
  const found = await findOwned(candidate, dependents);
  const loss = {
    ...checkLoss(scope, cause, candidate, found),
    ...(await checkOwned(scope, cause, candidate, found.owned, all)),
  };
  const retained = contents.holdsRetained ?? loss.holdsRetained;
  if (retained && cause === "destroy") {
    return planAbandon(candidate, `It is left in place, since it holds ${retained}, which is retained.`);
  }
  const goesWithIt = [...new Set([...loss.dependents, ...contents.dependents].map((object) => describeRef(object)))];
  const plan: ObjectPlan = {
    ...emptyPlan(ref, "delete"),
    ...(goesWithIt.length > 0 && { dependents: goesWithIt }),
    ...(!live && { unverified: "it could not be read" }),
  };
  const unread = unreadable && !scope.preview ? about(ref, unreadable).message : undefined;
  return {
    candidate,
    verb: "delete",
    plan: withNote(plan, ...loss.notes, ...contents.notes, ...(await misspeltRetain(scope, ref))),
    problem: unread ?? contents.problem ?? loss.problem,
  };
}

/** Abandons first, then deletes in the reverse of the order of creation. */
function toWaves({ rules, settings }: Scope, removals: readonly Removal[]): Operation[][] {
  const common = ({ candidate: { ref }, plan }: Removal) => ({ key: keyOf(ref), ref, plan });
  const uidOf = ({ candidate: { live, record } }: Removal) => live?.metadata.uid ?? record.uid;
  const operation = (removal: Removal): Operation => ({
    verb: removal.verb!,
    ...common(removal),
    preconditions: { uid: uidOf(removal) },
  });
  const waits = ({ candidate: { ref, record, live } }: Removal) =>
    decideWait(rules.for(ref).option("wait") ?? record.wait, settings.wait, live);
  const untilGone = (removal: Removal): Operation => ({
    verb: "wait",
    until: "gone",
    ...common(removal),
    uid: uidOf(removal),
    timeout: (removal.candidate.live && annotatedTimeout(removal.candidate.live)) ?? settings.timeout,
  });
  const deletions = inOrderOf(
    removals.filter(({ verb }) => verb === "delete"),
    ({ candidate }) => -waveOf(rules, candidate.ref),
  ).flatMap((wave) => inOrderOf(wave, ({ candidate }) => -rankOf(candidate.ref)));
  return [
    removals.filter(({ verb }) => verb === "abandon").map(operation),
    ...deletions.flatMap((group) => [group.map(operation), group.filter(waits).map(untilGone)]),
  ].filter((wave) => wave.length > 0);
}

/**
 * Plans the removal of recorded objects, under the rules as they are now. Call it once the program has declared all
 * that it is going to, since an object that another resource declares is moving and not going. `readings` is absent if
 * the cluster cannot be asked.
 */
export async function planRemovals(
  scope: Scope,
  cause: RemovalCause,
  records: readonly PublicRecord[],
  readings: Map<string, Reading> | undefined,
): Promise<ChangeSet> {
  const replaced = (record: PublicRecord): Candidate => ({
    record,
    ref: record.ref,
    live: readings?.get(keyOf(record.ref)) as Candidate["live"],
  });
  const candidates = cause === "replace" ? records.map(replaced) : await findCandidates(scope, records, readings);
  const hashed = candidates.filter(({ record }) => record.hashed).map(({ ref }) => ref);
  const keepsRevisions = cause !== "replace" && cause !== "destroy";
  const stillReferenced = await findStillReferenced(scope, keepsRevisions ? hashed : [], cause === "remove");
  const dependents = scope.session && new Dependents(scope.session);

  const planOne = async (candidate: Candidate): Promise<Removal | undefined> => {
    const { ref, live, record } = candidate;
    if (cause === "replace") return planDeletion(scope, cause, candidate, candidates, dependents);
    const retention = await retentionOf(scope, cause, candidate);
    // A hold blocks deletion in an up, not in a destroy.
    const held = live && isHeld(live) && cause !== "destroy";
    if (retention && !(held && cause === "prune")) return planAbandon(candidate, retention);
    if (held) return planHeld(candidate, cause);
    if (!record.hashed || !stillReferenced.has(keyOf(ref)))
      return planDeletion(scope, cause, candidate, candidates, dependents);
    // After a prune or a rename, a later up comes back to it.
    return cause === "remove"
      ? planAbandon(candidate, "It is left in place, since a revision still uses it.")
      : undefined;
  };
  const removals = (await Promise.all(candidates.map(planOne))).filter((removal) => removal !== undefined);
  return {
    waves: toWaves(scope, removals),
    plans: removals.map(({ plan }) => plan),
    problems: removals.flatMap(({ problem }) => problem ?? []),
  };
}
