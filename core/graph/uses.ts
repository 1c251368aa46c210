// What an object names: the config, claims and accounts that its pods need, and which keys they read.
import { CONTAINER_LISTS } from "../kinds/fields";
import { isStatefulSet } from "../kinds/kinds";
import { isPodSpec, referencesIn } from "../kinds/references";
import type { Reference } from "../kinds/references";
import { dig, field, hasUnknown, objectsIn, valueAt, walk } from "../model/json";
import type { Json } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument, Ref, Type } from "../model/object";

/** How a container gets the values of a ConfigMap or a Secret. Only a `file` changes while the container runs. */
export interface Read {
  readonly as: "env" | "file" | "subPath";
  /** Absent if it reads every key. */
  readonly keys?: string[];
  /** Of every key, those that it never sees, since its own `env` overrides them. */
  readonly except?: string[];
}

export interface Use {
  readonly ref: Ref;
  /** `other` is any place outside a pod spec, such as an Ingress's certificate or a Role's list of names. */
  readonly via: "env" | "volume" | "pullSecret" | "serviceAccount" | "serviceName" | "class" | "other";
  /** Pods start without it: it is marked optional, or is a volume that no container mounts. */
  readonly optional: boolean;
  /** The keys that it names one by one. Unless it is optional, a pod cannot start without them. */
  readonly namedKeys: string[];
  readonly reads: Read[];
}

type Link = Pick<Use, "via"> & Partial<Omit<Use, "ref" | "via">>;

function mountsOf(podSpec: Json | undefined, volume: Json | undefined) {
  return CONTAINER_LISTS.flatMap((list) => objectsIn(dig(podSpec, list)))
    .flatMap(({ volumeMounts, volumeDevices }) => [...objectsIn(volumeMounts), ...objectsIn(volumeDevices)])
    .filter(({ name }) => name === field(volume, "name"));
}

/** `source` is the part of the volume that names the ConfigMap or the Secret. */
function volumeLink(podSpec: Json | undefined, volume: Json | undefined, source: Json | undefined): Link {
  const items = objectsIn(field(source, "items"));
  const keysUnder = (folder: string) =>
    items.filter(({ path }) => `${path}/`.startsWith(folder)).map(({ key }) => `${key}`);
  const mounts = mountsOf(podSpec, volume);
  const reads = mounts.map(({ subPath, subPathExpr }): Read => {
    if (subPath) return { as: "subPath", keys: items.length > 0 ? keysUnder(`${subPath}/`) : [`${subPath}`] };
    return { as: subPathExpr ? "subPath" : "file", keys: items.length > 0 ? keysUnder("") : undefined };
  });
  const optional = field(source, "optional") === true || mounts.length === 0;
  return { via: "volume", optional, namedKeys: keysUnder(""), reads };
}

/** `source` is an item of the container's `envFrom`. */
function overriddenKeys(container: Json | undefined, source: Json | undefined): string[] {
  const prefix = `${field(source, "prefix") ?? ""}`;
  const env = objectsIn(field(container, "env"));
  // A value that is not known yet may turn out to be anything.
  if (hasUnknown(env)) return [];
  const isExpanded = (name: string) => env.some(({ value }) => `${value}`.includes(`$(${name})`));
  return env
    .filter(({ valueFrom }) => !["configMapKeyRef", "secretKeyRef"].some((ref) => dig(valueFrom, ref, "optional")))
    .map(({ name }) => `${name}`)
    .filter((name) => name.startsWith(prefix) && !isExpanded(name))
    .map((name) => name.slice(prefix.length));
}

function linkAt(object: KubeDocument, { pointer }: Reference): Link {
  const source = valueAt(object, pointer.slice(0, -1));
  const [parent, optional] = [`${pointer.at(-2)}`, field(source, "optional") === true];
  if (parent.endsWith("KeyRef")) {
    const keys = [`${field(source, "key")}`];
    return { via: "env", optional, namedKeys: keys, reads: [{ as: "env", keys }] };
  }
  if (pointer.at(-4) === "envFrom") {
    const except = overriddenKeys(valueAt(object, pointer.slice(0, -4)), valueAt(object, pointer.slice(0, -2)));
    return { via: "env", optional, reads: [{ as: "env", except }] };
  }
  if (pointer.at(-3) === "imagePullSecrets") return { via: "pullSecret" };
  const at = pointer.lastIndexOf("volumes");
  if (at < 0) return { via: "other" };
  const link = volumeLink(valueAt(object, pointer.slice(0, at)), valueAt(object, pointer.slice(0, at + 2)), source);
  // A storage driver's credentials are not shown to the containers.
  return parent === "configMap" || parent === "secret" ? link : { ...link, reads: [] };
}

/** The cluster-wide kinds that a pod spec names, by its field. No pod is admitted without them. */
const CLASSES = {
  priorityClassName: { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass" },
  runtimeClassName: { apiVersion: "node.k8s.io/v1", kind: "RuntimeClass" },
};
export const isPodClass = (type: Type) => Object.values(CLASSES).some((one) => groupKind(one) === groupKind(type));

/** Everything that an object names, in pod specs at any depth and in a few other places. */
export function usesOf(object: KubeDocument): Use[] {
  const uses: Use[] = [];
  const add = (kind: string | Type, name: Json | undefined, link: Link) => {
    if (typeof name !== "string" || name === "") return;
    const { namespace } = object.metadata;
    const ref = typeof kind === "string" ? { apiVersion: "v1", kind, namespace, name } : { ...kind, name };
    uses.push({ ref, optional: false, namedKeys: [], reads: [], ...link });
  };
  for (const reference of referencesIn(object)) add(reference.kind, reference.name, linkAt(object, reference));
  walk(object.spec, (podSpec) => {
    if (!isPodSpec(podSpec)) return;
    add("ServiceAccount", podSpec.serviceAccountName ?? podSpec.serviceAccount, { via: "serviceAccount" });
    for (const [key, type] of Object.entries(CLASSES)) add(type, podSpec[key], { via: "class" });
    for (const volume of objectsIn(podSpec.volumes)) {
      add("PersistentVolumeClaim", dig(volume, "persistentVolumeClaim", "claimName"), { via: "volume" });
    }
  });
  if (isStatefulSet(object)) add("Service", dig(object, "spec", "serviceName"), { via: "serviceName" });
  return uses;
}
