import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../core/kube";
import type { JsonObject } from "../core/model";

interface Pod {
  metadata: { name: string; namespace: string };
  spec: { restartPolicy: string; containers: { name: string; image: string }[] };
  status: { startTime?: string };
}

/** Images choose their fate: one with "broken" in its name cannot be pulled, and one with "crash" exits 1. */
function statusOf(pod: Pod): JsonObject {
  const now = new Date().toISOString().replace(/\.\d+/, "");
  const has = (word: string) => pod.spec.containers.some(({ image }) => image.includes(word));
  const runsOnce = pod.spec.restartPolicy !== "Always";
  let [phase, state]: [string, JsonObject] = ["Running", { running: { startedAt: now } }];
  if (has("broken")) {
    [phase, state] = ["Pending", { waiting: { reason: "ImagePullBackOff", message: "Back-off pulling image" } }];
  } else if (has("crash")) {
    [phase, state] = runsOnce
      ? ["Failed", { terminated: { exitCode: 1, reason: "Error" } }]
      : ["Running", { waiting: { reason: "CrashLoopBackOff" } }];
  } else if (runsOnce) {
    [phase, state] = ["Succeeded", { terminated: { exitCode: 0, reason: "Completed" } }];
  }
  const ready = "running" in state;
  // No pod IP: without endpoints, the API server has nothing outside loopback to dial.
  return {
    phase,
    startTime: now,
    conditions: [{ type: "Ready", status: ready ? "True" : "False", lastTransitionTime: now }],
    containerStatuses: pod.spec.containers.map(({ name, image }) => ({ name, image, ready, state, restartCount: 0 })),
  };
}

/** Stands in for the kubelet by setting pod status, which lets the real controllers finish rollouts and Jobs. */
export async function runKubelet(client: Client): Promise<never> {
  for (; ; await sleep(150)) {
    const list = await client
      .request<{ items: Pod[] }>("GET", "/api/v1/pods", {
        query: { fieldSelector: "status.phase=Pending", resourceVersion: "0" },
      })
      .catch(() => ({ items: [] }));
    await Promise.allSettled(
      list.items
        .filter((pod) => !pod.status.startTime)
        .map((pod) =>
          client.request("PATCH", `/api/v1/namespaces/${pod.metadata.namespace}/pods/${pod.metadata.name}/status`, {
            query: { fieldManager: "kubelet" },
            contentType: "application/merge-patch+json",
            body: { status: statusOf(pod) },
          }),
        ),
    );
  }
}
