// Plain scalars as kubectl reads them, which is go-yaml's dialect of YAML 1.1: `yes` is true, `0644` is octal, a date
// is text, and `1:30` is not a number.
import { FAILSAFE_SCHEMA, Type } from "js-yaml";

const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[oO][0-7]+|0[bB][01]+|0[0-7]*|[1-9]\d*)$/;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;

function toNumber(text: string | null): number | undefined {
  if (!text || !/^[-+.\d]/.test(text)) return undefined;
  if (NOT_FINITE.test(text)) return NaN;
  const plain = text.startsWith(".") ? text.replace(/(?<=\d)_(?=\d)/g, "") : text.replaceAll("_", "");
  const [, sign, digits] = INTEGER.exec(plain) ?? [];
  if (digits) {
    const size = Number(digits.replace(/^0(?=\d)/, "0o"));
    if (size < 2 ** 64) return sign === "-" && size > 0 ? -size : size;
  }
  return FLOAT.test(plain) && Number.isFinite(Number(plain)) ? Number(plain) : undefined;
}

/** `<<` becomes this and a counter. go-yaml merges in document order, so a later merge overrides an earlier key. */
export const MERGE_KEY = "\0merge ";
let merges = 0;

const scalar = (name: string, options: Omit<ConstructorParameters<typeof Type>[1], "kind">) =>
  new Type(`tag:yaml.org,2002:${name}`, { kind: "scalar", ...options });
const number = { resolve: (text: string | null) => toNumber(text) !== undefined, construct: toNumber };

export const KUBECTL_SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar("null", {
      resolve: (text: string | null) => text === null || /^(~|null|Null|NULL|)$/.test(text),
      construct: () => null,
    }),
    scalar("bool", {
      resolve: (text: string) => TRUE.test(text) || FALSE.test(text),
      construct: (text: string) => TRUE.test(text),
    }),
    scalar("float", number),
    scalar("merge-in-order", { resolve: (text: string) => text === "<<", construct: () => `${MERGE_KEY}${merges++}` }),
  ],
  explicit: [
    scalar("int", number),
    scalar("timestamp", {}),
    scalar("binary", { construct: (text: string) => Buffer.from(text, "base64").toString() }),
    // Local tags mean nothing to kubectl.
    ...(["scalar", "sequence", "mapping"] as const).map((kind) => new Type("!", { kind, multi: true })),
  ],
});

/** Whether text has to be quoted for kubectl to read it as text. */
export const AMBIGUOUS = scalar("ambiguous", { resolve: (text: string) => toNumber(text) !== undefined });
