// Why the pods of a workload's latest revision are not running well.
import type { WorkloadPods } from "../graph/revisions";
import { endOf, runsOnce } from "../kinds/completion";
import { readinessOf } from "../kinds/readiness";
import { conditionOf, hasStatus, isTrue, trueCondition } from "../kinds/status";
import { dig } from "../model/json";
import type { KubeDocument } from "../model/object";
import { containerTroubles } from "./container-troubles";
import { containersOf, createdAt, isLasting, writtenAt } from "./pod";
import type { Event, EventsOf } from "./pod";
import type { Trouble } from "./trouble";

/** Of a volume or a sandbox. Any other failure, such as a disk that is still attached elsewhere, may pass by itself. */
const MISCONFIGURED = /(configmap|secret) "[^"]*" not found|references non-existent|OCI runtime create failed/;

/** Before its first container, only events say what holds a pod up. */
function setupTrouble(events: readonly Event[]): Trouble {
  const pull = events.findLast(({ reason }) => reason === "Pulling");
  const failure = events.findLast(({ reason }) => /^Failed(Mount|AttachVolume|CreatePodSandBox)$/.test(reason));
  if (pull || !failure)
    return { kind: "slow", cause: "starting", text: pull?.message ?? "it is starting", routine: true };
  const { reason, message, at } = failure;
  return {
    kind: MISCONFIGURED.test(message) ? "config" : "slow",
    cause: reason,
    text: `${reason}: ${message}`,
    triedAt: at,
  };
}

/** What the kubelet says of a pod that it has rejected or evicted. */
function rejection(pod: KubeDocument): Trouble | undefined {
  const [reason, message] = ["reason", "message"].map((name) => dig(pod, "status", name));
  if (endOf(pod) !== "failed" || !reason) return undefined;
  const text = [reason, message].filter(Boolean).join(": ").trim();
  return { kind: isLasting(pod) ? "admission" : "attempt", cause: `${reason}`, text, triedAt: createdAt(pod), pod };
}

function podTroubles(pod: KubeDocument, events: readonly Event[], now: number): Trouble[] {
  if (endOf(pod) === "succeeded") return [];
  const rejected = rejection(pod);
  if (rejected) return [rejected];
  const scheduled = conditionOf(pod, "PodScheduled");
  if (hasStatus(scheduled, "False"))
    return [
      { kind: "slow", cause: "unscheduled", text: `it has no node: ${scheduled?.message ?? scheduled?.reason}`, pod },
    ];
  const troubles = containerTroubles({ pod, events, now });
  if (troubles.length > 0 || isTrue(pod, "Ready") || endOf(pod)) return troubles;
  if (dig(pod, "status", "phase") === "Pending") return [{ ...setupTrouble(events), pod }];
  const text = `${conditionOf(pod, "Ready")?.message ?? "it is not ready"}`;
  return [{ kind: "slow", cause: "unready", text, routine: true, pod }];
}

/** Its controller may not create a pod, as under a quota or a security policy. */
function refusal({ object, maker, pods, oldPods }: WorkloadPods, eventsOf: EventsOf): Trouble[] {
  if (readinessOf(object).state === "ready" || object.kind === "Pod") return [];
  // Only a ReplicaSet has a condition for it. An event stays after its cause has gone.
  const since = pods.reduce((latest, pod) => Math.max(latest, createdAt(pod) + 1000), writtenAt(object));
  const event = eventsOf(maker).findLast(({ reason, at }) => reason === "FailedCreate" && at >= since);
  const message = maker.kind === "ReplicaSet" ? trueCondition(maker, "ReplicaFailure")?.message : event?.message;
  if (!message) return [];
  // A pod that is stopping still counts against a quota.
  const mayPass = [...pods, ...oldPods].some(({ metadata }) => metadata.deletionTimestamp);
  const text = `a pod cannot be created: ${message}`;
  return [{ kind: mayPass ? "slow" : "admission", cause: "refused", text, triedAt: event?.at }];
}

/** The pods that can tell how the workload is doing, newest first. Evicted ones lie around long after they are replaced. */
export function tellingPods({ object, pods }: WorkloadPods): KubeDocument[] {
  const newestFirst = pods.toSorted((a, b) => createdAt(b) - createdAt(a));
  if (runsOnce(object)) return newestFirst;
  const staying = newestFirst.filter(({ metadata }) => !metadata.deletionTimestamp);
  const newest = staying.find((pod) => !endOf(pod));
  // Within one second, a successor counts once the kubelet has accepted it.
  const replacedUntil = newest ? createdAt(newest) + Number(containersOf(newest).length > 0) : 0;
  return staying.filter((pod) => !endOf(pod) || createdAt(pod) >= replacedUntil);
}

/** A restart is a trouble too, so `isFine` leaves out the pods that have been well for long enough since. */
export function troublesOf(
  workload: WorkloadPods,
  { eventsOf, now }: { readonly eventsOf: EventsOf; readonly now: number },
  isFine: (pod: KubeDocument) => boolean,
): Trouble[] {
  const pods = tellingPods(workload).filter((pod) => !isLasting(pod) || !isFine(pod));
  return [...refusal(workload, eventsOf), ...pods.flatMap((pod) => podTroubles(pod, eventsOf(pod), now))];
}
