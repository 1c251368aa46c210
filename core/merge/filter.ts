import { COPY_ANNOTATIONS } from "../kinds/kinds";
import { Schema } from "../kinds/schema";
import { isObject } from "../model/json";
import type { Json } from "../model/json";
import type { KubeDocument } from "../model/object";
import type { Path } from "../model/path";
import type { ObjectRules } from "../rules/rules";
import { SECRET } from "../secrets/redact";
import { shapeOf, stepsOf } from "./lists";
import { withoutCopies } from "./normalize";
import { Ownership } from "./ownership";

/** A live object without the values that rules ignore. Its status and identity stay. */
function withoutIgnored(live: KubeDocument, rules: ObjectRules): KubeDocument {
  const schema = new Schema(live);
  function isIgnored(value: Json | undefined, path: Path, owners: Ownership): boolean {
    // Maps and lists are filtered entry by entry. Only a list's item goes whole.
    if (Array.isArray(value) || (isObject(value) && typeof path.at(-1) !== "object")) return false;
    const authors = owners.itself().others();
    return (
      rules.find(
        path,
        false,
        authors.map(({ manager }) => manager ?? ""),
      ) !== undefined
    );
  }

  function filter(value: Json | undefined, path: Path, owners: Ownership): Json | undefined {
    if (path[0] === "status") return value;
    if (isIgnored(value, path, owners)) return undefined;
    if (Array.isArray(value)) {
      const steps = [...stepsOf(value, shapeOf(schema, path, owners, value)).values()];
      return steps
        .map((step) => filter(step.item, [...path, step], owners.at(step)))
        .filter((item) => item !== undefined);
    }
    if (!isObject(value)) return value;
    const entries = Object.entries(value).map(
      ([key, item]) => [key, filter(item, [...path, key], owners.at(key))] as const,
    );
    return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
  }
  const filtered = filter(live, [], Ownership.of(live)) as KubeDocument;
  const { name, namespace } = live.metadata;
  return {
    ...filtered,
    apiVersion: live.apiVersion,
    kind: live.kind,
    metadata: { ...filtered.metadata, name, namespace },
  };
}

/** A live object as a program may read it: its copies of itself masked, and without what `rules` ignore. */
export function forProgram(live: KubeDocument, rules?: ObjectRules): KubeDocument {
  const shown = rules ? withoutIgnored(live, rules) : live;
  const object = withoutCopies(shown);
  for (const key of COPY_ANNOTATIONS.filter((name) => shown.metadata.annotations?.[name] !== undefined))
    object.metadata.annotations = { ...object.metadata.annotations, [key]: SECRET };
  return object;
}
