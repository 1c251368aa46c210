// In a preview, Pulumi gives a dynamic resource that will be updated no outputs at all. Whatever is made from them
// would then show as an update too, and a workload as "may roll". A dry run tells what they will be.
import { isApiError } from "../core/kube";
import type { Cluster } from "../core/kube";
import { Draft, normalize, withoutCopies } from "../core/merge";
import { isHeld, marksOf, refOf, UNKNOWN, UserError, withMarks } from "../core/model";
import type { KubeDocument, Marks } from "../core/model";
import { RuleSet } from "../core/rules";
import type { Built } from "./build";
import { currentRun } from "./registrations";
import type { Destination } from "./settings";

const REVISION = "deployment.kubernetes.io/revision";

const clustersByRun = new WeakMap<object, Map<string, Cluster | undefined>>();

/** Resources that share a cluster share its discovery. */
function sharedCluster(destination: Destination): Cluster | undefined {
  const clusters = clustersByRun.get(currentRun()) ?? new Map<string, Cluster | undefined>();
  clustersByRun.set(currentRun(), clusters);
  const key = JSON.stringify([destination.settings.kubeconfig, destination.settings.context]);
  if (!clusters.has(key)) clusters.set(key, destination.cluster());
  return clusters.get(key);
}

async function dryRun({ sources: [source], destination }: Built, owner: string): Promise<KubeDocument | undefined> {
  const cluster = sharedCluster(destination);
  if (!cluster || !source) return undefined;
  const resource = await cluster.discovery.find(source.manifest);
  if (!resource) return undefined;
  const namespace = resource.namespaced ? source.manifest.metadata.namespace || destination.namespace() : undefined;
  const normalized = normalize(source, namespace);
  const { manifest } = normalized;
  const live = await cluster.get({ ...manifest, namespace, name: manifest.metadata.name });
  if (!live || marksOf(live).owner !== owner || isHeld(live)) return undefined;
  const marks = marksOf(live) as Marks;
  return cluster.apply(withMarks(manifest, marks), true).catch((error: unknown) => {
    if (!isApiError(error) || !error.denied) throw error;
    // A preview in CI may only read. The merge knows all but the defaults of what is new.
    const rules = new RuleSet(destination.settings).for(refOf(live));
    const { expected } = new Draft(normalized, undefined, live, rules);
    const { labels, annotations, ...fromServer } = live.metadata;
    const metadata = { ...fromServer, ...expected.metadata, generation: UNKNOWN as unknown as number };
    return withMarks({ ...expected, metadata }, marks);
  });
}

/**
 * The object of the resource with this id as up will leave it, without its status. Undefined if the server will not say.
 * What only the real write settles is `UNKNOWN`, which, unlike an unknown Output, lets `apply` run on the rest.
 */
export async function predictObject(built: Built, id: string): Promise<KubeDocument | undefined> {
  // The provider meets the same failure in its plan, and explains it there.
  const result = await dryRun(built, id).catch((error: unknown) =>
    error instanceof UserError ? undefined : Promise.reject(error as Error),
  );
  if (!result) return undefined;
  const { status, ...object } = withoutCopies(result);
  const { annotations } = object.metadata;
  const revised = annotations?.[REVISION] === undefined ? annotations : { ...annotations, [REVISION]: UNKNOWN };
  return { ...object, metadata: { ...object.metadata, annotations: revised, resourceVersion: UNKNOWN } };
}
