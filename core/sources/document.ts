import { isSecretKind } from "../kinds/kinds";
import { UserError } from "../model/errors";
import { field, isObject, UNKNOWN } from "../model/json";
import type { Json, Pointer } from "../model/json";
import type { KubeDocument } from "../model/object";
import type { Desired } from "../model/program";
import type { Release, Variants } from "../model/release";

export interface RenderedRelease extends Omit<Release, "hooks" | "variants" | "retry"> {
  /** Its install hooks were rendered once more, as an install. */
  readonly hasRetry: boolean;
  readonly chartName: string;
  /** Which of the values are secret. Making one secret changes how objects are stored, and is no upgrade. */
  readonly secretValues: string;
}

/** What a source from a chart carries along. */
export interface Rendering {
  /** "crd" is for a file of crds/, which is installed first and never deleted. */
  readonly role: "object" | "hook" | "crd";
  readonly release: RenderedRelease;
  readonly id: string;
  /** As the chart rendered it. */
  readonly original: KubeDocument;
  readonly variants: Variants;
  /** A hook from that render. */
  readonly forRetry?: boolean;
}

/** An object on its way from a source to the provider. Any part of its identity may still be `UNKNOWN`. */
export interface Source extends Desired {
  readonly origin: string;
  /** Its name before a content hash was added. */
  readonly plainName?: string;
  /** Present from a chart's render until its release is collected. */
  readonly rendering?: Rendering;
}

/** Stands for a whole source that a preview cannot read yet. */
export function unknownSource(origin: string): Source {
  return { origin, manifest: { apiVersion: UNKNOWN, kind: UNKNOWN, metadata: { name: UNKNOWN } } };
}

/** The pointers that reach into `prefix`, as seen from there. */
export function secretsUnder(secrets: readonly Pointer[], ...prefix: Pointer): Pointer[] {
  return secrets
    .filter((pointer) => prefix.every((key, i) => i >= pointer.length || pointer[i] === key))
    .map((pointer) => pointer.slice(prefix.length));
}

function validate(value: Json | undefined, origin: string, secrets: Pointer[]): KubeDocument {
  const fail = (problem: string) => new UserError(`${origin}: ${problem}`);
  if (!isObject(value)) {
    const found = Array.isArray(value)
      ? "a list"
      : value === undefined || value === null
        ? "nothing"
        : `a ${typeof value}`;
    throw fail(`expected a Kubernetes object, with apiVersion, kind and metadata, and found ${found}.`);
  }
  for (const key of ["kind", "apiVersion"]) {
    if (typeof value[key] !== "string" || !value[key]) throw fail(`the object has no ${key}. Add one.`);
  }
  if (`${value.apiVersion}`.startsWith("kustomize.config.k8s.io/"))
    throw fail("this is a kustomization. Give its folder as `kustomize`.");
  if (value.metadata === UNKNOWN) return { ...value, metadata: { name: UNKNOWN } } as KubeDocument;
  for (const key of ["name", "namespace"]) {
    const part = field(value.metadata, key) ?? "";
    if (typeof part !== "string") throw fail(`metadata.${key} must be a string. Put it in quotes.`);
    if (secrets.some((pointer) => pointer.join() === `metadata,${key}`)) {
      throw fail(
        `metadata.${key} is secret, and names are shown in every plan. Wrap it in pulumi.unsecret, or use another name.`,
      );
    }
  }
  if (!field(value.metadata, "name")) {
    const generated = field(value.metadata, "generateName") ? "; generateName would make a new object at every up" : "";
    throw fail(`the ${value.kind} has no metadata.name. Add one${generated}.`);
  }
  return value as KubeDocument;
}

/** Checks one document, and opens it if it is a List. */
export function toSources(value: Json | undefined, origin: string, secrets: Pointer[] = []): Source[] {
  if (value === UNKNOWN) return [unknownSource(origin)];
  const [kind, items] = [field(value, "kind"), field(value, "items")];
  if (typeof kind === "string" && kind.endsWith("List") && (Array.isArray(items) || items === null)) {
    // The items of a typed list may leave their type unsaid.
    const type = kind === "List" ? {} : { apiVersion: field(value, "apiVersion"), kind: kind.slice(0, -4) };
    return (items ?? []).flatMap((item, index) =>
      toSources(
        isObject(item) ? { ...type, ...item } : item,
        `${origin} items[${index}]`,
        secretsUnder(secrets, "items", index),
      ),
    );
  }
  const manifest = validate(value, origin, secrets);
  const core = manifest.apiVersion === "core/v1" ? { ...manifest, apiVersion: "v1" } : manifest;
  return [
    {
      manifest: core,
      origin,
      secrets: secrets.length > 0 ? secrets : undefined,
      sensitive: isSecretKind(core) || undefined,
    },
  ];
}

/** An empty source is far likelier a mistake than a wish to delete everything. */
export function requireSome<T>(sources: T[], what: string): T[] {
  if (sources.length > 0) return sources;
  throw new UserError(
    `${what} holds no objects. Check it, or leave it out; to empty a Manifests on purpose, give it only \`objects: []\`.`,
  );
}
