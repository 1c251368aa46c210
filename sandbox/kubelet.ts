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

const BARE = "!pod-template-hash,!controller-revision-hash,!job-name";

const hasNewImage = ({ spec, status }: Pod) =>
  status.phase !== "Succeeded" &&
  status.phase !== "Failed" &&
  spec.containers.some(({ name, image }) =>
    status.containerStatuses?.some((one) => one.name === name && one.image !== image),
  );

/** The pods that are new, and those of no workload whose containers have to start again. */
async function findWork(client: Client): Promise<Pod[]> {
  const list = (selector: Record<string, string>) =>
    client.request<{ items: Pod[] }>("GET", "/api/v1/pods", { query: { ...selector, resourceVersion: "0" } }).then(
      ({ items }) => items,
      () => [],
    );
  const [pending, bare] = await Promise.all([
    list({ fieldSelector: "status.phase=Pending" }),
    list({ labelSelector: BARE }),
  ]);
  return [...pending.filter(({ status }) => !status.startTime), ...bare.filter(hasNewImage)];
}

/** Stands in for the kubelet by setting pod status, which lets the real controllers finish rollouts and Jobs. */
export async function runKubelet(client: Client): Promise<never> {
  const starting = new Set<string>();
  for (; ; await sleep(150)) {
    for (const pod of (await findWork(client)).filter(({ metadata }) => !starting.has(metadata.uid))) {
      starting.add(pod.metadata.uid);
      // The cached list may still have the pod for a moment after its status is set.
      void start(client, pod)
        .then(() => sleep(5000))
        .catch(() => undefined)
        .finally(() => starting.delete(pod.metadata.uid));
    }
  }
}
