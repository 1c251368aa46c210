import { field, isObject, objectsIn, walk } from "../model/json";
import type { Json, JsonObject, Pointer } from "../model/json";
import type { KubeDocument } from "../model/object";
import { CONTAINER_LISTS } from "./fields";

export type ConfigKind = "ConfigMap" | "Secret";

/** A place where an object names a ConfigMap or a Secret. */
export interface Reference {
  readonly kind: ConfigKind;
  readonly name: string;
  readonly pointer: Pointer;
}

// Steps are split at spaces, and lists are entered wherever they are met.
type Places = Partial<Record<ConfigKind, string[]>>;
const inContainers = (...paths: string[]) => CONTAINER_LISTS.flatMap((list) => paths.map((path) => `${list} ${path}`));

const IN_POD_SPECS: Places = {
  ConfigMap: [
    ...inContainers("env valueFrom configMapKeyRef name", "envFrom configMapRef name"),
    "volumes configMap name",
    "volumes projected sources configMap name",
  ],
  Secret: [
    ...inContainers("env valueFrom secretKeyRef name", "envFrom secretRef name"),
    "volumes secret secretName",
    "volumes projected sources secret name",
    "volumes csi nodePublishSecretRef name",
    "volumes azureFile secretName",
    "imagePullSecrets name",
  ],
};

/** The places outside pod specs that kustomize rewrites. */
const BY_KIND = new Map<string, Places>([
  ["ServiceAccount", { Secret: ["imagePullSecrets name"] }],
  ["Node", { ConfigMap: ["spec configSource configMap name"] }],
  ["PersistentVolume", { Secret: ["spec azureFile secretName"] }],
  [
    "StorageClass",
    { Secret: ["secretName", "adminSecretName", "userSecretName", "secretRef"].map((name) => `parameters ${name}`) },
  ],
  [
    "Ingress",
    {
      ConfigMap: ["metadata annotations nginx.ingress.kubernetes.io/fastcgi-params-configmap"],
      Secret: [
        "spec tls secretName",
        "metadata annotations ingress.kubernetes.io/auth-secret",
        "metadata annotations nginx.ingress.kubernetes.io/auth-secret",
        "metadata annotations nginx.ingress.kubernetes.io/auth-tls-secret",
      ],
    },
  ],
]);

export function isPodSpec(value: Json | undefined): value is JsonObject {
  return Array.isArray(field(value, "containers"));
}

function* follow(value: Json | undefined, steps: string[], pointer: Pointer): Generator<[string, Pointer]> {
  const [step, ...rest] = steps;
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* follow(item, steps, [...pointer, index]);
  } else if (step === undefined) {
    if (typeof value === "string") yield [value, pointer];
  } else if (isObject(value)) {
    yield* follow(field(value, step), rest, [...pointer, step]);
  }
}

/** Every reference in an object, in pod specs at any depth included. */
export function referencesIn(object: KubeDocument): Reference[] {
  const found: Reference[] = [];
  const collect = (places: Places, value: Json, base: Pointer) => {
    for (const [kind, paths] of Object.entries(places) as [ConfigKind, string[]][]) {
      for (const path of paths) {
        for (const [name, pointer] of follow(value, path.split(" "), base)) found.push({ kind, name, pointer });
      }
    }
  };
  collect(BY_KIND.get(object.kind) ?? {}, object, []);
  // A role's names are those of the resources that the same rule grants.
  for (const [index, rule] of (/^(Cluster)?Role$/.test(object.kind) ? objectsIn(object.rules) : []).entries()) {
    const grants = (kind: string) =>
      [rule.resources].flat().some((name) => name === "*" || name === `${kind.toLowerCase()}s`);
    for (const kind of ["ConfigMap", "Secret"].filter(grants))
      collect({ [kind]: ["resourceNames"] }, rule, ["rules", index]);
  }
  walk(object, (value, pointer) => {
    if (isPodSpec(value)) collect(IN_POD_SPECS, value, [...pointer]);
  });
  return found;
}
