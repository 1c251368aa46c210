// Walks the program's, the last applied and the live object together. `decide.ts` rules on each value.
import { displacedFields, isCollection, itemsClash } from "../kinds/fields";
import { equal, field, isContainer, isEmptyContainer, isObject, keysOf, setField } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { ItemStep } from "../model/path";
import { alignByKey, alignBySimilarity, orderItems } from "./align";
import type { Steps } from "./align";
import { decideDeclared, decideDropped, decideUndeclared, remove, removeDropped, ruleForItem } from "./decide";
import { holdsHotfix } from "./hotfix";
import { firstId, interleave, listOf, shapeOf } from "./lists";
import { descend, versionsOfEntry } from "./position";
import type { Context } from "./context";
import type { Merged, Position, Versions } from "./position";
import { findRepeats } from "./repeats";

export function merge(context: Context, given: Versions, position: Position): Merged {
  const createOnly = !context.noLastApplied && context.rules.createOnly(position.path);
  const versions = createOnly ? { ...given, desired: given.last } : given;
  const { desired, last, observed, live } = versions;
  if (desired === undefined) return live === undefined ? {} : mergeAbsent(context, versions, position);
  if (equal(desired, last) && equal(live, observed) && (live === undefined || equal(desired, live))) {
    // Sending again what an operator has dropped would show as a change, and in a pod template as a rollout.
    const isDropped = live === undefined && context.schema.isDropped(position.path, desired);
    return { declared: desired, body: isDropped ? undefined : desired, after: live };
  }
  const inside = looksInside(versions, position) ? mergeInside(context, versions, position) : undefined;
  if (inside && wouldBecomeNull(context, inside, versions, position)) context.findings.needsPatch = true;
  return inside ?? decideDeclared(context, versions, position);
}

const isItem = ({ path }: Position) => typeof path.at(-1) === "object";

/** An apply that takes the last entry out of a custom resource's map leaves null, which its schema may refuse. */
function wouldBecomeNull({ schema }: Context, { body }: Merged, { live }: Versions, position: Position): boolean {
  const { path, owners, inAtomicValue } = position;
  const emptied =
    isObject(live) &&
    isEmptyContainer(body) &&
    !isEmptyContainer(live) &&
    Object.keys(live).every((key) => owners.at(key).ours);
  return emptied && !inAtomicValue && !owners.atomic && schema.isVerbatim(path) && schema.refusesNull(path);
}

/** Whether to merge a declared value entry by entry. */
function looksInside({ desired, last, observed, live }: Versions, position: Position): boolean {
  if (!isContainer(desired)) return false;
  if (live !== undefined) return isContainer(live) && Array.isArray(live) === Array.isArray(desired);
  // The cluster lacks it, but rules may cover parts of it.
  if (isEmptyContainer(desired) || isItem(position)) return false;
  return isCollection(position.path) || Array.isArray(desired) || (observed !== undefined && equal(desired, last));
}

/** For a live value that the program does not declare. */
function mergeAbsent(context: Context, versions: Versions, position: Position): Merged {
  const { last, live } = versions;
  // An empty map or list that others have filled since is theirs.
  const dropped = last !== undefined && (isItem(position) || !isEmptyContainer(last) || isEmptyContainer(live));
  const inside = partsMayStay(context, versions, position, dropped);
  const merged = inside ? mergeInside(context, versions, position) : undefined;
  if (!merged) return (dropped ? decideDropped : decideUndeclared)(context, versions, position);

  const removedSome = merged.after !== live;
  if (removedSome && !isItem(position) && isObject(live) && isUselessRemnant(context, merged, position)) {
    context.findings.forgetRetained(position);
    if (dropped) return removeDropped(context, versions, position);
    // It goes for the same reason as the last of its entries.
    const { cause = "program", undeclared } = context.findings.reasons.at(-1) ?? {};
    return remove(context, versions, position, { cause, undeclared });
  }
  // An apply that drops a map also drops what nobody owns in it.
  if (removedSome && merged.after !== undefined) context.findings.needsPatch = true;
  return isItem(position) ? { after: merged.after, onlyDefaults: merged.onlyDefaults } : merged;
}

