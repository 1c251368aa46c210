// Adds a value to a copy of a live object, as another field manager would, so that the planner can be asked about it.
import { isConfig } from "../kinds/kinds";
import { clone, dig, isObject, setField, valueAt } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { KubeDocument } from "../model/object";
import { metadataKey } from "../model/path";
import type { Path, Step } from "../model/path";
import type { FieldPattern } from "../rules/field-pattern";
import { flatten } from "./values";
import type { Value } from "./values";

export interface Addition {
  /** The last value on the way that exists. */
  readonly parent: Value;
  readonly rest: Path;
}

const PLACEHOLDER = "(added)";

const childOf = ({ children }: Value, key: string) => children.find(({ path }) => path.at(-1) === key);

function under(parent: Value, ...keys: string[]): Addition {
  const child = keys[0] === undefined ? undefined : childOf(parent, keys[0]);
  return child?.live === undefined ? { parent, rest: keys } : under(child, ...keys.slice(1));
}

/** A bare key may be an annotation or a label, on the object or on any template, or an entry of its data. */
export function placesForKey(object: KubeDocument, root: Value, key: string): Addition[] {
  const holders = flatten(root).filter(({ path, live }) => isObject(live) && metadataKey([...path, "labels", key]));
  return [
    ...holders.flatMap((holder) => [under(holder, "annotations", key), under(holder, "labels", key)]),
    ...(isConfig(object) && !key.includes("/") ? [under(root, "data", key)] : []),
  ];
}

/** None if the part that is missing has a wildcard or a position, and so names nothing in particular. */
export function placesForPath(parent: Value, [first, ...others]: FieldPattern): Addition[] {
  if (!first) return [];
  const next = parent.children.filter(({ path, live }) => live !== undefined && path.slice(-1).every(first.test));
  if (next.length > 0) return next.flatMap((child) => placesForPath(child, others));
  const words = [first, ...others].map(({ word }) => word);
  const rest = words.flatMap((word): Step[] => {
    if (!word || word.text.includes("*")) return [];
    const key = { name: word.text };
    return [word.ofItem ? { id: `name=${word.text}`, index: 0, item: key, key } : word.text];
  });
  const fits = typeof rest[0] === "string" ? isObject(parent.live) : Array.isArray(parent.live);
  return fits && rest.length === words.length ? [{ parent, rest }] : [];
}

function nested([step, ...rest]: Path): Json {
  if (step === undefined) return PLACEHOLDER;
  if (typeof step === "string") return { [step]: nested(rest) };
  return [{ ...step.key, ...(rest.length > 0 && (nested(rest) as JsonObject)) }];
}

/** The entry of `managedFields` for a path. Whoever writes into an atomic value owns it whole. */
function fieldSet(value: Value | undefined, [step, ...rest]: Path): JsonObject {
  if (step === undefined || value?.owners.atomic) return {};
  const id = (one?: Step) => (typeof one === "object" ? one.id : one);
  const child = value?.children.find(({ path }) => id(path.at(-1)) === id(step));
  if (typeof step === "string") return { [`f:${step}`]: fieldSet(child, rest) };
  return step.key
    ? { [`k:${JSON.stringify(step.key)}`]: { ...(!child && { ".": {} }), ...fieldSet(child, rest) } }
    : {};
}

export function withAdditions(live: KubeDocument, root: Value, additions: readonly Addition[], manager: string) {
  const copy = clone(live);
  for (const { parent, rest } of additions) {
    const pointer = parent.path.map((step) => (typeof step === "string" ? step : step.index));
    const [holder, added] = [valueAt(copy, pointer), nested(rest)];
    if (Array.isArray(holder) && Array.isArray(added)) holder.push(...added);
    else if (isObject(holder) && typeof rest[0] === "string") {
      // The map may be there after all, with nothing but our marks in it.
      const [existing, value] = [dig(holder, rest[0]), dig(added, rest[0])];
      setField(holder, rest[0], isObject(existing) && isObject(value) ? { ...existing, ...value } : value);
    }
    const fieldsV1 = fieldSet(root, [...parent.path, ...rest]);
    (copy.metadata.managedFields ??= []).push({ manager, operation: "Update", fieldsV1 });
  }
  return copy;
}
