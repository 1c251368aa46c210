// Where a patch's items go in a list with keys. Order decides what `$(NAME)` expands to, and which init container runs first.
import { KEY_DEFAULTS } from "../kinds/fields";
import { interleave, listOf, sameOrder } from "../merge/lists";
import { equal, field, isObject } from "../model/json";
import type { Json } from "../model/json";
import type { KubeDocument } from "../model/object";
import type { FieldPath, ListOrder } from "../model/patch";
import { formatKey } from "../model/path";
import { idOf, readField, writeField } from "./fields";
import type { Field } from "./fields";

type DeclaredList = Pick<ListOrder, "path" | "keys" | "declared">;

/** The lists that the fields lead through, by path. */
function listsOf(fields: readonly Field[]): Map<string, DeclaredList> {
  const lists = new Map<string, DeclaredList>();
  for (const { path } of fields) {
    for (const [depth, step] of path.entries()) {
      // An item of a set ends its path, and a set has no order.
      if (typeof step === "string" || depth === path.length - 1) continue;
      const listPath = path.slice(0, depth);
      const list = lists.get(idOf(listPath)) ?? { path: listPath, keys: Object.keys(step.key), declared: [] };
      if (!list.declared.includes(formatKey(step.key))) list.declared.push(formatKey(step.key));
      lists.set(idOf(listPath), list);
    }
  }
  return lists;
}

/** By id. Of repeated items, the last one is the one that a patch means. */
function itemsOf(object: KubeDocument, { path, keys }: DeclaredList): Map<string, Json> {
  const items = listOf(readField(object, path)).filter(isObject);
  const idOfItem = (item: Json) =>
    formatKey(Object.fromEntries(keys.map((name) => [name, field(item, name) ?? KEY_DEFAULTS[name] ?? ""])));
  const ids = items.map(idOfItem);
  return new Map(
    items.map((item, index) => {
      const id = idOfItem(item);
      return [ids.lastIndexOf(id) === index ? id : `${id},#=${index}`, item];
    }),
  );
}

/** Puts each missing item ahead of the first one that used to follow it. */
function putBack(ids: readonly string[], missing: readonly string[], earlier: readonly string[]): string[] {
  const result = [...ids];
  for (const id of earlier.filter((other) => missing.includes(other)).reverse()) {
    const next = earlier.slice(earlier.indexOf(id) + 1).find((other) => result.includes(other));
    result.splice(next === undefined ? result.length : result.indexOf(next), 0, id);
  }
  return result;
}

/** Takes back the moves of a patch, unless someone has moved the items since. */
function undoMoves(ids: string[], { original, written }: ListOrder): string[] {
  if (sameOrder(original, written) || !sameOrder(written, ids)) return ids;
  return interleave(
    original.filter((id) => ids.includes(id)),
    ids,
  );
}

function writeOrder(object: KubeDocument, path: FieldPath, items: Map<string, Json>, ids: string[]): void {
  if (equal(ids, [...items.keys()])) return;
  writeField(
    object,
    path,
    ids.map((id) => items.get(id)).filter((item) => item !== undefined),
  );
}

interface OrderInput {
  readonly fields: readonly Field[];
  readonly ofOtherPatches: readonly Field[];
  readonly lastOrders: readonly ListOrder[];
}

/** Orders the lists of `after` where the patch adds an item or lists other ones than before. Returns what to record. */
export function orderLists(input: OrderInput, before: KubeDocument, after: KubeDocument): ListOrder[] {
  const [lists, ofOtherPatches] = [listsOf(input.fields), listsOf(input.ofOtherPatches)];
  const lastOrders = new Map(input.lastOrders.map((order) => [idOf(order.path), order]));
  for (const [id, last] of lastOrders) {
    const anotherPatchOrdersIt = (ofOtherPatches.get(id)?.declared.length ?? 0) > 1;
    if (anotherPatchOrdersIt || equal(last.declared, lists.get(id)?.declared)) continue;
    const items = itemsOf(after, last);
    writeOrder(after, last.path, items, undoMoves([...items.keys()], last));
  }

  return [...lists].map(([listId, list]) => {
    const last = lastOrders.get(listId);
    const [old, items] = [itemsOf(before, list), itemsOf(after, list)];
    const present = list.declared.filter((id) => items.has(id));
    const added = present.filter((id) => !old.has(id));
    if (last && added.length === 0 && equal(last.declared, list.declared)) return last;
    const others = [...items.keys()].filter((id) => !added.includes(id));
    const written = interleave(present, putBack(others, added, last?.written ?? []));
    writeOrder(after, list.path, items, written);
    return { ...list, original: last?.original ?? [...old.keys()], written };
  });
}
