// In a preview, Pulumi gives a dynamic resource that will be updated no outputs at all. Whatever is made from them
// would then show as an update too, and a workload as "may roll". A dry run tells what they will be.
import type { Cluster } from "../core/kube";
import { UserError } from "../core/model";
import type { KubeDocument } from "../core/model";
import { predictUpdate } from "../core/plan";
import type { Built } from "./build";
import { currentRun } from "./registrations";
import type { Destination } from "./settings";

const clustersByRun = new WeakMap<object, Map<string, Cluster | undefined>>();

/** Resources that share a cluster share its discovery. */
function sharedCluster(destination: Destination): Cluster | undefined {
  const clusters = clustersByRun.get(currentRun()) ?? new Map<string, Cluster | undefined>();
  clustersByRun.set(currentRun(), clusters);
  const key = JSON.stringify([destination.settings.kubeconfig, destination.settings.context]);
  if (!clusters.has(key)) clusters.set(key, destination.cluster());
  return clusters.get(key);
}

/** The object of the resource with this id as up will leave it. Undefined if the server will not say. */
export async function predictObject(
  { sources: [source], destination }: Built,
  id: string,
): Promise<KubeDocument | undefined> {
  try {
    const cluster = sharedCluster(destination);
    return cluster && source && (await predictUpdate(cluster, source, id, destination));
  } catch (error) {
    // The provider meets the same failure in its plan, and explains it there.
    if (error instanceof UserError) return undefined;
    throw error;
  }
}
