// A chart may put one generated value into several fields, as it is or through functions such as `lower`. The values of
// one render show which function it was, so the same can be done to the value that is kept.
import { createHash } from "node:crypto";
import { oldValue } from "./text-field";
import type { Part } from "./text-field";

type Conversion = (text: string) => string;

const CASES: Conversion[] = [(text) => text, (text) => text.toLowerCase(), (text) => text.toUpperCase()];
const hash = (algorithm: string) => (text: string) => createHash(algorithm).update(text, "latin1").digest("hex");
const ENCODINGS: Conversion[] = [
  (text) => Buffer.from(text, "latin1").toString("base64"),
  (text) => Buffer.from(text, "latin1").toString("hex"),
  ...["sha1", "sha256", "sha512"].map(hash),
];
const STEPS = [...CASES, ...ENCODINGS];
/** Any two steps in a row. */
const CONVERSIONS = STEPS.flatMap((first) => STEPS.map((second) => (text: string) => second(first(text))));

/** Shorter parts may be equal by chance. */
const SHORTEST_COPY = 6;
/** Such a chance does no harm to a part that has no value to lose. */
const SHORTEST_NEW_COPY = 4;

const converted = new WeakMap<Part, string[]>();

/** The ways in which `copy` can have been made from `source`. `trunc` may follow any of them. */
function conversionsBetween(source: Part, copy: Part): Conversion[] {
  const { length } = copy.fresh;
  if (source === copy || length < (oldValue(copy) === undefined ? SHORTEST_NEW_COPY : SHORTEST_COPY)) return [];
  if (source.fresh === copy.fresh) return [(text) => text];
  if (copy.kind === "pem") return [];
  const results = converted.get(source) ?? CONVERSIONS.map((convert) => convert(source.fresh));
  converted.set(source, results);
  const isTooShort = (result: string) =>
    length < SHORTEST_COPY && (copy.kind !== "random" || result.toLowerCase() !== source.fresh.toLowerCase());
  // One time starts like another.
  const mayBeCut = source.kind === "random";
  return CONVERSIONS.flatMap((convert, index) => {
    const result = results[index] ?? "";
    if (!result.startsWith(copy.fresh) || isTooShort(result)) return [];
    if (result.length === length) return [convert];
    return mayBeCut ? [(text: string) => convert(text).slice(0, length)] : [];
  });
}

export const isCopyOf = (copy: Part, source: Part) => conversionsBetween(source, copy).length > 0;

/** What `copy` is beside the old value of `source`. Undefined if this render leaves that open. */
export function inStepWith(source: Part, copy: Part): string | undefined {
  const old = oldValue(source);
  if (old === undefined) return undefined;
  const results = new Set(conversionsBetween(source, copy).map((convert) => convert(old)));
  return results.size === 1 ? [...results][0] : undefined;
}

/** Each run of four letters or digits. */
function runsOf({ fresh }: Part): Set<string> {
  const letters = fresh.toLowerCase().replace(/[^a-z0-9]/g, "");
  return new Set(Array.from(letters.slice(3), (_, start) => letters.slice(start, start + 4)));
}

/** Whether both come from one random value, also through functions that are not known here, such as `replace`. */
export function areRelated(a: Part, b: Part): boolean {
  if (isCopyOf(a, b) || isCopyOf(b, a)) return true;
  if (a === b || a.kind !== "random" || b.kind !== "random") return false;
  const [first, second] = [runsOf(a), runsOf(b)];
  const shared = [...first].filter((run) => second.has(run)).length;
  // Two random values share far fewer.
  return shared >= Math.max(3, Math.min(first.size, second.size) / 3);
}
