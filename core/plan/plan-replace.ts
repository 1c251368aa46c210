// Plans the deletion and creation that a change to an immutable field needs.
import { isApiError, catchApiError } from "../kube/errors";
import type { ApiError } from "../kube/errors";
import { dig } from "../model/json";
import { withMarks } from "../model/marks";
import type { KubeDocument } from "../model/object";
import { withNote } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import type { Draft } from "../merge/draft";
import { replacementRolls } from "../merge/rollout";
import { destructionProblem } from "./ownership";
import { inconclusive } from "./dry-run";
import type { ClusterSession } from "./run";
import type { Scope, Step, Target } from "./scope";
import { objectProblem } from "./write";

export function replacement(scope: Scope, step: Step): Step {
  const { plan, live } = step;
  // A new object starts without what others added to the old one.
  const lost = plan.kept.filter(({ builtin }) => !builtin).map(({ path }) => path);
  const replaced: ObjectPlan = { ...plan, action: "replace", rollout: replacementRolls(live!), kept: [] };
  return {
    ...step,
    write: "replace",
    plan:
      lost.length > 0
        ? withNote(replaced, `What others set is lost with the old object: ${lost.join(", ")}.`)
        : replaced,
    problem: destructionProblem(scope, live!, "replaced"),
  };
}

/** The manifest of a replacement: the program's, at the size that an autoscaler chose. */
export function successor({ normalized }: Target, draft: Draft): KubeDocument {
  const { manifest } = normalized;
  const replicas = dig(draft.expected, "spec", "replicas");
  return replicas === undefined ? manifest : { ...manifest, spec: { ...(manifest.spec as object), replicas } };
}

/** The server validates a new object before it notices that the name is taken, so a conflict means "valid". */
export async function planReplace(scope: Scope, { cluster }: ClusterSession, step: Step): Promise<Step> {
  const answer = await catchApiError(cluster.create(withMarks(successor(step.target, step.draft!), scope.marks), true));
  const takenByOld = (error: ApiError) =>
    error.status.details?.causes?.every(({ message }) => /already allocated/.test(message ?? ""));
  if (!isApiError(answer) || answer.code === 409 || takenByOld(answer)) return replacement(scope, step);
  const unverified = scope.run.preview ? inconclusive(answer) : undefined;
  if (unverified) return replacement(scope, { ...step, plan: { ...step.plan, unverified } });
  return { ...step, problem: objectProblem(step.target, answer, step.draft) };
}
