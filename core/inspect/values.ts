// Every value of a live object, under the path that a plan would give it.
import { Schema } from "../kinds/schema";
import { shapeOf, stepsOf } from "../merge/lists";
import { stripServerFields } from "../merge/normalize";
import { Ownership } from "../merge/ownership";
import { field, keysOf } from "../model/json";
import type { Json } from "../model/json";
import type { KubeDocument } from "../model/object";
import type { Path, Step } from "../model/path";

export interface Value {
  readonly path: Path;
  /** Absent if only the program has it. */
  readonly live?: Json;
  readonly isDeclared: boolean;
  readonly owners: Ownership;
  readonly children: Value[];
}

/** The root of a tree of what is live or declared. */
export function valueTree(object: KubeDocument, manifest?: KubeDocument): Value {
  const schema = new Schema(object);
  function build(path: Path, owners: Ownership, live: Json | undefined, declared: Json | undefined): Value {
    const child = (step: Step, inLive: Json | undefined, inDeclared: Json | undefined) =>
      build([...path, step], owners.at(step), inLive, inDeclared);
    const items = () => {
      const shape = shapeOf(schema, path, owners, declared, live);
      const [liveItems, declaredItems] = [stepsOf(live, shape), stepsOf(declared, shape, live)];
      return [...new Map([...declaredItems, ...liveItems])].map(([id, step]) =>
        child(step, liveItems.get(id)?.item, declaredItems.get(id)?.item),
      );
    };
    const children = Array.isArray(live ?? declared)
      ? items()
      : [...keysOf(live, declared)].map((key) => child(key, field(live, key), field(declared, key)));
    return { path, live, isDeclared: declared !== undefined, owners, children };
  }
  return build([], Ownership.of(object), stripServerFields(object), manifest);
}

/** Parents come first. */
export const flatten = (value: Value): Value[] => [value, ...value.children.flatMap(flatten)];

export const managersAt = ({ owners }: Value) => owners.others().map(({ manager }) => manager ?? "");

/** For paths as a plan prints them: whether the first is the second, or lies inside it. */
export const isWithin = (path: string, outer: string) =>
  path.startsWith(outer) && (path.length === outer.length || ".[".includes(path.charAt(outer.length)));
