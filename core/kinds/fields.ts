// What is special about particular fields of Kubernetes' own types. `Schema.isStandard` says where that applies.
import { equal, field, isObject, keysOf } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import { endsWith, isPath } from "../model/path";
import type { Path } from "../model/path";

export const CONTAINER_LISTS = ["containers", "initContainers", "ephemeralContainers"];
const POD_SPEC_LISTS = [...CONTAINER_LISTS, "volumes", "imagePullSecrets", "hostAliases", "topologySpreadConstraints"];

/** Whether the path leads into the pod spec of a template, or into a container. */
export function isInPodTemplate(path: Path): boolean {
  return path.some((step, i) => {
    if (step === "template") return path[i + 1] === "spec" && POD_SPEC_LISTS.includes(path[i + 2] as string);
    const next = path[i + 1];
    const isContainer = typeof next === "object" && typeof field(next.item, "image") === "string";
    return CONTAINER_LISTS.includes(step as string) && isContainer;
  });
}

const LIST_KEYS = new Map<unknown, string[]>([
  ...[...CONTAINER_LISTS, "env", "volumes", "imagePullSecrets", "secrets", "webhooks", "resourceClaims"].map(
    (name): [string, string[]] => [name, ["name"]],
  ),
  ["volumeMounts", ["mountPath"]],
  ["volumeDevices", ["devicePath"]],
  ["hostAliases", ["ip"]],
  ["ports", ["containerPort", "protocol"]],
  ["topologySpreadConstraints", ["topologyKey", "whenUnsatisfiable"]],
]);

export const KEY_DEFAULTS: JsonObject = { protocol: "TCP" };

/** The fields that identify the items of a well-known list, if all these items have them. */
export function knownKeys(path: readonly unknown[], items: readonly Json[]): string[] | undefined {
  const servicePorts = path.length === 2 && path[0] === "spec" && path[1] === "ports";
  const keys = servicePorts ? ["port", "protocol"] : LIST_KEYS.get(path.at(-1));
  const complete = (item: Json) =>
    isObject(item) && keys?.every((key) => ["string", "number"].includes(typeof (item[key] ?? KEY_DEFAULTS[key])));
  return items.every(complete) ? keys : undefined;
}

const COLLECTIONS = new Set<unknown>([
  ...["metadata", "annotations", "labels", "data", "binaryData"],
  ...["resources", "limits", "requests", "nodeSelector"],
]);

/**
 * Whether a map's entries are independent of each other, as labels are. When the program drops such a map, what others
 * put in it stays. Any other map, such as a probe, goes whole.
 */
export function isCollection(path: Path): boolean {
  const name = path.at(-1);
  return path.length <= 1 || COLLECTIONS.has(name) || (typeof name === "string" && name.endsWith("Metadata"));
}

/** Finalizers, owner references and the like, which are never reported. */
export function isBookkeeping(path: Path, builtin: boolean): boolean {
  if (builtin && isPath(path, "spec", "finalizers")) return true;
  return path[0] === "metadata" && path.length > 1 && path[1] !== "labels" && path[1] !== "annotations";
}

const ALTERNATIVES = [
  ["value", "valueFrom"],
  ["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"],
  ["exec", "httpGet", "tcpSocket", "grpc", "sleep"],
  ["minAvailable", "maxUnavailable"],
  ["url", "service"],
];

/** The server fills each in from the other, so the one that is left would bring the old value back. */
const SYNONYMS = [
  ["serviceAccountName", "serviceAccount"],
  ["clusterIP", "clusterIPs"],
];

/** Fields that are valid only while `type` has one of these values. */
const BY_TYPE: Record<string, string[]> = {
  rollingUpdate: ["RollingUpdate"],
  localhostProfile: ["Localhost"],
  externalName: ["ExternalName"],
  loadBalancerSourceRanges: ["LoadBalancer"],
};

/** The undeclared fields of a changed map that cannot stand beside what the program declares in it. */
export function displacedFields(path: Path, declared: JsonObject, live: JsonObject, after: JsonObject): string[] {
  if (isCollection(path) && !isPath(path, "spec")) return [];
  const changed = [...keysOf(live, after)].filter((key) => !equal(live[key], after[key]));
  const added = changed.filter((key) => declared[key] !== undefined && live[key] === undefined);
  const groups = (table: string[][], keys: string[]) =>
    table.filter((group) => keys.some((key) => group.includes(key)));
  const displaced = [...groups(ALTERNATIVES, added), ...groups(SYNONYMS, changed)].flat();
  if (endsWith(path, "volumes", "*") && added.length > 0) displaced.push(...Object.keys(after));
  for (const [key, types] of Object.entries(BY_TYPE)) {
    const type = field(after, "type");
    if (typeof type !== "string" || types.includes(type)) continue;
    if (changed.includes("type")) displaced.push(key);
    else if (added.includes(key)) displaced.push("type");
  }
  return displaced.filter((key) => after[key] !== undefined && declared[key] === undefined);
}

/** Whether two items may not stand in one list, though their keys differ. */
export function itemsClash(path: Path, a: Json, b: Json): boolean {
  const same = (name: string) => field(a, name) !== undefined && field(a, name) === field(b, name);
  const sameProtocol = (field(a, "protocol") ?? "TCP") === (field(b, "protocol") ?? "TCP");
  if (isPath(path, "spec", "ports")) {
    // A Service with several ports needs a name for each.
    const unnamed = !field(a, "name") || !field(b, "name");
    return unnamed || same("name") || (sameProtocol && same("nodePort"));
  }
  if (endsWith(path, "*", "ports")) return same("name") || (sameProtocol && same("hostPort"));
  return endsWith(path, "*", "volumeDevices") && same("name");
}
