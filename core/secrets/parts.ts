// A value that is built from a secret is secret as a whole, and nothing says which part of it is the password.
import { fromBase64 } from "./encodings";
import { joinSpans } from "./text-index";
import type { Span } from "./text-index";

/**
 * How likely a text is to turn up by chance: a `word` such as "admin", "5432" or an address often does, a `phrase` such as
 * "us-east-1" where someone means the same thing, and what looks `random` never.
 */
export type Look = "word" | "phrase" | "random";

const SHORTEST_TELLING = 6;
const LONGEST_WORD = 11;

/** A Secret often has the address of a Service beside its password, and that Service's outputs must stay plain. */
const ADDRESS = /^([a-z]+:\/\/)?(\d+(\.\d+){3}|([a-z\d-]+\.){2,}[a-z]+|[\da-f]*(:[\da-f]*){2,7})(:\d+)?\/?$/;

export function lookOf(text: string): Look {
  if (text.length < SHORTEST_TELLING || ADDRESS.test(text)) return "word";
  const words = text.match(/[\p{L}\p{N}]{6,}/gu) ?? [];
  const isMixed = (word: string) => /\d/.test(word) && /\D/.test(word);
  // Names such as "sha256", "ubuntu22" and "postgres16" mix letters and digits too, but once.
  const isJumbled = (word: string) => (word.match(/\d+|\p{Lu}\p{Ll}+|\p{Lu}+|\p{Ll}+/gu) ?? []).length >= 4;
  if (words.some((word) => isJumbled(word) || (isMixed(word) && text.length > LONGEST_WORD))) return "random";
  const isOneWord = /^(\p{L}+|\d{1,7})$/u.test(text) && text.length <= LONGEST_WORD;
  return isOneWord ? "word" : "phrase";
}

/** What only says where a value stands: a comment, the key that begins a line, a key in JSON or a list, a URL's scheme. */
const LABEL =
  /^[ \t]*#[ \t].*|^[ \t-]*[a-z_][\w.-]*(?::[ \t]|:$| =[ \t])|"[\w.-]+":|(?<=^|[;&? ])-{0,2}[a-z_ ]{3,30}=(?=[^=\n])|\b[a-z][a-z+]{1,15}:\/\//gim;

const LONG_BASE64 = /[A-Za-z\d+/]{12,}={0,2}/g;

/** The stretches of a secret text that may hold a password, also those that it has in base64. */
export function contentsOf(text: string): string[] {
  const decoded = (text.match(LONG_BASE64) ?? []).flatMap((run) => fromBase64(run) ?? []);
  return [text, ...decoded].flatMap((version) => version.replace(LABEL, "\n").split("\n")).filter(Boolean);
}

const SEPARATOR = /[\s"'`:;,/@?&=<>()[\]{}|\\]+/;

/** What stands between the separators of a URL, a command line or a file. Key material stays in one piece. */
export const tokensOf = (content: string) => (/^[\w+/=-]{60,}$/.test(content) ? [content] : content.split(SEPARATOR));

/** As many characters in a row as give a secret away. */
const RUN = 8;

/** Key material is long and seldom printed in small pieces, so a sample of its runs will do. */
const KEY_MATERIAL = /[\w+/=-]{60,}/g;
const SAMPLED_EVERY = 16;

/** Finds any stretch that a text has in common with the secrets, however it was cut out of them. */
export class Runs {
  private readonly runs = new Set<string>();

  add(content: string): void {
    this.addEvery(1, content.replace(KEY_MATERIAL, ""));
    for (const material of content.match(KEY_MATERIAL) ?? []) this.addEvery(SAMPLED_EVERY, material);
  }

  findIn(text: string): Span[] {
    const found: Span[] = [];
    for (let start = 0; start + RUN <= text.length; start++) {
      if (this.runs.has(text.slice(start, start + RUN))) found.push({ start, end: start + RUN });
    }
    return joinSpans(found);
  }

  private addEvery(step: number, text: string): void {
    for (let start = 0; start + RUN <= text.length; start += step) {
      const run = text.slice(start, start + RUN);
      // Indentation and rulers say nothing.
      if (/[\p{L}\p{N}]/u.test(run) || new Set(run).size > 3) this.runs.add(run);
    }
  }
}
