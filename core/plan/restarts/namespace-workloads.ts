// Finds the workloads of a namespace that may use its config, whoever deployed them.
import { ownerRefsOf } from "../../graph/owners";
import { RELOADED_TYPES } from "../../kinds/reloader";
import type { Cluster } from "../../kube/cluster";
import { catchApiError, isApiError } from "../../kube/errors";
import type { KubeDocument, Type } from "../../model/object";

interface Found {
  readonly workloads: KubeDocument[];
  /** The kinds that we may not list, and that may have pods here. */
  readonly unlisted: Type[];
}

function mayRun({ kind }: Type, pod: KubeDocument): boolean {
  if (kind === "Rollout") return pod.metadata.labels?.["rollouts-pod-template-hash"] !== undefined;
  return ownerRefsOf(pod).some((owner) => owner.kind === (kind === "Deployment" ? "ReplicaSet" : kind));
}

async function search(cluster: Cluster, namespace: string | undefined): Promise<Found> {
  const lists = await Promise.all(RELOADED_TYPES.map((type) => catchApiError(cluster.list(type, { namespace }))));
  const workloads = lists.flatMap((list) => (isApiError(list) ? [] : list));
  const denied = RELOADED_TYPES.filter((_, index) => isApiError(lists[index]));
  if (denied.length === 0) return { workloads, unlisted: [] };
  // A kind with no pods here has nothing to restart.
  const pods = await catchApiError(cluster.list({ apiVersion: "v1", kind: "Pod" }, { namespace, metadataOnly: true }));
  return { workloads, unlisted: denied.filter((type) => isApiError(pods) || pods.some((pod) => mayRun(type, pod))) };
}

/** Resources share a search until the next write. */
export class NamespaceWorkloads {
  private readonly searches = new Map<
    string | undefined,
    { cluster: Cluster; writes: number; found: Promise<Found> }
  >();

  in(cluster: Cluster, namespace: string | undefined): Promise<Found> {
    const earlier = this.searches.get(namespace);
    if (earlier?.cluster === cluster && earlier.writes === cluster.writes) return earlier.found;
    const found = search(cluster, namespace);
    this.searches.set(namespace, { cluster, writes: cluster.writes, found });
    return found;
  }
}
