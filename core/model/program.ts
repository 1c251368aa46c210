// What the SDK sends to the provider. Pulumi stores it as the resource's inputs.
import type { Settings } from "./settings";
import type { Pointer } from "./json";
import type { KubeDocument, Ref } from "./object";
import { refOf } from "./object";
import type { ObjectPlan } from "./plan";
import type { ChartOrigin, Release } from "./release";
import type { SecretPath } from "./state";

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
  /** A CRD from a chart's `crds/`, which is never deleted. False for a CRD among its templates. */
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

export interface Program {
  readonly urn: string;
  /** `organization/project/stack` */
  readonly stackName: string;
  /** A `KubeObject`, whose live object is an output. */
  readonly single: boolean;
  /** A companion resource prunes what is dropped. Otherwise a new name replaces the resource. */
  readonly pruned: boolean;
  readonly protect: boolean;
  /** A `Patch`. One that depends on other resources may be of an object that those are yet to make. */
  readonly patch?: { readonly hasDependencies: boolean };
  readonly objects: Desired[];
  readonly releases?: Release[];
  /** Stand-ins for objects, or whole sources, whose identity is not known yet. */
  readonly unknown?: ObjectPlan[];
  readonly stackSettings: Settings;
  readonly ownSettings: Settings;
  /** A path or the contents. Kept apart from the settings, as it is always secret. */
  readonly kubeconfig?: string;
  /** It came from the resource's args, and not from stack config. */
  readonly ownKubeconfig: boolean;
}

/** Pulumi is much faster with one string than with maps. */
export interface EncodedProgram {
  readonly __program: string;
  readonly __secrets: string;
}

/**
 * Pulumi's diff leaves out properties named `__…`, but older versions name a changed one at the top beside the resource.
 * Earlier releases stored the program there.
 */
export type Inputs = { readonly objects: EncodedProgram } | EncodedProgram;

/** Sent along with the inputs, and taken off by `check` before Pulumi stores them. */
export interface Transient {
  readonly __preview?: boolean;
  /** Why the program's arguments are unusable. Reported by the provider, which can do so without a stack trace. */
  readonly __problem?: string;
  /** Carries the dependencies of the Outputs that went into the strings. */
  readonly __after?: unknown;
  /** For a companion resource: a `DeclaredByResource[]` as JSON, of the program's other resources. */
  readonly __declared?: string;
}

/** What one resource declares. A ref has the namespace that the program gave, if any. */
export interface DeclaredByResource {
  readonly urn: string;
  readonly refs: Ref[];
}

export interface PrunerInputs {
  /** The URN of the set. */
  readonly __prunes: string;
}

export function hasSecrets(object: { secrets?: unknown[]; sensitive?: boolean }): boolean {
  return object.sensitive === true || (object.secrets?.length ?? 0) > 0;
}

export function encodeProgram({ objects, kubeconfig, releases, ...rest }: Program): { objects: EncodedProgram } {
  const encoded = {
    __program: JSON.stringify({
      ...rest,
      objects: objects.filter((object) => !hasSecrets(object)),
      // Names are never secret. After a killed run, they tell what it may have written.
      secretRefs: objects.filter(hasSecrets).map(({ manifest }) => refOf(manifest)),
    }),
    __secrets: JSON.stringify({ kubeconfig, releases, objects: objects.filter(hasSecrets) }),
  };
  return { objects: encoded };
}

export function decodeProgram(inputs: Inputs): Program {
  const { __program, __secrets } = "objects" in inputs ? inputs.objects : inputs;
  const plain = JSON.parse(__program) as Program;
  const secret = JSON.parse(__secrets) as Pick<Program, "kubeconfig" | "releases" | "objects">;
  return { ...plain, ...secret, objects: [...plain.objects, ...secret.objects] };
}
