// Finds a field of a rendered object in another version of it, and reads it as the chart wrote it.
import { isSecretKind } from "../../kinds/kinds";
import { field, valueAt } from "../../model/json";
import type { Json, Pointer } from "../../model/json";
import type { KubeDocument } from "../../model/object";

const ENCODED_PEM = Buffer.from("-----BEGIN").toString("base64").slice(0, 12);

/** The value that `other` has for the field at `pointer` in `manifest`, spelled as `manifest` would spell it. */
export function counterpart(
  manifest: KubeDocument,
  pointer: Pointer,
  other: KubeDocument | undefined,
): Json | undefined {
  if (isSecretKind(manifest) && pointer.length === 2 && /^(data|stringData)$/.test(`${pointer[0]}`)) {
    const [plain, encoded] = ["stringData", "data"].map((map) => valueAt(other, [map, ...pointer.slice(1)]));
    if (pointer[0] === "data") return typeof plain === "string" ? Buffer.from(plain).toString("base64") : encoded;
    return plain ?? (typeof encoded === "string" ? Buffer.from(encoded, "base64").toString() : undefined);
  }
  let [mine, theirs]: (Json | undefined)[] = [manifest, other];
  for (const [depth, key] of pointer.entries()) {
    mine = valueAt(mine, [key]);
    // Items are told apart by name, unless the name is the very field that is looked for.
    const name = typeof key === "number" && pointer[depth + 1] !== "name" ? field(mine, "name") : undefined;
    theirs =
      name !== undefined && Array.isArray(theirs)
        ? theirs.find((item) => field(item, "name") === name)
        : valueAt(theirs, [key]);
  }
  return theirs;
}

/** Where a field of a rendered object stands in what was applied. */
export const asApplied = (manifest: KubeDocument, pointer: Pointer): Pointer =>
  isSecretKind(manifest) && pointer[0] === "stringData" ? ["data", ...pointer.slice(1)] : pointer;

/** Turns a field's value into its bytes, one character for each, and back. */
export interface Codec {
  decode(value: Json | undefined): string;
  encode(bytes: string): string;
}

export function codecFor(manifest: KubeDocument, pointer: Pointer): Codec {
  const isBase64 =
    pointer[0] === (isSecretKind(manifest) ? "data" : "binaryData") ||
    `${valueAt(manifest, pointer)}`.startsWith(ENCODED_PEM);
  const encoding = isBase64 ? "base64" : "utf8";
  return {
    decode: (value) => Buffer.from(`${value ?? ""}`, encoding).toString("latin1"),
    encode: (bytes) => Buffer.from(bytes, "latin1").toString(encoding),
  };
}

/** `data.password` */
export function describeField(manifest: KubeDocument, pointer: Pointer): string {
  const steps = pointer.map((key, depth) => {
    if (typeof key === "string") return /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
    const name = pointer[depth + 1] !== "name" && field(valueAt(manifest, pointer.slice(0, depth + 1)), "name");
    return name ? `[name=${name}]` : `[${key}]`;
  });
  const path = steps.join("").replace(/^\./, "");
  return isSecretKind(manifest) ? path.replace(/^stringData/, "data") : path;
}
