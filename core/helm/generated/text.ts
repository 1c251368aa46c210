// A generated value is often one part of a longer text, such as the password in a config file. The rest of that text is
// the user's, and a change to it must land while the password stays.
import { createRequire } from "node:module";
import { RANDOM_MARK, SALTED_MARK } from "../../model/release";

/** A text as generated parts, with fixed text before, between and after them. */
export interface Pattern {
  readonly fixed: string[];
  readonly parts: string[];
}

const MARK = new RegExp(`${RANDOM_MARK}|${SALTED_MARK}[0-9a-f]*`, "gi");
const PEM = /-----BEGIN [A-Z ]+-----[^-]*-----END [A-Z ]+-----/;
const TIME =
  /(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:[\d.]+ ?(?:Z|[+-]\d[\d:]+(?: [A-Z+\d-]+)?)?(?: m=\+[\d.]+)?|\d{4}-\d\d-\d\d/;
const TOKEN = new RegExp(`${PEM.source}|${TIME.source}|[A-Za-z0-9]+|[^]`, "g");
const tokensOf = (text: string): string[] => text.match(TOKEN) ?? [];

/** The runs of tokens that two texts share, and between them what each has in its place. */
function align(before: string[], after: string[]): { same: boolean; before: string[]; after: string[] }[] {
  const { diffArrays } = createRequire(__filename)("diff") as typeof import("diff");
  const runs: ReturnType<typeof align> = [];
  for (const { added, removed, value } of diffArrays(before, after)) {
    const same = !added && !removed;
    let run = runs.at(-1);
    if (run?.same !== same) runs.push((run = { same, before: [], after: [] }));
    if (!added) run.before = run.before.concat(value);
    if (!removed) run.after = run.after.concat(value);
  }
  return runs;
}

/** What stands between the fixed pieces in `text`, if it has them all. */
function partsBetween(fixed: readonly string[], text: string): string[] | undefined {
  const [first, last] = [fixed[0] ?? "", fixed.at(-1) ?? ""];
  if (!text.startsWith(first) || !text.endsWith(last) || text.length < first.length + last.length) return undefined;
  let rest = text.slice(first.length, text.length - last.length);
  const parts: string[] = [];
  for (const piece of fixed.slice(1, -1)) {
    const at = rest.indexOf(piece);
    if (at < 0) return undefined;
    parts.push(rest.slice(0, at));
    rest = rest.slice(at + piece.length);
  }
  return [...parts, rest];
}

const extendLast = (texts: string[], more: string) => texts.push((texts.pop() ?? "") + more);

/** For a text in which the marks do not show, as when it holds a time. Short runs agree by chance, and do not count. */
function patternByComparison(text: string, other: string): Pattern {
  const pattern: Pattern = { fixed: [""], parts: [] };
  for (const run of align(tokensOf(other), tokensOf(text))) {
    const piece = run.after.join("");
    if (run.same && piece.length >= 3 && /[A-Za-z0-9]/.test(piece)) {
      extendLast(pattern.fixed, piece);
    } else if (pattern.parts.length > 0 && pattern.fixed.at(-1) === "") {
      extendLast(pattern.parts, piece);
    } else {
      pattern.parts.push(piece);
      pattern.fixed.push("");
    }
  }
  return pattern;
}

/** `other` is the same text from the predictable copy of the chart. */
export function patternOf(text: string, other: string): Pattern {
  const fixed = other.split(MARK);
  const parts = fixed.length > 1 && partsBetween(fixed, text);
  return parts ? { fixed, parts } : patternByComparison(text, other);
}

/** The marks that stand for salted hashes, which spell out what was hashed. */
export const saltedInputs = (other: string) =>
  (other.match(MARK) ?? []).filter((mark) => mark.length > RANDOM_MARK.length);

/** Fixed text that has since been removed may cling to an old part. */
function trimmed(old: string, fresh = ""): string {
  const lines = fresh.includes("\n") ? [old] : old.split("\n");
  const words = /^[A-Za-z0-9]+$/.test(fresh) ? lines.flatMap(tokensOf) : lines;
  return [words[0], words.at(-1)].find((candidate) => candidate?.length === fresh.length) ?? lines[0] ?? old;
}

/** What each part of the pattern was in an older text. Undefined for one that it did not have. */
export function oldParts({ fixed, parts }: Pattern, old: string): (string | undefined)[] {
  if (fixed.every((piece) => piece === "")) return parts.map((_, index) => (index === 0 ? old : ""));
  const found: (string | undefined)[] = partsBetween(fixed, old) ?? parts.map(() => undefined);
  if (found[0] === undefined) {
    const slot = (index: number) => `\0${index}\0`;
    const tokens = fixed.flatMap((piece, index) => [
      ...tokensOf(piece),
      ...(index < parts.length ? [slot(index)] : []),
    ]);
    for (const run of align(tokensOf(old), tokens).filter(({ same, before }) => !same && before.length > 0)) {
      const filled = run.after.find((token) => /^\0\d+\0$/.test(token));
      if (!filled) continue;
      const index = Number(filled.slice(1, -1));
      // Where the text beside it changed too, only a word of the same length can be told to be it.
      found[index] =
        run.after.length === 1 ? run.before.join("") : run.before.find((word) => word.length === parts[index]?.length);
    }
  }
  return found.map((part, index) => part && trimmed(part, parts[index]));
}

export function fill({ fixed }: Pattern, parts: readonly string[]): string {
  return fixed.map((piece, index) => piece + (parts[index] ?? "")).join("");
}
