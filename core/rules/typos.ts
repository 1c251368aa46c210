// Whether one word is another, mistyped.
import { distance } from "fastest-levenshtein";

export type Resembles = (written: string, actual: string) => boolean;

/** Below this length, another letter makes another word: `api` and `app`, `web-a` and `web-b`. */
const SHORTEST_WITH_WRONG_LETTER = 4;

/**
 * Whether the two differ only in case, or by one letter that is missing, extra, wrong or swapped with the next. A digit
 * is never a slip, since `data-1` and `data-2` are both meant.
 */
export function isOneSlipFrom(written: string, actual: string): boolean {
  if (written === actual || Math.abs(written.length - actual.length) > 1) return false;
  // One slip cannot spoil both ends of a longer word, and this is asked millions of times.
  const differ = (a: number, b: number) => (written.charCodeAt(a) | 32) !== (actual.charCodeAt(b) | 32);
  if (written.length > 2 && differ(0, 0) && differ(written.length - 1, actual.length - 1)) return false;
  const [a, b] = [written.toLowerCase(), actual.toLowerCase()];
  let start = 0;
  while (start < a.length && a[start] === b[start]) start++;
  let end = 0;
  while (end < Math.min(a.length, b.length) - start && a.at(-1 - end) === b.at(-1 - end)) end++;
  const [ours, theirs] = [a.slice(start, a.length - end), b.slice(start, b.length - end)];
  if (ours.length > 2 || /\d/.test(ours + theirs)) return false;
  if (ours.length + theirs.length <= 1) return true;
  if (ours.length === 2) return theirs === [...ours].reverse().join("");
  const word = a.slice(0, start).replace(/.*[^a-z]/s, "") + a.slice(start).replace(/[^a-z].*/s, "");
  return ours.length === 1 && theirs.length === 1 && word.length >= SHORTEST_WITH_WRONG_LETTER;
}

/** A looser test, for when it is known that `written` matches nothing. */
export function isCloseTo(written: string, actual: string): boolean {
  if (written === actual) return false;
  const [a, b] = [written.toLowerCase(), actual.toLowerCase()];
  const allowed = Math.min(3, Math.floor(Math.max(a.length, b.length) / 3));
  return isOneSlipFrom(written, actual) || b.startsWith(`${a}-`) || distance(a, b) <= allowed;
}

/** The candidates that resemble `written`, the most similar first. */
export function nearest(written: string, candidates: Iterable<string>, resembles: Resembles = isCloseTo): string[] {
  const gap = (candidate: string) =>
    isOneSlipFrom(written, candidate) ? 0 : distance(written.toLowerCase(), candidate.toLowerCase());
  const found = [];
  for (const candidate of candidates) if (resembles(written, candidate)) found.push(candidate);
  return [...new Set(found)].sort((a, b) => gap(a) - gap(b));
}
