// The restarts that Reloader adds to a preview of @pulumi/kubernetes resources.
import { describeRef, emptyPlan } from "../../core/model";
import type { KubeDocument } from "../../core/model";
import { changesConfig, withReloads as reloadedPlan } from "../../core/plan";
import type { ReportedObject } from "../../core/report";
import { documentOf, isPatch, managesObject, refOfResource } from "./resource";
import type { PulumiKubernetesResource } from "./resource";

export interface Planned {
  readonly plan: ReportedObject;
  readonly resource: PulumiKubernetesResource;
  readonly live?: KubeDocument;
}

const storedObject = (resource: PulumiKubernetesResource) =>
  documentOf(resource.outputs, refOfResource(resource)).manifest;

/** The plans, with those of the stack's workloads that watch a changed ConfigMap or Secret. */
export function withReloads(
  planned: readonly Planned[],
  resources: readonly PulumiKubernetesResource[],
): ReportedObject[] {
  const plans = new Map(planned.map(({ plan }) => [plan.urn, plan]));
  // The provider replaces config where it could update it, and whether Reloader acts on that is a setting of Reloader's.
  const configs = planned
    .filter(({ plan }) => changesConfig({ ...plan, action: plan.action === "replace" ? "update" : plan.action }))
    .map(({ plan, resource, live }) => ({
      plan,
      resource,
      object: live ?? storedObject(resource),
      certain: plan.action !== "replace",
    }));
  if (configs.length === 0) return planned.map(({ plan }) => plan);

  for (const resource of resources.filter((resource) => managesObject(resource) && !isPatch(resource))) {
    const workload = storedObject(resource);
    const own = plans.get(resource.urn) ?? { ...emptyPlan(refOfResource(resource)), urn: resource.urn };
    if (own.action === "delete") continue;
    const nearby = configs.filter((config) => config.resource.provider === resource.provider);
    const reloaded = reloadedPlan(own, workload, nearby);
    if (!reloaded.reloadedBy) continue;
    const doubt = reloaded.rollout === "unknown" && { rolloutReason: "Reloader may act on config that is replaced" };
    plans.set(resource.urn, { ...reloaded, ...doubt, urn: resource.urn });
    for (const { plan, certain } of nearby) {
      if (!certain || !reloaded.reloadedBy.includes(describeRef(plan))) continue;
      const config = plans.get(plan.urn) ?? plan;
      plans.set(plan.urn, { ...config, restarts: [...(config.restarts ?? []), describeRef(own)] });
    }
  }
  return [...plans.values()];
}
