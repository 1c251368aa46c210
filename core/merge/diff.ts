import { isCollection } from "../kinds/fields";
import { Schema } from "../kinds/schema";
import { equal, field, isObject, keysOf, setField } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { KubeDocument } from "../model/object";
import type { ItemStep, Path } from "../model/path";
import { pairItems } from "./similarity";
import { listOf, sameOrder, shapeOf, stepsOf } from "./lists";
import type { Ownership } from "./ownership";
import { entryOf } from "./position";

export interface Difference {
  readonly path: Path;
  readonly before?: Json;
  readonly after?: Json;
  /** The items that both lists have, in their old and new order. */
  readonly order?: readonly [ItemStep[], ItemStep[]];
}

/** The API server counts a DaemonSet's templates here, so any change of the template changes it too. */
const isTemplateCounter = (path: Path) =>
  path.length === 3 && path[1] === "annotations" && path[2] === "deprecated.daemonset.template.generation";

/** The differences between two versions of an object, with list items lined up by key. */
export function diff(
  before: KubeDocument,
  after: KubeDocument,
  owners: Ownership,
  schema = new Schema(before),
): Difference[] {
  return diffValues({ path: [], before, after }, owners, schema).filter(({ path }) => !isTemplateCounter(path));
}

function diffValues(pair: Difference, owners: Ownership, schema: Schema): Difference[] {
  const { path, before, after } = pair;
  if (equal(before, after)) return [];
  const both = (test: (value: unknown) => boolean, mayBeAbsent: boolean) =>
    [before, after].every((value) => test(value) || (mayBeAbsent && value === undefined));

  let inside: Difference[] | undefined;
  if (both(isObject, isCollection(path))) inside = diffMaps(pair, owners, schema);
  else if (both(Array.isArray, true)) inside = diffLists(pair, owners, schema);
  // An empty map or list came or went.
  const unexplained = inside?.length === 0 && schema.isVerbatim(path);
  return inside === undefined || unexplained ? [pair] : inside;
}

function diffMaps({ path: parent, before, after }: Difference, owners: Ownership, schema: Schema): Difference[] {
  // New keys are sorted, so a plan is the same whether the program or the server gave their order.
  const keys = new Set([...keysOf(before), ...[...keysOf(after)].sort()]);
  return [...keys].flatMap((key) => {
    const path = [...parent, key];
    const pair = { path, before: entryOf(before, path, schema), after: entryOf(after, path, schema) };
    return diffValues(pair, owners.at(key), schema);
  });
}

/** Undefined if the list is best shown whole. */
function diffLists({ path, before, after }: Difference, owners: Ownership, schema: Schema): Difference[] | undefined {
  const shape = shapeOf(schema, path, owners, before, after);
  const old = stepsOf(before, shape);
  let next = stepsOf(after, shape, before);
  if (!shape.keys) {
    if (![...listOf(before), ...listOf(after)].every(isObject)) return undefined;
    const pairs = pairItems(listOf(after), listOf(before));
    next = new Map([...next.values()].map((step, i) => [pairs[i] === -1 ? `new ${i}` : `${pairs[i]}`, step]));
  }
  const differences = [...new Map([...old, ...next])].flatMap(([id, step]) => {
    const pair = { path: [...path, step], before: old.get(id)?.item, after: next.get(id)?.item };
    return diffValues(pair, owners.at(step), schema);
  });
  const orderMatters = shape.keys !== "value" || schema.isVerbatim(path);
  if (!orderMatters || sameOrder([...old.keys()], [...next.keys()])) return differences;
  if (!shape.keys) return undefined;
  const shared = (a: typeof old, b: typeof old) => [...a].filter(([id]) => b.has(id)).map(([, step]) => step);
  return [...differences, { path, order: [shared(old, next), shared(next, old)] }];
}

/** The JSON merge patch that turns one object into the other. It cannot add a null, which in a patch means "remove". */
export function mergePatch(before: Json | undefined, after: JsonObject): JsonObject {
  const patch: JsonObject = {};
  for (const key of keysOf(before, after)) {
    const [old, next] = [field(before, key), field(after, key)];
    if (equal(old, next)) continue;
    // The object's own labels and annotations hold our marks too, which neither side shows.
    const emptied = next === undefined && field(before, "name") !== undefined && /^(labels|annotations)$/.test(key);
    const inside = isObject(old) && (isObject(next) || emptied);
    setField(patch, key, inside ? mergePatch(old, (next ?? {}) as JsonObject) : (next ?? null));
  }
  return patch;
}

/** Whether a null in a merge patch is meant as a value of `after`, and not as a removal. */
export function writesNull(patch: Json | undefined, after: Json | undefined): boolean {
  if (patch === null) return after === null;
  // The server also drops the nulls inside a list that a merge patch brings.
  if (Array.isArray(patch)) return patch.some((item, index) => writesNull(item, listOf(after)[index]));
  return isObject(patch) && Object.entries(patch).some(([key, value]) => writesNull(value, field(after, key)));
}
