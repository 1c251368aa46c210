// Pulumi copies a resource's inputs and state many times in each run, and its Node SDK needs tens of bytes of memory for
// each byte that it sends. So long lists travel compressed.
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";

/** A short list as it is. A long one as pieces: each is a JSON array, compressed, in base64. */
export type Packed<T> = T[] | { readonly brotli: string[] };

/** Below this many characters of JSON, being readable is worth more than being small. */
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
