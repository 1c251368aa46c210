// Asks the server whether it would accept an object for which others are about to be deleted.
import { setTimeout as sleep } from "node:timers/promises";
import { withoutAllocations } from "../../kinds/allocations";
import { isApiError, PREREQUISITES_WITHIN } from "../../kube/errors";
import type { ApiError } from "../../kube/errors";
import type { CreateOperation } from "../../model/change-set";
import { known, unknown } from "../../model/known";
import type { Known } from "../../model/known";
import type { KubeDocument } from "../../model/object";
import type { Mask } from "../../merge/mask";
import type { OnlineScope, Target } from "../scope";
import { dryRun, inconclusive, objectProblem } from "./dry-run";
import type { DryRun } from "./dry-run";

export interface SuccessorCheck {
  readonly accepted: Known<true>;
  /** Absent if the server may yet accept it: the up's credentials may be others, and its earlier waves may help. */
  readonly refusal?: ApiError;
  readonly warnings?: string[];
}

/** The refusal as a problem of the plan. */
export function successorProblem(scope: OnlineScope, target: Target, refusal: ApiError, mask?: Mask): string {
  const problem = objectProblem(scope, target, refusal, mask);
  return refusal.exceedsQuota
    ? `${problem} It is a replacement, which the server checks while the old object still counts. Raise the quota, or delete that with kubectl.`
    : problem;
}

async function ask(scope: OnlineScope, create: CreateOperation, going: readonly KubeDocument[]): Promise<DryRun> {
  const first = await dryRun(scope, { ...create, literal: true });
  if (!isApiError(first.answer) || !first.answer.onlyPortTaken) return first;
  // The server stops at a port that is taken, and that says nothing about the rest.
  return dryRun(scope, { ...create, literal: true, body: withoutAllocations(create.body, going) });
}

/** `going` are the objects that are deleted for it. */
export async function checkSuccessor(
  scope: OnlineScope,
  create: CreateOperation,
  going: readonly KubeDocument[],
): Promise<SuccessorCheck> {
  const deadline = Date.now() + (scope.aboutToApply ? Math.min(PREREQUISITES_WITHIN, create.timeout * 1000) : 0);
  for (;;) {
    const { answer, warnings } = await ask(scope, create, going);
    // That the name is taken is the last thing that the server notices.
    if (!isApiError(answer) || answer.status.reason === "AlreadyExists") return { accepted: known(true), warnings };
    // Admission takes a moment to see a ServiceAccount that an earlier wave has made.
    if (answer.lacksPrerequisite && Date.now() < deadline) {
      await sleep(250);
      continue;
    }
    const doubt = scope.aboutToApply || (answer.denied && !scope.preview) ? undefined : inconclusive(answer);
    return doubt ? { accepted: unknown(doubt) } : { accepted: unknown("the server refused it"), refusal: answer };
  }
}
