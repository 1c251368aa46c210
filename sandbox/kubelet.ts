import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../core/kube";
import { statusOf } from "./pod-status";
import type { Pod } from "./pod-status";

/** A Job fails once its pod has restarted `backoffLimit` times, and that is 6 by default. */
const MAX_RESTARTS = 7;

async function start(client: Client, pod: Pod): Promise<void> {
  const { namespace, name, uid } = pod.metadata;
  for (let restarts = 1; restarts <= MAX_RESTARTS; restarts++) {
    const status = statusOf(pod, restarts);
    await client.request("PATCH", `/api/v1/namespaces/${namespace}/pods/${name}/status`, {
      query: { fieldManager: "kubelet" },
      contentType: "application/merge-patch+json",
      body: { metadata: { uid }, status },
    });
    const hasCrashed = [...status.initContainerStatuses, ...status.containerStatuses].some((one) => one.restartCount);
    if (!hasCrashed || pod.spec.restartPolicy !== "OnFailure") return;
    await sleep(1000);
  }
}

/** Stands in for the kubelet by setting pod status, which lets the real controllers finish rollouts and Jobs. */
export async function runKubelet(client: Client): Promise<never> {
  const starting = new Set<string>();
  for (; ; await sleep(150)) {
    const list = await client
      .request<{ items: Pod[] }>("GET", "/api/v1/pods", {
        query: { fieldSelector: "status.phase=Pending", resourceVersion: "0" },
      })
      .catch(() => ({ items: [] }));
    for (const pod of list.items.filter(({ metadata, status }) => !status.startTime && !starting.has(metadata.uid))) {
      starting.add(pod.metadata.uid);
      // The cached list may still have the pod for a moment after its status is set.
      void start(client, pod)
        .then(() => sleep(5000))
        .catch(() => undefined)
        .finally(() => starting.delete(pod.metadata.uid));
    }
  }
}
