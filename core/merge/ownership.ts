import { field, isObject } from "../model/json";
import type { JsonObject } from "../model/json";
import { FIELD_MANAGER } from "../model/marks";
import type { KubeDocument, ManagedFieldsEntry } from "../model/object";
import { formatKey } from "../model/path";
import type { Step } from "../model/path";
import type { Author } from "../model/plan";

interface FieldOwner {
  readonly entry: ManagedFieldsEntry;
  /** The entry's field set from here down. */
  readonly fields: JsonObject;
}

const isOurs = ({ entry }: FieldOwner) => entry.manager === FIELD_MANAGER;
const isOurApply = (owner: FieldOwner) => isOurs(owner) && owner.entry.operation === "Apply";
const itemKey = (name: string): JsonObject =>
  name.startsWith("k:") ? (JSON.parse(name.slice(2)) as JsonObject) : { value: JSON.parse(name.slice(2)) as string };

/** A position in an object's `managedFields`: who owns this field, or anything under it. */
export class Ownership {
  private items?: Map<string, FieldOwner[]>;
  /** The server does not look inside this value: whoever writes any of it owns all of it. */
  readonly atomic: boolean;

  private constructor(
    private readonly owners: FieldOwner[],
    /** This position is inside an atomic value. */
    readonly insideAtomic = false,
  ) {
    this.atomic = insideAtomic || (owners.length > 0 && owners.every(({ fields }) => Object.keys(fields).length === 0));
  }

  static of({ metadata }: KubeDocument): Ownership {
    const owners = (metadata.managedFields ?? []).map((entry) => ({ entry, fields: entry.fieldsV1 ?? {} }));
    return new Ownership(owners.filter(({ fields }) => Object.keys(fields).length > 0));
  }

  at(step: Step): Ownership {
    if (this.insideAtomic || this.owners.length === 0) return this;
    if (this.atomic) return new Ownership(this.owners, true);
    if (typeof step !== "string") return new Ownership((step.key && this.itemOwners().get(formatKey(step.key))) ?? []);
    const owners: FieldOwner[] = [];
    for (const { entry, fields } of this.owners) {
      const below = field(fields, `f:${step}`);
      if (isObject(below)) owners.push({ entry, fields: below });
    }
    return new Ownership(owners);
  }

  /** How the server tells this list's items apart: by these fields, or by value. Unknown if atomic or unowned. */
  listKeys(): string[] | "value" | undefined {
    const name = this.owners.flatMap(({ fields }) => Object.keys(fields)).find((key) => /^[kv]:/.test(key));
    if (name === undefined) return undefined;
    return name.startsWith("k:") ? Object.keys(itemKey(name)) : "value";
  }

  /** Only those who own the value itself, such as the manager that added a list item. */
  itself(): Ownership {
    const direct = this.owners.filter(({ fields }) => "." in fields || Object.keys(fields).length === 0);
    return new Ownership(direct, this.insideAtomic);
  }

  get unowned(): boolean {
    return this.owners.length === 0;
  }

  get ours(): boolean {
    return this.owners.some(isOurs);
  }

  /** Our apply is its one owner, so leaving it out of the next apply deletes it. */
  get onlyApplied(): boolean {
    return !this.unowned && this.owners.every(isOurApply);
  }

  /** The other owners, the likeliest author first: an Update owns only what it changed, an Apply may just agree. */
  others(): Author[] {
    const order = ({ entry }: FieldOwner) => `${entry.operation === "Update" ? 0 : 1}${entry.time ?? "9"}`;
    return this.owners
      .filter((owner) => !isOurs(owner))
      .sort((a, b) => order(a).localeCompare(order(b)))
      .map(({ entry }) => ({ manager: entry.manager, time: entry.time }));
  }

  /** Who wrote the value itself, we included. Undefined if several have applied it, as any may only agree. */
  get writer(): Author | undefined {
    const entries = this.itself().owners.map(({ entry }) => entry);
    const entry = entries.length === 1 ? entries[0] : entries.find(({ operation }) => operation === "Update");
    return entry && { manager: entry.manager, time: entry.time };
  }

  private itemOwners(): Map<string, FieldOwner[]> {
    if (this.items) return this.items;
    this.items = new Map();
    for (const { entry, fields } of this.owners) {
      for (const [name, below] of Object.entries(fields)) {
        if (!/^[kv]:/.test(name) || !isObject(below)) continue;
        const id = formatKey(itemKey(name));
        this.items.set(id, [...(this.items.get(id) ?? []), { entry, fields: below }]);
      }
    }
    return this.items;
  }
}
