// A StatefulSet replaces its pods in order, and waits for ever for one that never became ready on the bad revision.
import { setTimeout as sleep } from "node:timers/promises";
import { POD, readGraph } from "../graph/read";
import { isTrue, statusIsOutdated } from "../kinds/status";
import { PREREQUISITES_WITHIN } from "../kube/errors";
import { oneByOne } from "../model/change-set";
import type { ChangeSet } from "../model/change-set";
import { dig } from "../model/json";
import { describeRef, refOf } from "../model/object";
import type { KubeDocument, Ref } from "../model/object";
import { emptyPlan } from "../model/plan";
import { deleteOperation } from "../plan/object/operations";
import { askGate } from "../plan/removal/evidence";
import type { OnlineScope } from "../plan/scope";

/** Until its controller has seen the old template again, it would make the same pod once more. */
async function whenObserved({ session }: OnlineScope, ref: Ref): Promise<KubeDocument | undefined> {
  for (const deadline = Date.now() + PREREQUISITES_WITHIN; Date.now() < deadline; await sleep(100)) {
    const set = await session.cluster.get(ref);
    if (!set || !statusIsOutdated(set)) return set;
  }
  return undefined;
}

/** `before` is the StatefulSet from before the up. A pod on a revision that it had then is not this up's doing. */
export async function planStuckPods(scope: OnlineScope, before: KubeDocument): Promise<ChangeSet> {
  const ref = refOf(before);
  const set = await whenObserved(scope, ref);
  if (!set || dig(set, "status", "readyReplicas") === dig(set, "spec", "replicas")) return oneByOne([]);
  const graph = await readGraph(scope.session, [POD], { namespace: ref.namespace, fresh: true });
  const unread = graph.unread.find(({ kind }) => kind === POD.kind);
  if (unread) {
    const why = unread.failure ?? "there is no permission to list pods";
    return oneByOne([], [], `${describeRef(ref)}: ${why}. Delete its broken pod with kubectl.`);
  }
  const earlier = [
    dig(set, "status", "updateRevision"),
    ...["currentRevision", "updateRevision"].map((name) => dig(before, "status", name)),
  ];
  const stuck = graph
    .podsOf(set)
    .filter((pod) => !earlier.includes(pod.metadata.labels?.["controller-revision-hash"]) && !isTrue(pod, "Ready"));
  const judgements = await askGate(
    scope,
    { cause: "temporary" },
    stuck.map((live) => ({ ref: refOf(live), live })),
  );
  return oneByOne(
    judgements.flatMap(({ decision: { permit } }) =>
      permit ? deleteOperation(permit, emptyPlan(permit.ref, "delete")) : [],
    ),
  );
}
