// Pulumi copies a resource's inputs and state many times in each run, and its Node SDK needs tens of bytes of memory for
// each byte that it sends. It also saves the whole stack twice for each resource that it changes. So both travel compressed.
import { brotliCompressSync, brotliDecompressSync, constants, deflateRawSync, inflateRawSync } from "node:zlib";
import { DICTIONARY } from "./dictionary";

/** A short list as it is. A long one as pieces: each is a JSON array, compressed, in base64. */
export type Packed<T> = T[] | { readonly brotli: string[] };

/** Below this many characters of JSON, a list is not worth compressing by itself. */
const SHORT = 16 * 2 ** 10;
/** Long enough to find what objects have in common, and short enough that no list is ever in memory as one text. */
const PIECE = 4 * 2 ** 20;

function compress(texts: readonly string[]): string {
  const params = { [constants.BROTLI_PARAM_QUALITY]: 2 };
  return brotliCompressSync(`[${texts.join()}]`, { params }).toString("base64");
}

export function pack<T extends object | null>(items: T[]): Packed<T> {
  const pieces: string[] = [];
  let texts: string[] = [];
  let length = 0;
  for (const item of items) {
    if (length >= PIECE) {
      pieces.push(compress(texts));
      [texts, length] = [[], 0];
    }
    const text = JSON.stringify(item);
    texts.push(text);
    length += text.length;
  }
  return pieces.length === 0 && length < SHORT ? items : { brotli: [...pieces, compress(texts)] };
}

export function unpack<T>(packed: Packed<T>): T[] {
  if (Array.isArray(packed)) return packed;
  const options = { chunkSize: 2 ** 20 };
  return packed.brotli.flatMap(
    (piece) => JSON.parse(brotliDecompressSync(Buffer.from(piece, "base64"), options).toString()) as T[],
  );
}

/** A whole output: raw deflate of its JSON, with the dictionary, in base64. */
export interface Deflated {
  readonly deflate: string;
}

/** An output that is longer than this consists of lists that are compressed already, or holds a large object. */
const LONG_OUTPUT = 4 * SHORT;

/** The text to store for an output. `header` stays readable. */
export function packOutput(output: object, header: object = {}): string {
  const text = JSON.stringify(output);
  if (text.length > LONG_OUTPUT) return text;
  const deflate = deflateRawSync(text, { dictionary: DICTIONARY }).toString("base64");
  return JSON.stringify({ ...header, deflate } satisfies Deflated);
}

/** `stored` is the parsed text. */
export function unpackOutput<T extends object>(stored: T | Deflated): T {
  if (!("deflate" in stored)) return stored;
  return JSON.parse(inflateRawSync(Buffer.from(stored.deflate, "base64"), { dictionary: DICTIONARY }).toString()) as T;
}
