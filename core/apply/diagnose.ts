// What an object's pods and events say about why it is not ready. Best effort: we may not be allowed to read them.
import type { Cluster } from "../kube/cluster";
import { dig, isObject, objectsIn } from "../model/json";
import type { KubeDocument } from "../model/object";
import { containersOf, failingLog } from "./container-log";

const MAX_SHOWN = 3;

function podTroubles(pod: KubeDocument): string[] {
  // A termination message is the container's own output, and may hold anything, so only the reason is shown.
  const states = containersOf(pod).flatMap(({ name, state }) => {
    const [waiting, ended] = [dig(state, "waiting"), dig(state, "terminated")];
    if (isObject(waiting))
      return [`container ${name}: ${[waiting.reason, waiting.message].filter(Boolean).join(": ")}`];
    return isObject(ended) && ended.exitCode !== 0
      ? [`container ${name}: ${ended.reason}, exit code ${ended.exitCode}`]
      : [];
  });
  const unscheduled = objectsIn(dig(pod, "status", "conditions")).filter(
    ({ type, status }) => type === "PodScheduled" && status === "False",
  );
  return [...states, ...unscheduled.map(({ message }) => `${message}`)].map(
    (trouble) => `pod ${pod.metadata.name}: ${trouble}`,
  );
}

/** A StatefulSet replaces its pods in order, and waits for ever for one that is broken on an old revision. */
function stuckPods(object: KubeDocument, pods: readonly KubeDocument[]): string[] {
  const wanted = object.kind === "StatefulSet" ? dig(object, "status", "updateRevision") : undefined;
  return pods
    .filter(
      (pod) => wanted && pod.metadata.labels?.["controller-revision-hash"] !== wanted && podTroubles(pod).length > 0,
    )
    .map(
      ({ metadata }) =>
        `pod ${metadata.name} is on an old revision, and is not replaced while it is unready: delete it`,
    );
}

export interface Diagnosis {
  readonly details: string[];
  /** The end of a failing container's log, under a heading. */
  readonly log: string[];
}

/** `mask` is for the log, which has to be masked before it is cut to length. */
export async function diagnose(
  cluster: Cluster,
  object: KubeDocument,
  mask: (text: string) => string,
): Promise<Diagnosis> {
  const { namespace } = object.metadata;
  const list = (kind: string, selector: object) =>
    cluster.list({ apiVersion: "v1", kind }, { namespace, ...selector }).catch(() => []);
  const labels = dig(object, "spec", "selector", "matchLabels");
  const labelSelector = isObject(labels)
    ? Object.entries(labels)
        .map((entry) => entry.join("="))
        .join()
    : "";
  const pods = object.kind === "Pod" ? [object] : labelSelector ? await list("Pod", { labelSelector }) : [];
  const uids = new Set([object, ...pods].map(({ metadata }) => metadata.uid));
  const events = (await list("Event", { fieldSelector: "type=Warning" }))
    .filter((event) => uids.has(dig(event, "involvedObject", "uid") as string))
    .map(({ reason, message }) => `event ${reason}: ${message}`);
  return {
    details: [
      ...pods.flatMap(podTroubles).slice(0, MAX_SHOWN),
      ...stuckPods(object, pods).slice(0, MAX_SHOWN),
      ...[...new Set(events)].slice(-MAX_SHOWN),
    ],
    log: await failingLog(cluster, pods, mask).catch(() => []),
  };
}
