import type { Json, JsonObject } from "./json";

/** A step into a list. */
export interface ItemStep {
  /** What stands between the brackets: `name=app`, or an index where items have no key. */
  readonly id: string;
  readonly index: number;
  /** The item itself, so that a pattern can select it by any of its fields. */
  readonly item: Json;
  /** The fields that identify it. */
  readonly key?: JsonObject;
}

export type Step = string | ItemStep;
export type Path = readonly Step[];

/**
 * Where a secret is. A list step picks the item of that name, or else every item but those known to be
 * public (`except`); `among` are those known to be secret.
 */
export type SecretPath = (string | { readonly name?: string; readonly except?: Json[]; readonly among?: Json[] })[];

/** `spec.containers[name=app].image`, `metadata.annotations["a.b/c"]` */
export function formatPath(path: Path): string {
  let text = "";
  for (const step of path) {
    if (typeof step !== "string") text += `[${step.id}]`;
    else if (/^[\w-]+$/.test(step)) text += text ? `.${step}` : step;
    else text += `[${JSON.stringify(step)}]`;
  }
  return text;
}

export function formatKey(key: JsonObject): string {
  return Object.keys(key)
    .sort()
    .map((name) => `${name}=${/^[\w./:@-]+$/.test(`${key[name]}`) ? key[name] : JSON.stringify(key[name])}`)
    .join(",");
}

/** Whether one path is the other or lies inside it. */
export function overlaps(a: Path, b: Path): boolean {
  const id = (step: Step) => (typeof step === "string" ? step : `[${step.id}]`);
  return a.every((step, i) => b[i] === undefined || id(step) === id(b[i]));
}

/** Whether the path ends with these field names; `*` stands for any step. */
export function endsWith(path: Path, ...names: string[]): boolean {
  const start = path.length - names.length;
  return start >= 0 && names.every((name, i) => name === "*" || path[start + i] === name);
}

export function isPath(path: Path, ...names: string[]): boolean {
  return path.length === names.length && endsWith(path, ...names);
}

export interface MetadataKey {
  readonly type: "annotations" | "labels";
  readonly key: string;
  readonly in: "object" | "template";
}

/** The annotation or label that a path names, on the object or on any embedded `metadata`. */
export function metadataKey(path: Path): MetadataKey | undefined {
  const [type, key] = [path.at(-2), path.at(-1)];
  if ((type !== "annotations" && type !== "labels") || typeof key !== "string") return undefined;
  const holder = path.at(-3);
  // Operators name their templates' metadata podMetadata, inheritedMetadata and the like.
  if (typeof holder !== "string" || !/^metadata$|Metadata$/.test(holder)) return undefined;
  return { type, key, in: path.length === 3 && holder === "metadata" ? "object" : "template" };
}
