import { dig, equal, field, isObject, objectsIn, setField } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { KubeDocument } from "../model/object";
import { isPath } from "../model/path";
import type { Path } from "../model/path";
import { isDefault, isNoOp } from "./defaults";
import { isInPodTemplate, KEY_DEFAULTS } from "./fields";
import { isBuiltin, isCrd } from "./kinds";
import { isDroppedByOperator } from "./operators";
import { shrinksStorage } from "./quantity";

/** What the server's OpenAPI v3 document says about one kind. */
export interface OpenApiKind {
  readonly schema: JsonObject;
  /** The document's schemas by name, which `$ref` points into. */
  readonly definitions?: JsonObject;
  /** It has the `scale` subresource. */
  readonly scalable: boolean;
}

/** What is known about the fields of one object: from our tables for a built-in kind, or else from the server. */
export class Schema {
  readonly builtin: boolean;

  constructor(
    private readonly object: KubeDocument,
    private readonly openApi?: OpenApiKind,
    /** Reads a custom resource as earlier releases did, which took its fields for the built-in ones of the same name. */
    private readonly byName = false,
  ) {
    this.builtin = isBuiltin(object);
  }

  /** Whether null, `{}` and `[]` are values here, and not ways to leave a field out. */
  isVerbatim(path: Path): boolean {
    return !this.builtin && !this.byName && path.length > 0 && path[0] !== "metadata";
  }

  /** Whether the field is one of Kubernetes' own, so that what `fields.ts` says about its name holds. */
  isStandard(path: Path): boolean {
    if (this.builtin) return !isCrd(this.object);
    return this.byName || isInPodTemplate(path);
  }

  /** Whether items with the same key may stand for one. A custom resource's list is stored as it is. */
  foldsRepeats(path: Path): boolean {
    return this.isStandard(path) && !this.isVerbatim(path);
  }

  /** Whether this is a count that an autoscaler could take over. Assumed where the server has not said. */
  isReplicaCount(path: Path): boolean {
    return isPath(path, "spec", "replicas") && this.openApi?.scalable !== false;
  }

  /** Whether a claim would ask for less than before, and for no more than its volume has. Kubernetes refuses that. */
  cannotShrink(path: Path, desired: Json | undefined, live: Json | undefined): boolean {
    const capacity = this.builtin ? dig(this.object, "status", "capacity", "storage") : undefined;
    return capacity !== undefined && shrinksStorage(path, desired, live) && !shrinksStorage(path, capacity, desired);
  }

  /** The fields that identify the items of a list, or "value" for a set. */
  listKeys(path: Path): string[] | "value" | undefined {
    const node = this.nodeAt(path);
    const type = field(node, "x-kubernetes-list-type");
    if (type === "set") return "value";
    return type === "map" ? (field(node, "x-kubernetes-list-map-keys") as string[]) : undefined;
  }

  /** The defaults of the fields that identify the items of a list. */
  keyDefaults(path: Path, keys: readonly string[]): JsonObject {
    const item = this.resolve(field(this.nodeAt(path), "items"));
    const standard = this.isStandard(path) ? KEY_DEFAULTS : {};
    return Object.fromEntries(keys.map((key) => [key, field(this.child(item, key), "default") ?? standard[key]]));
  }

  /** Whether a null here fails validation. */
  refusesNull(path: Path): boolean {
    const node = this.nodeAt(path);
    return (
      field(node, "type") !== undefined && field(node, "nullable") !== true && field(node, "default") === undefined
    );
  }

  /** The fields without which a map is invalid. */
  required(path: Path): string[] {
    return (field(this.nodeAt(path), "required") ?? []) as string[];
  }

  /** Whether the server fills in this very value when the field is left out. */
  isDefault(path: Path, value: Json): boolean {
    if (this.builtin) return isDefault(this.object, path, value);
    const node = this.nodeAt(path);
    return equal(this.withDefaults(node, field(node, "default")), value);
  }

  /** Whether the kind's operator takes this value out of the object, with no change of meaning. */
  isDropped(path: Path, value: Json | undefined): boolean {
    return isDroppedByOperator(this.object, path, value);
  }

  /** Whether the value is not worth reporting as someone's: a default, part of one, or the same as no value. */
  isUnremarkable(path: Path, value: Json): boolean {
    if (this.isDefault(path, value)) return true;
    if (this.builtin) return isNoOp(this.object, path, value);
    return path.some((_step, depth) => {
      const rest = path.slice(depth);
      const outerDefault = field(this.nodeAt(path.slice(0, depth)), "default");
      return rest.every((step) => typeof step === "string") && equal(dig(outerDefault, ...rest), value);
    });
  }

  private nodeAt(path: Path): Json | undefined {
    let node: Json | undefined = this.openApi?.schema;
    for (const step of path) {
      if (node === undefined) break;
      node = typeof step === "string" ? this.child(node, step) : this.resolve(field(node, "items"));
    }
    return node;
  }

  private child(node: Json | undefined, key: string): Json | undefined {
    return this.resolve(dig(node, "properties", key) ?? field(node, "additionalProperties"));
  }

  /** An aggregated API refers to its types by name, where a CRD has them inline. */
  private resolve(node: Json | undefined): Json | undefined {
    const reference = field(node, "$ref") ?? objectsIn(field(node, "allOf"))[0]?.$ref;
    if (typeof reference !== "string") return node;
    const target = field(this.openApi?.definitions, reference.slice(reference.lastIndexOf("/") + 1));
    return { ...(target as JsonObject), ...(node as JsonObject) };
  }

  /** The server fills in the defaults inside a default too. */
  private withDefaults(node: Json | undefined, value: Json | undefined): Json | undefined {
    if (Array.isArray(value))
      return value.map((item) => this.withDefaults(this.resolve(field(node, "items")), item) ?? item);
    if (!isObject(value)) return value;
    const filled: JsonObject = {};
    for (const key of new Set([...Object.keys(value), ...Object.keys(field(node, "properties") ?? {})])) {
      const child = this.child(node, key);
      setField(filled, key, this.withDefaults(child, Object.hasOwn(value, key) ? value[key] : field(child, "default")));
    }
    return filled;
  }
}
