// What one resource of a program declares.
import type { Settings } from "./settings";
import type { Pointer } from "./json";
import type { KubeDocument } from "./object";
import type { ObjectPlan } from "./plan";
import type { ChartOrigin, Release } from "./release";
import type { SecretPath } from "./path";

export interface Desired {
  readonly manifest: KubeDocument;
  /** The parts of the manifest that are secret. */
  readonly secrets?: Pointer[];
  /** Stored encrypted as a whole, since it may hold secrets in a form that `secrets` does not show. */
  readonly sensitive?: boolean;
  /** Where it came from: `k8s/web.yaml:12`. */
  readonly origin?: string;
  /** Its name ends in a hash of its content. */
  readonly hashed?: boolean;
  /** A CRD from a chart's `crds/`, or the chart's Namespace. It is never deleted. False for a CRD among its templates. */
  readonly keep?: boolean;
  /** For an object of a Helm release. */
  readonly chart?: ChartOrigin;
  /** In place of `secrets`, where the planner declares an object as it was last applied. */
  readonly recordedSecrets?: SecretPath[];
  /** Lower stages are applied first. */
  readonly stage?: number;
  /** Its name was generated for the Pulumi resource of this name, and the first one generated stays. */
  readonly autonamed?: string;
}

/** Pulumi's resource option, in seconds. */
export type CustomTimeouts = Partial<Record<"create" | "update" | "delete", number>>;

export interface Program {
  readonly urn: string;
  /** `organization/project/stack` */
  readonly stackName: string;
  /** A `KubeObject`, whose live object is an output. */
  readonly single: boolean;
  /** A companion resource prunes what is dropped. Otherwise a new name replaces the resource. */
  readonly pruned: boolean;
  readonly protect: boolean;
  readonly customTimeouts?: CustomTimeouts;
  /** A `Patch`. One that depends on other resources may be of an object that those are yet to make. */
  readonly patch?: { readonly hasDependencies: boolean };
  readonly objects: Desired[];
  readonly releases?: Release[];
  /** Helm hooks among its plain sources that are not applied. */
  readonly skippedHooks?: ObjectPlan[];
  /** Stand-ins for objects, or whole sources, whose identity is not known yet. */
  readonly unknown?: ObjectPlan[];
  readonly stackSettings: Settings;
  readonly ownSettings: Settings;
  /** Which of `ownSettings` are secret. */
  readonly secretSettings?: string[];
  /** A path or the contents. Kept apart from the settings, as it is always secret. */
  readonly kubeconfig?: string;
  /** It came from the resource's args, and not from stack config. */
  readonly ownKubeconfig: boolean;
}

export function hasSecrets(object: { secrets?: unknown[]; sensitive?: boolean }): boolean {
  return object.sensitive === true || (object.secrets?.length ?? 0) > 0;
}
