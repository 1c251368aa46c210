// Why a wait has failed, beyond the object's status.
import type { WorkloadPods } from "../graph/revisions";
import type { PodReader } from "../health/reader";
import { causesOf } from "../health/trouble";
import { isStatefulSet } from "../kinds/kinds";
import { isTrue } from "../kinds/status";
import type { KubeDocument } from "../model/object";
import type { PodWatch } from "./follow-pods";
import type { Verdict } from "./verdict";

const MAX_SHOWN = 3;

/** A StatefulSet replaces its pods in order, and waits for ever for one that is broken on an old revision. */
function stuckPods({ object, oldPods }: WorkloadPods): string[] {
  return oldPods
    .filter((pod) => isStatefulSet(object) && !isTrue(pod, "Ready") && !pod.metadata.deletionTimestamp)
    .map(
      ({ metadata }) =>
        `pod ${metadata.name} is on an old revision, and is not replaced while it is unready: delete it`,
    );
}

export interface Diagnosis {
  /** They have yet to be masked. */
  readonly details: string[];
  /** The ends of the failing containers' logs, masked. */
  readonly log: string[];
}

export async function diagnose(
  live: KubeDocument,
  verdict: Verdict,
  watch: PodWatch | undefined,
  reader: PodReader,
): Promise<Diagnosis> {
  const causes = causesOf(verdict.troubles ?? (await watch?.troublesNow(live, reader)) ?? []);
  const texts = causes.map(({ text }) => text);
  // The causes have been drawn from the events about pods, and about their creation.
  const events = (live.kind === "Pod" && causes.length > 0 ? [] : await reader.warningsOf(live))
    .filter(
      ({ reason, message }) => !verdict.reason.includes(message) && !(reason === "FailedCreate" && causes.length > 0),
    )
    .map(({ reason, message }) => `event ${reason}: ${message}`);
  return {
    details: [
      ...texts,
      ...(watch?.sight?.workloads.flatMap(stuckPods) ?? []).slice(0, MAX_SHOWN),
      ...[...new Set(events)].slice(-MAX_SHOWN),
    ],
    log: (await watch?.logs.quote(causes.map(({ trouble }) => trouble))) ?? [],
  };
}
