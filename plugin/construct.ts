// To the program, each resource is a component. Here it becomes the very resource that a Node program makes, with no
// component around it, so a stack has the same URNs and the same state in every language.
import type * as pulumi from "@pulumi/pulumi";
import { UserError } from "../core/model";
import { KubeObject, Manifests, Patch } from "../sdk";
import type { KubeObjectArgs } from "../sdk";
import { companionAdded } from "../sdk/pruner";
import { NOT_DATA, tokenOf } from "./components";
import { assertProviderInstalled } from "./installation";
import { remember, resourceOptions } from "./options";

type Made = [resource: pulumi.Resource, outputs: pulumi.Inputs];

function withOutputs(resource: KubeObject | Patch): Made {
  const { name, namespace, uid, object, metadata, spec, status } = resource;
  return [resource, { name, namespace, uid, object, metadata, spec, status }];
}

function make(name: string, type: string, args: pulumi.Inputs, opts: pulumi.CustomResourceOptions): Made {
  switch (type) {
    case tokenOf("Manifests"): {
      const set = new Manifests(name, args, opts);
      return [set, { names: set.names, objects: set.objects }];
    }
    case tokenOf("KubeObject"):
      return withOutputs(new KubeObject(name, args as KubeObjectArgs, opts));
    case tokenOf("Patch"):
      return withOutputs(new Patch(name, args as KubeObjectArgs, opts));
    default:
      throw new UserError(`kubesteady has no resource ${type}. Use Manifests, KubeObject or Patch.`);
  }
}

export async function construct(
  name: string,
  type: string,
  args: pulumi.Inputs,
  opts: pulumi.ComponentResourceOptions,
): Promise<pulumi.provider.ConstructResult> {
  assertProviderInstalled();
  for (const [arg, advice] of Object.entries(NOT_DATA)) {
    if (arg in args) throw new UserError(`${arg} works only in a Node program that imports kubesteady. ${advice}`);
  }
  const [resource, state] = make(name, type, args, await resourceOptions(opts));
  await remember(resource);
  // Once the program has its answer it may end, and Pulumi then takes no more resources.
  await companionAdded(resource);
  return { urn: resource.urn, state };
}
