import type { Json } from "../model/json";
import { isPath } from "../model/path";
import type { Path } from "../model/path";

const SCALES: Record<string, number> = { n: -9, u: -6, m: -3, "": 0, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const SYNTAX = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,2})|([KMGTPE])i|([numkMGTPE]?))$/;
const PRECISION = 9;

/** A resource quantity in billionths, rounded up as Kubernetes does; undefined if the value is none. */
export function parseQuantity(value: Json | undefined): bigint | undefined {
  const match = typeof value === "string" || typeof value === "number" ? SYNTAX.exec(String(value)) : null;
  if (!match) return undefined;
  const [, sign, whole = "", fraction = "", exponent, binary, decimal = ""] = match;
  if (whole + fraction === "") return undefined;
  const digits = BigInt(whole + fraction) * (binary ? 1024n ** BigInt("KMGTPE".indexOf(binary) + 1) : 1n);
  const power = PRECISION - fraction.length + Number(exponent ?? SCALES[decimal]);
  const unit = 10n ** BigInt(Math.abs(power));
  return (sign === "-" ? -1n : 1n) * (power >= 0 ? digits * unit : (digits + unit - 1n) / unit);
}

const QUANTITY_MAPS = new Set<unknown>(
  "limits requests hard capacity overhead podFixed max min default defaultRequest maxLimitRequestRatio".split(" "),
);
const QUANTITY_FIELDS = new Set<unknown>(["sizeLimit", "divisor", "averageValue"]);

/** `1000m` is `1` where a built-in kind holds a quantity, and different text anywhere else. */
export function sameQuantity(path: Path, a: Json | undefined, b: Json | undefined): boolean {
  if (path.length < 3 || !(QUANTITY_MAPS.has(path.at(-2)) || QUANTITY_FIELDS.has(path.at(-1)))) return false;
  const parsed = parseQuantity(a);
  return parsed !== undefined && parsed === parseQuantity(b);
}

/** Whether going from `live` to `desired` would shrink the storage of a claim or a volume, which cannot be done. */
export function shrinksStorage(path: Path, desired: Json | undefined, live: Json | undefined): boolean {
  const isSize =
    isPath(path, "spec", "resources", "requests", "storage") || isPath(path, "spec", "capacity", "storage");
  if (!isSize) return false;
  const [wanted, actual] = [parseQuantity(desired), parseQuantity(live)];
  return wanted !== undefined && actual !== undefined && wanted < actual;
}
