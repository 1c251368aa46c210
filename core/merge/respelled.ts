// An operator that is written in Go reads `240h` and `2048Mi` into typed fields, and writes back `240h0m0s` and `2Gi`.
// It writes `cpu: 2` as `"2"`, and leaves `readOnly: false` out.
import { parseDuration } from "../kinds/duration";
import { parseQuantity, sameQuantity } from "../kinds/quantity";
import type { Schema } from "../kinds/schema";
import { equal, field, isObject, keysOf } from "../model/json";
import type { Json } from "../model/json";
import type { Path } from "../model/path";

/** Without a unit, `1.10` and `1.1` may be two versions. */
const hasUnit = (value: Json | undefined) => typeof value === "string" && /[a-z]$/i.test(value);

const isNumberAsText = (a: Json | undefined, b: Json | undefined) => typeof a === "number" && b === `${a}`;

/** Whether two values of a custom resource differ at most in how they write durations, quantities and empty values. */
export function isRespelled(schema: Schema, path: Path, a: Json | undefined, b: Json | undefined): boolean {
  if (schema.builtin || path[0] === "metadata" || path.includes("annotations") || path.includes("labels")) return false;
  if (equal(a, b) || sameQuantity(path, a, b)) return true;
  if (b === undefined) return schema.isDropped(path, a);
  if (Array.isArray(a) && Array.isArray(b)) {
    const same = (item: Json, index: number) =>
      equal(item, b[index]) || isRespelled(schema, [...path, { id: `${index}`, index, item }], item, b[index]);
    return a.length === b.length && a.every(same);
  }
  if (isObject(a) && isObject(b)) {
    return [...keysOf(a, b)].every(
      (key) => equal(field(a, key), field(b, key)) || isRespelled(schema, [...path, key], field(a, key), field(b, key)),
    );
  }
  // A container's arguments and variables are only text.
  if (path.includes("env") || path.includes("args")) return false;
  if (isNumberAsText(a, b) || isNumberAsText(b, a)) return true;
  if (!hasUnit(a) && !hasUnit(b)) return false;
  return [parseDuration, parseQuantity].some((parse) => parse(a) !== undefined && parse(a) === parse(b));
}
