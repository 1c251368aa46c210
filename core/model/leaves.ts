// The scalar values of a document, by position. Comparing two versions of one shows where something came from.
import { createHash } from "node:crypto";
import { isContainer, isObject, valueAt, walk } from "./json";
import type { Json, Pointer } from "./json";

export interface Leaf {
  readonly pointer: Pointer;
  readonly value: Json;
}

export function leavesOf(document: Json | undefined): Leaf[] {
  const leaves: Leaf[] = [];
  walk(document, (value, pointer) => {
    if (!isContainer(value)) leaves.push({ pointer: [...pointer], value });
  });
  return leaves;
}

/** The leaves of `document` that `other` lacks or has another value for. */
export function changedLeaves(document: Json | undefined, other: Json | undefined): Leaf[] {
  return document === other ? [] : leavesOf(document).filter(({ pointer, value }) => value !== valueAt(other, pointer));
}

/** JSON that does not depend on the order of keys. */
export function canonicalJson(value: unknown): string {
  const byKey = ([a]: [string, unknown], [b]: [string, unknown]) => (a < b ? -1 : 1);
  return JSON.stringify(value, (_key, item: unknown) =>
    isObject(item) ? Object.fromEntries(Object.entries(item).sort(byKey)) : item,
  );
}

export const digestOf = (data: string | Buffer) => createHash("sha256").update(data).digest("hex").slice(0, 32);

/** Whether a field says which object this is. Those are shown in every plan. */
export const isIdentity = (pointer: Pointer) => /^(apiVersion|kind|metadata,name(space)?)$/.test(pointer.join());
