// Gathers what the gate must know about objects that would go, or about an update that would take others.
import { Graph, stubOf } from "../../graph/graph";
import type { PlannedUse } from "../../graph/needs";
import { isContainerKind, isVolume } from "../../graph/owners";
import { readAround } from "../../graph/read";
import { holdsData, isCrd, isKeptByHelm } from "../../kinds/kinds";
import { known, unknown } from "../../model/known";
import { isHeld } from "../../model/marks";
import { keyOf } from "../../model/object";
import type { KubeDocument, Ref } from "../../model/object";
import type { PublicRecord } from "../../model/state";
import type { Scope } from "../scope";
import { gate, isTemporary } from "./gate";
import type { Cause, Decision, Evidence, Purpose, Retention } from "./gate";
import { findNeed } from "./in-use";
import { judgeLoss, lostWith, mayOwnData, NO_LOSS } from "./loss";
import { isRetainedByName } from "./standing";
import type { Leaving, Surroundings } from "./standing";

export interface Candidate {
  /** As the server has it. */
  readonly ref: Ref;
  /** Absent if it could not be read. */
  readonly live?: KubeDocument;
  readonly record?: PublicRecord;
  /** No rule lets its data go, since the user has not asked for that. */
  readonly keepsData?: boolean;
  /** Claims would be out of reach without it, though it does not own them. */
  readonly wouldOrphanClaims?: boolean;
}

async function retentionOf(
  scope: Scope,
  cause: Cause,
  { ref, record, live }: Candidate,
): Promise<Retention | undefined> {
  const own = scope.rules.for(ref);
  const rule = own.option("retain");
  if (cause === "update") return rule && isVolume(ref) ? "rule" : undefined;
  if (isTemporary(cause)) return rule && isRetainedByName(scope, ref) ? "rule" : undefined;
  const isReplaced = cause === "replace" || cause === "recreate";
  // A replaced object is still declared, so today's rules are all there is to it.
  if (rule ?? (!isReplaced && record?.retain)) return "rule";
  if (rule === false || cause === "recreate" || (isReplaced && own.option("allowDestroy"))) return undefined;
  const object = live ?? record?.applied?.declared;
  if (object && isKeptByHelm(object)) return "helm";
  if (!isCrd(ref) || isReplaced) return undefined;
  if (record?.keep || scope.stack.isChartCrd(ref)) return "chartCrds";
  if (record?.keep === false) return undefined;
  // Earlier releases did not record it.
  const names = await scope.stack.chartCrds(scope.marks.owner);
  if (!names) return "maybeChartCrds";
  return names.includes(ref.name) ? "chartCrds" : undefined;
}

/** Whether another resource may have taken the object over. In the other cases, this one has it or none has. */
const MAY_BE_MOVING: readonly Cause[] = ["prune", "rename", "remove", "partialDestroy"];

/** A recreation leaves all that the object owns, and what a hook's Job owns is made to go with it. */
const takesNothing = (cause: Cause, live: KubeDocument) =>
  cause === "recreate" || (isTemporary(cause) && !mayOwnData(live));

export interface Judgement<C extends Candidate = Candidate> {
  readonly candidate: C;
  readonly evidence: Evidence;
  readonly decision: Decision;
}

export interface GateOptions {
  /** What the run's writes do to the workloads. `null` while it is too early to tell, so that nothing counts as needed. */
  readonly planned?: readonly PlannedUse[] | null;
}

async function readSurroundings(scope: Scope, cause: Cause, starts: readonly KubeDocument[]) {
  const { session, stack, aboutToApply } = scope;
  if (starts.length === 0 || !session) return { scope, cause, graph: new Graph(starts), recorded: new Map() };
  const fresh = (aboutToApply && !isTemporary(cause)) || starts.some(isContainerKind);
  const [graph, inventory] = await Promise.all([readAround(session, starts, fresh), stack.inventory()]);
  const entries = (inventory?.resources ?? [])
    .flatMap((resource) => resource.records.map((record) => ({ resource, record })))
    // Of an object that has moved, the record that is not dropped counts.
    .sort((a, b) => Number(!a.record.dropped) - Number(!b.record.dropped));
  return { scope, cause, graph, inventory, recorded: new Map(entries.map((one) => [keyOf(one.record.ref), one])) };
}

