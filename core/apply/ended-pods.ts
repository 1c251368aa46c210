// A rollout is complete, and a workload is gone, while its old pods still drain. They may need anything that the run
// deletes next, so each group of deletes waits for them.
import { isActive } from "../graph/graph";
import type { Graph } from "../graph/graph";
import { controllerOf } from "../graph/owners";
import { POD, PODS_AND_MAKERS, readGraph } from "../graph/read";
import { mayHavePods } from "../health/reader";
import { endOf } from "../kinds/completion";
import { quirksOf, replicasOf } from "../kinds/kinds";
import type { ClusterSession } from "../kube/session";
import { UserError } from "../model/errors";
import { groupKind, refOf } from "../model/object";
import type { KubeDocument, Ref, Type } from "../model/object";

/** In milliseconds. The resources of a run share a look at a namespace for this long. */
export const LOOK_EVERY = 500;
/** In milliseconds. A pod that outlasts its grace period by this much is held by a finalizer, or its node is lost. */
const OVERDUE_AFTER = 30_000;

function mayStillRun(pod: KubeDocument): boolean {
  // The timestamp is the end of the grace period.
  const deadline = pod.metadata.deletionTimestamp;
  return !endOf(pod) && !(deadline && Date.now() > Date.parse(deadline) + OVERDUE_AFTER);
}

/** The pods that a workload is getting rid of. Its controller may not have begun with those that it has too many of. */
function leavingPods(graph: Graph, workload: KubeDocument): KubeDocument[] {
  const surplus = [graph.get(refOf(workload)) ?? workload, ...graph.ownedBy(workload)]
    .filter((maker) => ["ReplicaSet.apps", "StatefulSet.apps"].includes(groupKind(maker)))
    .flatMap((maker) => graph.podsOf(maker).filter(isActive).slice(replicasOf(maker)));
  return [...graph.podsOf(workload).filter(({ metadata }) => metadata.deletionTimestamp), ...surplus];
}

/** What a run has done to the workloads of one namespace. */
class Endings {
  private readonly written = new Map<string | undefined, KubeDocument>();
  private readonly deleted = new Set<string | undefined>();
  /** The uids of pods without a workload. Only the first look after a change adds any, since others make them too. */
  private readonly orphans = new Set<string | undefined>();
  private lastLook?: { readonly pods: Promise<KubeDocument[]>; validUntil: number };

  constructor(
    readonly session: ClusterSession,
    readonly namespace: string,
  ) {}

  noteWritten(live: KubeDocument): void {
    this.written.set(live.metadata.uid, live);
    this.lastLook = undefined;
  }

  noteDeleted(uid: string | undefined): void {
    this.deleted.add(uid);
    this.lastLook = undefined;
  }

  stillRunning(): Promise<KubeDocument[]> {
    if (this.lastLook && Date.now() < this.lastLook.validUntil) return this.lastLook.pods;
    const look = {
      validUntil: Infinity,
      pods: this.look({ isFirst: !this.lastLook }).then((pods) => {
        if (pods.length > 0) look.validUntil = Date.now() + LOOK_EVERY;
        return pods;
      }),
    };
    this.lastLook = look;
    return look.pods;
  }

  private async look({ isFirst }: { isFirst: boolean }): Promise<KubeDocument[]> {
    const { session, namespace } = this;
    const graph = await readGraph(session, PODS_AND_MAKERS, { namespace, fresh: true });
    const failure = graph.unread.find(({ kind }) => kind === POD.kind)?.failure;
    if (failure)
      throw new UserError(
        `The pods in ${namespace} could not be listed to see that they have stopped: ${failure}. Run again.`,
      );

    const pods = graph.objects.filter(({ kind }) => kind === POD.kind);
    if (isFirst) for (const pod of pods) if (this.hasLostItsWorkload(graph, pod)) this.orphans.add(pod.metadata.uid);
    const leaving = new Set([...this.written.values()].flatMap((workload) => leavingPods(graph, workload)));
    return pods.filter((pod) => (leaving.has(pod) || this.orphans.has(pod.metadata.uid)) && mayStillRun(pod));
  }

  /** The garbage collector deletes from the top down, so the link to what we deleted may be gone already. */
  private hasLostItsWorkload(graph: Graph, pod: KubeDocument): boolean {
    const wasListed = (type: Type) => {
      const isIt = (other: Type) => groupKind(other) === groupKind(type);
      return PODS_AND_MAKERS.some(isIt) && !graph.unread.some(isIt);
    };
    return [pod, ...graph.ownersOf(pod)]
      .flatMap((object) => controllerOf(object) ?? [])
      .some((owner) => this.deleted.has(owner.uid) || (wasListed(owner) && !graph.get(owner)));
  }
}

/** The pods that one run has ended, in all of its resources. It is told only of what was awaited. */
export class EndedPods {
  private readonly namespaces: Endings[] = [];
  /** By resource, the removals that may have workloads left to delete. */
  private readonly removals = new Map<string, { readonly done: Promise<void>; finish(): void }>();

  noteWritten(session: ClusterSession, live: KubeDocument): void {
    this.endingsOf(session, refOf(live))?.noteWritten(live);
  }

  noteDeleted(session: ClusterSession, ref: Ref, uid: string | undefined): void {
    this.endingsOf(session, ref)?.noteDeleted(uid);
  }

  async stillRunning(): Promise<KubeDocument[]> {
    return (await Promise.all(this.namespaces.map((endings) => endings.stillRunning()))).flat();
  }

  /** Pulumi removes independent resources side by side. This lets the others know that `remove` is under way. */
  async duringRemoval(resource: string, remove: () => Promise<void>): Promise<void> {
    let finish!: () => void;
    const done = new Promise<void>((resolve) => (finish = resolve));
    this.removals.set(resource, { done, finish });
    await remove().finally(finish);
  }

  /** Says that this resource has deleted its workloads, and resolves once the other removals under way have too. */
  async afterAllWorkloads(resource: string): Promise<void> {
    this.removals.get(resource)?.finish();
    await Promise.all([...this.removals.values()].map(({ done }) => done));
  }

  private endingsOf(session: ClusterSession, ref: Ref): Endings | undefined {
    const { namespace } = ref;
    if (!namespace || !(mayHavePods(ref) || quirksOf(ref).startsJobs)) return undefined;
    const found = this.namespaces.find((one) => one.session === session && one.namespace === namespace);
    if (found) return found;
    this.namespaces.push(new Endings(session, namespace));
    return this.namespaces.at(-1);
  }
}
