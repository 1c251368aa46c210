// Reading a pod's status and its events. Times are in milliseconds, by the cluster's clock.
import { isJob } from "../kinds/kinds";
import { dig, objectsIn } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { KubeDocument } from "../model/object";

/** 0 if there is none. */
export const timeOf = (timestamp: Json | undefined) => Date.parse(`${timestamp}`) || 0;
export const createdAt = (object: KubeDocument) => timeOf(dig(object, "metadata", "creationTimestamp"));

/** When anything but its status was last written. */
export function writtenAt(object: KubeDocument): number {
  const writes = objectsIn(dig(object, "metadata", "managedFields")).filter((entry) => entry.subresource !== "status");
  return Math.max(createdAt(object), ...writes.map(({ time }) => timeOf(time)));
}

export interface Container {
  readonly name: string;
  readonly spec: JsonObject;
  readonly status: JsonObject;
  /** A sidecar is an init container that keeps running. */
  readonly role: "container" | "init container" | "sidecar";
}

/** Those that the kubelet has reported on, in the order in which they start. */
export function containersOf(pod: KubeDocument): Container[] {
  return ["initContainer", "container"].flatMap((list) =>
    objectsIn(dig(pod, "status", `${list}Statuses`)).map((status): Container => {
      const spec = objectsIn(dig(pod, "spec", `${list}s`)).find(({ name }) => name === status.name) ?? {};
      const role = list === "container" ? list : spec.restartPolicy === "Always" ? "sidecar" : "init container";
      return { name: `${status.name}`, spec, status, role };
    }),
  );
}

/** 0 unless it is running. */
export const startedAt = ({ status }: Container) => timeOf(dig(status, "state", "running", "startedAt"));

/** Whether it is meant to run for good, unlike a Job's. */
export const isLasting = (pod: KubeDocument) => (dig(pod, "spec", "restartPolicy") ?? "Always") === "Always";

/** A Job, or a Pod that is like one. */
export const runsToEnd = (workload: KubeDocument) => isJob(workload) || !isLasting(workload);

export interface Event {
  readonly reason: string;
  readonly message: string;
  readonly container?: string;
  readonly count: number;
  /** When it last happened. */
  readonly at: number;
}

/** The events about an object, oldest first. */
export type EventsOf = (object: KubeDocument) => readonly Event[];

export function parseEvent(event: KubeDocument): Event {
  return {
    reason: `${event.reason}`,
    message: `${event.message ?? ""}`.trim(),
    container: /\{(.*)\}/.exec(`${dig(event, "involvedObject", "fieldPath")}`)?.[1],
    count: Number(event.count ?? dig(event, "series", "count") ?? 1),
    at: timeOf(event.lastTimestamp ?? dig(event, "series", "lastObservedTime") ?? event.eventTime) || createdAt(event),
  };
}

/** The last time that a probe of this type failed. The kubelet tells of that only in an event. */
export const probeFailure = (events: readonly Event[], { name }: Container, type: RegExp) =>
  events.findLast(
    ({ reason, container, message }) => reason === "Unhealthy" && container === name && type.test(message),
  );

/** A probe that passes leaves no trace. So one that has failed is failing until its next turn has gone by in silence. */
export function livenessFailsUntil(container: Container, events: readonly Event[]): number {
  const failure = probeFailure(events, container, /^Liveness/);
  if (!failure) return 0;
  const seconds = (name: string, usual: number) => Number(dig(container.spec, "livenessProbe", name) ?? usual) * 1000;
  const firstTurn = startedAt(container) + seconds("initialDelaySeconds", 0);
  // Timestamps lack their fractions of a second, and an event takes a moment to arrive.
  return Math.max(failure.at, firstTurn) + seconds("periodSeconds", 10) + seconds("timeoutSeconds", 1) + 2000;
}
