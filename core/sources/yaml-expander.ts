import { isCrd } from "../kinds/kinds";
import { UserError } from "../model/errors";
import { isObject, MAX_DEPTH, setField } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import { MERGE_KEY } from "./yaml-schema";

export const MAX_BYTES = 64 * 2 ** 20;
/** How much aliases may add to one file, counting a value as its text plus 8 bytes. */
const MAX_EXPANSION = 16 * 2 ** 20;

/** Copies parsed data, which expands aliases and applies merges, within the limits. */
export class Expander {
  private readonly seen = new Set<unknown>();
  private added = 0;
  private exactNumbers = true;

  document(value: unknown): Json {
    // The bounds in a schema are floating point for the server too.
    this.exactNumbers = !(isObject(value) && isCrd({ apiVersion: `${value.apiVersion}`, kind: `${value.kind}` }));
    return this.copy(value, 0, false);
  }

  private copy(value: unknown, depth: number, aliased: boolean): Json {
    if (depth > MAX_DEPTH)
      throw new UserError(`it is nested more than ${MAX_DEPTH} deep, or an alias refers to itself. Flatten it`);
    const text = typeof value === "string" ? value : "";
    if ((typeof value === "object" && value !== null) || text.length > 256)
      aliased ||= this.seen.size === this.seen.add(value).size;
    if (aliased && (this.added += 8 + text.length) > MAX_EXPANSION + (text ? MAX_BYTES : 0)) {
      throw new UserError(`its aliases expand to more than ${MAX_EXPANSION / 2 ** 20} MiB. Use fewer of them`);
    }
    if (Number.isNaN(value))
      throw new UserError("it holds .inf or .nan, which JSON cannot carry. Put the value in quotes");
    if (typeof value === "number" && this.exactNumbers && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
      throw new UserError("it holds a number above 2^53, which would lose digits. Put the value in quotes");
    }
    if (text.startsWith(MERGE_KEY)) return "<<";
    if (Array.isArray(value)) return value.map((item) => this.copy(item, depth + 1, aliased));
    if (!isObject(value)) return value as Json;

    const result: JsonObject = {};
    for (const [key, item] of Object.entries(value)) {
      if (key === "[object Object]")
        throw new UserError(
          "it has a map as a key, as an unrendered {{ template }} does. Render it, or put the value in quotes",
        );
      const copied = this.copy(item, depth + 1, aliased);
      // Of several merged maps, the first wins.
      const maps = key.startsWith(MERGE_KEY) ? [copied].flat().reverse() : undefined;
      if (maps && !maps.every(isObject))
        throw new UserError("<< merges something that is not a map. Give it a map or a list of maps");
      if (!maps) setField(result, key, copied);
      for (const [name, merged] of maps?.flatMap((map) => Object.entries(map)) ?? []) setField(result, name, merged);
    }
    return result;
  }
}
