// Gathers what the gate must know about one object.
import { holdsData, isCrd, isKeptByHelm, isNamespace } from "../../kinds/kinds";
import { known, unknown } from "../../model/known";
import { isHeld } from "../../model/marks";
import type { KubeDocument, Ref } from "../../model/object";
import type { PublicRecord } from "../../model/state";
import { RuleSet } from "../../rules/rules";
import type { Scope } from "../scope";
import { Dependents } from "./dependents";
import { gate, isTemporary } from "./gate";
import type { Cause, Decision, Evidence, Purpose, Retention } from "./gate";
import { findLoss, NO_LOSS } from "./loss";

export interface Candidate {
  /** As the server has it. */
  readonly ref: Ref;
  /** Absent if it could not be read. */
  readonly live?: KubeDocument;
  readonly record?: PublicRecord;
  /** No rule lets its data go, since the user has not asked for that. */
  readonly keepsData?: boolean;
  /** Data would be out of reach without it, though its kind holds none. */
  readonly leadsToData?: boolean;
}

/** A rule for a whole stack or namespace is not meant for the Jobs of its hooks, which could then never run again. */
function isRetainedByName({ settings }: Scope, ref: Ref): boolean {
  const rules = settings.rules.filter(({ match }) => match?.kind ?? match?.name);
  return new RuleSet({ ...settings, rules }).for(ref).option("retain") === true;
}

async function retentionOf(
  scope: Scope,
  cause: Cause,
  { ref, record, live }: Candidate,
): Promise<Retention | undefined> {
  const own = scope.rules.for(ref);
  const rule = own.option("retain");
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
const MAY_BE_MOVING: readonly Cause[] = ["prune", "rename", "remove"];

export interface Judgement<C extends Candidate = Candidate> {
  readonly candidate: C;
  readonly evidence: Evidence;
  readonly decision: Decision;
}

/** Puts objects that would go together before the gate. */
export async function askGate<C extends Candidate>(
  scope: Scope,
  purpose: Purpose,
  candidates: readonly C[],
): Promise<Judgement<C>[]> {
  if (candidates.length === 0) return [];
  const { cause } = purpose;
  const unwanted = MAY_BE_MOVING.includes(cause) ? await scope.stack.seesWholeProgram() : known(true as const);
  const dependents = scope.session && new Dependents(scope.session);
  const leaving = await Promise.all(
    candidates.map(async (candidate) => ({
      ...candidate,
      candidate,
      retention: await retentionOf(scope, cause, candidate),
    })),
  );

  const lossOf = async ({ ref, live, record, retention }: (typeof leaving)[number]): Promise<Evidence["loss"]> => {
    if (cause === "recreate" || isTemporary(cause)) return known(NO_LOSS);
    if (retention) return unknown("it is retained");
    if (!live || !dependents) return unknown("it could not be read");
    return known(await findLoss({ scope, cause, dependents, leaving }, ref, live, record));
  };
  return Promise.all(
    leaving.map(async (one) => {
      const { candidate, ref, live, record, retention, keepsData } = one;
      const object = live ?? record?.applied?.declared ?? { ...ref, metadata: { name: ref.name } };
      const loss = await lossOf(one);
      // A Namespace or a CRD that has only just been created holds no more than can be seen in it.
      const isEmpty =
        cause === "rollback" && (isNamespace(ref) || isCrd(ref)) && loss.known && loss.value.dependents.length === 0;
      const evidence: Evidence = {
        ref,
        purpose,
        live: live ? known(live) : unknown("it could not be read"),
        unwanted,
        rules: scope.rulesUnknown ?? known(true),
        retention,
        held: live !== undefined && isHeld(live),
        protect: scope.protect,
        allowDestroy: !keepsData && scope.rules.for(ref).option("allowDestroy") === true,
        holdsData: candidate.leadsToData === true || (!isEmpty && holdsData(object)),
        loss,
      };
      return { candidate, evidence, decision: gate(evidence) };
    }),
  );
}

export async function askGateAbout(scope: Scope, purpose: Purpose, candidate: Candidate): Promise<Judgement> {
  const [judgement] = await askGate(scope, purpose, [candidate]);
  if (!judgement) throw new Error("The gate answers for each candidate.");
  return judgement;
}
