// The resources of pulumi-kubernetes in a stack's state.
import type { PulumiKubernetesObject } from "../../core/model";
import type { StateResource } from "./deployment";

/** Its `kubernetes:` config keys that say where objects go. Ours have the same names. */
export const PULUMI_KUBERNETES_SETTINGS = ["kubeconfig", "context", "namespace"] as const;

export const resourceName = (urn: string) => urn.split("::").slice(3).join("::");

function parseResource({ urn, type, id, custom, external }: StateResource): PulumiKubernetesObject | undefined {
  const [, apiVersion, kind] = /^kubernetes:(?!helm\.sh)(?:core\/)?([^:]+):(\w+)$/.exec(type) ?? [];
  if (!apiVersion || !kind || !custom || external || !id) return undefined;
  const [name = id, namespace] = id.split("/").reverse();
  return { urn, resource: resourceName(urn), apiVersion, kind, namespace, name };
}

/** The object that a pulumi-kubernetes resource would delete. Patches, reads and Helm releases own none. */
export function pulumiKubernetesObject(resource: StateResource): PulumiKubernetesObject | undefined {
  return resource.type.endsWith("Patch") ? undefined : parseResource(resource);
}

/** What a pulumi-kubernetes patch changes. Its `kind` keeps the ending `Patch`, so that it allows no adoption. */
export function pulumiKubernetesPatch(resource: StateResource): PulumiKubernetesObject | undefined {
  return resource.type.endsWith("Patch") ? parseResource(resource) : undefined;
}
