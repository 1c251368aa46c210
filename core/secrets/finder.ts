// Finds secret texts in other texts. How much counts as a find depends on who wrote the text, so that a secret such as
// "admin" does not spoil every plan.
import { encodedIn, spellingsOf } from "./encodings";
import { contentsOf, lookOf, Runs, tokensOf } from "./parts";
import type { Look } from "./parts";
import { PlainTexts } from "./plain-texts";
import { PREFIX, TextIndex } from "./text-index";
import type { Span } from "./text-index";

/** A text to look for: a secret value, or only a part of one. */
interface Wanted {
  readonly look: Look;
  readonly whole: boolean;
}

/** A shorter secret is too likely to be part of an innocent word, or to be someone's own value. */
const SHORTEST_SUBSTRING = 6;

/** Among the many readings of a word that is not encoded at all, a shorter one turns up by chance. */
const SHORTEST_DECODED = 5;

/** Whether a text is too short or too common to look for. */
export const isTrivial = (text: string) => text.trim().length < PREFIX || /^(true|false|null)$/i.test(text);

/** An image or a pull policy inside a manifest that is secret as a whole is no secret everywhere else. */
const LESS_TELLING = { random: "phrase", phrase: "word", word: "word" } as const;

/** A file has too many ordinary words for each to be taken for a password. Those on such a line may be one. */
const PASSWORD_LINE = /pass|secret|token|key|:\/\//i;

const isInWord = (text: string, index: number) => /[\p{L}\p{N}_]/u.test(text.charAt(index));

const standsAlone = (text: string, { start, end }: Span) => !isInWord(text, start - 1) && !isInWord(text, end);

/** The rest of a word would tell how the secret goes on. */
function toWholeWords(text: string, { start, end }: Span): Span {
  while (isInWord(text, start - 1) && isInWord(text, start)) start--;
  while (isInWord(text, end - 1) && isInWord(text, end)) end++;
  return { start, end };
}

/** What `find` has in a text, and the stretches in which it has something once they are decoded, once or twice. */
function alsoEncoded(text: string, find: (text: string, isDecoded: boolean) => Span[], depth = 0): Span[] {
  const hasFind = (reading: string) => alsoEncoded(reading, find, depth + 1).length > 0;
  const encoded = depth < 2 ? encodedIn(text).filter(({ readings }) => readings.some(hasFind)) : [];
  return [...find(text, depth > 0), ...encoded];
}

export class Finder {
  /** The names of the stack's objects, which every plan shows. */
  readonly names = new PlainTexts();
  /** The values that the program has in plain. */
  readonly plain = new PlainTexts();
  /** With whether each is incidental. */
  private readonly values = new Map<string, boolean>();
  private readonly wanted = new TextIndex<Wanted>();
  private readonly runs = new Runs();
  /** Few runs show text from the cluster, so these wait until one does. */
  private readonly withoutRuns: string[] = [];

  /** An `incidental` value may be secret only for where it stood. */
  add(value: string, { incidental }: { incidental: boolean }): void {
    const wasIncidental = this.values.get(value);
    if (wasIncidental === false || wasIncidental === incidental) return;
    this.values.set(value, incidental);
    this.withoutRuns.push(value);
    const look = incidental ? LESS_TELLING[lookOf(value.trim())] : lookOf(value.trim());
    for (const spelling of spellingsOf(value)) this.wanted.set(spelling, { look, whole: true });

    const lines = value.trim().split("\n");
    const passwords = lines.length === 1 ? value : lines.filter((line) => PASSWORD_LINE.test(line)).join("\n");
    const wordsThatCount = new Set(contentsOf(passwords).flatMap(tokensOf));
    for (const token of contentsOf(value).flatMap(tokensOf)) {
      if (this.wanted.get(token) || isTrivial(token)) continue;
      const part = { look: lookOf(token), whole: false };
      if (part.look !== "word" || wordsThatCount.has(token)) this.wanted.set(token, part);
    }
  }

  /** For our own words and the program's values: only what cannot be there by chance. */
  inOwnWords(text: string): Span[] {
    return this.wanted.findIn(text).filter((span) => {
      const [found, { look, whole }] = [text.slice(span.start, span.end), span.note];
      if (look === "random") return whole ? !this.names.has(found) : !this.isPlain(found);
      return look === "phrase" && whole && standsAlone(text, span) && !this.isPlain(found);
    });
  }

  /** For what others wrote into an object: also ordinary words, unless they are short or the program has them too. */
  inLiveValue(value: string): Span[] {
    return alsoEncoded(value, (text) => {
      const ordinary = this.wanted.findIn(text).filter((span) => {
        const [found, { look, whole }] = [text.slice(span.start, span.end), span.note];
        const isTelling = found.length >= SHORTEST_SUBSTRING && (whole || look !== "word" || found === value);
        return isTelling && standsAlone(text, span) && !this.isPlain(found);
      });
      return [...this.inOwnWords(text), ...ordinary];
    });
  }

  /** For the cluster's errors, events and logs: also short values, and any part of a secret. */
  inQuote(quote: string): Span[] {
    for (const value of this.withoutRuns.splice(0)) for (const content of contentsOf(value)) this.runs.add(content);
    return alsoEncoded(quote, (text, isDecoded) => {
      const listed = this.wanted.findIn(text).filter((span) => {
        const [found, { look, whole }] = [text.slice(span.start, span.end), span.note];
        if (isDecoded && found.length < SHORTEST_DECODED) return false;
        if (!whole) return standsAlone(text, span) && !this.isPlain(found);
        const isName = look !== "random" && this.names.has(found);
        return !isName && (found.length >= SHORTEST_SUBSTRING || standsAlone(text, span));
      });
      const isTelling = ({ start, end }: Span) => !this.isPlain(text.slice(start, end).replace(/^\W+|\W+$/g, ""));
      const runs = this.runs.findIn(text).filter(isTelling);
      return [...listed, ...runs.map((span) => toWholeWords(text, span))];
    });
  }

  private isPlain(text: string): boolean {
    return this.names.has(text) || this.plain.has(text);
  }
}
