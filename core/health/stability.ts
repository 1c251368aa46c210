import { conditionOf, isTrue } from "../kinds/status";
import type { KubeDocument } from "../model/object";
import { containersOf, livenessFailsUntil, probeFailure, startedAt, timeOf } from "./pod";
import type { Event } from "./pod";

/**
 * Since when a pod has been ready with no restart and no failed liveness probe, in whole seconds of the cluster's clock.
 * Undefined if it is not now. A quick restart may leave the Ready condition as it was.
 */
export function steadySince(pod: KubeDocument, events: readonly Event[], now: number): number | undefined {
  const containers = containersOf(pod).filter(({ role }) => role !== "init container");
  if (!isTrue(pod, "Ready") || containers.some((container) => now < livenessFailsUntil(container, events)))
    return undefined;
  return Math.max(
    timeOf(conditionOf(pod, "Ready")?.lastTransitionTime),
    ...containers.map(startedAt),
    ...containers.map((container) => probeFailure(events, container, /^Liveness/)?.at ?? 0),
  );
}
