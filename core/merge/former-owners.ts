// Who owns an object's fields once we have put back what it held before.
import { isObject, keysOf } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import { FIELD_MANAGER } from "../model/marks";
import type { KubeDocument, ManagedFieldsEntry } from "../model/object";

const idOf = ({ manager, operation, subresource }: ManagedFieldsEntry) => [manager, operation, subresource].join(" ");

function union(a: Json | undefined, b: Json | undefined): JsonObject {
  const at = (set: Json | undefined, key: string) => (isObject(set) ? set[key] : undefined);
  return Object.fromEntries([...keysOf(a, b)].map((key) => [key, union(at(a, key), at(b, key))]));
}

/** The `former` entries, with what others have come to own since. What we have come to own is given up. */
export function withFormerOwners(
  live: KubeDocument,
  former: readonly ManagedFieldsEntry[],
  ourManager = FIELD_MANAGER,
): ManagedFieldsEntry[] {
  const entries = new Map(former.map((entry) => [idOf(entry), entry]));
  for (const entry of live.metadata.managedFields ?? []) {
    if (entry.manager === ourManager) continue;
    entries.set(idOf(entry), { ...entry, fieldsV1: union(entries.get(idOf(entry))?.fieldsV1, entry.fieldsV1) });
  }
  // An empty list would mean "no change".
  return entries.size > 0 ? [...entries.values()] : [{}];
}
