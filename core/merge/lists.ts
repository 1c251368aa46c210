// Lines up the items of several versions of one list.
import { KEY_DEFAULTS, knownKeys } from "../kinds/fields";
import { dig, equal, field, isContainer, isObject, keysOf } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import { formatKey } from "../model/path";
import type { ItemStep, Path } from "../model/path";
import type { Ownership } from "./ownership";

export interface ListShape {
  /** The fields that identify an item; "value" in a set; absent where only the position does. */
  readonly keys?: string[] | "value";
  /** The list is a single field, so what others put into it is drift and not an addition. */
  readonly atomic: boolean;
}

export const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);

export function shapeOf(path: Path, owners: Ownership, ...versions: (Json | undefined)[]): ListShape {
  const lists = versions.map(listOf);
  const items = lists.flat();
  const served = owners.listKeys();
  if (served && items.every((item) => (served === "value" ? !isContainer(item) : isObject(item)))) {
    return { keys: served, atomic: false };
  }
  const known = knownKeys(path, items);
  if (known) return { keys: known, atomic: false };
  const name = ["name", "metadata.name"].find((key) =>
    lists.every((list) => {
      const names = list.map((item) => dig(item, ...key.split(".")));
      return names.every((value) => typeof value === "string") && new Set(names).size === names.length;
    }),
  );
  return { keys: name ? [name] : undefined, atomic: true };
}

function keyOfItem(item: Json, keys: string[] | "value", live: Json[]): JsonObject {
  if (keys === "value") return { value: item };
  const given = (source: Json, name: string) => dig(source, ...name.split("."));
  const agrees = (other: Json) => keys.every((name) => [undefined, given(other, name)].includes(given(item, name)));
  // A key field that is left out has a default, which the live item shows.
  const value = (name: string) => given(item, name) ?? KEY_DEFAULTS[name] ?? field(live.find(agrees), name) ?? "";
  return Object.fromEntries(keys.map((name) => [name, value(name)]));
}

/** A step for each item, by id. A repeated key gets `#=2` and so on. */
export function stepsOf(list: Json | undefined, { keys }: ListShape, live?: Json): Map<string, ItemStep> {
  const steps = new Map<string, ItemStep>();
  listOf(list).forEach((item, index) => {
    const key = keys && keyOfItem(item, keys, listOf(live));
    const first = key ? formatKey(key) : String(index);
    let id = first;
    for (let repeat = 2; steps.has(id); repeat++) id = `${first},#=${repeat}`;
    steps.set(id, { id, index, item, key });
  });
  return steps;
}

/** The id of the first item with the same key. */
export const firstId = (id: string) => id.replace(/,#=\d+$/, "");

const MOST_COMPARISONS = 250_000;

/** For items with no key: the index of the old item that each new one most likely is, or -1. */
export function pairByLikeness(next: Json[], old: Json[]): number[] {
  const pairs = next.map((item, index) => (equal(item, old[index]) ? index : -1));
  const taken = new Set(pairs);
  const pair = (score: (item: Json, other: Json, sameIndex: boolean) => number) =>
    next.forEach((item, index) => {
      if (pairs[index] !== -1) return;
      const scores = old.map((other, at) => (taken.has(at) ? 0 : score(item, other, at === index)));
      const best = Math.max(0, ...scores);
      if (best > 0) taken.add((pairs[index] = scores.indexOf(best)));
    });
  if (next.length * old.length > MOST_COMPARISONS) return pairs;
  pair((item, other) => Number(equal(item, other)));
  pair((item, other, sameIndex) => {
    const shared = [...keysOf(item)].filter((key) => equal(field(item, key), field(other, key))).length;
    return 2 * shared + Number(sameIndex && (shared > 0 || next.length === old.length));
  });
  return pairs;
}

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
    do result.push(declared[next]!);
    while (!isLive.has(declared[next++]!));
  }
  return [...result, ...declared.slice(next)];
}
