// Runs the pure merge, and runs it again with what the cluster knows where the first result depends on that.
import type { Cluster } from "../kube/cluster";
import { catchApiError, isApiError } from "../kube/errors";
import { Draft } from "../merge/draft";
import type { Normalized } from "../merge/normalize";
import { dig } from "../model/json";
import { refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { Applied } from "../model/state";
import type { RuleSet } from "../rules/rules";

async function isAutoscaled(cluster: Cluster, live: KubeDocument): Promise<boolean> {
  const ref = refOf(live);
  const type = { apiVersion: "autoscaling/v1", kind: "HorizontalPodAutoscaler" };
  const autoscalers = await catchApiError(cluster.list(type, { namespace: ref.namespace }));
  if (isApiError(autoscalers)) {
    // Without permission to list them, go by who scaled it last.
    return !!live.metadata.managedFields?.some(
      (entry) => entry.subresource === "scale" && entry.manager === "kube-controller-manager",
    );
  }
  const target = (autoscaler: KubeDocument, name: string) => dig(autoscaler, "spec", "scaleTargetRef", name);
  return autoscalers.some(
    (autoscaler) => target(autoscaler, "kind") === ref.kind && target(autoscaler, "name") === ref.name,
  );
}

export async function draftFor(
  cluster: Cluster,
  rules: RuleSet,
  desired: Normalized,
  live: KubeDocument,
  last?: Applied,
): Promise<Draft> {
  const ref = refOf(desired.manifest);
  const draft = new Draft(desired, last, live, rules.for(ref));
  if (!draft.disputesReplicas || !(await isAutoscaled(cluster, live))) return draft;
  return new Draft(desired, last, live, rules.for(ref, true));
}
