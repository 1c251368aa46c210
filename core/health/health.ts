// How an object is doing now, in the words of a failed wait.
import type { WorkloadPods } from "../graph/revisions";
import { endOf } from "../kinds/completion";
import { readinessOf } from "../kinds/readiness";
import type { Readiness } from "../kinds/readiness";
import { isTrue, READY, waiting } from "../kinds/status";
import type { PodCriteria, ReadinessCriteria } from "../model/change-set";
import { dig } from "../model/json";
import { describeRef, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { readinessCheck } from "../rules/readiness-check";
import { containersOf, runsToEnd } from "./pod";
import { mayHavePods } from "./reader";
import type { PodReader } from "./reader";
import { steadySince } from "./stability";
import { causesOf, isBroken } from "./trouble";
import { troublesOf } from "./workload-troubles";

/** For a custom resource that goes by the workloads that it owns. Undefined if it owns none that last. */
export function readinessOfOwned(workloads: readonly WorkloadPods[]): Readiness | undefined {
  const lasting = workloads.filter(({ object }) => !runsToEnd(object));
  for (const { object } of lasting) {
    const readiness = readinessOf(object);
    if (readiness.state === "ready") continue;
    // The operator may yet mend a workload that has failed.
    return waiting(`${describeRef(refOf(object))}: ${readiness.reason}`);
  }
  return lasting.length > 0 ? READY : undefined;
}

/** An init container has started, and has not succeeded. */
function isInInit(pod: KubeDocument): boolean {
  return containersOf(pod).some(({ role, status }) => {
    const hasStarted =
      dig(status, "state", "waiting") === undefined || dig(status, "lastState", "terminated") !== undefined;
    return role === "init container" && hasStarted && dig(status, "state", "terminated", "exitCode") !== 0;
  });
}

/** Whether some pods are in an init container, and all others are ready or have ended. */
export function waitsInInit(workloads: readonly WorkloadPods[]): boolean {
  const unready = workloads.flatMap(({ pods }) => pods).filter((pod) => !isTrue(pod, "Ready") && !endOf(pod));
  return unready.length > 0 && unready.every(isInInit);
}

export interface Health {
  /** By its status. One that says nothing that we know goes by the workloads that it owns. */
  readonly readiness: Readiness;
  /** Why the pods of its latest revision are not well, each cause once. They quote the cluster, and must be masked. */
  readonly causes: string[];
  /** A pod cannot be pulled, configured or admitted, or keeps crashing, even if it is ready at this moment. */
  readonly broken: boolean;
  /** The kinds that could not be listed, so that causes may be missing. */
  readonly unread: readonly string[];
}

export async function readHealth(
  reader: PodReader,
  live: KubeDocument,
  { criteria, pods }: { readonly criteria?: ReadinessCriteria; readonly pods: PodCriteria },
): Promise<Health> {
  const own = readinessCheck(criteria)(live);
  const isDone = runsToEnd(live) && own.state === "ready";
  if (!mayHavePods(live) || isDone) return { readiness: own, causes: [], broken: false, unread: [] };

  const sight = await reader.see(live);
  const { workloads, eventsOf, now, unread } = sight;
  const isFine = (pod: KubeDocument) =>
    (steadySince(pod, eventsOf(pod), now) ?? Infinity) + pods.stableFor * 1000 <= now;
  const troubles = workloads.flatMap((workload) => troublesOf(workload, sight, isFine));
  const isUnsure = own.state === "silent" || own.state === "unknown";
  return {
    readiness: (isUnsure ? readinessOfOwned(workloads) : undefined) ?? own,
    causes: causesOf(troubles).map(({ text }) => text),
    broken: troubles.some(isBroken),
    unread,
  };
}
