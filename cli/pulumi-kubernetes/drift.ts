// Drift of the objects that @pulumi/kubernetes manages: its stored inputs against the cluster.
import { deletesItself } from "../../core/kinds";
import type { Inspected } from "../../core/inspect";
import { isApiError } from "../../core/kube";
import { normalize } from "../../core/merge";
import { emptyPlan, settleAll } from "../../core/model";
import type { ObjectPlan, Settings } from "../../core/model";
import type { Report, ReportedObject } from "../../core/report";
import { settingsIn } from "../../provider/engine/host";
import type { Stack } from "../stack";
import { ProviderSessions } from "./clusters";
import { Comparison } from "./compare";
import { documentOf, isPatch, isRelease, managesObject, refOfResource, UNSEEN_RELEASE } from "./resource";
import type { PulumiKubernetesResource } from "./resource";

type Compared = Inspected & { readonly plan: ReportedObject };

async function compare(
  resource: PulumiKubernetesResource,
  clusters: ProviderSessions,
  settings: Settings,
): Promise<Compared> {
  const ref = refOfResource(resource);
  const declared = documentOf(resource.inputs, ref);
  const target = { ref, normalized: normalize(declared, ref.namespace) };
  const named = (plan: ObjectPlan): ReportedObject => ({
    ...plan,
    urn: resource.urn,
    cluster: clusters.distinguish(resource),
    ...(isPatch(resource) && { patch: true }),
  });
  const live = await clusters.read(resource, ref);
  if (isApiError(live))
    return { target, plan: named({ ...emptyPlan(ref), unverified: "no permission to read it", unreadable: true }) };
  if (!live)
    return {
      target,
      plan: named(deletesItself(declared.manifest) ? emptyPlan(ref) : { ...emptyPlan(ref, "create"), missing: true }),
    };
  const stored = documentOf(resource.outputs, ref).manifest;
  const comparison = new Comparison(resource, live, stored.metadata.uid ? stored : undefined);
  return { target, live, plan: named(await comparison.underRules(declared, settings, clusters.of(resource).cluster)) };
}

/** `resources` is the stack's state, with its secrets shown. */
export async function inspectPulumiKubernetes(
  stack: Stack,
  resources: readonly PulumiKubernetesResource[],
): Promise<Compared[]> {
  if (!resources.some(managesObject)) return [];
  const config = await stack.config();
  const clusters = new ProviderSessions(resources, config);
  const settings = settingsIn(config);
  const deployed = resources.filter((resource) => managesObject(resource) && !clusters.onlyRenders(resource));
  return settleAll(deployed.map((resource) => compare(resource, clusters, settings)));
}

export async function driftOfPulumiKubernetes(
  stack: Stack,
  resources: readonly PulumiKubernetesResource[],
): Promise<Pick<Report, "objects" | "other">> {
  return {
    objects: (await inspectPulumiKubernetes(stack, resources)).map(({ plan }) => plan),
    other: resources.filter(isRelease).map(({ urn }) => ({ urn, op: "same", opaque: UNSEEN_RELEASE })),
  };
}
