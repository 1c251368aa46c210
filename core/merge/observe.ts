// Records what the server made of our fields. Comparing the live object with that needs no dry run, and no knowledge
// of how the server spells values.
import { isBuiltin } from "../kinds/kinds";
import { Schema } from "../kinds/schema";
import { dig, equal, isObject, keysOf, setField } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { KubeDocument } from "../model/object";
import { formatPath } from "../model/path";
import type { Path } from "../model/path";
import type { Author } from "../model/plan";
import type { Applied } from "../model/state";
import { pairItems } from "./similarity";
import { listOf, shapeOf, stepsOf } from "./lists";
import { stripServerFields } from "./normalize";
import { Ownership } from "./ownership";
import { entryOf } from "./position";
import { idByContent } from "./record-address";
import { findRepeats } from "./repeats";
import { isRestartMark } from "../model/marks";

interface Cursor {
  readonly path: Path;
  readonly owners: Ownership;
  /** Inside a declared atomic value, where all that is not set aside was filled in by the server. */
  readonly inDeclared: boolean;
}

/** Cuts a live object down to what is declared or ours. */
class Observer {
  constructor(
    private readonly schema: Schema,
    /** By address: what to record in place of the live value. */
    private readonly instead: ReadonlyMap<string, Json | undefined>,
  ) {}

  observe(declared: Json | undefined, live: Json | undefined, { path, owners, inDeclared }: Cursor): Json | undefined {
    if (this.isSetAside(path)) return this.instead.get(formatPath(path));
    const filledIn = owners.insideAtomic && inDeclared;
    if (declared === undefined && !owners.ours && !filledIn) return undefined;
    const cursor = { path, owners, inDeclared: declared !== undefined || filledIn };
    // A declared map or list that the cluster lacks may still hold values that are set aside.
    const shape = live === undefined ? declared : live;
    if (isObject(shape)) return this.observeMap(declared, live, cursor);
    return Array.isArray(shape) ? this.observeList(declared, live, cursor) : live;
  }

  private isSetAside(path: Path): boolean {
    return this.instead.size > 0 && this.instead.has(formatPath(path));
  }

  private observeMap(declared: Json | undefined, live: Json | undefined, cursor: Cursor): Json | undefined {
    const result: JsonObject = {};
    for (const key of keysOf(declared, live)) {
      if (isRestartMark(key)) continue;
      const inner = { ...cursor, path: [...cursor.path, key], owners: cursor.owners.at(key) };
      const entry = (map: Json | undefined) => entryOf(map, inner.path, this.schema);
      setField(result, key, this.observe(entry(declared), entry(live), inner));
    }
    return live === undefined && Object.keys(result).length === 0 ? undefined : result;
  }

  private observeList(declared: Json | undefined, found: Json | undefined, cursor: Cursor): Json | undefined {
    const { path, owners } = cursor;
    const live = (this.schema.foldsRepeats(path) && findRepeats(path, found)?.folded) || found;
    const shape = shapeOf(this.schema, path, owners, declared, live);
    if (!shape.keys) return live && this.observeUnkeyed(listOf(declared), listOf(live), cursor);
    const [declaredSteps, liveSteps] = [stepsOf(declared, shape, live), stepsOf(live, shape)];
    const items = [...new Map([...liveSteps, ...declaredSteps])]
      .map(([id, step]) => {
        const inner = { ...cursor, path: [...path, step], owners: owners.at(step) };
        return this.observe(declaredSteps.get(id)?.item, liveSteps.get(id)?.item, inner);
      })
      .filter((item) => item !== undefined);
    return live === undefined && items.length === 0 ? undefined : items;
  }

  private observeUnkeyed(declared: Json[], live: Json[], cursor: Cursor): Json[] {
    if (!live.every(isObject)) return live;
    const isTheirs = (item: Json, index: number) =>
      this.instead.size > 0 && this.isSetAside([...cursor.path, { id: idByContent(item), index, item }]);
    const ours = live.filter((item, index) => !isTheirs(item, index));
    const indexes = ours.length === declared.length ? [...ours.keys()] : pairItems(ours, declared);
    return ours.map((item, at) => {
      const index = indexes[at] ?? -1;
      if (index < 0) return item;
      const step = { id: `${index}`, index, item };
      const inner = { ...cursor, path: [...cursor.path, step], owners: cursor.owners.at(step) };
      return this.observe(declared[index], item, inner) ?? item;
    });
  }
}

/** What a plan hands on so that its write can be recorded. Plain JSON; it may hold secrets. */
export interface RecordDraft {
  readonly declared: KubeDocument;
  /** What to record in place of values that the write leaves to others. No `value` records the field as absent. */
  readonly unobserved: { readonly path: string; readonly value?: Json }[];
  readonly authors?: Record<string, Author>;
  readonly postponed?: Applied["postponed"];
  /** `declared` is a custom resource in the form that an earlier release gave it. */
  readonly earlierForm?: boolean;
}

/** The recordDraft for an object that is created from the program's `manifest`. */
export function recordDraftOfNew(manifest: KubeDocument): RecordDraft {
  // A replacement starts at the count that an autoscaler chose, which must not pass for ours.
  const replicas = dig(manifest, "spec", "replicas");
  return {
    declared: manifest,
    unobserved: typeof replicas === "number" ? [{ path: "spec.replicas", value: replicas }] : [],
  };
}

type Remembered = Pick<Applied, "declared" | "observed" | "authors" | "postponed" | "verbatim">;

/** What to record once the cluster holds `result`. */
export function rememberWrite(
  { declared, unobserved, authors, postponed, earlierForm }: RecordDraft,
  result: KubeDocument,
): Remembered {
  const instead = new Map(unobserved.map(({ path, value }) => [path, value]));
  const observer = new Observer(new Schema(result, undefined, earlierForm), instead);
  const root = { path: [], owners: Ownership.of(result), inDeclared: false };
  const observed = observer.observe(declared, stripServerFields(result), root);
  return {
    declared,
    observed: equal(observed, declared) ? undefined : observed,
    authors,
    postponed,
    verbatim: isBuiltin(declared) || earlierForm ? undefined : true,
  };
}
