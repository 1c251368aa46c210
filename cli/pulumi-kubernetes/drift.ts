// Drift of the objects that @pulumi/kubernetes manages: its stored inputs against the cluster.
import { deletesItself } from "../../core/kinds";
import { isApiError } from "../../core/kube";
import { emptyPlan, settleAll } from "../../core/model";
import type { Settings } from "../../core/model";
import type { Report, ReportedObject } from "../../core/report";
import { settingsIn } from "../../provider/engine/host";
import type { Stack } from "../stack";
import { Clusters } from "./clusters";
import { Comparison } from "./compare";
import { documentOf, isPatch, isRelease, managesObject, refOfResource, UNSEEN_RELEASE } from "./resource";
import type { Resource } from "./resource";

async function driftOf(resource: Resource, clusters: Clusters, settings: Settings): Promise<ReportedObject> {
  const ref = refOfResource(resource);
  const declared = documentOf(resource.inputs, ref);
  const live = await clusters.read(resource, ref);
  if (isApiError(live)) return { ...emptyPlan(ref), unverified: "no permission to read it", unreadable: true };
  if (!live) return deletesItself(declared.manifest) ? emptyPlan(ref) : { ...emptyPlan(ref, "create"), missing: true };
  const stored = documentOf(resource.outputs, ref).manifest;
  const comparison = new Comparison(resource, live, stored.metadata.uid ? stored : undefined);
  return comparison.underRules(declared, settings, clusters.of(resource).cluster);
}

/** `resources` is the stack's state, with its secrets shown. */
export async function driftOfPulumiKubernetes(
  stack: Stack,
  resources: readonly Resource[],
): Promise<Pick<Report, "objects" | "other">> {
  const other = resources.filter(isRelease).map(({ urn }) => ({ urn, op: "same", opaque: UNSEEN_RELEASE }));
  if (!resources.some(managesObject)) return { objects: [], other };
  const config = await stack.config();
  const clusters = new Clusters(resources, config);
  const settings = settingsIn(config);
  const deployed = resources.filter((resource) => managesObject(resource) && !clusters.onlyRenders(resource));
  const plans = await settleAll(deployed.map((resource) => driftOf(resource, clusters, settings)));
  return {
    objects: deployed.map((resource, index) => ({
      ...plans[index]!,
      urn: resource.urn,
      cluster: clusters.distinguish(resource),
      ...(isPatch(resource) && { patch: true }),
    })),
    other,
  };
}
