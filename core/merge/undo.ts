// Takes one write back out of an object that others may have written since.
import { isCollection } from "../kinds/fields";
import { Schema } from "../kinds/schema";
import { equal, field, isObject, keysOf, setField } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { KubeDocument } from "../model/object";
import type { Path } from "../model/path";
import { interleave, sameOrder, shapeOf, stepsOf } from "./lists";
import { stripServerFields } from "./normalize";
import { Ownership } from "./ownership";

/** One value before the write, as the write left it, and as it is now. */
type Versions = readonly [before: Json | undefined, written: Json | undefined, now: Json | undefined];

class Undo {
  /** Someone has changed a value that the write had changed, so that theirs stays. */
  contested = false;

  constructor(private readonly schema: Schema) {}

  value(versions: Versions, path: Path, owners: Ownership): Json | undefined {
    const [before, written, now] = versions;
    if (equal(before, written) || equal(before, now)) return now;
    if (equal(written, now)) return before;
    const all = (test: (value: unknown) => boolean, mayBeAbsent: boolean) =>
      versions.every((value) => test(value) || (mayBeAbsent && value === undefined));
    if (all(isObject, isCollection(path))) return this.map(versions, path, owners);
    if (all(Array.isArray, true)) return this.list(versions, path, owners);
    // What the write added, such as a container, goes whole.
    if (before === undefined && isObject(written) && isObject(now)) return undefined;
    this.contested = true;
    return now;
  }

  private map([before, written, now]: Versions, path: Path, owners: Ownership): Json | undefined {
    const result: JsonObject = {};
    for (const key of keysOf(now, before)) {
      const inner: Versions = [field(before, key), field(written, key), field(now, key)];
      setField(result, key, this.value(inner, [...path, key], owners.at(key)));
    }
    return Object.keys(result).length === 0 && (before === undefined || now === undefined) ? undefined : result;
  }

  private list(versions: Versions, path: Path, owners: Ownership): Json | undefined {
    const shape = shapeOf(this.schema, path, owners, ...versions);
    if (!shape.keys) {
      this.contested = true;
      return versions[2];
    }
    const [before, written, now] = [
      stepsOf(versions[0], shape),
      stepsOf(versions[1], shape),
      stepsOf(versions[2], shape),
    ];
    const [beforeIds, nowIds] = [[...before.keys()], [...now.keys()]];
    const ids = sameOrder([...written.keys()], nowIds)
      ? interleave(beforeIds, nowIds)
      : [...new Set([...nowIds, ...beforeIds])];
    const items = ids.map((id) => {
      const step = now.get(id) ?? before.get(id);
      const inner: Versions = [before.get(id)?.item, written.get(id)?.item, now.get(id)?.item];
      return step && this.value(inner, [...path, step], owners.at(step));
    });
    const kept = items.filter((item) => item !== undefined);
    return kept.length > 0 ? kept : undefined;
  }
}

/** `now`, with every field that the write changed as it was `before`, unless someone has changed it again. */
export function undo(
  before: KubeDocument,
  written: KubeDocument,
  now: KubeDocument,
): { object: KubeDocument; contested: boolean } {
  const walk = new Undo(new Schema(now));
  const versions: Versions = [stripServerFields(before), stripServerFields(written), stripServerFields(now)];
  return { object: walk.value(versions, [], Ownership.of(now)) as KubeDocument, contested: walk.contested };
}
