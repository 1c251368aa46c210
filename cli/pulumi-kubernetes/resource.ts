// What Pulumi's state says about a resource of @pulumi/kubernetes.
import { looksNamespaced } from "../../core/kinds";
import { dig, field, isObject, UNKNOWN } from "../../core/model";
import type { Json, JsonObject, KubeDocument, Pointer, Ref } from "../../core/model";
import { SECRET, UNKNOWN_TEXT } from "../../core/secrets";
import type { StateResource } from "../../provider/stored/deployment";

export interface PulumiKubernetesResource extends StateResource {
  /** Older versions of Pulumi do not record it. */
  readonly ignoreChanges?: string[];
}

/** An object, and where it holds secrets. */
export interface ManifestWithSecrets {
  readonly manifest: KubeDocument;
  readonly secrets: Pointer[];
}

export const UNSEEN_RELEASE = "a Helm release cannot be looked into";

/** Pulumi wraps a secret in an object with this key. */
const SIGNATURE = "4dabf18193072939515e22adb298388d";
const OBJECT_TYPE = /^kubernetes:(?!helm\.sh|yaml|kustomize:)(?:core\/)?([^:]+):(\w+)$/;

export const isRelease = ({ type }: PulumiKubernetesResource) => /^kubernetes:helm\.sh\/v\d+:Release$/.test(type);

/** A chart or a set of YAML files, whose objects are resources of their own. */
export const isComponent = ({ type, custom }: PulumiKubernetesResource) => type.startsWith("kubernetes:") && !custom;

export const managesObject = ({ type, custom, external }: PulumiKubernetesResource) =>
  OBJECT_TYPE.test(type) && custom === true && !external;

/** It sets some fields of an object that is not its own. A kind's own name may end with `Patch` too. */
export function isPatch({ type, inputs }: PulumiKubernetesResource): boolean {
  return type.endsWith("Patch") && !type.endsWith(`:${inputs?.kind}`);
}

/** A value without Pulumi's wrapping of secrets. A secret that is not shown becomes `SECRET`. */
export function unwrap(value: unknown, secrets: Pointer[] = [], pointer: Pointer = []): Json {
  if (value === SECRET || field(value, SIGNATURE) !== undefined) {
    secrets.push(pointer);
    const plaintext = field(value, "plaintext");
    return typeof plaintext === "string" ? unwrap(JSON.parse(plaintext)) : SECRET;
  }
  if (Array.isArray(value)) return value.map((item, index) => unwrap(item, secrets, [...pointer, index]));
  if (!isObject(value)) return value as Json;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => {
      // The provider spells the extensions of a CRD's schema as identifiers.
      const key = name.startsWith("x_kubernetes_") ? name.replaceAll("_", "-") : name;
      return [key, unwrap(item, secrets, [...pointer, key])];
    }),
  );
}

function nameIn(metadata: Json | undefined): string {
  const [name, prefix] = [field(metadata, "name"), field(metadata, "generateName")];
  if (typeof name === "string" && name !== UNKNOWN) return name;
  return typeof prefix === "string" && prefix !== UNKNOWN ? `${prefix}…` : UNKNOWN_TEXT;
}

/** The object that a resource stands for. One that does not exist yet has no id, but may have `previewed` outputs. */
export function refOfResource({ type, id, inputs }: PulumiKubernetesResource, previewed?: JsonObject): Ref {
  const [, groupVersion = "", typeName = ""] = OBJECT_TYPE.exec(type) ?? [];
  const apiVersion = typeof inputs?.apiVersion === "string" ? inputs.apiVersion : groupVersion;
  const kind = typeof inputs?.kind === "string" ? inputs.kind : typeName.replace(/Patch$/, "");
  if (id && id !== UNKNOWN) {
    const [name = id, namespace] = id.split("/").reverse();
    return { apiVersion, kind, namespace, name };
  }
  const fallback = looksNamespaced({ apiVersion, kind }) ? "default" : undefined;
  const checked = dig(previewed, "metadata", "uid") !== undefined;
  const given = checked ? dig(previewed, "metadata", "namespace") : (dig(inputs, "metadata", "namespace") ?? fallback);
  const namespace = given === UNKNOWN ? UNKNOWN_TEXT : typeof given === "string" ? given : undefined;
  return { apiVersion, kind, namespace, name: nameIn(inputs?.metadata as Json) };
}

/** A resource's inputs or outputs as the object `ref`, without the provider's own properties. */
export function documentOf(
  properties: object | undefined,
  { apiVersion, kind, namespace, name }: Ref,
): ManifestWithSecrets {
  const own = Object.entries(properties ?? {}).filter(([key]) => !key.startsWith("__"));
  const secrets: Pointer[] = [];
  const { metadata, ...rest } = unwrap(Object.fromEntries(own), secrets) as JsonObject;
  const identity = { name, ...(namespace && { namespace }) };
  const named = { apiVersion, kind, metadata: { ...(isObject(metadata) && metadata), ...identity } };
  return { manifest: { ...named, ...rest, ...named }, secrets };
}

/** A property path of Pulumi's, such as `spec.containers[0].image` or `data["a.conf"]`. */
export function parsePropertyPath(path: string): Pointer {
  const steps = path.matchAll(/\[("(?:[^"\\]|\\.)*")\]|\[(\d+)\]|([^.[\]]+)/g);
  return [...steps].map(([step, quoted, index]) =>
    quoted ? (JSON.parse(quoted) as string) : index ? Number(index) : step,
  );
}
