// A partial manifest as a flat list of fields, and reading and writing those in a whole object.
import { isCollection, KEY_DEFAULTS } from "../kinds/fields";
import { Schema } from "../kinds/schema";
import { shapeOf, stepsOf } from "../merge/lists";
import { Ownership } from "../merge/ownership";
import { equal, field, isEmptyContainer, isObject, setField } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { KubeDocument } from "../model/object";
import type { FieldPath } from "../model/patch";
import { formatKey, formatPath } from "../model/path";
import type { Path, Step } from "../model/path";

export interface Field {
  readonly path: FieldPath;
  /** Absent where the manifest says null, which removes the field. */
  readonly value?: Json;
}

type FieldStep = FieldPath[number];

const IDENTITY = /^(apiVersion|kind|metadata\.name(space)?)$/;

function indexOf(list: Json[], key: JsonObject): number {
  const matches = (item: Json) =>
    isObject(item)
      ? Object.entries(key).every(([name, value]) => equal(item[name] ?? KEY_DEFAULTS[name] ?? "", value))
      : equal(item, key.value);
  // Of repeated items, the last one counts.
  return list.findLastIndex(matches);
}

function child(parent: Json | undefined, step: FieldStep): Json | undefined {
  if (typeof step === "string") return field(parent, step) ?? undefined;
  return Array.isArray(parent) ? parent[indexOf(parent, step.key)] : undefined;
}

export function readField(root: Json | undefined, path: FieldPath): Json | undefined {
  return path.reduce(child, root);
}

/** How many steps of the path lead to something. */
export function existingSteps(root: Json, path: FieldPath): number {
  const missing = path.findIndex((_step, depth) => readField(root, path.slice(0, depth + 1)) === undefined);
  return missing < 0 ? path.length : missing;
}

function put(parent: Json, step: FieldStep, value: Json): void {
  if (typeof step === "string") return setField(parent as JsonObject, step, value);
  const list = parent as Json[];
  const index = indexOf(list, step.key);
  list[index < 0 ? list.length : index] = value;
}

/** Sets a field, and makes the maps and list items on the way to it. */
export function writeField(root: Json, path: FieldPath, value: Json): void {
  const [step, next] = path;
  if (step === undefined) return;
  if (next === undefined) return put(root, step, structuredClone(value));
  const needsList = typeof next !== "string";
  const found = child(root, step);
  if (found !== undefined && (needsList ? Array.isArray(found) : isObject(found)))
    return writeField(found, path.slice(1), value);
  const keys = typeof step === "string" ? [] : Object.entries(step.key).filter(([, part]) => part !== "");
  const container = needsList ? [] : Object.fromEntries(keys);
  put(root, step, container as Json);
  writeField(container as Json, path.slice(1), value);
}

/** Removes a field, and the maps and lists that this empties, but for the first `keep` steps. */
export function removeField(root: Json, path: FieldPath, keep = path.length - 1): void {
  const [parent, step] = [readField(root, path.slice(0, -1)), path.at(-1)];
  if (step === undefined || child(parent, step) === undefined) return;
  if (typeof step === "string") delete (parent as JsonObject)[step];
  else (parent as Json[]).splice(indexOf(parent as Json[], step.key), 1);
  if (path.length - 1 > keep && isEmptyContainer(parent)) removeField(root, path.slice(0, -1), keep);
}

/** The path as rules, masks and `managedFields` take it. Its items are those of `object`, where it has them. */
export function toPath(path: FieldPath, object?: Json): Path {
  return path.map((step, depth): Step => {
    if (typeof step === "string") return step;
    const item = readField(object, path.slice(0, depth + 1)) ?? step.key;
    return { id: formatKey(step.key), index: 0, item, key: step.key };
  });
}

export const idOf = (path: FieldPath) => formatPath(toPath(path));

export const ownersAt = (owners: Ownership, path: FieldPath) => toPath(path).reduce((at, step) => at.at(step), owners);

/** Whether it is one of the fields that identify its list item. */
export function isItemKey(path: FieldPath): boolean {
  const [item, name] = [path.at(-2), path.at(-1)];
  return typeof item === "object" && typeof name === "string" && name in item.key;
}

/** Maps are merged key by key, and lists item by item where the server does so. Any other list is one field. */
export function fieldsOf(manifest: KubeDocument, live: KubeDocument): Field[] {
  const [schema, owners] = [new Schema(live), Ownership.of(live)];
  function visit(value: Json, path: FieldPath): Field[] {
    if (IDENTITY.test(idOf(path))) return [];
    const found = readField(live, path);
    if (isObject(value)) {
      // `emptyDir: {}` says something, where `labels: {}` does not.
      const isBag = isCollection(toPath(path));
      const meant = isEmptyContainer(value) && !isBag && (found === undefined || isEmptyContainer(found));
      return meant
        ? [{ path, value }]
        : Object.entries(value).flatMap(([key, item]) => visit(item ?? null, [...path, key]));
    }
    if (!Array.isArray(value)) return [{ path, value: value ?? undefined }];
    const shape = shapeOf(schema, toPath(path), ownersAt(owners, path), value, found);
    if (shape.atomic) return [{ path, value }];
    return [...stepsOf(value, shape, found).values()].flatMap(({ key, item }) =>
      key ? visit(item, [...path, { key }]) : [],
    );
  }
  return visit(manifest, []);
}
