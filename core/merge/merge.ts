// Walks the program's, the last applied and the live object together. `decide.ts` rules on each value.
import { displacedFields, isCollection } from "../kinds/fields";
import { equal, field, isContainer, isEmptyContainer, isObject, keysOf, setField } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { Step } from "../model/path";
import { alignByPosition, orderItems } from "./align";
import { decideDeclared, decideDropped, decideUndeclared, remove } from "./decide";
import type { Context } from "./decide";
import type { Merged, Position, Versions } from "./findings";
import { firstId, interleave, listOf, shapeOf, stepsOf } from "./lists";
import { findRepeats } from "./repeats";

export function merge(context: Context, given: Versions, position: Position): Merged {
  const createOnly = !context.noLastApplied && context.rules.createOnly(position.path);
  const versions = createOnly ? { ...given, desired: given.last } : given;
  const { desired, last, observed, live } = versions;
  if (desired === undefined) return live === undefined ? {} : mergeAbsent(context, versions, position);
  if (equal(desired, last) && equal(live, observed)) return { declared: desired, body: desired, after: live };

  const sameType =
    live === undefined
      ? opensUp(versions, position)
      : Array.isArray(live) === Array.isArray(desired) && isContainer(live);
  return (
    (isContainer(desired) && sameType && mergeInside(context, versions, position)) ||
    decideDeclared(context, versions, position)
  );
}

const isItem = ({ path }: Position) => typeof path.at(-1) === "object";

/** Whether to look inside a declared value that the cluster lacks, where rules may cover parts of it. */
function opensUp({ desired, last, observed }: Versions, position: Position): boolean {
  if (isEmptyContainer(desired) || isItem(position)) return false;
  return isCollection(position.path) || Array.isArray(desired) || (observed !== undefined && equal(desired, last));
}

/** For a live value that the program does not declare. */
function mergeAbsent(context: Context, versions: Versions, position: Position): Merged {
  const { last, live, observed } = versions;
  const dropped = last !== undefined && (isItem(position) || !isEmptyContainer(last) || isEmptyContainer(live));
  let inside = isContainer(live) && !isEmptyContainer(live);
  if (isItem(position))
    inside &&= !dropped && position.owners.itself().unowned && !position.inAtomicList && !equal(live, observed);
  else if (dropped)
    inside &&= Array.isArray(live) || isCollection(position.path) || holdsIgnored(context, versions, position);

  const merged = inside ? mergeInside(context, versions, position) : undefined;
  if (!merged) return (dropped ? decideDropped : decideUndeclared)(context, versions, position);
  const removedSome = merged.after !== live;
  // What remains of a probe without its handler is only defaults, and invalid.
  if (removedSome && merged.onlyDefaults && !isItem(position) && isObject(live) && !isCollection(position.path)) {
    return remove(context, versions, position, context.findings.reasons.at(-1)?.cause ?? "program");
  }
  // An apply that drops a map also drops what nobody owns in it.
  if (removedSome && merged.after !== undefined) context.findings.needsPatch = true;
  return isItem(position) ? { after: merged.after, onlyDefaults: merged.onlyDefaults } : merged;
}

/** Whether a dropped map holds something that a rule keeps. */
function holdsIgnored(context: Context, { last, observed, live }: Versions, position: Position): boolean {
  if (!isObject(live)) {
    const managers = context.findings.managersAt(position);
    const rewritten = managers.length > 0 && !equal(live, observed);
    return (
      context.rules.createOnly(position.path) ||
      (rewritten && context.rules.find(position.path, false, managers) !== undefined)
    );
  }
  return Object.keys(live).some((key) =>
    holdsIgnored(context, childVersions({ last, observed, live }, key), descend(position, key, false)),
  );
}

function mergeInside(context: Context, versions: Versions, position: Position): Merged | undefined {
  return Array.isArray(versions.desired ?? versions.live)
    ? mergeList(context, versions, position)
    : mergeMap(context, versions, position);
}

function descend(position: Position, step: Step, declared: boolean, inAtomicList = position.inAtomicList): Position {
  const inAtomicValue = position.inAtomicValue || (declared && position.owners.atomic);
  return { path: [...position.path, step], owners: position.owners.at(step), inAtomicValue, inAtomicList };
}

function childVersions({ desired, last, observed, live }: Versions, key: string): Versions {
  // The server spells some absent values as null.
  const child = (value: Json | undefined) => field(value, key) ?? undefined;
  return { desired: child(desired), last: child(last), observed: child(observed), live: child(live) };
}

