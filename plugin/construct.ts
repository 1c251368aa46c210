// To the program, each resource is a component. Here it becomes the very resource that a Node program makes, with no
// component around it, so a stack has the same URNs and the same state in every language.
import * as pulumi from "@pulumi/pulumi";
import { UserError } from "../core/model";
import { resourceType } from "../provider/stored/deployment";
import { KubeObject, Manifests, Patch } from "../sdk";
import type { KubeObjectArgs } from "../sdk";
import { explicitHost } from "../sdk/host-provider";
import { companionAdded } from "../sdk/pruner";
import { PROVIDER_STUB } from "../sdk/stub";
import { NOT_DATA, tokenOf } from "./components";
import { assertProviderInstalled } from "./installation";
import { noteResource, resourceOptions } from "./options";

type Made = [resource: pulumi.Resource, outputs: pulumi.Inputs];

function withOutputs(resource: KubeObject | Patch): Made {
  const { name, namespace, uid, object, metadata, spec, status } = resource;
  return [resource, { name, namespace, uid, object, metadata, spec, status }];
}

function make(name: string, type: string, args: pulumi.Inputs, opts: pulumi.CustomResourceOptions): Made {
  for (const [arg, advice] of Object.entries(NOT_DATA)) {
    if (arg in args) throw new UserError(`${arg} works only in a Node program that imports kubesteady. ${advice}`);
  }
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

/** Has the provider report a mistake. If the plugin did, the program would add a stack trace, or on old CLIs hang. */
class Mistake extends pulumi.CustomResource {
  constructor(name: string, type: string, __problem: string, parent?: pulumi.Resource) {
    const props = { __provider: PROVIDER_STUB, __problem };
    super(type.replace(tokenOf(""), resourceType("")), name, props, { parent, provider: explicitHost() });
  }
}

function makeOrFail(name: string, type: string, args: pulumi.Inputs, opts: pulumi.CustomResourceOptions): Made {
  try {
    return make(name, type, args, opts);
  } catch (error) {
    if (!(error instanceof UserError || error instanceof pulumi.RunError)) throw error;
    return [new Mistake(name, type, error.message, opts.parent), {}];
  }
}

export async function construct(
  name: string,
  type: string,
  args: pulumi.Inputs,
  opts: pulumi.ComponentResourceOptions,
): Promise<pulumi.provider.ConstructResult> {
  assertProviderInstalled();
  const [resource, state] = makeOrFail(name, type, args, await resourceOptions(opts));
  await noteResource(resource);
  // Once the program has its answer it may end, and Pulumi then takes no more resources.
  await companionAdded(resource);
  return { urn: resource.urn, state };
}
