// The status that a kubelet would report for a pod, without running it.
import { randomBytes } from "node:crypto";
import type { JsonObject } from "../core/model";

interface Container {
  name: string;
  image: string;
  restartPolicy?: string;
}

export interface Pod {
  metadata: { name: string; namespace: string; uid: string };
  spec: { restartPolicy: string; containers: Container[]; initContainers?: Container[] };
  status: { startTime?: string; phase?: string; containerStatuses?: Container[] };
}

interface ContainerStatus extends JsonObject {
  ready: boolean;
  restartCount: number;
  state: { waiting?: JsonObject; running?: JsonObject; terminated?: { exitCode: number } };
}

const timestamp = () => new Date().toISOString().replace(/\.\d+/, "");

const waiting = ({ name, image }: Container, why: JsonObject): ContainerStatus => ({
  ...{ name, image, imageID: "", restartCount: 0, ready: false, started: false },
  state: { waiting: why },
});

/** Images choose their fate: one with "broken" in its name cannot be pulled, and one with "crash" exits 1. */
function run(container: Container, restartPolicy: string, restarts: number): ContainerStatus {
  const { name, image } = container;
  if (image.includes("broken")) {
    const message = `Back-off pulling image "${image}": ErrImagePull: failed to pull and unpack image "${image}": not found`;
    return waiting(container, { reason: "ImagePullBackOff", message });
  }
  const now = timestamp();
  const containerID = `containerd://${randomBytes(32).toString("hex")}`;
  const status = { name, image, imageID: image, containerID, restartCount: 0, ready: false, started: false };
  const ended = (exitCode: number, reason: string) => ({
    terminated: { exitCode, reason, startedAt: now, finishedAt: now, containerID },
  });
  if (!image.includes("crash")) {
    return restartPolicy === "Always"
      ? { ...status, ready: true, started: true, state: { running: { startedAt: now } } }
      : { ...status, state: ended(0, "Completed") };
  }
  if (restartPolicy === "Never") return { ...status, state: ended(1, "Error") };
  const state = {
    waiting: { reason: "CrashLoopBackOff", message: `back-off 10s restarting failed container=${name}` },
  };
  return { ...status, restartCount: restarts, state, lastState: ended(1, "Error") };
}

function phaseOf(containers: ContainerStatus[], initContainers: ContainerStatus[]): string {
  if (initContainers.some(({ state }) => state.terminated?.exitCode)) return "Failed";
  if (containers.some(({ containerID }) => !containerID)) return "Pending";
  if (containers.some(({ state }) => !state.terminated)) return "Running";
  return containers.some(({ state }) => state.terminated?.exitCode) ? "Failed" : "Succeeded";
}

/** `restarts` is the count for the containers that crash. */
export function statusOf({ spec }: Pod, restarts: number) {
  let initialized = true;
  const inTurn = (container: Container, restartPolicy: string) =>
    initialized ? run(container, restartPolicy, restarts) : waiting(container, { reason: "PodInitializing" });
  const initContainerStatuses = (spec.initContainers ?? []).map((container) => {
    const status = inTurn(
      container,
      container.restartPolicy ?? (spec.restartPolicy === "Never" ? "Never" : "OnFailure"),
    );
    initialized = status.ready || status.state.terminated?.exitCode === 0;
    return { ...status, ready: initialized };
  });
  const containerStatuses = spec.containers.map((container) => inTurn(container, spec.restartPolicy));
  const ready = containerStatuses.every((status) => status.ready);
  const now = timestamp();
  const conditions = Object.entries({
    Initialized: initialized,
    Ready: ready,
    ContainersReady: ready,
    PodScheduled: true,
  });
  // No pod IP: without endpoints, the API server has nothing outside loopback to dial.
  return {
    phase: phaseOf(containerStatuses, initContainerStatuses),
    startTime: now,
    conditions: conditions.map(([type, holds]) => ({
      type,
      status: holds ? "True" : "False",
      lastTransitionTime: now,
    })),
    initContainerStatuses,
    containerStatuses,
  };
}
