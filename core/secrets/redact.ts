import { COPY_ANNOTATIONS, isBuiltin, isSecretKind } from "../kinds/kinds";
import { equal, isObject, UNKNOWN, walk } from "../model/json";
import type { Json, JsonObject, Pointer } from "../model/json";
import { isIdentity } from "../model/leaves";
import type { Type } from "../model/object";
import { formatKey, isPath, metadataKey } from "../model/path";
import type { Path, SecretPath } from "../model/path";
import { fromBase64 } from "./encodings";
import { matches, pooled } from "./secret-paths";

export const SECRET = "[secret]";
export const UNKNOWN_TEXT = "[unknown]";

/** A shorter secret is too likely to be part of an innocent value. It is still masked at its own path. */
const SHORTEST_SUBSTRING = 6;

/** The maps of built-in kinds whose keys users choose. */
const FREE_MAPS = new Set<unknown>(
  "data stringData binaryData labels annotations matchLabels nodeSelector parameters".split(" "),
);

const covers = (secret: SecretPath, path: Path) =>
  secret.every((step, i) => path[i] !== undefined && matches(step, path[i]));

/** A map for which `isLeaf` holds is replaced whole. */
export function mapLeaves(
  value: Json,
  path: Path,
  replace: (leaf: Json, path: Path) => Json,
  isLeaf?: (path: Path) => boolean,
): Json {
  if (Array.isArray(value)) {
    return value.map((item, index) => mapLeaves(item, [...path, { id: `${index}`, index, item }], replace, isLeaf));
  }
  if (!isObject(value) || isLeaf?.(path)) return replace(value, path);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, mapLeaves(item ?? null, [...path, key], replace, isLeaf)]),
  );
}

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

