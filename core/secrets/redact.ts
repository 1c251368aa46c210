import { COPY_ANNOTATIONS, isBuiltin, isSecretKind } from "../kinds/kinds";
import { equal, isObject, UNKNOWN } from "../model/json";
import type { Json, JsonObject, Pointer } from "../model/json";
import { isIdentity } from "../model/leaves";
import type { Type } from "../model/object";
import { formatKey, isPath, metadataKey } from "../model/path";
import type { Path, SecretPath } from "../model/path";
import { fromBase64 } from "./encodings";
import { matches, pooled } from "./secret-paths";

export const SECRET = "[secret]";
export const UNKNOWN_TEXT = "[unknown]";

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

/** Masks the positions at which one object is secret. The run's `SecretSet` finds those values anywhere else. */
export class Redactor {
  private readonly paths: SecretPath[];
  /** Those that the program made secret. */
  private readonly marked: SecretPath[];

  constructor(
    private readonly type: Type,
    paths: readonly SecretPath[],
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
      const copy = COPY_ANNOTATIONS.includes(metadataKey(at)?.key ?? "");
      return copy || this.covering(at) ? SECRET : leaf;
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
}
