export type Json = string | number | boolean | null | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

/** Stands for a value that a preview does not know yet. The same string as Pulumi's own. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

/** How deep a manifest may nest. */
export const MAX_DEPTH = 200;

/**
 * JSON for a reader of YAML, as the API server is in an apply, and Helm for its values. YAML takes some of these characters
 * for line breaks and refuses the others, unless they are escaped.
 */
export function stringifyForYaml(value: unknown): string {
  const escape = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escape);
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isContainer(value: unknown): value is JsonObject | Json[] {
  return typeof value === "object" && value !== null;
}

export function isEmptyContainer(value: Json | undefined): boolean {
  return isContainer(value) && Object.keys(value).length === 0;
}

/** Own properties only: a ConfigMap may well have a key named `constructor`. */
export function field(value: unknown, key: string): Json | undefined {
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** Plain assignment would lose a key named `__proto__`. */
export function setField(target: JsonObject, key: string, value: Json | undefined): void {
  if (value === undefined) return;
  if (key !== "__proto__") target[key] = value;
  else Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
}

export function dig(value: unknown, ...keys: string[]): Json | undefined {
  return keys.reduce<Json | undefined>(field, value as Json);
}

/** The objects in a list; none if it is anything else. */
export function objectsIn(value: Json | undefined): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

/** The keys of all the values that are objects, in order of first appearance. */
export function keysOf(...values: (Json | undefined)[]): Set<string> {
  const keys = new Set<string>();
  for (const value of values) if (isObject(value)) for (const key of Object.keys(value)) keys.add(key);
  return keys;
}

export function equal(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (!isObject(a) || !isObject(b)) return false;
  for (const key of Object.keys(a)) if (!equal(a[key], field(b, key))) return false;
  return Object.keys(b).every((key) => Object.hasOwn(a, key) || b[key] === undefined);
}

/** A copy as JSON would carry it. It shares its strings, which `structuredClone` does not, and those can be megabytes. */
export function clone<T extends Json>(value: T): T {
  if (Array.isArray(value)) return value.map((item) => clone(item ?? null)) as T;
  if (!isObject(value)) return value;
  const copy: JsonObject = {};
  for (const key of Object.keys(value)) if (value[key] !== undefined) setField(copy, key, clone(value[key]));
  return copy as T;
}

export function hasUnknown(value: Json | undefined): boolean {
  return value === UNKNOWN || (isContainer(value) && Object.values(value).some(hasUnknown));
}

/** A position in a document: keys and list indexes. */
export type Pointer = (string | number)[];

/** Calls `visit` on the value and on everything in it, parents first. `pointer` is reused: copy it to keep it. */
export function walk(
  value: Json | undefined,
  visit: (value: Json, pointer: Pointer) => void,
  pointer: Pointer = [],
): void {
  if (value === undefined) return;
  visit(value, pointer);
  if (!isContainer(value)) return;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    pointer.push(key);
    walk((value as JsonObject)[key], visit, pointer);
    pointer.pop();
  }
}

export function valueAt(root: Json | undefined, pointer: Pointer): Json | undefined {
  return pointer.reduce((value, key) => (Array.isArray(value) ? value[key as number] : field(value, `${key}`)), root);
}

/** Sets a value whose parent exists. */
export function setAt(root: Json, pointer: Pointer, value: Json): void {
  setField(valueAt(root, pointer.slice(0, -1)) as JsonObject, String(pointer.at(-1)), value);
}
