// Lines up the items of several versions of one list.
import { knownKeys } from "../kinds/fields";
import type { Schema } from "../kinds/schema";
import { dig, equal, field, isContainer, isObject } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import { formatKey } from "../model/path";
import type { ItemStep, Path } from "../model/path";
import type { Ownership } from "./ownership";

export interface ListShape {
  /** The fields that identify an item; "value" in a set; absent where only the position does. */
  readonly keys?: string[] | "value";
  /** What stands for a key field that an item leaves out. */
  readonly keyDefaults?: JsonObject;
  /** The list is a single field, so what others put into it is drift and not an addition. */
  readonly atomic: boolean;
}

export const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);

const hasRepeats = (list: Json[], shape: ListShape) =>
  [...stepsOf(list, shape).keys()].some((id) => id !== firstId(id));

export function shapeOf(schema: Schema, path: Path, owners: Ownership, ...versions: (Json | undefined)[]): ListShape {
  const lists = versions.map(listOf);
  const items = lists.flat();
  const keyedBy = (keys: string[] | "value"): ListShape => ({
    keys,
    keyDefaults: keys === "value" ? undefined : schema.keyDefaults(path, keys),
    atomic: false,
  });

  const served = owners.listKeys() ?? (owners.insideAtomic ? undefined : schema.listKeys(path));
  if (served && items.every((item) => (served === "value" ? !isContainer(item) : isObject(item)))) {
    return keyedBy(served);
  }
  const known = schema.isStandard(path) ? knownKeys(path, items) : undefined;
  if (known && (schema.foldsRepeats(path) || !lists.some((list) => hasRepeats(list, keyedBy(known))))) {
    return keyedBy(known);
  }
  // The server sees no keys here. Unique names still tell which item is which, and make for readable paths.
  const name = ["name", "metadata.name"].find((key) =>
    lists.every((list) => {
      const names = list.map((item) => dig(item, ...key.split(".")));
      return names.every((value) => typeof value === "string") && new Set(names).size === names.length;
    }),
  );
  return { keys: name ? [name] : undefined, atomic: true };
}

function keyOfItem(item: Json, { keys, keyDefaults }: ListShape, list: Json[], live: Json[]): JsonObject | undefined {
  if (keys === undefined) return undefined;
  if (keys === "value") return { value: item };
  const given = (source: Json, name: string) => dig(source, ...name.split(".")) ?? undefined;
  const agrees = (other: Json) => keys.every((name) => [undefined, given(other, name)].includes(given(item, name)));
  const spelledOut = (other: Json) => list.some((own) => keys.every((name) => given(own, name) === given(other, name)));
  // Where the default of a key field is not known, the live item that no other item stands for shows it.
  const fromLive = (name: string) =>
    field(
      live.find((other) => agrees(other) && !spelledOut(other)),
      name,
    );
  return Object.fromEntries(
    keys.map((name) => [name, given(item, name) ?? keyDefaults?.[name] ?? fromLive(name) ?? ""]),
  );
}

/** A step for each item, by id. A repeated key gets `#=2` and so on. */
export function stepsOf(list: Json | undefined, shape: ListShape, live?: Json): Map<string, ItemStep> {
  const steps = new Map<string, ItemStep>();
  listOf(list).forEach((item, index, items) => {
    const key = keyOfItem(item, shape, items, listOf(live));
    const first = key ? formatKey(key) : String(index);
    let id = first;
    for (let repeat = 2; steps.has(id); repeat++) id = `${first},#=${repeat}`;
    steps.set(id, { id, index, item, key });
  });
  return steps;
}

/** The id of the first item with the same key. */
export const firstId = (id: string) => id.replace(/,#=\d+$/, "");

/** Whether the ids that both have come in the same order. */
export function sameOrder(a: readonly string[], b: readonly string[]): boolean {
  const [inA, inB] = [new Set(a), new Set(b)];
  return equal(
    a.filter((id) => inB.has(id)),
    b.filter((id) => inA.has(id)),
  );
}

/** Puts `declared` in its order among `live`, whose other items keep their places. */
export function interleave(declared: readonly string[], live: readonly string[]): string[] {
  const [isDeclared, isLive] = [new Set(declared), new Set(live)];
  const result: string[] = [];
  let next = 0;
  for (const id of live) {
    if (!isDeclared.has(id)) {
      result.push(id);
      continue;
    }
    // The next declared item that is live takes this place, after the new ones that come before it.
    const start = next;
    while (next < declared.length && !isLive.has(declared[next++] ?? ""));
    result.push(...declared.slice(start, next));
  }
  return [...result, ...declared.slice(next)];
}
