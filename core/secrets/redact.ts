import { COPY_ANNOTATIONS, isSecretKind } from "../kinds/kinds";
import { equal, isObject, UNKNOWN, walk } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { Type } from "../model/object";
import { formatKey, metadataKey } from "../model/path";
import type { Path } from "../model/path";
import type { SecretPath } from "../model/state";
import { matches, pooled } from "./secret-paths";

export const SECRET = "[secret]";
export const UNKNOWN_TEXT = "[unknown]";

/** A shorter secret is too likely to be part of an innocent value. It is still masked at its own path. */
const SHORTEST_SUBSTRING = 6;

function mapLeaves(value: Json, path: Path, replace: (leaf: Json, path: Path) => Json): Json {
  if (Array.isArray(value)) {
    return value.map((item, index) => mapLeaves(item, [...path, { id: `${index}`, index, item }], replace));
  }
  if (!isObject(value)) return replace(value, path);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, mapLeaves(item ?? null, [...path, key], replace)]),
  );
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
  private found?: string[];

  /** `versions` are the documents whose secret values must not be repeated. */
  constructor(
    type: Type,
    paths: readonly SecretPath[],
    private readonly versions: readonly (Json | undefined)[],
  ) {
    this.paths = [...pooled(paths), ...(isSecretKind(type) ? [["data"], ["stringData"]] : [])];
  }

  value(path: Path, value: Json | undefined): Json | undefined {
    if (value === undefined) return undefined;
    return mapLeaves(value, path, (leaf, at) => {
      if (leaf === UNKNOWN) return UNKNOWN_TEXT;
      const copied = (secret: string) => secret.length >= SHORTEST_SUBSTRING && String(leaf).includes(secret);
      const copy = COPY_ANNOTATIONS.includes(metadataKey(at)?.key ?? "");
      return copy || this.covering(at) || this.secrets().some(copied) ? SECRET : leaf;
    });
  }

  /** A path spells out list keys, which can be secret or unknown themselves. */
  path(path: Path): Path {
    return path.map((step, depth) => {
      if (typeof step === "string" || !step.key) return step;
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
    return maskValues(message, this.secrets());
  }

  private covering(path: Path): SecretPath | undefined {
    return this.paths.find(
      (secret) => secret.length <= path.length && secret.every((step, i) => matches(step, path[i]!)),
    );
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
        const decoded = path[0] === "data" ? Buffer.from(String(leaf), "base64") : undefined;
        const plain = decoded?.toString("base64") === leaf ? [decoded.toString()] : [];
        for (const text of [String(leaf), ...plain].flatMap(spellings)) if (text) found.add(text);
        return leaf;
      });
    }
    return (this.found = [...found].sort((a, b) => b.length - a.length));
  }
}
