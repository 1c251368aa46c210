import { DEFAULT_SCHEMA, dump, loadAll, YAMLException } from "js-yaml";
import { isCrd } from "../../provider/kinds/kinds";
import { UserError } from "../../provider/model/errors";
import { isObject, MOST_DEPTH, setField } from "../../provider/model/json";
import type { Json, JsonObject } from "../../provider/model/json";
import type { KubeDocument } from "../../provider/model/object";
import { toSources } from "./document";
import type { Source } from "./document";
import { AMBIGUOUS, KUBECTL_SCHEMA, MERGE_KEY } from "./yaml-schema";

export const MOST_BYTES = 64 * 2 ** 20;
/** How much aliases may add to one file, counting a value as its text plus 8 bytes. */
const MOST_EXPANSION = 16 * 2 ** 20;

export interface Document {
  readonly value: Json;
  readonly line: number;
}

const countLines = (text: string) => text.split("\n").length - 1;

/** Copies parsed data, which expands aliases and applies merges, within the limits. */
class Expander {
  private readonly seen = new Set<unknown>();
  private added = 0;
  private exactNumbers = true;

  document(value: unknown): Json {
    // The bounds in a schema are floating point for the server too.
    this.exactNumbers = !(isObject(value) && isCrd({ apiVersion: `${value.apiVersion}`, kind: `${value.kind}` }));
    return this.copy(value, 0, false);
  }

  private copy(value: unknown, depth: number, aliased: boolean): Json {
    if (depth > MOST_DEPTH)
      throw new UserError(`it is nested more than ${MOST_DEPTH} deep, or an alias refers to itself. Flatten it`);
    const text = typeof value === "string" ? value : "";
    if ((typeof value === "object" && value !== null) || text.length > 256)
      aliased ||= this.seen.size === this.seen.add(value).size;
    if (aliased && (this.added += 8 + text.length) > MOST_EXPANSION + (text ? MOST_BYTES : 0)) {
      throw new UserError(`its aliases expand to more than ${MOST_EXPANSION / 2 ** 20} MiB. Use fewer of them`);
    }
    if (Number.isNaN(value))
      throw new UserError("it holds .inf or .nan, which JSON cannot carry. Put the value in quotes");
    if (typeof value === "number" && this.exactNumbers && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
      throw new UserError("it holds a number above 2^53, which would lose digits. Put the value in quotes");
    }
    if (text.startsWith(MERGE_KEY)) return "<<";
    if (Array.isArray(value)) return value.map((item) => this.copy(item, depth + 1, aliased));
    if (!isObject(value)) return value as Json;

    const result: JsonObject = {};
    for (const [key, item] of Object.entries(value)) {
      if (key === "[object Object]")
        throw new UserError(
          "it has a map as a key, as an unrendered {{ template }} does. Render it, or put the value in quotes",
        );
      const copied = this.copy(item, depth + 1, aliased);
      // Of several merged maps, the first wins.
      const maps = key.startsWith(MERGE_KEY) ? [copied].flat().reverse() : undefined;
      if (maps && !maps.every(isObject))
        throw new UserError("<< merges something that is not a map. Give it a map or a list of maps");
      if (!maps) setField(result, key, copied);
      for (const [name, merged] of maps?.flatMap((map) => Object.entries(map)) ?? []) setField(result, name, merged);
    }
    return result;
  }
}

/** JSON objects one after another, as kubectl accepts them. Undefined if the text is anything else. */
function jsonStream(text: string): { value: unknown; line: number }[] | undefined {
  if (!/^\s*\{/.test(text)) return undefined;
  const documents = [];
  let [depth, start, line, quoted] = [0, 0, 1, false];
  for (let index = 0; index < text.length; index++) {
    const char = text[index];
    if (quoted && char === "\\") index++;
    else if (char === '"') quoted = !quoted;
    else if (!quoted && char === "{") depth++;
    else if (!quoted && char === "}" && --depth === 0) {
      const piece = text.slice(start, (start = index + 1));
      try {
        documents.push({
          value: JSON.parse(piece) as unknown,
          line: line + countLines(piece.slice(0, piece.indexOf("{"))),
        });
      } catch {
        return undefined;
      }
      line += countLines(piece);
    }
  }
  return text.slice(start).trim() === "" ? documents : undefined;
}

function* yamlStream(text: string, name: string, secret: boolean): Generator<{ value: unknown; line: number }> {
  // YAML 1.1 counts these as line breaks and drops the spaces around them, and this parser does neither.
  const odd = text.search(/\u0085|[\u2028\u2029][ \t]|[ \t][\u2028\u2029]/);
  if (odd >= 0) {
    const place = `${name}:${countLines(text.slice(0, odd)) + 1}`;
    throw new UserError(
      `${place}: a raw U+0085, U+2028 or U+2029 stands here. Write it as an escape such as \\u2028 in double quotes, or use JSON.`,
    );
  }
  let line = 1;
  for (const piece of text.split(/(?<=\n)(?=\uFEFF?---(?:\s|$))/)) {
    const preamble = /^(?:[ \t\r\uFEFF]*(?:---[ \t\r]*)?(?:#[^\n]*)?\n)*/.exec(piece.slice(0, 20_000))![0];
    try {
      const options = { schema: KUBECTL_SCHEMA, json: true, maxDepth: MOST_DEPTH + 10 };
      for (const value of loadAll(piece, null, options)) yield { value, line: line + countLines(preamble) };
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      // Its message quotes the lines around the fault, and its reason a tag or an alias: either may be a secret.
      const reason = secret ? "it is secret, so no more is said" : error.reason.replace(/ (".*"|!<.*>).*$/s, "");
      throw new UserError(
        `${name}:${line + (error.mark?.line ?? 0)}: this is not valid YAML (${reason}). Mend that line or the one before.`,
      );
    }
    line += countLines(piece);
  }
}

/** The non-empty documents in YAML or JSON text. `name` is what errors call the text. */
export function parseDocuments(text: string, name: string, secret = false): Document[] {
  if (text.length > MOST_BYTES) throw new UserError(`${name} is larger than ${MOST_BYTES / 2 ** 20} MiB. Split it.`);
  const content = text.replace(/^\uFEFF/, "");
  const expander = new Expander();
  return [...(jsonStream(content) ?? yamlStream(content, name, secret))]
    .filter(({ value }) => value !== null && value !== undefined)
    .map(({ value, line }) => {
      try {
        return { value: expander.document(value), line };
      } catch (error) {
        throw error instanceof UserError ? new UserError(`${name}:${line}: ${error.message}.`) : error;
      }
    });
}

export function parseManifests(text: string, name: string, secret = false): Source[] {
  return parseDocuments(text, name, secret).flatMap(({ value, line }) =>
    toSources(value, `${name}:${line}`, secret ? [[]] : []),
  );
}

const OUTPUT_SCHEMA = DEFAULT_SCHEMA.extend({ implicit: [AMBIGUOUS] });

export function printManifests(manifests: readonly KubeDocument[]): string {
  return manifests
    .map((manifest) => dump(manifest, { schema: OUTPUT_SCHEMA, lineWidth: -1, noRefs: true, skipInvalid: true }))
    .join("---\n");
}
