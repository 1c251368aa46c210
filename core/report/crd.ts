// A CustomResourceDefinition in a few lines: its versions, and the fields that come and go.
import { dig, field, isObject, keysOf, objectsIn, setField } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { Change } from "../model/plan";
import { line } from "./line";
import type { Line } from "./line";
import { listed, plural } from "./words";

const MAX_ADDED = 3;
const MAX_DROPPED = 20;

export interface CrdSummary {
  /** What can break the objects and the clients that exist. */
  readonly breaking: string[];
  readonly lines: Line[];
}

/** Whether `summariseCrd` accounts for this change. */
export const isVersionChange = ({ path }: Change) => /^spec\.versions($|\[)/.test(path);

/** The keys in a path. A list item's is what stands between its brackets, without `name=`. */
function keysIn(path: string): string[] {
  const steps = path.matchAll(/[\w-]+|\[(?:name=)?("(?:[^"\\]|\\.)*")\]|\[(?:name=)?([^\]]*)\]/g);
  return [...steps].map(([step, quoted, item]) => (quoted ? (JSON.parse(quoted) as string) : (item ?? step)));
}

const byName = (versions: Json | undefined): JsonObject =>
  Object.fromEntries(objectsIn(versions).map((version) => [`${version.name}`, version]));

/** The parts of the versions that these changes touch, by name, as they are on one side. */
function rebuildVersions(changes: readonly Change[], side: "before" | "after"): JsonObject {
  const versions: JsonObject = {};
  for (const change of changes.filter(({ reorder }) => !reorder)) {
    const keys = keysIn(change.path).slice(2);
    const last = keys.pop();
    if (last === undefined) return byName(change[side]);
    let parent = versions;
    for (const key of keys) {
      if (!isObject(field(parent, key))) setField(parent, key, {});
      parent = field(parent, key) as JsonObject;
    }
    setField(parent, last, change[side]);
  }
  return versions;
}

class SchemaChanges {
  readonly added: string[] = [];
  readonly dropped: string[] = [];
  readonly required: string[] = [];
  readonly retyped: string[] = [];
  readonly droppedValues: string[] = [];

  compare(before: Json | undefined, after: Json | undefined, path = ""): this {
    const child = (name: string) => (path ? `${path}.${name}` : name);
    const both = (key: string) => [field(before, key), field(after, key)] as const;

    const [oldType, newType] = both("type");
    if (oldType && newType && oldType !== newType) this.retyped.push(`${path} (${oldType} to ${newType})`);
    const [wasRequired, isRequired] = both("required");
    this.required.push(...missingFrom(wasRequired, isRequired).map(child));
    const [oldValues, newValues] = both("enum");
    if (newValues) this.droppedValues.push(...missingFrom(newValues, oldValues).map((value) => `${path}=${value}`));

    const [oldFields, newFields] = both("properties");
    for (const name of keysOf(oldFields, newFields)) {
      const [old, next] = [field(oldFields, name), field(newFields, name)];
      if (old === undefined) this.added.push(child(name));
      else if (next === undefined) this.dropped.push(child(name));
      else this.compare(old, next, child(name));
    }
    if (both("items").some(isObject)) this.compare(...both("items"), `${path}[]`);
    if (both("additionalProperties").some(isObject)) this.compare(...both("additionalProperties"), child("*"));
    return this;
  }
}

/** The `items` that `list` lacks. */
function missingFrom(list: Json | undefined, items: Json | undefined): string[] {
  const known = Array.isArray(list) ? list : [];
  return Array.isArray(items) ? items.filter((item) => !known.includes(item)).map(String) : [];
}

const schemaOf = (version: Json | undefined) => dig(version, "schema", "openAPIV3Schema");
const shallowFirst = (paths: string[]) => paths.toSorted((a, b) => a.split(".").length - b.split(".").length);

function summariseVersion(name: string, before: Json | undefined, after: Json | undefined): CrdSummary {
  if (after === undefined) return { breaking: [`drops version ${name}`], lines: [] };
  const isStorage = field(after, "storage") === true && field(before, "storage") !== true;
  if (before === undefined) {
    return { breaking: [], lines: [line("add", `+ adds version ${name}${isStorage ? ", the storage version" : ""}`)] };
  }
  const turns = (key: string, value: boolean) => field(after, key) === value && field(before, key) !== value;
  const schema = new SchemaChanges().compare(schemaOf(before), schemaOf(after));
  const some = (verb: string, noun: string, paths: string[], most = MAX_DROPPED) =>
    paths.length > 0 ? [`${name} ${verb} ${plural(paths.length, noun)}: ${listed(shallowFirst(paths), most)}`] : [];
  return {
    breaking: [
      ...(turns("served", false) ? [`stops serving version ${name}`] : []),
      ...some("drops", "field", schema.dropped),
      ...some("changes the type of", "field", schema.retyped),
      ...some("newly requires", "field", schema.required, MAX_ADDED),
      ...some("drops", "allowed value", schema.droppedValues, MAX_ADDED),
    ],
    lines: [
      ...(isStorage ? [line("change", `~ ${name} becomes the storage version`)] : []),
      ...(turns("served", true) ? [line("change", `~ starts serving version ${name}`)] : []),
      ...(turns("deprecated", true) ? [line("change", `~ deprecates version ${name}`)] : []),
      ...some("adds", "field", schema.added, MAX_ADDED).map((text) => line("add", `+ ${text}`)),
    ],
  };
}

/** Sums up the changes to `spec.versions`. */
export function summariseCrd(allChanges: readonly Change[]): CrdSummary {
  const changes = allChanges.filter(isVersionChange);
  if (changes.length === 0) return { breaking: [], lines: [] };
  const [before, after] = [rebuildVersions(changes, "before"), rebuildVersions(changes, "after")];
  const versions = [...keysOf(before, after)].map((name) =>
    summariseVersion(name, field(before, name), field(after, name)),
  );
  const total = line("quiet", `| ${plural(changes.length, "change")} to its versions in all, descriptions included`);
  return {
    breaking: versions.flatMap(({ breaking }) => breaking),
    lines: [...versions.flatMap(({ lines }) => lines), total],
  };
}

/** What a new definition defines. */
export function newCrdLines(manifest: Json): Line[] {
  const spec = (...keys: string[]) => dig(manifest, "spec", ...keys);
  const versions = objectsIn(spec("versions")).map((version) => {
    const fields = [...keysOf(dig(schemaOf(version), "properties", "spec", "properties"))];
    const role = version.storage === true ? " (storage)" : version.served === false ? " (not served)" : "";
    const holds = fields.length > 0 ? `: spec has ${listed(fields, 8)}` : "";
    return line("add", `+ version ${version.name}${role}${holds}`);
  });
  return [line("add", `+ kind ${spec("names", "kind")} in ${spec("group")}, scope ${spec("scope")}`), ...versions];
}
