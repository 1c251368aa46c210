import { isObject } from "../model/json";
import type { Json } from "../model/json";
import type { KubeDocument } from "../model/object";
import type { Path } from "../model/path";
import type { ObjectRules } from "../rules/rules";
import { shapeOf, stepsOf } from "./lists";
import { Ownership } from "./ownership";

/** A live object without the values that rules ignore. Its status and identity stay. */
export function withoutIgnored(live: KubeDocument, rules: ObjectRules): KubeDocument {
  function filter(value: Json | undefined, path: Path, owners: Ownership): Json | undefined {
    if (path[0] === "status") return value;
    const own = isObject(value) && typeof path.at(-1) !== "object" ? undefined : owners.itself();
    if (
      own &&
      rules.find(
        path,
        false,
        own.others().map(({ manager }) => manager ?? ""),
      ) &&
      !Array.isArray(value)
    )
      return undefined;
    if (Array.isArray(value)) {
      const steps = [...stepsOf(value, shapeOf(path, owners, value)).values()];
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
