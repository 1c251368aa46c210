// Deletes go in groups, and a group may wait long for the one before it. So each goes before the gate again in its turn.
import { isNamespace, rankOf } from "../../kinds/kinds";
import { about } from "../../kube/errors";
import type { ApiError } from "../../kube/errors";
import type { AbandonOperation, ChangeSet, DeleteOperation, Operation, Outcome } from "../../model/change-set";
import { keyOf } from "../../model/object";
import { emptyPlan, withNote } from "../../model/plan";
import type { ObjectPlan } from "../../model/plan";
import { deleteOperation, timeoutFor, untilGone } from "../object/operations";
import { isOnline } from "../scope";
import type { OnlineScope, Scope } from "../scope";
import { decideWait, inOrderOf, waveOf } from "../waves";
import type { Candidate, Judgement } from "./evidence";
import { describeLoss, describeRefusal } from "./refusals";

/** In milliseconds. The first group usually has its turn as soon as it is planned. */
const FRESH_FOR = 250;

/** What becomes of one object. */
export interface Removal<C extends Candidate = Candidate> {
  readonly candidate: C;
  readonly plan: ObjectPlan;
  /** A delete that a preview cannot prove has a plan and no operation. */
  readonly operation?: DeleteOperation | AbandonOperation;
  readonly problem?: string;
}

/** A ChangeSet whose deletes are deferred. `planAgain` gives undefined for a key that is not one of them. */
export interface RemovalPlan extends ChangeSet {
  planAgain(key: string, soFar: Outcome): Promise<ChangeSet | undefined>;
}

export function planDelete<C extends Candidate & { unreadable?: ApiError }>(
  scope: Scope,
  { candidate, evidence, decision }: Judgement<C>,
): Removal<C> {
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

/** Carries these out at once, and waits until what is deleted is gone. */
function atOnce(scope: Scope, removals: readonly Removal[]): ChangeSet {
  const waits = removals.flatMap(({ candidate: { ref, record, live }, operation }) =>
    operation?.verb === "delete" &&
    decideWait(scope.rules.for(ref).option("wait") ?? record?.wait, scope.settings.wait, live)
      ? untilGone(operation, timeoutFor(scope, "delete", live))
      : [],
  );
  return {
    waves: [removals.flatMap(({ operation }) => operation ?? []), waits].filter((wave) => wave.length > 0),
    plans: removals.map(({ plan }) => plan),
    problems: removals.flatMap(({ problem }) => problem ?? []),
  };
}

/** Abandons first, then deletes in the reverse of the order of creation. `judgeAgain` reads its objects anew. */
export function inTurn<C extends Candidate>(
  scope: Scope,
  removals: readonly Removal<C>[],
  judgeAgain: (scope: OnlineScope, candidates: C[]) => Promise<Removal<C>[]>,
): RemovalPlan {
  const isDelete = ({ operation }: Removal) => operation?.verb === "delete";
  const groups = inOrderOf(removals.filter(isDelete), ({ plan }) => -waveOf(scope.rules, plan))
    .flatMap((wave) => inOrderOf(wave, ({ plan }) => -rankOf(plan)))
    .flatMap((group) => {
      // A chart's last hooks look for the turn of the Namespaces.
      const first = group.find(({ plan }) => isNamespace(plan)) ?? group[0];
      return first ? { group, plan: first.plan, key: `deletes from ${keyOf(first.plan)}` } : [];
    });
  const timeout = timeoutFor(scope, "delete");
  const turns = groups.flatMap(({ key, plan }): Operation[][] => [
    [{ verb: "wait", until: "drained", key, ref: plan, plan, timeout }],
    [{ verb: "deferred", key, ref: plan, plan }],
  ]);
  const plannedAt = Date.now();
  return {
    ...atOnce(scope, removals),
    waves: [
      ...atOnce(
        scope,
        removals.filter((removal) => !isDelete(removal)),
      ).waves,
      ...turns,
    ],
    async planAgain(key, { deleted, written }) {
      const group = groups.find((one) => one.key === key)?.group;
      if (!group || !isOnline(scope)) return undefined;
      const isFresh = deleted.size + written.size === 0 && Date.now() - plannedAt < FRESH_FOR;
      const candidates = group.map(({ candidate }) => candidate);
      return atOnce(scope, isFresh ? group : await judgeAgain({ ...scope, aboutToApply: true }, candidates));
    },
  };
}
