// A live object as a person would have written it. Whatever is left out is something that the merge leaves alone and
// does not report, so adopting the result changes nothing.
import { isBookkeeping } from "../kinds/fields";
import { COPY_ANNOTATIONS } from "../kinds/kinds";
import { writesForPeople } from "../kinds/managers";
import { Schema } from "../kinds/schema";
import type { OpenApiKind } from "../kinds/schema";
import { shapeOf, stepsOf } from "../merge/lists";
import { stripServerFields } from "../merge/normalize";
import { Ownership } from "../merge/ownership";
import { isContainer, isEmptyContainer, isObject, setField } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { KubeDocument } from "../model/object";
import { endsWith, isPath, metadataKey } from "../model/path";
import type { MetadataKey, Path } from "../model/path";
import type { ObjectRules } from "../rules/rules";
import { isFilledIn, isWorthSpellingOut, meansNothingWhenEmpty } from "./server-values";

export interface ImportedManifest {
  readonly manifest: KubeDocument;
  /** The keys that were left out as a controller's, and that no built-in rule covers. */
  readonly stamps: MetadataKey[];
}

/** Whether a manager's set of fields has more than metadata, at any depth, and a status. */
function hasContent(fields: Json | undefined): boolean {
  if (!isObject(fields) || isEmptyContainer(fields)) return true;
  return Object.entries(fields).some(([name, below]) => !/^(\.|f:metadata|f:status)$/.test(name) && hasContent(below));
}

/** The managers that only put annotations or labels on what someone else made, and are no tools of people. */
function stampersOf({ metadata }: KubeDocument): Set<string | undefined> {
  const entries = metadata.managedFields ?? [];
  const authors = entries.filter(({ manager, fieldsV1 }) => writesForPeople(manager) || hasContent(fieldsV1));
  const stampers = new Set(authors.length > 0 ? entries.map(({ manager }) => manager) : []);
  for (const { manager } of authors) stampers.delete(manager);
  return stampers;
}

class Trimmer {
  readonly stamps: MetadataKey[] = [];
  private readonly stampers: Set<string | undefined>;

  constructor(
    private readonly live: KubeDocument,
    private readonly rules: ObjectRules,
    private readonly schema: Schema,
  ) {
    this.stampers = stampersOf(live);
  }

  /** Undefined if a person would have left the value out. */
  trim(value: Json | undefined, path: Path, owners: Ownership): Json | undefined {
    if (value === undefined || this.isSomeoneElses(value, path, owners)) return undefined;
    if (this.isImplied(value, path, owners)) return undefined;
    if (!isContainer(value)) return value;

    const trimmed = Array.isArray(value) ? this.trimList(value, path, owners) : this.trimMap(value, path, owners);
    if (!isEmptyContainer(trimmed)) return trimmed;
    // An item of a list, or the source of a volume, says something by being there.
    if (typeof path.at(-1) === "object" || endsWith(path, "volumes", "*", "*")) return value;
    if (this.schema.isVerbatim(path)) return trimmed;
    return isEmptyContainer(value) && !meansNothingWhenEmpty(path) ? value : undefined;
  }

  private trimMap(map: JsonObject, path: Path, owners: Ownership): JsonObject {
    const trimmed: JsonObject = {};
    for (const [key, value] of Object.entries(map))
      setField(trimmed, key, this.trim(value, [...path, key], owners.at(key)));
    return trimmed;
  }

  private trimList(list: Json[], path: Path, owners: Ownership): Json[] {
    return [...stepsOf(list, shapeOf(this.schema, path, owners, list)).values()]
      .map((step) =>
        isContainer(step.item) || path[0] === "metadata"
          ? this.trim(step.item, [...path, step], owners.at(step))
          : step.item,
      )
      .filter((item) => item !== undefined);
  }

  /** Whether the server or a controller put it there. */
  private isSomeoneElses(value: Json, path: Path, owners: Ownership): boolean {
    const { live, rules, schema } = this;
    if (isPath(path, "metadata", "name") || isPath(path, "metadata", "namespace")) return false;
    const managers = owners.others().map(({ manager = "" }) => manager);
    if (isPath(path, "metadata", "finalizers", "*"))
      return !managers.some(writesForPeople) || isKubernetesFinalizer(value);
    if (isBookkeeping(path, schema.builtin)) return !isPath(path, "metadata", "finalizers");
    if (owners.unowned && isFilledIn(live, path, value)) return true;

    // What a Patch set is still part of the object's manifest. A map goes entry by entry, and a list item by item.
    const others = managers.filter((manager) => !writesForPeople(manager));
    const isWhole = !isContainer(value) || typeof path.at(-1) === "object";
    if (isWhole && rules.find(path, false, others.length === managers.length ? others : [])) return true;

    const key = metadataKey(path);
    if (!key || owners.ours || owners.unowned || !managers.every((manager) => this.stampers.has(manager))) return false;
    this.stamps.push(key);
    return true;
  }

  /** Whether leaving it out means the same. */
  private isImplied(value: Json, path: Path, owners: Ownership): boolean {
    const { live, schema } = this;
    if (value === null) return !schema.isVerbatim(path);
    if (schema.builtin && isWorthSpellingOut(live, path)) return false;
    if (schema.isDefault(path, value)) return true;
    // The server would not bring such a value back into a list that is written as a whole.
    return schema.builtin && !owners.insideAtomic && schema.isUnremarkable(path, value);
  }
}

/** Kubernetes adds these itself as an object is created, so the creator is recorded as their owner. */
const isKubernetesFinalizer = (value: Json) => /^([\w-]+\.)*(kubernetes|k8s)\.io\//.test(`${value}`);

export function manifestOf(live: KubeDocument, rules: ObjectRules, openApi?: OpenApiKind): ImportedManifest {
  const trimmer = new Trimmer(live, rules, new Schema(live, openApi));
  const trimmed = trimmer.trim(stripServerFields(live, COPY_ANNOTATIONS), [], Ownership.of(live)) as KubeDocument;
  const { apiVersion, kind, metadata, ...content } = trimmed;
  const { name, namespace, ...rest } = metadata;
  return { manifest: { apiVersion, kind, metadata: { name, namespace, ...rest }, ...content }, stamps: trimmer.stamps };
}