/** The ways in which a value may turn up in other values and in the server's messages. */
function spellings(text: string): string[] {
  const escaped = JSON.stringify(text).slice(1, -1);
  const lines = text.includes("\n") ? text.split("\n").filter((line) => line.trim().length >= SHORTEST_SUBSTRING) : [];
  const html = escaped.replace(/[<>&]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
  return [
    text,
    text.trim(),
    escaped,
    html,
    goQuoted(text),
    JSON.stringify(escaped).slice(1, -1),
    Buffer.from(text).toString("base64"),
    ...lines,
  ];
}

/** `values` come longest first. A short one is masked only where it stands as a word of its own. */
export function maskValues(message: string, values: readonly string[]): string {
  return values.reduce((text, secret) => {
    if (secret.length >= SHORTEST_SUBSTRING) return text.replaceAll(secret, SECRET);
    const word = new RegExp(`(?<![\\w.[-])${secret.replace(/[^\w]/g, "\\$&")}(?![\\w\\]-])`, "g");
    return text.replace(word, SECRET);
  }, message);
}

/** Keeps one object's secrets out of plans and messages. */
export class Redactor {
  private readonly paths: SecretPath[];
  /** Those that the program made secret. */
  private readonly marked: SecretPath[];
  private readonly keys = new Set<string>();
  private found?: string[];

  /** `versions` are the documents whose secret values must not be repeated. */
  constructor(
    private readonly type: Type,
    paths: readonly SecretPath[],
    private readonly versions: readonly (Json | undefined)[] = [],
  ) {
    // A Secret's stringData is planned as the data that it becomes.
    const asData = isSecretKind(type) && paths.some((path) => equal(path as Json, ["stringData"])) ? [["data"]] : [];
    this.marked = [...pooled(paths), ...asData];
    this.paths = [...this.marked, ...(isSecretKind(type) ? [["data"], ["stringData"]] : [])];
  }

  value(path: Path, value: Json | undefined): Json | undefined {
    if (value === undefined) return undefined;
    const mask = (leaf: Json, at: Path) => {
      if (leaf === UNKNOWN) return UNKNOWN_TEXT;
      const copied = (secret: string) => secret.length >= SHORTEST_SUBSTRING && String(leaf).includes(secret);
      const copy = COPY_ANNOTATIONS.includes(metadataKey(at)?.key ?? "");
      return copy || this.covering(at) || this.secrets().some(copied) ? SECRET : leaf;
    };
    return mapLeaves(value, path, mask, (at) => this.hidesKeysOf(at));
  }

  /** A path spells out list keys, which can be secret or unknown themselves. */
  path(path: Path): Path {
    return path.map((step, depth) => {
      if (typeof step === "string") return this.hidesKeysOf(path.slice(0, depth)) ? SECRET : step;
      if (!step.key) return step;
      const shown = Object.entries(step.key).map(([name, value]) => {
        const covering = this.covering([...path.slice(0, depth + 1), name]);
        // An item's name stays readable, unless it is the very value that was made secret.
        const hidden = covering && (name !== "name" || covering.length === depth + 2);
        return [name, hidden ? SECRET : value === UNKNOWN ? UNKNOWN_TEXT : value];
      });
      const key = Object.fromEntries(shown) as JsonObject;
      return equal(key, step.key) ? step : { ...step, id: formatKey(key) };
    });
  }

  text(message: string): string {
    const masked = maskValues(message, this.secrets());
    return maskValues(
      masked,
      [...this.keys].sort((a, b) => b.length - a.length),
    );
  }

  /**
   * The secret values of one version of the object, also decoded, and the keys of its secret maps. The `incidental` ones
   * are secret only for being inside something that is secret as a whole.
   */
  secretsIn(document: Json | undefined): { values: string[]; incidental: Set<string>; keys: string[] } {
    const [values, keys]: [string[], string[]] = [[], []];
    const incidental = new Set<string>();
    mapLeaves(document ?? null, [], (leaf, path) => {
      if (leaf === null || typeof leaf === "boolean" || isIdentity(path as Pointer) || !this.covering(path))
        return leaf;
      // The server quotes a key that it finds invalid. A whole secret text has too many ordinary keys for this.
      const key = path.at(-1);
      const isOwnMap = this.marked.some(
        (secret) => secret.length > 0 && secret.length === path.length - 1 && covers(secret, path),
      );
      if (typeof key === "string" && isOwnMap && this.hidesKeysOf(path.slice(0, -1))) keys.push(key);
      const decoded = path[0] === "data" && isSecretKind(this.type) ? fromBase64(`${leaf as string}`) : undefined;
      values.push(decoded ?? `${leaf as string}`);
      const isData = isSecretKind(this.type) && /^(data|stringData)$/.test(path[0] as string);
      const isMarked = this.marked.some((secret) => secret.length === path.length && covers(secret, path));
      if (!isData && !isMarked) incidental.add(`${leaf as string}`);
      return leaf;
    });
    return { values, incidental, keys };
  }

  /**
   * Whether the map at this path is secret as a whole, so that its keys are too. A built-in kind's own field names say
   * nothing, and neither do the keys of a Secret that the program wrote out in plain.
   */
  private hidesKeysOf(path: Path): boolean {
    if (this.marked.length === 0 || path.length === 0 || isPath(path, "metadata")) return false;
    const holdsUsersKeys = FREE_MAPS.has(path.at(-1)) || !isBuiltin(this.type);
    return holdsUsersKeys && this.marked.some((secret) => covers(secret, path));
  }

  private covering(path: Path): SecretPath | undefined {
    return this.paths.find((secret) => covers(secret, path));
  }

  /** Longest first, so that a secret which contains another is replaced whole. */
  secrets(): string[] {
    if (this.found || this.paths.length === 0) return this.found ?? [];
    const found = new Set<string>();
    const identity = new Set<Json | undefined>();
    for (const version of this.versions) {
      walk(version, (value, pointer) => {
        if (/^(apiVersion|kind|metadata,name(space)?)$/.test(pointer.join())) identity.add(value);
      });
      mapLeaves(version ?? null, [], (leaf, path) => {
        if (leaf === null || typeof leaf === "boolean" || identity.has(leaf) || !this.covering(path)) return leaf;
        // The server quotes a key that it finds invalid. A whole secret text has too many ordinary keys for this.
        const key = path.at(-1);
        const isOwnMap = this.marked.some(
          (secret) => secret.length > 0 && secret.length === path.length - 1 && covers(secret, path),
        );
        if (typeof key === "string" && isOwnMap && this.hidesKeysOf(path.slice(0, -1))) this.keys.add(key);
        const decoded = path[0] === "data" ? Buffer.from(String(leaf), "base64") : undefined;
        const plain = decoded?.toString("base64") === leaf ? [decoded.toString()] : [];
        for (const text of [String(leaf), ...plain].flatMap(spellings)) if (text) found.add(text);
        return leaf;
      });
    }
    return (this.found = [...found].sort((a, b) => b.length - a.length));
  }
}