/** Puts objects that would go together before the gate. */
export async function askGate<C extends Candidate>(
  scope: Scope,
  purpose: Purpose,
  candidates: readonly C[],
  { planned = scope.stack.plannedUses() }: GateOptions = {},
): Promise<Judgement<C>[]> {
  if (candidates.length === 0) return [];
  const { cause } = purpose;
  const unwanted = MAY_BE_MOVING.includes(cause) ? await scope.stack.seesWholeProgram() : known(true as const);
  const asked = await Promise.all(
    candidates.map(async (candidate) => ({ candidate, retention: await retentionOf(scope, cause, candidate) })),
  );
  const starts = asked.flatMap(({ candidate: { live }, retention }) =>
    live && !retention && !takesNothing(cause, live) ? [live] : [],
  );
  const leaving = new Map<string, Leaving>(
    asked.map(({ candidate, retention }) => [keyOf(candidate.ref), { retention }]),
  );
  const around: Surroundings = { ...(await readSurroundings(scope, cause, starts)), leaving, planned: planned ?? [] };

  const consequencesOf = async (
    { live, record }: C,
    allowDestroy: boolean,
  ): Promise<Pick<Evidence, "loss" | "needed">> => {
    if (cause === "recreate" || (live && takesNothing(cause, live))) return { loss: known(NO_LOSS) };
    if (!live) return { loss: unknown("it could not be read") };
    const write = { before: live, after: purpose.cause === "update" ? purpose.after : undefined };
    const lost = lostWith(around, write);
    // An operator may have to let go of a Secret before its successor can make it, so a rule can insist.
    const needed = planned && (await findNeed(around, allowDestroy ? [live] : [live, ...lost], record?.hashed));
    return { loss: known(await judgeLoss(around, write, { lost, record })), needed: needed ?? undefined };
  };
  const judge = async ({ candidate, retention }: (typeof asked)[number]): Promise<Judgement<C>> => {
    const { ref, live, record, keepsData } = candidate;
    const allowDestroy = !keepsData && scope.rules.for(ref).option("allowDestroy") === true;
    const { loss, needed } = retention
      ? { loss: unknown("it is retained") }
      : await consequencesOf(candidate, allowDestroy);
    // Where a Namespace or a CRD has only just been created, or is asked to go, what can be seen in it is all that counts.
    const isJustAContainer =
      isContainerKind(ref) &&
      loss.known &&
      (cause === "remove" || (cause === "rollback" && loss.value.dependents.length === 0));
    const evidence: Evidence = {
      ref,
      purpose,
      live: live ? known(live) : unknown("it could not be read"),
      unwanted,
      rules: scope.rulesUnknown ?? known(true),
      retention,
      held: live !== undefined && isHeld(live),
      needed,
      protect: scope.protect || (cause === "update" && around.recorded.get(keyOf(ref))?.resource.protect === true),
      allowDestroy,
      holdsData:
        candidate.wouldOrphanClaims === true ||
        (!isJustAContainer && holdsData(live ?? record?.applied?.declared ?? stubOf(ref))),
      loss,
    };
    return { candidate, evidence, decision: gate(evidence) };
  };

  // An object that turns out to stay keeps what it needs, and its Namespace.
  for (;;) {
    const judgements = await Promise.all(asked.map(judge));
    const staying = judgements.filter(
      ({ evidence: { ref, retention }, decision: { refusal } }) =>
        refusal && refusal.reason !== "unproven" && !retention && !leaving.get(keyOf(ref))?.stays,
    );
    if (staying.length === 0 || asked.length === 1) return judgements;
    for (const { candidate } of staying) leaving.set(keyOf(candidate.ref), { stays: true });
  }
}

export async function askGateAbout(scope: Scope, purpose: Purpose, candidate: Candidate): Promise<Judgement> {
  const [judgement] = await askGate(scope, purpose, [candidate]);
  if (!judgement) throw new Error("The gate answers for each candidate.");
  return judgement;
}
