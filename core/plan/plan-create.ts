// Plans an object that does not exist.
import { isApiError, catchApiError } from "../kube/errors";
import { deletesItself } from "../kinds/kinds";
import type { KubeDocument } from "../model/object";
import { emptyPlan } from "../model/plan";
import { predecessorProblem } from "./ownership";
import { cannotAsk, inconclusive } from "./dry-run";
import { creation, planFromState } from "./plan-offline";
import type { ClusterSession } from "./run";
import type { Scope, Step, Target } from "./scope";
import { objectProblem, writeNew } from "./write";

export async function planCreate(scope: Scope, session: ClusterSession, target: Target): Promise<Step> {
  const { record, normalized, ref } = target;
  if (record && !record.pending && !record.dropped && deletesItself(normalized.manifest)) {
    const done = planFromState(scope, target, "");
    if (!done.draft?.edited) return { target, plan: emptyPlan(ref) };
  }
  const step: Step = {
    target,
    write: "create",
    plan: creation(target),
    problem: await predecessorProblem(scope, target),
  };
  // In an up, the write itself is the check.
  if (!scope.run.preview) return step;
  const unverified = cannotAsk(session, target);
  if (unverified) return { ...step, plan: { ...step.plan, unverified } };

  const attempt = (manifest: KubeDocument) =>
    catchApiError(writeNew(session.cluster, { ...normalized, manifest }, scope.marks, true));
  const inDefault = { ...normalized.manifest, metadata: { ...normalized.manifest.metadata, namespace: "default" } };
  let answer = await attempt(normalized.manifest);
  if (isApiError(answer) && answer.notFound && answer.status.details?.kind === "namespaces") {
    // The schema is the same in every namespace. Policies are not, so only its verdict counts.
    const elsewhere = await attempt(inDefault);
    const invalid =
      isApiError(elsewhere) && (elsewhere.malformed || elsewhere.status.details?.causes?.some(({ field }) => field));
    if (invalid && elsewhere.code !== 403 && !/immutable/.test(elsewhere.message)) answer = elsewhere;
    else if (!isApiError(elsewhere) && session.site.claims.has(`Namespace//${ref.namespace}`)) return step;
  }
  if (!isApiError(answer) || answer.code === 409) return step;
  // The port may be held by a Service that is about to be changed or pruned.
  const reason = inconclusive(answer) ?? (/already allocated/.test(answer.message) ? answer.message : undefined);
  return reason
    ? { ...step, plan: { ...step.plan, unverified: reason } }
    : { ...step, problem: objectProblem(target, answer) };
}
