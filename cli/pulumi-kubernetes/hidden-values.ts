// Fills in the values that a preview's inputs do not give: secrets, and what `ignoreChanges` leaves to the cluster.
import { field, isContainer, isObject, setField } from "../../core/model";
import type { Json, JsonObject, KubeDocument, Pointer } from "../../core/model";
import { SECRET } from "../../core/secrets";
import type { ManifestWithSecrets } from "./resource";

/** Stands for a secret that differs from the live one. It is masked like any other. */
const CHANGED_SECRET = "a secret that changes";

export const startsWith = (pointer: Pointer, prefix: Pointer) => prefix.every((key, depth) => pointer[depth] === key);
const childOf = (value: Json | undefined, key: string | number) =>
  Array.isArray(value) ? value[key as number] : field(value, `${key}`);

/** The part of `live` that matches a child of `parent`. Others may have inserted items, so those go by name. */
function counterpart(parent: Json, key: string | number, live: Json | undefined): Json | undefined {
  const name = Array.isArray(parent) ? field(parent[key as number], "name") : undefined;
  if (name === undefined || name === SECRET || !Array.isArray(live)) return childOf(live, key);
  return live.find((item) => field(item, "name") === name);
}

/** Gives `target` the value that `live` has at the pointer, where both have one. `*` stands for every key. */
export function copyLiveValue(target: Json | undefined, live: Json | undefined, [step, ...rest]: Pointer): void {
  if (!isContainer(target) || step === undefined) return;
  for (const key of step === "*" ? Object.keys(target) : [step]) {
    const [own, theirs] = [childOf(target, key), counterpart(target, key, live)];
    if (own === undefined || theirs === undefined) continue;
    if (rest.length > 0) copyLiveValue(own, theirs, rest);
    else setField(target as JsonObject, `${key}`, structuredClone(theirs));
  }
}

/** Whether the pointer adds an item to a list of maps or renames one, so that it is not known which items there are. */
function changesItems(list: Json | undefined, [index, ...rest]: Pointer): boolean {
  if (!Array.isArray(list) || typeof index !== "number" || !list.every(isObject)) return false;
  return rest.length === 0 || (rest.length === 1 && rest[0] === "name");
}

/** Marks the value at the pointer as changed or removed, or else the nearest one above it that is known. */
function markChanged(target: Json, [key, ...rest]: Pointer, removed: boolean): void {
  if (key === undefined) return;
  const child = childOf(target, key);
  if (rest.length > 0 && isContainer(child) && (removed || !changesItems(child, rest)))
    markChanged(child, rest, removed);
  else if (!removed || rest.length > 0) setField(target as JsonObject, `${key}`, CHANGED_SECRET);
  else if (Array.isArray(target)) target.splice(key as number, 1);
  else delete (target as JsonObject)[key];
}

/** Removing a list item shifts those after it, so removals go last, and from the end. */
function inSafeOrder(changes: readonly PropertyChange[]): PropertyChange[] {
  const index = ({ pointer }: PropertyChange) => (typeof pointer.at(-1) === "number" ? Number(pointer.at(-1)) : 0);
  return changes.toSorted(
    (a, b) => Number(a.removed) - Number(b.removed) || b.pointer.length - a.pointer.length || index(b) - index(a),
  );
}

export interface PropertyChange {
  readonly pointer: Pointer;
  readonly removed: boolean;
}

/**
 * A preview hides secrets, but its detailed diff tells which of them change. The others are what was `deployed`,
 * the resource's inputs in the decrypted state. Failing that, they are taken to be what the live object has.
 */
export function withSecrets(
  document: ManifestWithSecrets,
  live: KubeDocument,
  deployed: KubeDocument | undefined,
  changes: readonly PropertyChange[] = [],
): ManifestWithSecrets {
  const manifest = structuredClone(document.manifest);
  let { secrets } = document;
  // The server stores stringData as data, and the provider's diff names it so.
  if (manifest.kind === "Secret" && manifest.stringData !== undefined) {
    const { data = {}, stringData } = manifest;
    const whole = !isObject(data) || !isObject(stringData);
    const keys = whole ? [] : Object.keys({ ...data, ...stringData });
    manifest.data = whole ? SECRET : Object.fromEntries(keys.map((key) => [key, SECRET]));
    delete manifest.stringData;
    const outside = secrets.filter(([key]) => key !== "data" && key !== "stringData");
    secrets = [...outside, ...(whole ? [["data"]] : keys.map((key) => ["data", key]))];
  }
  for (const secret of secrets) {
    copyLiveValue(manifest, live, secret);
    // A Secret's data is encoded in the cluster, and may not be in its inputs.
    if (manifest.kind !== "Secret") copyLiveValue(manifest, deployed, secret);
    for (const { pointer, removed } of inSafeOrder(changes)) {
      const changed = manifest.kind === "Secret" && pointer[0] === "stringData" ? pointer.with(0, "data") : pointer;
      if (startsWith(changed, secret)) markChanged(manifest, changed, removed);
      else if (startsWith(secret, changed)) markChanged(manifest, secret, false);
    }
  }
  return { manifest, secrets };
}
