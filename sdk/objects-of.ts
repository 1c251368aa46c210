// Policies never see inputs named `__…`, and Pulumi's diff prints any other in full unless it is secret. So each resource
// has a secret copy of its manifests, compressed so that the state does not double.
import { gunzipSync, gzipSync } from "node:zlib";
import * as pulumi from "@pulumi/pulumi";
import { looksNamespaced, UNKNOWN, UNKNOWN_TEXT } from "../core";
import type { KubeDocument } from "../core";
import type { Fields } from "./args";
import type { Built } from "./build";

/** An object as the program declares it. */
export interface DeclaredObject extends Fields {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Fields & { readonly name: string; readonly namespace?: string };
}

/** Tells it from an input of that name on a resource that is not ours. */
const PREFIX = "kubesteady:";

/** @internal The input `objects.manifests`. */
export function packManifests({ sources, program, destination }: Built): string {
  const { namespace } = destination.settings;
  const place = (manifest: KubeDocument) =>
    namespace && looksNamespaced(manifest) && !manifest.metadata.namespace
      ? { ...manifest, metadata: { ...manifest.metadata, namespace } }
      : manifest;
  const hooks = program.releases?.flatMap((release) => release.hooks) ?? [];
  const manifests = [...sources, ...hooks].map(({ manifest }) => manifest).filter(({ kind }) => kind !== UNKNOWN);
  const text = JSON.stringify(manifests.map(place)).replaceAll(UNKNOWN, UNKNOWN_TEXT);
  return `${PREFIX}${gzipSync(text, { level: 1 }).toString("base64")}`;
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
  if (typeof packed !== "string" || !packed.startsWith(PREFIX)) return [];
  return JSON.parse(gunzipSync(Buffer.from(packed.slice(PREFIX.length), "base64")).toString()) as DeclaredObject[];
}
