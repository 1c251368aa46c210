// Finds the object that sets a workload's replica count, or a Service's selector, in place of the program.
import { isBuiltin } from "../kinds/kinds";
import { dig, field } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument, Type } from "../model/object";
import type { Cluster } from "./cluster";
import type { ServedApis } from "./discovery";
import { catchApiError, isApiError } from "./errors";
import type { ApiError } from "./errors";

export interface Holding {
  readonly holder?: KubeDocument;
  /** The kinds that could not be listed, and may hold it. */
  readonly unlisted: string[];
}

const HPA = { apiVersion: "autoscaling/v1", kind: "HorizontalPodAutoscaler" };
const isCanary = ({ apiVersion, kind }: Type) => kind === "Canary" && apiVersion.startsWith("flagger.app/");
const isRollout = ({ apiVersion, kind }: Type) => kind === "Rollout" && apiVersion.startsWith("argoproj.io/");

/** Flagger, Argo Rollouts, and whatever is named like a scaler: KEDA's ScaledObject, Datadog's autoscalers, CronHPA. */
function mayHoldReplicas(type: Type): boolean {
  const isScaler = /[Ss]cal(e|ing)|HPA/.test(type.kind) && !type.kind.includes("Vertical");
  return isCanary(type) || isRollout(type) || (isScaler && !isBuiltin(type));
}

const servedApis = new WeakMap<Cluster, Promise<ServedApis | ApiError>>();

async function search(
  cluster: Cluster,
  types: readonly Type[],
  { metadata: { namespace } }: KubeDocument,
  holds: (candidate: KubeDocument) => boolean,
): Promise<Holding> {
  const lists = await Promise.all(types.map((type) => catchApiError(cluster.list(type, { namespace }))));
  return {
    holder: lists.flatMap((list) => (isApiError(list) ? [] : list)).find(holds),
    unlisted: types.filter((_type, index) => isApiError(lists[index])).map(({ kind }) => kind),
  };
}

/** Searches each served kind that is `wanted`, at its preferred version. */
async function searchServed(
  cluster: Cluster,
  wanted: (type: Type) => boolean,
  workload: KubeDocument,
  holds: (candidate: KubeDocument) => boolean,
): Promise<Holding> {
  const request = servedApis.get(cluster) ?? catchApiError(cluster.discovery.all());
  servedApis.set(cluster, request);
  const apis = await request;
  if (isApiError(apis)) return { unlisted: ["custom"] };
  const types = [...apis.resources].flatMap(([apiVersion, resources]) =>
    resources.filter(({ name }) => !name.includes("/")).map(({ kind }) => ({ apiVersion, kind })),
  );
  // Versions come in the order of preference, and a Map keeps the last.
  const preferred = new Map(
    types
      .filter(wanted)
      .toReversed()
      .map((type) => [groupKind(type), type]),
  );
  return search(cluster, [...preferred.values()].toReversed(), workload, holds);
}

const targetName = ({ kind, metadata }: KubeDocument) => `${kind}/${metadata.name}`;

/** KEDA and Flagger take a reference without a kind for a Deployment. */
function targetsOf({ spec }: KubeDocument): string[] {
  const references = ["scaleTargetRef", "targetRef", "workloadRef"].flatMap((name) => field(spec, name) ?? []);
  return references.map((reference) => `${field(reference, "kind") ?? "Deployment"}/${field(reference, "name")}`);
}

const targets = (workload: KubeDocument) => (candidate: KubeDocument) =>
  targetsOf(candidate).includes(targetName(workload));

/** Tells which of these objects, all of one namespace, have their replica count set by another of them. */
export function heldReplicasAmong(objects: readonly KubeDocument[]): (workload: KubeDocument) => boolean {
  const holders = objects.filter((object) => groupKind(object) === groupKind(HPA) || mayHoldReplicas(object));
  const held = new Set(holders.flatMap(targetsOf));
  return (workload) => held.has(targetName(workload));
}

/** Costs one list. */
export function autoscalerOf(cluster: Cluster, workload: KubeDocument): Promise<Holding> {
  return search(cluster, [HPA], workload, targets(workload));
}

/** Looks among custom resources too, which costs discovery and a list for each likely kind. */
export async function replicaHolderOf(cluster: Cluster, workload: KubeDocument): Promise<Holding> {
  const builtin = await autoscalerOf(cluster, workload);
  if (builtin.holder) return builtin;
  const custom = await searchServed(cluster, mayHoldReplicas, workload, targets(workload));
  return { holder: custom.holder, unlisted: [...builtin.unlisted, ...custom.unlisted] };
}

/** Flagger points the Service of a Canary at its own copy of the workload. */
export function selectorHolderOf(cluster: Cluster, service: KubeDocument): Promise<Holding> {
  const serviceName = ({ spec }: KubeDocument) => dig(spec, "service", "name") ?? dig(spec, "targetRef", "name");
  return searchServed(cluster, isCanary, service, (canary) => serviceName(canary) === service.metadata.name);
}
