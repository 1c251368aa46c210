// A program as it travels from the SDK to the provider. Pulumi stores it as the resource's inputs.
import { hasSecrets, refOf } from "../../core";
import type { Program, Ref } from "../../core";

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
