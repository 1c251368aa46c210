// What the stack's stored state says about all of its resources.
import type { PulumiKubernetesObject } from "./pulumi-kubernetes";
import { groupKind } from "./object";
import type { Ref } from "./object";
import type { CustomTimeouts } from "./program";
import type { Settings } from "./settings";
import { isSameCluster } from "./state";
import type { ClusterId, PublicRecord } from "./state";

/** One of our resources. */
export interface InventoryResource {
  readonly urn: string;
  readonly name: string;
  /** The value of its objects' owner label. */
  readonly owner: string;
  readonly cluster: ClusterId;
  /** Those of objects that hold a secret come without what was applied. */
  readonly records: PublicRecord[];
  readonly protect: boolean;
  readonly customTimeouts?: CustomTimeouts;
  /** The settings in its args. */
  readonly ownSettings: Settings;
  /** The names of those that are missing from `ownSettings`, since they are encrypted. */
  readonly encryptedSettings?: string[];
  /** Its kubeconfig came from its args, and not from stack config. */
  readonly ownKubeconfig: boolean;
  /** The CRDs that it installed from a chart's `crds/`. */
  readonly chartCrds: string[];
}

/** A resource that was being written when Pulumi was killed. */
export interface InterruptedResource {
  /** What it declared. A ref has the namespace that the program gave, if any. */
  readonly refs: Ref[];
  readonly ownSettings: Settings;
}

export interface StackInventory {
  readonly resources: InventoryResource[];
  readonly interrupted: InterruptedResource[];
  /** The objects of pulumi-kubernetes resources. */
  readonly pulumiKubernetes: PulumiKubernetesObject[];
}

export function spansClusters(inventory: StackInventory | undefined): boolean {
  const [first, ...rest] = inventory?.resources ?? [];
  return first !== undefined && rest.some(({ cluster }) => !isSameCluster(cluster, first.cluster));
}

/** The resource that a killed run was writing this object for. One that named no namespace may have meant any. */
export function interruptedWriteOf(inventory: StackInventory | undefined, ref: Ref): InterruptedResource | undefined {
  const mayBeIt = (other: Ref) =>
    groupKind(other) === groupKind(ref) &&
    other.name === ref.name &&
    (!other.namespace || !ref.namespace || other.namespace === ref.namespace);
  return inventory?.interrupted.find(({ refs }) => refs.some(mayBeIt));
}
