import * as pulumi from "@pulumi/pulumi";
import { combine, decodeProgram, looksNamespaced, UNKNOWN, UNKNOWN_TEXT } from "../core";
import type { Inputs } from "../core";
import type { Fields } from "./args";

/** An object as the program declares it. */
export interface DeclaredObject extends Fields {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Fields & { readonly name: string; readonly namespace?: string };
}

const open = (value: unknown) => pulumi.runtime.unwrapRpcSecret(value) as unknown;

/**
 * The manifests of one of our resources, from the `props` that a policy is given or the `inputs` that a mock is given.
 * Any other resource has none. Secrets are in the clear, and what a preview does not know yet reads "[unknown]".
 */
export function objectsOf(props: object | undefined): DeclaredObject[] {
  const { objects, __problem, ...flat } = (props ?? {}) as Record<string, unknown>;
  if (typeof __problem === "string") throw new Error(__problem);
  const { __program, __secrets } = (open(objects) ?? flat) as Partial<Record<string, unknown>>;
  if (typeof __program !== "string") return [];
  const program = decodeProgram({ __program, __secrets: open(__secrets) } as Inputs);
  const { namespace } = combine(program.stackSettings, program.ownSettings);
  return program.objects.map(({ manifest }) => {
    const placed = namespace && looksNamespaced(manifest) && !manifest.metadata.namespace;
    const object = placed ? { ...manifest, metadata: { ...manifest.metadata, namespace } } : manifest;
    return JSON.parse(JSON.stringify(object).replaceAll(UNKNOWN, UNKNOWN_TEXT)) as DeclaredObject;
  });
}
