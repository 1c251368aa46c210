// The other forms in which a secret turns up: quoted by the server, or encoded by a program.
import { isUtf8 } from "node:buffer";
import { unescape } from "node:querystring";
import type { Span } from "./text-index";

const GO_ESCAPES: Record<string, string> = {
  "\x07": "a",
  "\b": "b",
  "\f": "f",
  "\n": "n",
  "\r": "r",
  "\t": "t",
  "\v": "v",
};

/** As Go's `%q` writes it, which is how the server quotes a value that it rejects. */
function goQuoted(text: string): string {
  return text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (char) => {
    if (char === '"' || char === "\\" || GO_ESCAPES[char]) return `\\${GO_ESCAPES[char] ?? char}`;
    const code = char.codePointAt(0) ?? 0;
    if (code < 0x80) return `\\x${code.toString(16).padStart(2, "0")}`;
    return code < 0x10000 ? `\\u${code.toString(16).padStart(4, "0")}` : `\\U${code.toString(16).padStart(8, "0")}`;
  });
}

/** The ways in which a whole value is written in other values and in the server's messages. */
export function spellingsOf(text: string): string[] {
  const base64 = Buffer.from(text).toString("base64");
  if (/^[\w+/=.:@-]*$/.test(text)) return [text, base64];
  const escaped = JSON.stringify(text).slice(1, -1);
  const html = escaped.replace(/[<>&]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
  return [text, text.trim(), escaped, html, goQuoted(text), JSON.stringify(escaped).slice(1, -1), base64];
}

/** Undefined unless it is the base64 of a text. */
export function fromBase64(encoded: string): string | undefined {
  const bytes = Buffer.from(encoded, "base64");
  return bytes.toString("base64") === encoded && isUtf8(bytes) ? bytes.toString() : undefined;
}

/** What stands before an encoded text may look like a part of it, so each possible beginning is tried. */
const fromEachStart = (encoding: BufferEncoding, starts: number) => (run: string) =>
  Array.from({ length: starts }, (_, start) => Buffer.from(run.slice(start), encoding).toString());

const DECODERS: readonly (readonly [RegExp, (run: string) => string[]])[] = [
  // The `base64` program breaks its lines.
  [/(?:[\w+/-]{60,}\r?\n)*[\w+/-]+={0,2}/g, fromEachStart("base64", 4)],
  [/[\da-f]+/gi, fromEachStart("hex", 2)],
  [/[\w.~+!*'()%-]+/g, (run) => (/%[\da-f]{2}/i.test(run) ? [unescape(run), unescape(run.replaceAll("+", " "))] : [])],
];

const SHORTEST_ENCODED = 8;

/** The stretches of a text that may be in base64, hex or a URL's encoding, with what each would mean. */
export function encodedIn(text: string): (Span & { readonly readings: string[] })[] {
  return DECODERS.flatMap(([pattern, decode]) =>
    [...text.matchAll(pattern)]
      .filter(([run]) => run.length >= SHORTEST_ENCODED)
      .map(({ 0: run, index }) => ({ start: index, end: index + run.length, readings: decode(run) })),
  );
}