/** Whether to decide entry by entry about a value that is not declared. */
function partsMayStay(context: Context, versions: Versions, position: Position, dropped: boolean): boolean {
  const { observed, live } = versions;
  const { path, owners, inAtomicList } = position;
  if (!isContainer(live) || isEmptyContainer(live)) return false;
  // The server may have added the item, and someone a field to it.
  if (isItem(position)) return !dropped && owners.itself().unowned && !inAtomicList && !equal(live, observed);
  if (!dropped || Array.isArray(live)) return true;
  // In a custom resource, as with kubectl, a dropped map takes along nothing that someone else owns.
  const independent = context.schema.isVerbatim(path) && !context.schema.isStandard(path);
  const shared = independent ? !owners.atomic && owners.others().length > 0 : isCollection(path);
  return shared || holdsIgnored(context, versions, position);
}

/** What remains of a probe without its handler is only defaults, and invalid. */
function isUselessRemnant({ schema }: Context, { after, onlyDefaults }: Merged, { path }: Position): boolean {
  if (schema.required(path).some((key) => field(after, key) === undefined)) return true;
  return onlyDefaults === true && (schema.isVerbatim(path) || !isCollection(path));
}

/** Whether a dropped value holds something that a rule keeps. */
function holdsIgnored(context: Context, versions: Versions, position: Position): boolean {
  const { rules, schema, findings } = context;
  const { observed, live } = versions;
  if (isObject(live)) {
    return Object.keys(live).some((key) => {
      const inner = descend(position, key, false);
      return holdsIgnored(context, versionsOfEntry(versions, inner.path, schema), inner);
    });
  }
  if (rules.createOnly(position.path)) return true;
  const managers = findings.managersAt(position);
  const rewritten = managers.length > 0 && !equal(live, observed);
  return (rewritten && !!rules.find(position.path, false, managers)) || holdsIgnoredItem(context, versions, position);
}

/** Whether someone has added an item that a rule keeps to a list that is one field. */
function holdsIgnoredItem(context: Context, { observed, live }: Versions, position: Position): boolean {
  const isAddition = (item: Json) => isObject(item) && !listOf(observed).some((ours) => equal(ours, item));
  return (
    position.owners.atomic &&
    listOf(live).some((item, index) => isAddition(item) && ruleForItem(context, position, item, index) !== undefined)
  );
}

/** Undefined if the value is best taken whole after all. */
function mergeInside(context: Context, versions: Versions, position: Position): Merged | undefined {
  const isList = Array.isArray(versions.desired ?? versions.live);
  return isList ? mergeList(context, versions, position) : mergeMap(context, versions, position);
}

function mergeMap(context: Context, versions: Versions, position: Position): Merged {
  const { schema, findings } = context;
  const [declared, body, after]: [JsonObject, JsonObject, JsonObject] = [{}, {}, {}];
  const isDeclared = versions.desired !== undefined;
  let unchanged = true;
  let onlyDefaults = !isDeclared;
  for (const key of keysOf(versions.desired, versions.last, versions.live)) {
    const inner = descend(position, key, isDeclared);
    const entry = versionsOfEntry(versions, inner.path, schema);
    const merged = merge(context, entry, inner);
    setField(declared, key, merged.declared);
    setField(body, key, merged.body);
    setField(after, key, merged.after);
    unchanged &&= merged.after === entry.live;
    onlyDefaults &&= merged.after === undefined || merged.onlyDefaults === true;
  }
  if (!unchanged && isDeclared && isObject(versions.live) && schema.isStandard(position.path)) {
    for (const key of displacedFields(position.path, declared, versions.live, after)) {
      const inner = descend(position, key, true);
      const theirs = holdsHotfix(context, versionsOfEntry(versions, inner.path, schema), inner);
      findings.displace(inner, theirs || equal(versions.desired, versions.last) ? "drift" : "program");
      delete after[key];
      delete body[key];
    }
  }
  return assemble(versions, { declared, body, after, onlyDefaults }, unchanged);
}

