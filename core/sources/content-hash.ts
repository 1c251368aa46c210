// The suffix of a hashed name. It equals kustomize's, so that a migration renames nothing.
import { createHash } from "node:crypto";
import { isObject } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { KubeDocument } from "../model/object";

/** JSON as Go writes it: keys in byte order, and five characters escaped. */
function goJson(value: Json | undefined): string {
  if (!isObject(value)) {
    return JSON.stringify(value).replace(
      /[<>&\u2028\u2029]/g,
      (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
  }
  const keys = Object.keys(value).sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
  return `{${keys.map((key) => `${goJson(key)}:${goJson(value[key])}`).join()}}`;
}

/** These would let a suffix spell a word. */
const SUBSTITUTES: Record<string, string> = { "0": "g", "1": "h", "3": "k", a: "m", e: "t" };

export function contentHash(config: KubeDocument): string {
  const content: JsonObject = { kind: config.kind, name: "", data: config.data ?? "" };
  const extra = config.kind === "Secret" ? "stringData" : "binaryData";
  if (isObject(config[extra])) content[extra] = config[extra];
  if (config.kind === "Secret") content.type = config.type ?? "";
  const digest = createHash("sha256").update(goJson(content)).digest("hex");
  return digest.slice(0, 10).replace(/[013ae]/g, (char) => SUBSTITUTES[char] ?? char);
}
