// Which selectors depend on a pod template's labels. A change of such a label cannot wait for a later rollout.
import { readGraph } from "../../graph/read";
import { isConfig, isCrd } from "../../kinds/kinds";
import type { ClusterSession } from "../../kube/session";
import { dig, field, isObject, objectsIn, walk } from "../../model/json";
import type { Json, JsonObject } from "../../model/json";
import type { KubeDocument } from "../../model/object";

export interface Selector {
  /** The object that has it. */
  readonly holder: KubeDocument;
  readonly requirements: { readonly key: string; readonly operator: Json | undefined; readonly values: Json[] }[];
}

/** What is looked for in the cluster. Of the stack's own objects, every kind counts. */
const SELECTING_TYPES = [
  { apiVersion: "v1", kind: "Service" },
  { apiVersion: "policy/v1", kind: "PodDisruptionBudget" },
  { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy" },
  { apiVersion: "monitoring.coreos.com/v1", kind: "PodMonitor" },
  { apiVersion: "networking.istio.io/v1", kind: "DestinationRule" },
];

const POD_SELECTORS = new Set<unknown>([
  "selector",
  "podSelector",
  "labelSelector",
  "workloadSelector",
  "endpointSelector",
]);

function requirementsOf(selector: JsonObject): Selector["requirements"] {
  const isPlainMap = Object.values(selector).every((value) => typeof value === "string");
  const labels = isPlainMap ? selector : (selector.matchLabels ?? selector.labels);
  return [
    ...Object.entries(isObject(labels) ? labels : {}).map(([key, value]) => ({
      key,
      operator: "In",
      values: [value ?? ""],
    })),
    ...objectsIn(selector.matchExpressions).map(({ key, operator, values = [] }) => ({
      key: `${key}`,
      operator,
      values: [values].flat(),
    })),
  ];
}

export function selectorsIn(holder: KubeDocument): Selector[] {
  // A ServiceMonitor selects Services, whose own labels change at once.
  if (isConfig(holder) || isCrd(holder) || holder.kind === "ServiceMonitor") return [];
  const found: Selector[] = [];
  walk(holder.spec, (value, pointer) => {
    const isSubset = pointer[0] === "subsets" && pointer.at(-1) === "labels";
    if (isObject(value) && (isSubset || POD_SELECTORS.has(pointer.at(-1))))
      found.push({ holder, requirements: requirementsOf(value) });
  });
  return found;
}

function matches({ requirements }: Selector, labels: Json | undefined): boolean {
  return requirements.every(({ key, operator, values }) => {
    const value = field(labels, key);
    if (operator === "Exists" || operator === "DoesNotExist") return (value !== undefined) === (operator === "Exists");
    return (value !== undefined && values.includes(value)) === (operator === "In");
  });
}

const podLabelsOf = (workload: KubeDocument) => dig(workload, "spec", "template", "metadata", "labels");

/** Whether it names this label, and picks the pods of one of these versions of a workload. */
export function dependsOn(selector: Selector, label: string, versions: readonly KubeDocument[]): boolean {
  if (!selector.requirements.some(({ key }) => key === label)) return false;
  const { namespace } = selector.holder.metadata;
  const isInReach = ({ metadata }: KubeDocument) => namespace === undefined || namespace === metadata.namespace;
  return versions.some((workload) => isInReach(workload) && matches(selector, podLabelsOf(workload)));
}

export async function readSelectors(session: ClusterSession, namespace: string | undefined) {
  const graph = await readGraph(session, SELECTING_TYPES, { namespace });
  const isSelecting = ({ kind }: { kind: string }) => SELECTING_TYPES.some((type) => type.kind === kind);
  return {
    selectors: graph.objects.filter(isSelecting).flatMap(selectorsIn),
    unlisted: graph.unread.filter(isSelecting),
  };
}
