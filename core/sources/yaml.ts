import { DEFAULT_SCHEMA, dump, loadAll, YAMLException } from "js-yaml";
import { UserError } from "../model/errors";
import { MAX_DEPTH } from "../model/json";
import type { Json } from "../model/json";
import type { KubeDocument } from "../model/object";
import { toSources } from "./document";
import type { Source } from "./document";
import { Expander, MAX_BYTES } from "./yaml-expander";
import { AMBIGUOUS, KUBECTL_SCHEMA } from "./yaml-schema";

export interface Document {
  readonly value: Json;
  readonly line: number;
}

const countLines = (text: string) => text.split("\n").length - 1;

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

/** What pasting brings along, and what the parser's own message would not point to. */
const PASTE_MISTAKES: [RegExp, string][] = [
  [/^```/m, "this is a Markdown fence. Remove it"],
  [/^\/[/*]/m, "YAML and JSON have no such comments. Remove it"],
  [/^[ -]*([\w./-]+:)?\u00a0/m, "a no-break space stands here. Type a plain space in its place"],
];

function refusePasteMistakes(piece: string, name: string, line: number): void {
  for (const [pattern, problem] of PASTE_MISTAKES) {
    const at = piece.search(pattern);
    if (at >= 0) throw new UserError(`${name}:${line + countLines(piece.slice(0, at))}: ${problem}.`);
  }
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
    const preamble = /^(?:[ \t\r\uFEFF]*(?:---[ \t\r]*)?(?:#[^\n]*)?\n)*/.exec(piece.slice(0, 20_000))?.[0] ?? "";
    try {
      const options = { schema: KUBECTL_SCHEMA, json: true, maxDepth: MAX_DEPTH + 10 };
      for (const value of loadAll(piece, null, options)) {
        if (typeof value === "string") refusePasteMistakes(piece, name, line);
        yield { value, line: line + countLines(preamble) };
      }
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      refusePasteMistakes(piece, name, line);
      // Its message quotes the lines around the fault, and its reason a tag or an alias: either may be a secret.
      const reason = secret ? "it is secret, so no more is said" : error.reason.replace(/ (".*"|!<.*>).*$/s, "");
      throw new UserError(
        `${name}:${line + (error.mark?.line ?? 0)}: this is not valid YAML (${reason}). Fix that line or the one before.`,
      );
    }
    line += countLines(piece);
  }
}

/** The non-empty documents in YAML or JSON text. `name` is what errors call the text. */
export function parseDocuments(text: string, name: string, secret = false): Document[] {
  if (text.length > MAX_BYTES) throw new UserError(`${name} is larger than ${MAX_BYTES / 2 ** 20} MiB. Split it.`);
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

/** YAML that kubectl and Helm read back as this very value. */
export const printYaml = (value: Json) =>
  dump(value, { schema: OUTPUT_SCHEMA, lineWidth: -1, noRefs: true, skipInvalid: true });

export const printManifests = (manifests: readonly KubeDocument[]) => manifests.map(printYaml).join("---\n");
