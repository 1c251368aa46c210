// A StatefulSet that starts its pods in order replaces none while one is unready, so a broken pod blocks its own fix.
import { ordinalsOf } from "../../graph/owners";
import { POD, readGraph } from "../../graph/read";
import { isStatefulSet, partitionOf, replicasOf, updatesOnDelete } from "../../kinds/kinds";
import { conditionOf, isTrue, statusCount, statusIsOutdated } from "../../kinds/status";
import { dig, objectsIn } from "../../model/json";
import { refOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import { withNote } from "../../model/plan";
import { deferred, deleteOperation, waitOperation } from "../object/operations";
import { askGate } from "../removal/evidence";
import type { ObjectChange, OnlineScope } from "../scope";
import { canKeepPods } from "./statefulset";

/** In milliseconds. The kubelet sets a pod's start time and its first conditions together, to the second. */
const AT_START = 2000;

const isOnRevision = (pod: KubeDocument, set: KubeDocument, revision: "currentRevision" | "updateRevision") =>
  pod.metadata.labels?.["controller-revision-hash"] === dig(set, "status", revision);

/** A pod that has served on the last complete revision, and still runs, may become ready again, and is left alone. */
function isBroken(pod: KubeDocument, set: KubeDocument): boolean {
  if (isTrue(pod, "Ready") || pod.metadata.deletionTimestamp) return false;
  const unreadySince = Date.parse(`${conditionOf(pod, "Ready")?.lastTransitionTime}`);
  const wasReady = unreadySince > Date.parse(`${dig(pod, "status", "startTime")}`) + AT_START;
  const runs = objectsIn(dig(pod, "status", "containerStatuses")).every(({ state }) => dig(state, "running"));
  return !wasReady || !runs || !isOnRevision(pod, set, "currentRevision");
}

/** The broken pods among those that a rollout to `next` is to replace. */
async function findBrokenPods({ session, aboutToApply }: OnlineScope, set: KubeDocument, next: KubeDocument) {
  if (statusCount(set, "readyReplicas") >= replicasOf(set)) return [];
  const graph = await readGraph(session, [POD], { namespace: set.metadata.namespace, fresh: aboutToApply });
  const ordinals = ordinalsOf(next).slice(partitionOf(next));
  const names = new Set(ordinals.map((ordinal) => `${set.metadata.name}-${ordinal}`));
  return graph.podsOf(set).filter((pod) => names.has(pod.metadata.name) && isBroken(pod, set));
}

async function findStuckPods(scope: OnlineScope, { target, live, expected, plan }: ObjectChange) {
  if (!live || !expected || !isStatefulSet(live) || plan.held) return [];
  if (updatesOnDelete(expected) || dig(expected, "spec", "podManagementPolicy") === "Parallel") return [];
  if (plan.action === "replace" && !canKeepPods(live, expected)) return [];
  if (plan.rollout !== false) return findBrokenPods(scope, live, expected);
  // The last up has written the template, and failed before it got past the pod.
  if (!target.record?.pending || statusIsOutdated(live)) return [];
  return (await findBrokenPods(scope, live, expected)).filter((pod) => !isOnRevision(pod, live, "updateRevision"));
}

/** Adds the deletion of the pods that would block the rollout of a StatefulSet. */
export async function withStuckPods<C extends ObjectChange>(scope: OnlineScope, change: C): Promise<C> {
  const pods = change.problem ? [] : await findStuckPods(scope, change);
  if (pods.length === 0) return change;
  const judgements = await askGate(
    scope,
    { cause: "temporary" },
    pods.map((live) => ({ ref: refOf(live), live })),
  );
  const permits = judgements.flatMap(({ decision }) => decision.permit ?? []);
  if (permits.length === 0) return change;

  const { target, operations } = change;
  const plan = withNote(
    change.plan.rollout === false
      ? { ...change.plan, rollout: true, rolloutReason: "its last rollout is stuck" }
      : change.plan,
    ...permits.map(
      ({ ref }) => `Pod ${ref.name} has not become ready and would block the rollout, so it is deleted and made again.`,
    ),
  );
  // A pod may recover while earlier waves run, so they are chosen again when their turn comes.
  if (!scope.aboutToApply && operations.length > 0) return { ...change, plan, operations: [deferred(target, plan)] };
  const deletes = [
    // Until its controller has seen the new template, it would make the same pod once more.
    waitOperation(scope, target, plan, "observed"),
    ...permits.map((permit) => deleteOperation(permit, plan, target.key)),
  ];
  // A recreation ends with a deferred step, which takes the place of all that follows it.
  const end = operations.at(-1)?.verb === "deferred" ? -1 : operations.length;
  return { ...change, plan, operations: operations.toSpliced(end, 0, ...deletes) };
}
