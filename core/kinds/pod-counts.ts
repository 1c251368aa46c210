import { groupKind } from "../model/object";
import type { KubeDocument } from "../model/object";
import { runsOnce } from "./completion";
import { quirksOf, replicasOf } from "./kinds";
import { statusCount } from "./status";

export interface PodCounts {
  readonly ready: number;
  readonly wanted: number;
}

/** Undefined for anything but a workload that keeps a number of pods running. */
export function podCountsOf(live: KubeDocument): PodCounts | undefined {
  if (!quirksOf(live).runsPods || runsOnce(live)) return undefined;
  return groupKind(live) === "DaemonSet.apps"
    ? { ready: statusCount(live, "numberReady"), wanted: statusCount(live, "desiredNumberScheduled") }
    : { ready: statusCount(live, "readyReplicas"), wanted: replicasOf(live) };
}

/** `0 of 2 pods are ready`, or undefined if none is lacking. */
export function podShortage(live: KubeDocument): string | undefined {
  const counts = podCountsOf(live);
  return counts && counts.ready < counts.wanted ? `${counts.ready} of ${counts.wanted} pods are ready` : undefined;
}
