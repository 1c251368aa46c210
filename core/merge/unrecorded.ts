// Only an object's record says which of its values were secret. What kubesteady wrote and the record lacks (the set was
// renamed, or a run was killed) may have been, so it is not shown.
import type { Schema } from "../kinds/schema";
import { dig, field, isContainer } from "../model/json";
import type { Json } from "../model/json";
import { isRestartMark, writtenByUs } from "../model/marks";
import type { KubeDocument } from "../model/object";
import { formatKey, formatPath, isPath, metadataKey } from "../model/path";
import type { Path } from "../model/path";
import type { Applied } from "../model/state";
import { mapLeaves, SECRET } from "../secrets/redact";
import { shapeOf, stepsOf } from "./lists";
import { stripServerFields } from "./normalize";
import { Ownership } from "./ownership";
import { idByContent } from "./record-address";

/** Identifies a value at a path, the same in every version of an object however its lists are ordered. */
function fingerprint(path: Path, leaf: Json): string {
  const steps = path.map((step) => (typeof step === "string" ? step : [field(step.item, "name")]));
  return JSON.stringify([steps, leaf]);
}

/** Like a map's key, an item's name says where a value is, and stays readable. */
const isItemName = (path: Path) => path.at(-1) === "name" && typeof path.at(-2) === "object";

function fingerprintsOf(versions: readonly (Json | undefined)[]): Set<string> {
  const found = new Set<string>();
  for (const version of versions)
    mapLeaves(version ?? null, [], (leaf, path) => (found.add(fingerprint(path, leaf)), leaf));
  return found;
}

/** The live values that kubesteady wrote and that neither the program nor the record holds, by fingerprint. */
export type Unrecorded = Record<string, Json>;

export function findUnrecordedValues(
  live: KubeDocument,
  desired: KubeDocument,
  last: Applied | undefined,
  schema: Schema,
): Unrecorded {
  const found: Unrecorded = {};
  if (!writtenByUs(live)) return found;
  const versions = [desired, last?.declared, last?.observed];
  let fingerprints: Set<string> | undefined;

  function isKnown(path: Path, value: Json): boolean {
    // Outside lists a value has one place, and a ConfigMap can have thousands of those.
    if (path.every((step) => typeof step === "string"))
      return versions.some((version) => dig(version, ...path) === value);
    fingerprints ??= fingerprintsOf(versions);
    return fingerprints.has(fingerprint(path, value));
  }

  function mayBeOurs(path: Path, owners: Ownership): boolean {
    if (isRestartMark(metadataKey(path)?.key)) return false;
    // Whoever edits an atomic list takes over all of it, our items included.
    if (!last) return owners.ours || owners.insideAtomic;
    // An apply repeats the values that rules leave to others, which makes us their owner too.
    return owners.ours && owners.others().length === 0 && !isPath(path, "spec", "replicas");
  }

  function visit(value: Json | undefined, path: Path, owners: Ownership): void {
    if (value === undefined || value === null || owners.unowned || last?.authors?.[formatPath(path)]) return;
    if (Array.isArray(value)) {
      for (const step of stepsOf(value, shapeOf(schema, path, owners, value)).values()) {
        const theirs = last?.authors?.[formatPath([...path, { ...step, id: idByContent(step.item) }])];
        if (!theirs) visit(step.item, [...path, step], owners.at(step));
      }
    } else if (isContainer(value)) {
      for (const [key, item] of Object.entries(value)) visit(item, [...path, key], owners.at(key));
    } else if (mayBeOurs(path, owners) && !isItemName(path) && !schema.isDefault(path, value)) {
      if (!isKnown(path, value)) found[fingerprint(path, value)] = value;
    }
  }
  visit(stripServerFields(live), [], Ownership.of(live));
  return found;
}

export function maskUnrecorded(unrecorded: Unrecorded, path: Path, value: Json | undefined): Json | undefined {
  if (value === undefined) return undefined;
  return mapLeaves(value, path, (leaf, at) => (fingerprint(at, leaf) in unrecorded ? SECRET : leaf));
}

/** A path spells out the keys of list items, such as a host alias's address. */
export function maskUnrecordedKeys(unrecorded: Unrecorded, path: Path): Path {
  return path.map((step, depth) => {
    if (typeof step === "string" || !step.key) return step;
    const item = path.slice(0, depth + 1);
    const isHidden = ([name, value]: [string, Json | undefined]) =>
      fingerprint(isContainer(step.item) ? [...item, ...name.split(".")] : item, value ?? null) in unrecorded;
    const entries = Object.entries(step.key);
    if (!entries.some(isHidden)) return step;
    const key = Object.fromEntries(entries.map((entry) => [entry[0], isHidden(entry) ? SECRET : entry[1]]));
    return { ...step, key, id: formatKey(key) };
  });
}