/** An empty map or list stays only where it was written, or found, that way. */
function assemble({ desired, live }: Versions, merged: Merged, unchanged: boolean): Merged {
  const unlessEmpty = (value: Json | undefined, keep: boolean) =>
    keep || !isEmptyContainer(value) ? value : undefined;
  const stays = desired !== undefined && live !== undefined;
  return {
    declared: unlessEmpty(merged.declared, stays || isEmptyContainer(desired)),
    body: unlessEmpty(merged.body, stays),
    after: unchanged ? live : unlessEmpty(merged.after, stays),
    onlyDefaults: merged.onlyDefaults,
  };
}

interface MergedItem extends Merged {
  readonly position: Position;
}

function mergeList(context: Context, given: Versions, position: Position): Merged | undefined {
  const { schema, findings } = context;
  const repeats = schema.foldsRepeats(position.path) ? findRepeats(position.path, given.live) : undefined;
  if (repeats) findings.needsPatch = true;
  const versions = { ...given, live: repeats?.folded ?? given.live };
  const { desired, last, live } = versions;
  const shape = shapeOf(schema, position.path, position.owners, desired, last, live);
  if (shape.atomic && live === undefined) return undefined;
  const goesWhole = () => last === undefined || !holdsIgnoredItem(context, versions, position);
  if (shape.atomic && desired === undefined && goesWhole()) return undefined;
  const steps = shape.keys ? alignByKey(versions, shape) : alignBySimilarity(context, versions, position);
  if (!steps) return undefined;

  const items = new Map<string, MergedItem>();
  for (const [id, known] of new Map([...steps.desired, ...steps.last, ...steps.live])) {
    const step = steps.desired.get(id) ?? known;
    items.set(
      id,
      mergeItem(context, steps, id, step, { ...position, inAtomicList: shape.atomic }, desired !== undefined),
    );
  }
  if (schema.builtin && !shape.atomic) displaceClashingItems(context, steps, items, position);

  const { written, sent, expected } = orderItems(context, steps, position, shape);
  const pick = (ids: string[], part: "declared" | "body" | "after") =>
    ids.map((id) => items.get(id)?.[part]).filter((item) => item !== undefined);
  const after = pick(interleave(expected, [...steps.live.keys()]), "after");
  const unchanged = after.length === steps.live.size && after.every((item, index) => item === listOf(live)[index]);
  const onlyDefaults =
    desired === undefined && [...items.values()].every((item) => item.after === undefined || item.onlyDefaults);
  const undeclared = [...items.keys()].filter((id) => !steps.desired.has(id));
  const declared = pick([...written, ...undeclared], "declared");
  return assemble(given, { declared, body: pick([...sent, ...undeclared], "body"), after, onlyDefaults }, unchanged);
}

function mergeItem(
  context: Context,
  steps: Steps,
  id: string,
  step: ItemStep,
  list: Position,
  listIsDeclared: boolean,
): MergedItem {
  const [desired, last, observed, live] = [steps.desired, steps.last, steps.observed, steps.live].map((version) =>
    version.get(id),
  );
  // A rule may select the item by a field that only one version has.
  const item = isObject(live?.item) && isObject(desired?.item) ? { ...live.item, ...desired.item } : step.item;
  // A second entry for a declared key overrides ours, so it is drift and not an addition.
  const overrides = !desired && steps.desired.has(firstId(id));
  const position = descend(list, { ...step, item }, listIsDeclared, list.inAtomicList || overrides);
  const versions = { desired: desired?.item, last: last?.item, observed: observed?.item, live: live?.item };
  const repeatsDropped = !desired && !last && !overrides && steps.last.has(firstId(id));
  return { ...(repeatsDropped ? decideDropped : merge)(context, versions, position), position };
}

/** Editing a port's number changes its key. The edited item must go when ours is put back, or both have one name. */
function displaceClashingItems(context: Context, steps: Steps, items: Map<string, MergedItem>, list: Position): void {
  const written = [...steps.desired.keys()]
    .filter((id) => items.get(id)?.after !== steps.live.get(id)?.item)
    .map((id) => items.get(id)?.after)
    .filter(isObject);
  for (const [id, { after, position }] of items) {
    if (steps.desired.has(id) || after === undefined) continue;
    if (!written.some((ours) => itemsClash(list.path, ours, after))) continue;
    context.findings.displace(position, "drift");
    items.set(id, { position });
  }
}
