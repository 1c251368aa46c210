// Plans the deletion of what a failed up has created.
import type { PlannedUse } from "../graph/needs";
import { isSecretKind } from "../kinds/kinds";
import { isLive } from "../kube/reader";
import { equal } from "../model/json";
import type { KubeDocument } from "../model/object";
import type { Staying } from "../model/rollback";
import type { ObjectRecord } from "../model/state";
import { stillOurs } from "../plan/object/ownership";
import { askGate } from "../plan/removal/evidence";
import type { Candidate } from "../plan/removal/evidence";
import { inTurn, planDelete } from "../plan/removal/in-turn";
import type { RemovalPlan } from "../plan/removal/in-turn";
import { whyItStays } from "../plan/removal/refusals";
import type { OnlineScope } from "../plan/scope";

interface Created extends Candidate {
  readonly record: ObjectRecord;
  /** It holds a password that a chart has generated, and that may be in a database by now. */
  readonly hasPassword: boolean;
  readonly written?: KubeDocument;
}

/** `planned` is what the other resources of the run, and the way back, do to the workloads. */
export async function planCreated(
  scope: OnlineScope,
  created: readonly Created[],
  { planned, onStay }: { planned: () => PlannedUse[]; onStay: (staying: Staying) => void },
): Promise<RemovalPlan> {
  const read = async (one: Created): Promise<Created[]> => {
    const { ref, record, hasPassword, written } = one;
    const live = await scope.session.reader.get(ref);
    if (!live || (isLive(live) && !stillOurs(live, record, scope.marks.owner))) return [];
    // Charts leave an empty Secret for a Job or an operator to put a key in.
    const wasFilled = isSecretKind(ref) && written && isLive(live) && !equal(live.data, written.data);
    if (!hasPassword && !wasFilled) return [{ ...one, live: isLive(live) ? live : undefined, keepsData: true }];
    onStay({ ref, reason: hasPassword ? "a generated password stays" : "something else has written data to it" });
    return [];
  };
  const judge = async (now: OnlineScope, wanted: readonly Created[]) => {
    const candidates = (await Promise.all(wanted.map(read))).flat();
    return (await askGate(now, { cause: "rollback" }, candidates, { planned: planned() })).flatMap((judgement) => {
      const [{ ref }, { refusal }] = [judgement.candidate, judgement.decision];
      if (refusal) onStay({ ref, reason: whyItStays(ref, refusal) });
      return refusal ? [] : planDelete(now, judgement);
    });
  };
  return inTurn(scope, await judge({ ...scope, aboutToApply: true }, created), judge);
}
