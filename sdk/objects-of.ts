// What policies and mocks can see of a resource.
import * as pulumi from "@pulumi/pulumi";
import { looksNamespaced } from "../core/kinds";
import { UNKNOWN } from "../core/model";
import type { KubeDocument } from "../core/model";
import { UNKNOWN_TEXT } from "../core/secrets";
import { decodeManifests } from "../provider/stored/inputs";
import type { ForPolicies } from "../provider/stored/inputs";
import type { Fields } from "./args";
import type { Built } from "./build";

/** An object as the program declares it. */
export interface DeclaredObject extends Fields {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Fields & { readonly name: string; readonly namespace?: string };
}

/** @internal */
export function forPolicies({ sources, program, destination }: Built): ForPolicies {
  const named = new Set(program.objects.map(({ manifest }) => manifest));
  const hooks = program.releases?.flatMap((release) => release.hooks) ?? [];
  return {
    others: [...sources, ...hooks]
      .map(({ manifest }) => manifest)
      .filter((manifest) => !named.has(manifest) && manifest.kind !== UNKNOWN),
    namespace: destination.settings.namespace,
  };
}

function inNamespace(manifest: KubeDocument, namespace: string | undefined): KubeDocument {
  if (!namespace || !looksNamespaced(manifest) || manifest.metadata.namespace) return manifest;
  return { ...manifest, metadata: { ...manifest.metadata, namespace } };
}

/** A mock is given secrets in their wire form. */
const inputAt = (holder: unknown, key: string) =>
  pulumi.runtime.unwrapRpcSecret((holder as Record<string, unknown> | undefined)?.[key]) as unknown;

/**
 * The manifests of one of our resources, from the `props` that a policy is given or the `inputs` that a mock is given.
 * Any other resource has none. Secrets are in the clear, and what a preview does not know yet reads "[unknown]".
 */
export function objectsOf(props: object | undefined): DeclaredObject[] {
  const problem = inputAt(props, "__problem");
  if (typeof problem === "string") throw new Error(problem);
  const packed = inputAt(inputAt(props, "objects"), "manifests");
  const decoded = typeof packed === "string" ? decodeManifests(packed) : undefined;
  if (!decoded) return [];
  return [...decoded.objects.map(({ manifest }) => manifest), ...decoded.others].map((manifest) => {
    const text = JSON.stringify(inNamespace(manifest, decoded.namespace));
    return JSON.parse(text.replaceAll(UNKNOWN, UNKNOWN_TEXT)) as DeclaredObject;
  });
}