function mergeMap(context: Context, versions: Versions, position: Position): Merged {
  const [declared, body, after]: [JsonObject, JsonObject, JsonObject] = [{}, {}, {}];
  const isDeclared = versions.desired !== undefined;
  let [same, onlyDefaults] = [true, !isDeclared];
  for (const key of keysOf(versions.desired, versions.last, versions.live)) {
    const child = childVersions(versions, key);
    const merged = merge(context, child, descend(position, key, isDeclared));
    setField(declared, key, merged.declared);
    setField(body, key, merged.body);
    setField(after, key, merged.after);
    same &&= merged.after === child.live;
    onlyDefaults &&= merged.after === undefined || merged.onlyDefaults === true;
  }
  if (!same && isDeclared && isObject(versions.live)) {
    const cause = equal(versions.desired, versions.last) ? "drift" : "program";
    for (const key of displacedFields(position.path, declared, versions.live, after)) {
      context.findings.displace(descend(position, key, true), cause);
      delete after[key];
      delete body[key];
    }
  }
  return assemble(versions, { declared, body, after, onlyDefaults }, same);
}

/** An empty map or list stays only where it was written, or found, that way. */
function assemble({ desired, live }: Versions, { declared, body, after, onlyDefaults }: Merged, same: boolean): Merged {
  const unlessEmpty = (value: Json | undefined, keep: boolean) =>
    keep || !isEmptyContainer(value) ? value : undefined;
  const stays = desired !== undefined && live !== undefined;
  return {
    declared: unlessEmpty(declared, stays || isEmptyContainer(desired)),
    body: unlessEmpty(body, stays),
    after: same ? live : unlessEmpty(after, stays),
    onlyDefaults,
  };
}

function mergeList(context: Context, versions: Versions, position: Position): Merged | undefined {
  const repeats = findRepeats(position.path, versions.live);
  if (repeats) context.findings.needsPatch = true;
  const live = repeats?.folded ?? versions.live;
  const shape = shapeOf(position.path, position.owners, versions.desired, versions.last, live);
  if (shape.atomic && (versions.desired === undefined || live === undefined)) return undefined;
  const byKey = (list: Json | undefined) => stepsOf(list, shape, live);
  const steps = shape.keys
    ? {
        desired: byKey(versions.desired),
        last: byKey(versions.last),
        observed: byKey(versions.observed),
        live: byKey(live),
      }
    : alignByPosition(context, versions, position, shape);
  if (!steps) return undefined;

  const items = new Map<string, Merged>();
  for (const id of new Set([...steps.desired.keys(), ...steps.last.keys(), ...steps.live.keys()])) {
    const [desired, last, observed, found] = [steps.desired, steps.last, steps.observed, steps.live].map((side) =>
      side.get(id),
    );
    const step = desired ?? found ?? last!;
    const item = isObject(found?.item) && isObject(desired?.item) ? { ...found.item, ...desired.item } : step.item;
    // A second entry for a declared key overrides ours, so it is drift and not an addition.
    const overrides = !desired && steps.desired.has(firstId(id));
    const inner = descend(position, { ...step, item }, versions.desired !== undefined, shape.atomic || overrides);
    const child = { desired: desired?.item, last: last?.item, observed: observed?.item, live: found?.item };
    const repeatOfDropped = !desired && !last && !overrides && steps.last.has(firstId(id));
    items.set(id, repeatOfDropped ? decideDropped(context, child, inner) : merge(context, child, inner));
  }

  const { written, sent, expected } = orderItems(context, steps, position, shape);
  const pick = (ids: string[], part: "declared" | "body" | "after") =>
    ids.map((id) => items.get(id)![part]).filter((item) => item !== undefined);
  const liveIds = [...steps.live.keys()];
  const after = pick(interleave(expected, liveIds), "after");
  const same = after.length === liveIds.length && after.every((item, index) => item === listOf(live)[index]);
  const onlyDefaults =
    versions.desired === undefined &&
    [...items.values()].every((item) => item.after === undefined || item.onlyDefaults);
  const rest = [...items.keys()].filter((id) => !steps.desired.has(id));
  const body = pick([...sent, ...rest], "body");
  return assemble(versions, { declared: pick([...written, ...rest], "declared"), body, after, onlyDefaults }, same);
}
