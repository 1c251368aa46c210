// Where a merge is in an object, and the versions of the value there.
import type { Schema } from "../kinds/schema";
import { field } from "../model/json";
import type { Json } from "../model/json";
import type { Path, Step } from "../model/path";
import type { Ownership } from "./ownership";

/** The versions of one value. */
export interface Versions {
  /** In the program. */
  readonly desired?: Json;
  /** In the program at the last up. */
  readonly last?: Json;
  /** What the server made of `last`. */
  readonly observed?: Json;
  readonly live?: Json;
}

export interface Position {
  readonly path: Path;
  readonly owners: Ownership;
  /** Inside a declared value that an apply replaces as a whole. */
  readonly inAtomicValue: boolean;
  /** Inside a list that counts as one field, where an addition is drift. */
  readonly inAtomicList: boolean;
}

/** What becomes of one value. */
export interface Merged {
  /** To record as the program's. */
  readonly declared?: Json;
  /** To send in an apply. */
  readonly body?: Json;
  /** Expected in the cluster afterwards. If nothing changes it is `live` itself, so callers can compare with `===`. */
  readonly after?: Json;
  /** All that is in `after` was filled in by the server. */
  readonly onlyDefaults?: boolean;
}

/** One step down. `declared` says whether the program declares the value that is being entered. */
export function descend(
  position: Position,
  step: Step,
  declared: boolean,
  inAtomicList = position.inAtomicList,
): Position {
  const inAtomicValue = position.inAtomicValue || (declared && position.owners.atomic);
  return { path: [...position.path, step], owners: position.owners.at(step), inAtomicValue, inAtomicList };
}

/** A map's entry. `path` is the entry's own. Built-in kinds spell some absent values as null. */
export function entryOf(map: Json | undefined, path: Path, schema: Schema): Json | undefined {
  const value = field(map, path.at(-1) as string);
  return value === null && !schema.isVerbatim(path) ? undefined : value;
}

export function versionsOfEntry({ desired, last, observed, live }: Versions, path: Path, schema: Schema): Versions {
  const entry = (map: Json | undefined) => entryOf(map, path, schema);
  return { desired: entry(desired), last: entry(last), observed: entry(observed), live: entry(live) };
}
