// Finds the object that sets a workload's replica count, or a Service's selector, in place of the program.
import { isBuiltin, replicasOf } from "../kinds/kinds";
import { dig, field, objectsIn } from "../model/json";
import { known, unknown } from "../model/known";
import type { Known } from "../model/known";
import { groupKind, keyOf, refOf } from "../model/object";
import type { KubeDocument, Ref, Type } from "../model/object";
import type { Cluster } from "./cluster";
import type { ServedApis } from "./discovery";
import { catchApiError, isApiError } from "./errors";
import type { ApiError } from "./errors";

export interface Holding {
  readonly holder?: KubeDocument;
  /** An autoscaler that would hold it, were it not scaled to 0. */
  readonly switchedOff?: KubeDocument;
  /** The kinds that could not be listed, and may hold it. */
  readonly unlisted: string[];
}

const HPA = { apiVersion: "autoscaling/v1", kind: "HorizontalPodAutoscaler" };
const ROLLOUT = { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout" };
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

const referencesOf = ({ spec }: KubeDocument) =>
  ["scaleTargetRef", "targetRef", "workloadRef"].flatMap((name) => field(spec, name) ?? []);

/** KEDA and Flagger take a reference without a kind for a Deployment. */
const targetsOf = (object: KubeDocument) =>
  referencesOf(object).map((reference) => `${field(reference, "kind") ?? "Deployment"}/${field(reference, "name")}`);

type Keys = ReadonlySet<string>;

/** KEDA's autoscaler goes with the ScaledObject that owns it. */
function isAmong(keys: Keys | undefined, object: KubeDocument): boolean {
  const { namespace } = object.metadata;
  const owners = objectsIn(dig(object, "metadata", "ownerReferences")).map((owner) => ({ ...owner, namespace }));
  return [refOf(object), ...(owners as unknown as Ref[])].some((ref) => keys?.has(keyOf(ref)));
}

const targets = (workload: KubeDocument, going?: Keys) => (candidate: KubeDocument) =>
  targetsOf(candidate).includes(targetName(workload)) && !isAmong(going, candidate);

/** Tells which of these objects, all of one namespace, have their replica count set by another of them. */
export function heldReplicasAmong(objects: readonly KubeDocument[]): (workload: KubeDocument) => boolean {
  const holders = objects.filter((object) => groupKind(object) === groupKind(HPA) || mayHoldReplicas(object));
  const held = new Set(holders.flatMap(targetsOf));
  return (workload) => held.has(targetName(workload));
}

/** The workloads whose count this object sets, if it is a scaler. */
export function scaledBy(object: KubeDocument): Ref[] {
  if (groupKind(object) !== groupKind(HPA) && !mayHoldReplicas(object)) return [];
  return referencesOf(object).map((reference) => ({
    apiVersion: `${field(reference, "apiVersion") ?? "apps/v1"}`,
    kind: `${field(reference, "kind") ?? "Deployment"}`,
    namespace: object.metadata.namespace,
    name: `${field(reference, "name")}`,
  }));
}

/** Costs one list. `going` are the keys of objects that are as good as deleted. */
export async function autoscalerOf(cluster: Cluster, workload: KubeDocument, going?: Keys): Promise<Holding> {
  const { holder, unlisted } = await search(cluster, [HPA], workload, targets(workload, going));
  // One that has an owner, as KEDA's has, leaves the way to and from 0 to that.
  const knowsZero =
    dig(holder, "spec", "minReplicas") === 0 || dig(holder, "metadata", "ownerReferences") !== undefined;
  const isOff = replicasOf(workload) === 0 && !knowsZero;
  return isOff ? { switchedOff: holder, unlisted } : { holder, unlisted };
}

/** Looks among custom resources too, which costs discovery and a list for each likely kind. */
export async function replicaHolderOf(cluster: Cluster, workload: KubeDocument, going?: Keys): Promise<Holding> {
  const builtin = await autoscalerOf(cluster, workload, going);
  if (builtin.holder) return builtin;
  const custom = await searchServed(cluster, mayHoldReplicas, workload, targets(workload, going));
  return { ...builtin, holder: custom.holder, unlisted: [...builtin.unlisted, ...custom.unlisted] };
}

/** The Rollouts that may name this route. Only a VirtualService can be named from another namespace. */
export async function rolloutsIn(cluster: Cluster, route: KubeDocument): Promise<Known<KubeDocument[]>> {
  const everywhere = route.kind === "VirtualService" ? await catchApiError(cluster.list(ROLLOUT)) : undefined;
  if (everywhere && !isApiError(everywhere)) return known(everywhere);
  const beside = await catchApiError(cluster.list(ROLLOUT, { namespace: route.metadata.namespace }));
  return isApiError(beside) ? unknown(beside.message) : known(beside);
}

/** Flagger points the Service of a Canary at its own copy of the workload. */
export function selectorHolderOf(cluster: Cluster, service: KubeDocument): Promise<Holding> {
  const serviceName = ({ spec }: KubeDocument) => dig(spec, "service", "name") ?? dig(spec, "targetRef", "name");
  return searchServed(cluster, isCanary, service, (canary) => serviceName(canary) === service.metadata.name);
}
