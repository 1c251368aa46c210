// A chart may encode a value that it has generated. The result has to go with the value that is kept.
import { RANDOM_MARK } from "../../model/release";
import { saltedInputs } from "./text";

const BASE64 = /[A-Za-z0-9+/]{8,}={0,2}/g;
// A text here has one character for each byte, so it never holds these.
const [OPEN, CLOSE] = ["\u2039", "\u203a"];
const UNWRAPPED = new RegExp(`${OPEN}([^${CLOSE}]*)${CLOSE}`, "g");
const encode = (text: string) => Buffer.from(text, "latin1").toString("base64");

/** Spells out, in brackets, each piece of base64 that holds text. */
export function unwrapBase64(text: string): string {
  return text.replace(BASE64, (piece) => {
    const plain = Buffer.from(piece, "base64").toString("latin1");
    return /^[ -~\n]+$/.test(plain) && encode(plain) === piece ? OPEN + plain + CLOSE : piece;
  });
}

export const wrapBase64 = (text: string) => text.replace(UNWRAPPED, (_piece, plain: string) => encode(plain));

/** Whether a text has a generated value inside base64. `other` is from the predictable copy of the chart. */
export function encodesGenerated(text: string, other: string, old: string | undefined): boolean {
  const pieces = (whole: string): string[] => unwrapBase64(whole).match(UNWRAPPED) ?? [];
  const marked = pieces(other);
  if (!marked.some((piece) => piece.includes(RANDOM_MARK))) return false;
  return pieces(text).length === marked.length && (old === undefined || pieces(old).length > 0);
}

/** Whether a text from the predictable copy of the chart has a salted hash of a generated value. */
export const saltsGenerated = (other: string) =>
  saltedInputs(other).some((mark) => mark.includes(Buffer.from(RANDOM_MARK).toString("hex")));
