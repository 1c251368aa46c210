import { isCollection } from "../kinds/fields";
import { equal, field, isObject, keysOf, setField } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { ItemStep, Path, Step } from "../model/path";
import { listOf, pairByLikeness, sameOrder, shapeOf, stepsOf } from "./lists";
import type { Ownership } from "./ownership";

export interface Difference {
  readonly path: Path;
  readonly before?: Json;
  readonly after?: Json;
  /** The items that both lists have, in their old and new order. */
  readonly order?: readonly [ItemStep[], ItemStep[]];
}

/** The differences between two versions of an object, with list items lined up by key. */
export function diff(
  before: Json | undefined,
  after: Json | undefined,
  owners: Ownership,
  path: Path = [],
): Difference[] {
  [before, after] = [before ?? undefined, after ?? undefined];
  if (equal(before, after)) return [];
  const inside = (step: Step, a: Json | undefined, b: Json | undefined) => diff(a, b, owners.at(step), [...path, step]);
  const both = (test: (value: unknown) => boolean, optional: boolean) =>
    [before, after].every((value) => test(value) || (optional && value === undefined));

  if (both(isObject, isCollection(path))) {
    return [...keysOf(before, after)].flatMap((key) => inside(key, field(before, key), field(after, key)));
  }
  if (!both(Array.isArray, true)) return [{ path, before, after }];

  const shape = shapeOf(path, owners, before, after);
  const old = stepsOf(before, shape);
  let next = stepsOf(after, shape, before);
  if (!shape.keys) {
    if (![...listOf(before), ...listOf(after)].every(isObject)) return [{ path, before, after }];
    const pairs = pairByLikeness(listOf(after), listOf(before));
    next = new Map([...next.values()].map((step, i) => [pairs[i]! < 0 ? `new ${i}` : `${pairs[i]}`, step]));
  }
  const differences = [...new Map([...old, ...next])].flatMap(([id, step]) =>
    inside(step, old.get(id)?.item, next.get(id)?.item),
  );
  if (shape.keys === "value" || sameOrder([...old.keys()], [...next.keys()])) return differences;
  if (!shape.keys) return [{ path, before, after }];
  const shared = (a: typeof old, b: typeof old) => [...a].filter(([id]) => b.has(id)).map(([, step]) => step);
  return [...differences, { path, order: [shared(old, next), shared(next, old)] }];
}

/** The JSON merge patch that turns one object into the other. */
export function mergePatch(before: Json | undefined, after: JsonObject): JsonObject {
  const patch: JsonObject = {};
  for (const key of keysOf(before, after)) {
    const [old, next] = [field(before, key) ?? undefined, field(after, key) ?? undefined];
    if (equal(old, next)) continue;
    // Object metadata holds our marks too, which neither side shows.
    const emptied = next === undefined && (key === "labels" || key === "annotations");
    setField(
      patch,
      key,
      isObject(old) && (isObject(next) || emptied) ? mergePatch(old, (next ?? {}) as JsonObject) : (next ?? null),
    );
  }
  return patch;
}
