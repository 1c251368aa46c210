// What a chart needs to know of the stack around its resource, before Pulumi has heard of that resource.
import * as pulumi from "@pulumi/pulumi";
import { isCrd } from "../../core/kinds";
import type { Cluster } from "../../core/kube";
import type { KubeDocument, State } from "../../core/model";
import type { Source } from "../../core/sources";
import { speedUpLongStrings } from "../../provider/engine/long-strings";
import { decodeState } from "../../provider/stored/outputs";
import type { Outputs } from "../../provider/stored/outputs";
import { currentRun, lineage } from "../registrations";
import { peek } from "../resolver";

/** What the resources that one depends on bring to the cluster. */
export interface Prerequisites {
  readonly crds: KubeDocument[];
  /** This is a preview, and some of them do not exist yet. */
  readonly areMissing: boolean;
}

export interface StackAround {
  /**
   * Resolves once what `dependsOn` names has been created. Pulumi waits for that before it calls the provider, which is
   * too late for a chart: its `lookup` and `.Capabilities` ask the cluster while the inputs are made.
   */
  readonly prerequisites: () => Promise<Prerequisites>;
  /** The resource's state from before this run. Undefined if it has none, or Pulumi will not tell. */
  readonly previousState: () => Promise<State | undefined>;
  /** The run's first connection to the same cluster as the same user, so that a login plugin runs once for all charts. */
  readonly shared: (cluster: Cluster) => Cluster;
}

const crdsByResource = new WeakMap<pulumi.Resource, KubeDocument[]>();

/** Lets the charts that depend on this resource count on its CRDs, which a preview does not create. */
export function announceCrds(resource: pulumi.Resource, sources: readonly Source[]): void {
  crdsByResource.set(resource, sources.map(({ manifest }) => manifest).filter(isCrd));
}

/** The member by which Pulumi, too, finds what a dependency on a component means. */
type Parent = pulumi.Resource & { __childResources?: Set<pulumi.Resource> };

const childrenOf = (resource: Parent) =>
  pulumi.ComponentResource.isInstance(resource) ? [...((resource as Parent).__childResources ?? [])] : [];

async function resourcesIn(dependsOn: unknown): Promise<pulumi.Resource[]> {
  const { inner } = await peek(pulumi.output(dependsOn ?? []));
  return [inner].flat().filter(pulumi.Resource.isInstance);
}

/** The CRDs of all that Pulumi creates before this resource: what it and its parents depend on, and so on. */
async function crdsBefore(self: pulumi.Resource): Promise<KubeDocument[]> {
  const earlier = new Set([self]);
  for (const resource of earlier) {
    // One that is not built yet has nothing to tell, and its `dependsOn` may be waiting for this very resource.
    const isSettled = resource === self || crdsByResource.has(resource);
    for (const level of isSettled ? lineage(resource) : []) {
      if (level.custom) earlier.add(level.resource);
      for (const dependency of await resourcesIn(level.opts.dependsOn)) earlier.add(dependency);
    }
    for (const child of childrenOf(resource)) earlier.add(child);
  }
  return [...earlier].flatMap((resource) => crdsByResource.get(resource) ?? []);
}

async function prerequisitesOf(self: pulumi.Resource, dependsOn: unknown): Promise<Prerequisites> {
  const exists = async (resource: pulumi.Resource): Promise<boolean> => {
    if (resource === self) return true;
    await peek(resource.urn);
    if (pulumi.CustomResource.isInstance(resource)) return typeof (await peek(resource.id)).inner === "string";
    return allExist(childrenOf(resource));
  };
  const allExist = async (resources: pulumi.Resource[]) => (await Promise.all(resources.map(exists))).every(Boolean);
  const areMissing = !(await allExist(await resourcesIn(dependsOn))) && pulumi.runtime.isDryRun();
  return { crds: await crdsBefore(self), areMissing };
}

type OutputsByUrn = Record<string, { outputs?: Partial<Outputs> } | undefined>;
const outputsByRun = new WeakMap<object, Promise<OutputsByUrn>>();

/**
 * The engine crashes if it is asked for the outputs of a stack that has never been saved. Any call to its built-in
 * provider registers that provider, which has an id only once it has been saved in the state.
 */
async function hasSavedState(): Promise<boolean> {
  const urn = `urn:pulumi:${pulumi.getStack()}::${pulumi.getProject()}::pulumi:providers:pulumi::default`;
  const { id } = (await pulumi.runtime.invoke("pulumi:pulumi:getResource", { urn })) as { id?: unknown };
  const savesAtEnd = Boolean(process.env.PULUMI_SKIP_CHECKPOINTS) && !pulumi.runtime.isDryRun();
  return typeof id === "string" && id !== "" && !savesAtEnd;
}

/** The engine reads and decrypts them, so this needs no CLI, passphrase or `--show-secrets`. */
async function readStoredOutputs(): Promise<OutputsByUrn> {
  if (!(await hasSavedState())) return {};
  // The answer holds the state of every resource, which may be large.
  speedUpLongStrings(require.resolve("@pulumi/pulumi"));
  const stackName = [pulumi.getOrganization(), pulumi.getProject(), pulumi.getStack()].join("/");
  const answer: unknown = await pulumi.runtime.invoke("pulumi:pulumi:readStackResourceOutputs", { stackName });
  return (answer as { outputs: OutputsByUrn }).outputs;
}

function storedOutputs(): Promise<OutputsByUrn> {
  const reading = outputsByRun.get(currentRun()) ?? readStoredOutputs();
  outputsByRun.set(currentRun(), reading);
  return reading;
}

/** Those of the stack's resources that Pulumi will tell of. */
export async function previousStates(): Promise<State[]> {
  const urns = Object.keys(await storedOutputs().catch(() => ({})));
  return (await Promise.all(urns.map(previousStateOf))).flatMap((state) => state ?? []);
}

async function previousStateOf(urn: string): Promise<State | undefined> {
  try {
    const outputs = (await storedOutputs())[urn]?.outputs;
    if (!outputs?.__state) return undefined;
    return decodeState({
      ...outputs,
      __secrets: pulumi.runtime.unwrapRpcSecret(outputs.__secrets) as string,
    } as Outputs);
  } catch {
    // The provider reports a state that cannot be read.
    return undefined;
  }
}

const clustersByRun = new WeakMap<object, Map<string, Cluster>>();

function shared(cluster: Cluster): Cluster {
  const clusters = clustersByRun.get(currentRun()) ?? new Map<string, Cluster>();
  const key = JSON.stringify(cluster.client.connection);
  const first = clusters.get(key) ?? cluster;
  clustersByRun.set(currentRun(), clusters.set(key, first));
  return first;
}

export function stackAround(resource: pulumi.Resource, urn: string, dependsOn: unknown): StackAround {
  return {
    prerequisites: () => prerequisitesOf(resource, dependsOn),
    previousState: () => previousStateOf(urn),
    shared,
  };
}
