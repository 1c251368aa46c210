// What a `Patch` remembers of an object that is someone else's.
import { createHash } from "node:crypto";
import type { Json, JsonObject } from "./json";
import { FIELD_MANAGER, stackId } from "./marks";
import type { KubeDocument, Ref } from "./object";
import type { SecretPath } from "./path";

/** Map keys, and list items by the fields that identify them. An item of a set, such as a finalizer, is `{ value }`. */
export type FieldPath = readonly (string | { readonly key: JsonObject })[];

/** What a field was before a patch set it. */
export interface Original {
  /** Absent if there was no such field. */
  readonly value?: Json;
  /** How many steps of its path existed. The maps and list items beyond them are the patch's own. */
  readonly existing: number;
  /** Who had written it. */
  readonly manager?: string;
  /** How often its owner has written it again since. Of two patches that share it, the higher count is the newer. */
  readonly revision?: number;
}

export interface PatchedField {
  readonly path: FieldPath;
  /** Absent if the patch removes the field. */
  readonly value?: Json;
  /** What the server made of `value`. */
  readonly observed?: Json;
  readonly original: Original;
  /** Managers that had set the same value already, and so have not written it since. */
  readonly sharedWith?: string[];
}

/** The order of a list with keys that a patch has items in. Items go by their ids, such as `name=app`. */
export interface ListOrder {
  readonly path: FieldPath;
  /** The fields that identify an item. */
  readonly keys: string[];
  /** The patch's own items. */
  readonly declared: string[];
  /** The whole list, before the patch and as the patch last ordered it. */
  readonly original: string[];
  readonly written: string[];
}

export interface PatchRecord {
  readonly ref: Ref;
  readonly uid: string;
  readonly manager: string;
  readonly declared: KubeDocument;
  readonly fields: PatchedField[];
  readonly orders?: ListOrder[];
  readonly secrets: SecretPath[];
  readonly retain?: boolean;
  /** Written, and not yet seen ready. */
  readonly pending?: boolean;
}

const PATCH_MANAGER = `${FIELD_MANAGER}-patch-`;

/** Each patch has a field manager of its own, so `managedFields` tells patches apart, even those of other stacks. */
export function patchManager(stackName: string, urn: string): string {
  return `${PATCH_MANAGER}${stackId(stackName)}-${createHash("sha256").update(urn).digest("hex").slice(0, 8)}`;
}

export const isPatchManager = (manager: string) => manager.startsWith(PATCH_MANAGER);
