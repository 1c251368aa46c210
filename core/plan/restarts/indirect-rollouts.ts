// Rollouts that the changed object does not show by itself, since a controller brings them about.
import { controllerOf } from "../../graph/owners";
import { PODS_AND_MAKERS, readGraph } from "../../graph/read";
import { isBuiltin, quirksOf, replicasOf } from "../../kinds/kinds";
import { deletesItsJobs } from "../../kinds/operators";
import { catchApiError, isApiError } from "../../kube/errors";
import type { ClusterSession } from "../../kube/session";
import { firstFew } from "../../model/errors";
import { dig } from "../../model/json";
import { describeRef, groupKind, refOf } from "../../model/object";
import type { KubeDocument, Type } from "../../model/object";
import { changesSpec } from "../../model/plan";
import type { Change, ObjectPlan } from "../../model/plan";
import { UNKNOWN_TEXT } from "../../secrets/redact";
import type { ObjectChange, Scope } from "../scope";

type RolloutVerdict = Pick<ObjectPlan, "rollout" | "rolloutReason">;

const mayRoll = (rolloutReason: string): RolloutVerdict => ({ rollout: "unknown", rolloutReason });

export const describeKinds = (types: readonly Type[]) => [...new Set(types.map(({ kind }) => `${kind}s`))].join(", ");

/** These deploy workloads without becoming their owner. */
const DEPLOYERS = new Set([
  "HelmRelease.helm.toolkit.fluxcd.io",
  "Kustomization.kustomize.toolkit.fluxcd.io",
  "Application.argoproj.io",
  "ApplicationSet.argoproj.io",
  "HelmChart.helm.cattle.io",
  "Release.helm.crossplane.io",
]);

async function findOwnedWorkloads(session: ClusterSession, live: KubeDocument) {
  const graph = await readGraph(session, PODS_AND_MAKERS, { namespace: live.metadata.namespace, metadataOnly: true });
  const workloads = graph.ownedBy(live).filter((object) => quirksOf(object).rolling);
  // Some operators, such as CloudNativePG and Strimzi, run their pods themselves. A Job's pods do not roll.
  const pods = graph.podsOf(live).filter((pod) => controllerOf(pod)?.kind !== "Job");
  const unreadable = graph.unread.filter(({ kind }) => kind !== "ControllerRevision");
  return { objects: workloads.length > 0 ? workloads : pods, unreadable };
}

/** Operators take annotations such as `kubectl.kubernetes.io/restartedAt` as a request. */
const asksForRestart = ({ path }: Change) =>
  /^metadata\.annotations.*(restart|rolling-update|hibernat|fenc(ed|ing))/i.test(path);

async function judgeCustomResource(
  { session }: Scope,
  { target, plan, live }: ObjectChange,
): Promise<RolloutVerdict | undefined> {
  if (plan.action !== "replace" && !changesSpec(plan) && !plan.changes.some(asksForRestart)) return undefined;
  if (DEPLOYERS.has(groupKind(plan))) return mayRoll("its controller deploys other objects from it");
  if (deletesItsJobs(target.normalized.manifest)) return mayRoll("KEDA deletes the Jobs that it runs at that time");
  if (!session || !live) return mayRoll("what it owns could not be read");
  const { objects, unreadable } = await findOwnedWorkloads(session, live);
  if (objects.length === 0) {
    return unreadable.length > 0
      ? mayRoll(`no permission to read ${describeKinds(unreadable)}, which it may own`)
      : undefined;
  }
  const names = objects.map((object) => describeRef(refOf(object)));
  return mayRoll(`it owns ${firstFew(names)}, and its operator decides`);
}

/** These run a copy of a workload's pod template, while the workload itself has no pods. */
const TEMPLATE_USERS = [
  { apiVersion: "flagger.app/v1beta1", kind: "Canary", reference: "targetRef" },
  { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout", reference: "workloadRef" },
];

const inTemplate = ({ path }: Change) => /^spec\.template\b/.test(path);

async function judgeIdleWorkload({ session }: Scope, { plan }: ObjectChange): Promise<RolloutVerdict | undefined> {
  const edits = plan.changes.filter(inTemplate);
  if (!session || edits.length === 0) return undefined;
  const unlisted: Type[] = [];
  for (const type of TEMPLATE_USERS) {
    const list = await catchApiError(session.cluster.list(type, { namespace: plan.namespace }));
    if (isApiError(list)) unlisted.push(type);
    const user = (isApiError(list) ? [] : list).find((candidate) => {
      const reference = dig(candidate, "spec", type.reference);
      const isThis = dig(reference, "name") === plan.name && (dig(reference, "kind") ?? "Deployment") === plan.kind;
      return isThis && replicasOf(candidate) > 0;
    });
    if (!user) continue;
    const certain = edits.some(({ after }) => after !== UNKNOWN_TEXT);
    return { rollout: certain || "unknown", rolloutReason: `${describeRef(refOf(user))} runs its pod template` };
  }
  const kinds = unlisted.map(({ kind }) => kind).join(" or ");
  return kinds ? mayRoll(`no permission to see whether a ${kinds} runs its pod template`) : undefined;
}

/** Asks the cluster only about an object that changes. */
export async function withIndirectRollout<C extends ObjectChange>(scope: Scope, change: C): Promise<C> {
  const { plan } = change;
  if (plan.action === "none" || plan.action === "create" || plan.rollout === true || change.problem) return change;
  if (!quirksOf(plan).rolling) {
    const verdict = isBuiltin(plan) ? undefined : await judgeCustomResource(scope, change);
    return verdict ? { ...change, plan: { ...plan, ...verdict } } : change;
  }
  const verdict = plan.rollout === false ? await judgeIdleWorkload(scope, change) : undefined;
  if (!verdict) return change;
  const changes = plan.changes.map((one) => (inTemplate(one) ? { ...one, rollout: true as const } : one));
  return { ...change, plan: { ...plan, ...verdict, changes } };
}
