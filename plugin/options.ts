// From the options that a program gave its component to those of the resource that stands in its place.
import * as pulumi from "@pulumi/pulumi";
import { ConstructRequest } from "@pulumi/pulumi/proto/provider_pb";
import { peek } from "../sdk/resolver";

// Pulumi's server for plugins drops two options that the engine sends, and an output that was to be secret would not
// be. It hands us this list as it is, so the list leads back to the request.
const requests = new WeakMap<object, ConstructRequest>();
const { getIgnorechangesList } = ConstructRequest.prototype;
ConstructRequest.prototype.getIgnorechangesList = function () {
  const paths = [...getIgnorechangesList.call(this)];
  requests.set(paths, this);
  return paths;
};

/** That server also reads the URN in `deletedWith` as a provider's reference, and so takes its last part for an id. */
async function withWholeUrn(resource: pulumi.Resource): Promise<pulumi.Resource> {
  if (!("getPackage" in resource) || !pulumi.CustomResource.isInstance(resource)) return resource;
  const parts = await Promise.all([resource.urn, resource.id].map(peek));
  return new pulumi.DependencyResource(parts.map(({ inner }) => inner).join("::"));
}

const byUrn = new Map<unknown, pulumi.Resource>();
const urnOf = async (resource: pulumi.Resource) => (await peek(resource.urn)).inner;

/** A dependency arrives as a bare URN. A chart needs the resource itself, to count on the CRDs that it will create. */
export async function noteResource(resource: pulumi.Resource): Promise<void> {
  byUrn.set(await urnOf(resource), resource);
}

const recall = async (dependency: pulumi.Resource) => byUrn.get(await urnOf(dependency)) ?? dependency;

export async function resourceOptions(given: pulumi.ComponentResourceOptions): Promise<pulumi.CustomResourceOptions> {
  // These are the providers of components, this plugin among them. None of them can run the resource.
  const { providers, deletedWith, ...opts } = given;
  const request = requests.get(given.ignoreChanges ?? []);
  return {
    ...opts,
    dependsOn: await Promise.all((opts.dependsOn as pulumi.Resource[]).map(recall)),
    deletedWith: deletedWith && (await withWholeUrn(deletedWith)),
    additionalSecretOutputs: request?.getAdditionalsecretoutputsList(),
    deleteBeforeReplace: request?.getDeletebeforereplace() || undefined,
  };
}
