// What a patch makes of an object, as a pure function of its fields, its last record, the live object and the rules.
import { isCollection } from "../kinds/fields";
import { stripServerFields } from "../merge/normalize";
import { Ownership } from "../merge/ownership";
import { equal } from "../model/json";
import type { KubeDocument } from "../model/object";
import { isPatchManager } from "../model/patch";
import type { FieldPath, ListOrder, Original, PatchedField } from "../model/patch";
import { metadataKey, overlaps } from "../model/path";
import type { Author } from "../model/plan";
import type { CompiledRule, ObjectRules } from "../rules/rules";
import { existingSteps, idOf, isItemKey, ownersAt, readField, removeField, toPath, writeField } from "./fields";
import type { Field } from "./fields";
import { orderLists } from "./order";

export interface PatchInput {
  readonly manager: string;
  /** None when the patch is removed. */
  readonly fields: readonly Field[];
  readonly last: readonly PatchedField[];
  readonly lastOrders: readonly ListOrder[];
  readonly live: KubeDocument;
  readonly rules: ObjectRules;
  /** The fields whose live value is that of another patch of this stack. */
  readonly ofOtherPatches: readonly PatchedField[];
  /** It takes over from a patch of pulumi-kubernetes. */
  readonly handedOver?: boolean;
  /** A list item that another patch shares keeps its own fields, such as a container's image. */
  readonly keepSharedItems?: boolean;
}

export interface FieldDecision {
  readonly field: PatchedField;
  /** Why it is written. Absent if it stays as it is. */
  readonly cause?: "program" | "drift";
  /** The live value is not what this patch wrote. */
  readonly foreign: boolean;
  readonly author?: Author;
  /** The rule that leaves someone else's value in place. */
  readonly keptBy?: CompiledRule;
}

export interface PatchMerge {
  /** The object, without status and server fields, before and after. */
  readonly before: KubeDocument;
  readonly after: KubeDocument;
  readonly decisions: FieldDecision[];
  /** The fields that the patch no longer sets. */
  readonly dropped: PatchedField[];
  /** Those of them, or the list items around them, that someone else has written too, and that therefore stay. */
  readonly left: FieldPath[];
  readonly orders: ListOrder[];
}

const isUnder = (path: FieldPath, prefix: FieldPath) =>
  path.length >= prefix.length && overlaps(toPath(path), toPath(prefix));

const equalPaths = (a: FieldPath, b: FieldPath) => a.length === b.length && isUnder(a, b);

/** The field managers of tools that change a live object by hand. `kubectl apply` is not among them. */
const BY_HAND = /^(kubectl-(edit|patch|set|scale|label|annotate|rollout)|k9s)$/;

/** Whether `author` is the one whose values a patch gives a field back to. */
function isOwner(author: Author | undefined, { manager: earlier }: Original): boolean {
  const manager = author?.manager;
  if (manager === undefined) return false;
  if (manager === earlier) return true;
  // A field has no owner on record if it was absent, or if an earlier patch put it back.
  const ownerUnknown = earlier === undefined || earlier === "kubectl-create" || BY_HAND.test(earlier);
  return ownerUnknown && !BY_HAND.test(manager) && !isPatchManager(manager);
}

class Merger {
  readonly before: KubeDocument;
  readonly after: KubeDocument;
  private readonly owners: Ownership;

  constructor(private readonly input: PatchInput) {
    this.before = stripServerFields(input.live);
    this.after = structuredClone(this.before);
    this.owners = Ownership.of(input.live);
  }

  /** Puts back what was there before the patch. Returns what stays instead, for someone else's sake. */
  restore(field: PatchedField): FieldPath | undefined {
    const { path, original } = field;
    if (equal(original.value, field.observed)) return undefined;
    if (this.sharing(path).length > 0) return path;
    if (this.wasWrittenSince(field)) return readField(this.before, path) === undefined ? undefined : path;
    if (original.value === undefined) return this.removeAdded(field);
    // A value that the patch removed does not come back to a list item that has gone since.
    const item = path.slice(0, path.findLastIndex((step) => typeof step !== "string") + 1);
    if (readField(this.after, item) !== undefined) writeField(this.after, path, original.value);
    return undefined;
  }

  decide(declared: Field, last: PatchedField | undefined): FieldDecision {
    const { path } = declared;
    const { rules } = this.input;
    const value = last && rules.createOnly(toPath(path, this.before)) ? last.value : declared.value;
    const others = this.othersAt(path);
    const foreign = !last || !equal(readField(this.before, path), last.observed);
    const author = foreign ? others[0] : undefined;
    const changed = !last || !equal(value, last.value);
    if (!changed && !foreign)
      return { field: { ...last, original: this.newestOriginal(path, last) ?? last.original }, foreign };

    const keptBy = changed ? undefined : rules.find(toPath(path, this.before), true, others.map(managerOf));
    if (keptBy && last) return { field: last, foreign, author, keptBy };
    // Its owner may have moved on, as in an upgrade, and that is then the value to go back to. A hand edit is not.
    const known = this.newestOriginal(path, last);
    const ownerWroteAgain = last && this.sharing(path).length === 0 && isOwner(author, last.original);
    const original = ownerWroteAgain
      ? { ...this.originalAt(path, author), revision: (last.original.revision ?? 0) + 1 }
      : (known ?? this.originalAt(path, author));
    return { field: { ...last, path, value, original }, cause: changed ? "program" : "drift", foreign, author };
  }

