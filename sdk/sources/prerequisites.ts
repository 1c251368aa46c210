import * as pulumi from "@pulumi/pulumi";
import { peek } from "../resolver";

/** The member by which Pulumi, too, finds what a dependency on a component means. */
type Parent = pulumi.Resource & { __childResources?: Set<pulumi.Resource> };

/**
 * Resolves once what `dependsOn` names has been created. Pulumi waits for that before it calls the provider, which is
 * too late for a chart: its `lookup` and `.Capabilities` ask the cluster while the inputs are made.
 */
export async function dependenciesCreated(dependsOn: unknown, self: pulumi.Resource): Promise<void> {
  const created = async (resource: Parent): Promise<void> => {
    if (resource === self) return;
    await peek(resource.urn);
    if (pulumi.ComponentResource.isInstance(resource))
      await Promise.all([...((resource as Parent).__childResources ?? [])].map(created));
  };
  const { inner } = await peek(pulumi.output(dependsOn ?? []));
  await Promise.all([inner].flat().filter(pulumi.Resource.isInstance).map(created));
}
