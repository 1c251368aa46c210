// Which workloads an object stands for, and which of their pods are of the latest revision.
import { endOf } from "../kinds/completion";
import { isBuiltin, partitionOf, quirksOf, updatesOnDelete } from "../kinds/kinds";
import { statusIsOutdated } from "../kinds/status";
import { dig, equal, isObject } from "../model/json";
import type { Json } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument, Type } from "../model/object";
import type { Graph } from "./graph";

export interface WorkloadPods {
  readonly object: KubeDocument;
  /** What creates its new pods, and is told if that is refused: a Deployment's ReplicaSet, or else the object. */
  readonly maker: KubeDocument;
  /** Those of its latest revision. */
  readonly pods: KubeDocument[];
  readonly oldPods: KubeDocument[];
}

/** A custom resource, even an Argo Rollout, runs pods only through the workloads that it owns. */
export const isWorkload = (type: Type) => isBuiltin(type) && quirksOf(type).runsPods === true;

const labelOf = (object: KubeDocument, name: string) => object.metadata.labels?.[name];

/** A ReplicaSet's template is its Deployment's, with one more label. */
function templateOf(object: KubeDocument): Json[] {
  const [metadata, spec] = ["metadata", "spec"].map((name) => dig(object, "spec", "template", name) ?? null);
  const labels = dig(metadata, "labels");
  return [
    spec ?? null,
    dig(metadata, "annotations") ?? null,
    { ...(isObject(labels) && labels), "pod-template-hash": "" },
  ];
}

function makerOf(graph: Graph, object: KubeDocument): KubeDocument {
  if (groupKind(object) !== "Deployment.apps") return object;
  const isLatest = (owned: KubeDocument) => owned.kind === "ReplicaSet" && equal(templateOf(owned), templateOf(object));
  return graph.ownedBy(object).find(isLatest) ?? object;
}

/** For the kinds that own the pods of all their revisions. A pod that is not meant to be updated counts as latest. */
function isLatest(pod: KubeDocument, workload: KubeDocument): boolean {
  if (updatesOnDelete(workload)) return true;
  switch (groupKind(workload)) {
    case "Deployment.apps":
      // The ReplicaSet of its template does not exist yet.
      return false;
    case "StatefulSet.apps":
      if (Number(pod.metadata.name.split("-").at(-1)) < partitionOf(workload)) return true;
      return (
        !statusIsOutdated(workload) &&
        labelOf(pod, "controller-revision-hash") === dig(workload, "status", "updateRevision")
      );
    case "DaemonSet.apps":
      return (
        labelOf(pod, "pod-template-generation") ===
        workload.metadata.annotations?.["deprecated.daemonset.template.generation"]
      );
    default:
      return true;
  }
}

function workloadOf(graph: Graph, object: KubeDocument): WorkloadPods {
  const maker = makerOf(graph, object);
  const pods = new Set(graph.podsOf(maker).filter((pod) => isLatest(pod, maker)));
  return { object, maker, pods: [...pods], oldPods: graph.podsOf(object).filter((pod) => !pods.has(pod)) };
}

/** An Argo Rollout keeps a ReplicaSet for each revision, and names the latest in its status. */
function isOldRevision(owned: KubeDocument, owner: KubeDocument): boolean {
  const [own, latest] = [labelOf(owned, "rollouts-pod-template-hash"), dig(owner, "status", "currentPodHash")];
  return own !== undefined && latest !== undefined && own !== latest;
}

/**
 * The object itself if it runs pods, or else the outermost workloads that it owns, at any depth. What a CronJob starts
 * is no part of a rollout, and neither is a Job or a Pod that has succeeded.
 */
export function workloadsOf(graph: Graph, object: KubeDocument): WorkloadPods[] {
  if (isWorkload(object)) return [workloadOf(graph, object)];
  const owned = graph.ownedBy(object);
  const starters = owned.filter((one) => isWorkload(one) || quirksOf(one).startsJobs);
  const inner = new Set(starters.flatMap((one) => graph.ownedBy(one)));
  return owned
    .filter((one) => isWorkload(one) && !inner.has(one) && !one.metadata.deletionTimestamp)
    .filter((one) => endOf(one) !== "succeeded" && !isOldRevision(one, object))
    .map((one) => workloadOf(graph, one));
}