  private sharing(path: FieldPath): PatchedField[] {
    return this.input.ofOtherPatches.filter((field) => equalPaths(field.path, path));
  }

  /** Where another patch has set a field already, the live value is not what was there before either of them. */
  private newestOriginal(path: FieldPath, last: PatchedField | undefined): Original | undefined {
    const originals = [...(last ? [last] : []), ...this.sharing(path)].map(({ original }) => original);
    return originals.sort((a, b) => (b.revision ?? 0) - (a.revision ?? 0))[0];
  }

  private originalAt(path: FieldPath, author: Author | undefined): Original {
    // pulumi-kubernetes kept no earlier values. A label or an annotation that only its patch set is taken as its addition.
    const onlyPulumiKubernetes = this.othersAt(path).every(({ manager }) => manager?.startsWith("pulumi-kubernetes"));
    if (this.input.handedOver && author && onlyPulumiKubernetes && metadataKey(toPath(path)))
      return { existing: path.length - 1 };
    return { value: readField(this.after, path), existing: existingSteps(this.after, path), manager: author?.manager };
  }

  private othersAt(path: FieldPath): Author[] {
    const owners = ownersAt(this.owners, path);
    return owners.others().filter(({ manager }) => manager !== this.input.manager);
  }

  private wasWrittenSince({ path, observed, sharedWith = [] }: PatchedField): boolean {
    if (!equal(readField(this.before, path), observed)) return true;
    // Inside an atomic map, ownership says only who last changed any of it.
    if (ownersAt(this.owners, path).insideAtomic || isItemKey(path)) return false;
    return this.othersAt(path).some((author) => !sharedWith.includes(managerOf(author)));
  }

  /** Who else has a part in a map or a list item that the patch added. */
  private sharersOf(prefix: FieldPath, { sharedWith = [] }: PatchedField) {
    const { last, ofOtherPatches } = this.input;
    const owners = ownersAt(this.owners, prefix).atomic ? [] : this.othersAt(prefix).map(managerOf);
    const edited = last.some(
      ({ path, observed }) => isUnder(path, prefix) && !equal(readField(this.before, path), observed),
    );
    return {
      patches: owners.some(isPatchManager) || ofOtherPatches.some(({ path }) => isUnder(path, prefix)),
      others: edited || owners.some((owner) => !isPatchManager(owner) && !sharedWith.includes(owner)),
    };
  }

  /** A container or a probe that the patch added goes as a whole, with the defaults that the server put into it. */
  private removeAdded(field: PatchedField): FieldPath | undefined {
    const { path, original } = field;
    for (let depth = original.existing + 1; depth < path.length; depth++) {
      const prefix = path.slice(0, depth);
      const isItem = typeof prefix.at(-1) !== "string";
      const holdsItems = typeof path[depth] !== "string";
      const { atomic } = ownersAt(this.owners, prefix);
      if (this.input.fields.some((declared) => isUnder(declared.path, prefix))) continue;
      if (!isItem && (holdsItems || atomic || isCollection(toPath(prefix)))) continue;
      const { patches, others } = this.sharersOf(prefix, field);
      if (!patches && !others) {
        removeField(this.after, prefix, original.existing);
        return undefined;
      }
      // Half a container may be of no use to someone who has edited it. Another patch declares what it needs.
      const isInnermost = path.slice(depth).every((step) => typeof step === "string");
      if (isItem && (others || (this.input.keepSharedItems && isInnermost))) return prefix;
    }
    if (!isItemKey(path)) removeField(this.after, path, original.existing);
    return undefined;
  }
}

const managerOf = ({ manager }: Author) => manager ?? "";

export function mergePatchFields(input: PatchInput): PatchMerge {
  const merger = new Merger(input);
  const declared = new Set(input.fields.map(({ path }) => idOf(path)));
  const dropped = input.last.filter(({ path }) => !declared.has(idOf(path)));
  const left = dropped.map((field) => merger.restore(field)).filter((path) => path !== undefined);
  const last = new Map(input.last.map((field) => [idOf(field.path), field]));
  // All are decided before any is written, so that none takes another's writing for what was there before.
  const decisions = input.fields.map((field) => merger.decide(field, last.get(idOf(field.path))));
  for (const { field } of decisions.filter(({ cause }) => cause)) {
    if (field.value === undefined) removeField(merger.after, field.path);
    else writeField(merger.after, field.path, field.value);
  }
  const { before, after } = merger;
  return { before, after, decisions, dropped, left, orders: orderLists(input, before, after) };
}

/** The fields to record once the cluster holds `result`. */
export function recordFields({ decisions }: PatchMerge, manager: string, result: KubeDocument): PatchedField[] {
  const owners = Ownership.of(result);
  return decisions.map(({ field, cause }) => {
    if (!cause) return field;
    const others = ownersAt(owners, field.path).others().map(managerOf);
    const sharedWith = others.filter((other) => other !== manager && !isPatchManager(other));
    return { ...field, observed: readField(result, field.path), sharedWith };
  });
}
