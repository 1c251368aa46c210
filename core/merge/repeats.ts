// Server-side apply refuses a list with a repeated key, though the API accepts several such lists.
import { KEY_DEFAULTS, knownKeys } from "../kinds/fields";
import { equal, field, isObject, setAt, walk } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import { firstId, stepsOf } from "./lists";

/** The variables that the kubelet would set. A placeholder stands for each value that it would have to fetch. */
export function environmentOf(env: Json[]): JsonObject {
  const values = new Map<string, string>();
  const lookUp = (name: string) => values.get(name) ?? `\0outer ${name}\0`;
  for (const { name, value, valueFrom } of env as { name: string; value?: Json; valueFrom?: JsonObject }[]) {
    if (isObject(valueFrom)) {
      // When an optional source is missing, the earlier value stands.
      const optional = Object.values(valueFrom).some((source) => field(source, "optional"));
      values.set(name, `\0${JSON.stringify(valueFrom)}${optional ? lookUp(name) : ""}\0`);
    } else {
      const expand = (_match: string, reference?: string) => (reference === undefined ? "$" : lookUp(reference));
      values.set(name, String(value ?? "").replace(/\$\$|\$\(([^)]*)\)/g, expand));
    }
  }
  return Object.fromEntries(values);
}

export interface Repeats {
  readonly ids: string[];
  /** The list with one item per key, at the key's first position, if that means the same. */
  readonly folded?: Json[];
}

export function findRepeats(path: readonly unknown[], list: Json | undefined): Repeats | undefined {
  const keys = Array.isArray(list) && list.length > 1 ? knownKeys(path, list) : undefined;
  if (!keys) return undefined;
  const steps = [...stepsOf(list, { keys, keyDefaults: KEY_DEFAULTS, atomic: false }).values()];
  const last = new Map(steps.map((step) => [firstId(step.id), step.item]));
  if (last.size === steps.length) return undefined;

  const folded = [...last.values()];
  const sameMeaning =
    path.at(-1) === "env"
      ? equal(environmentOf(list as Json[]), environmentOf(folded))
      : steps.every((step) => equal(step.item, last.get(firstId(step.id))));
  const ids = new Set(steps.filter((step) => step.id !== firstId(step.id)).map(({ id }) => firstId(id)));
  return { ids: [...ids], folded: sameMeaning ? folded : undefined };
}

export interface Repeated extends Repeats {
  readonly pointer: (string | number)[];
}

/** Folds in place what can be folded, and returns every list that had repeats. */
export function foldRepeats(manifest: JsonObject): Repeated[] {
  const found: Repeated[] = [];
  walk(manifest, (value, pointer) => {
    const repeats = findRepeats(pointer, value);
    if (repeats) found.push({ ...repeats, pointer: [...pointer] });
  });
  // Inner lists first, while their pointers still hold.
  for (const { pointer, folded } of found.toReversed()) if (folded) setAt(manifest, pointer, folded);
  return found;
}
