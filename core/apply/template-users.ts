// An Argo Rollout can run the pod template of a Deployment that has no pods itself. A change of that Deployment is
// done only when the Rollout is.
import { replicasOf } from "../kinds/kinds";
import { readinessOfTemplateUser } from "../kinds/readiness";
import type { Cluster } from "../kube/cluster";
import { catchApiError, isApiError } from "../kube/errors";
import { dig } from "../model/json";
import { describeRef, groupKind, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { Verdict } from "./verdict";

const ROLLOUT = { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout" };

/** Says nothing once every Rollout that runs this object's template is ready. */
export async function judgeTemplateUsers(cluster: Cluster, workload: KubeDocument): Promise<Verdict | undefined> {
  if (groupKind(workload) !== "Deployment.apps" || replicasOf(workload) > 0) return undefined;
  const { name, namespace } = workload.metadata;
  const rollouts = await catchApiError(cluster.list(ROLLOUT, { namespace }));
  // The plan has named the missing permission.
  for (const rollout of isApiError(rollouts) ? [] : rollouts) {
    const reference = dig(rollout, "spec", "workloadRef");
    if (dig(reference, "kind") !== workload.kind || dig(reference, "name") !== name) continue;
    const readiness = readinessOfTemplateUser(rollout, workload);
    if (readiness.state !== "waiting" && readiness.state !== "failed") continue;
    const reason = `${describeRef(refOf(rollout))} runs its pod template: ${readiness.reason}`;
    return { reason, failed: readiness.state === "failed" };
  }
  return undefined;
}
