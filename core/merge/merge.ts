// Walks the program's, the last applied and the live object together. `decide.ts` rules on each value.
import { displacedFields, isCollection } from "../kinds/fields";
import { equal, field, isContainer, isEmptyContainer, isObject, keysOf, setField } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { Step } from "../model/path";
import { alignByPosition, orderItems } from "./align";
import { decideDeclared, decideDropped, decideUndeclared, remove } from "./decide";
import type { Context } from "./decide";
import type { Merged, Place, Sides } from "./findings";
import { firstId, interleave, listOf, shapeOf, stepsOf } from "./lists";
import { findRepeats } from "./repeats";

export function merge(context: Context, given: Sides, place: Place): Merged {
  const frozen = !context.fresh && context.rules.createOnly(place.path);
  const sides = frozen ? { ...given, desired: given.last } : given;
  const { desired, last, observed, live } = sides;
  if (desired === undefined) return live === undefined ? {} : mergeAbsent(context, sides, place);
  if (equal(desired, last) && equal(live, observed)) return { declared: desired, body: desired, after: live };

  const sameType =
    live === undefined ? opensUp(sides, place) : Array.isArray(live) === Array.isArray(desired) && isContainer(live);
  return (
    (isContainer(desired) && sameType && mergeInside(context, sides, place)) || decideDeclared(context, sides, place)
  );
}

const isItem = ({ path }: Place) => typeof path.at(-1) === "object";

/** Whether to look inside a declared value that the cluster lacks, where rules may cover parts of it. */
function opensUp({ desired, last, observed }: Sides, place: Place): boolean {
  if (isEmptyContainer(desired) || isItem(place)) return false;
  return isCollection(place.path) || Array.isArray(desired) || (observed !== undefined && equal(desired, last));
}

/** For a live value that the program does not declare. */
function mergeAbsent(context: Context, sides: Sides, place: Place): Merged {
  const { last, live, observed } = sides;
  const dropped = last !== undefined && (isItem(place) || !isEmptyContainer(last) || isEmptyContainer(live));
  let inside = isContainer(live) && !isEmptyContainer(live);
  if (isItem(place)) inside &&= !dropped && place.owners.itself().unowned && !place.whole && !equal(live, observed);
  else if (dropped) inside &&= Array.isArray(live) || isCollection(place.path) || holdsIgnored(context, sides, place);

  const merged = inside ? mergeInside(context, sides, place) : undefined;
  if (!merged) return (dropped ? decideDropped : decideUndeclared)(context, sides, place);
  const removedSome = merged.after !== live;
  // What remains of a probe without its handler is only defaults, and invalid.
  if (removedSome && merged.onlyDefaults && !isItem(place) && isObject(live) && !isCollection(place.path)) {
    return remove(context, sides, place, context.findings.reasons.at(-1)?.cause ?? "program");
  }
  // An apply that drops a map also drops what nobody owns in it.
  if (removedSome && merged.after !== undefined) context.findings.needsPatch = true;
  return isItem(place) ? { after: merged.after, onlyDefaults: merged.onlyDefaults } : merged;
}

/** Whether a dropped map holds something that a rule keeps. */
function holdsIgnored(context: Context, { last, observed, live }: Sides, place: Place): boolean {
  if (!isObject(live)) {
    const managers = context.findings.managersAt(place);
    const rewritten = managers.length > 0 && !equal(live, observed);
    return (
      context.rules.createOnly(place.path) ||
      (rewritten && context.rules.find(place.path, false, managers) !== undefined)
    );
  }
  return Object.keys(live).some((key) =>
    holdsIgnored(context, childSides({ last, observed, live }, key), descend(place, key, false)),
  );
}

function mergeInside(context: Context, sides: Sides, place: Place): Merged | undefined {
  return Array.isArray(sides.desired ?? sides.live)
    ? mergeList(context, sides, place)
    : mergeMap(context, sides, place);
}

function descend(place: Place, step: Step, declared: boolean, whole = place.whole): Place {
  const atomic = place.atomic || (declared && place.owners.atomic);
  return { path: [...place.path, step], owners: place.owners.at(step), atomic, whole };
}

function childSides({ desired, last, observed, live }: Sides, key: string): Sides {
  // The server spells some absent values as null.
  const child = (value: Json | undefined) => field(value, key) ?? undefined;
  return { desired: child(desired), last: child(last), observed: child(observed), live: child(live) };
}

function mergeMap(context: Context, sides: Sides, place: Place): Merged {
  const [declared, body, after]: [JsonObject, JsonObject, JsonObject] = [{}, {}, {}];
  const isDeclared = sides.desired !== undefined;
  let [same, onlyDefaults] = [true, !isDeclared];
  for (const key of keysOf(sides.desired, sides.last, sides.live)) {
    const child = childSides(sides, key);
    const merged = merge(context, child, descend(place, key, isDeclared));
    setField(declared, key, merged.declared);
    setField(body, key, merged.body);
    setField(after, key, merged.after);
    same &&= merged.after === child.live;
    onlyDefaults &&= merged.after === undefined || merged.onlyDefaults === true;
  }
  if (!same && isDeclared && isObject(sides.live)) {
    const cause = equal(sides.desired, sides.last) ? "drift" : "program";
    for (const key of displacedFields(place.path, declared, sides.live, after)) {
      context.findings.displace(descend(place, key, true), cause);
      delete after[key];
      delete body[key];
    }
  }
  return assemble(sides, { declared, body, after, onlyDefaults }, same);
}

/** An empty map or list stays only where it was written, or found, that way. */
function assemble({ desired, live }: Sides, { declared, body, after, onlyDefaults }: Merged, same: boolean): Merged {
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

function mergeList(context: Context, sides: Sides, place: Place): Merged | undefined {
  const repeats = findRepeats(place.path, sides.live);
  if (repeats) context.findings.needsPatch = true;
  const live = repeats?.folded ?? sides.live;
  const shape = shapeOf(place.path, place.owners, sides.desired, sides.last, live);
  if (shape.whole && (sides.desired === undefined || live === undefined)) return undefined;
  const byKey = (list: Json | undefined) => stepsOf(list, shape, live);
  const steps = shape.keys
    ? { desired: byKey(sides.desired), last: byKey(sides.last), observed: byKey(sides.observed), live: byKey(live) }
    : alignByPosition(context, sides, place, shape);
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
    const inner = descend(place, { ...step, item }, sides.desired !== undefined, shape.whole || overrides);
    const child = { desired: desired?.item, last: last?.item, observed: observed?.item, live: found?.item };
    const repeatOfDropped = !desired && !last && !overrides && steps.last.has(firstId(id));
    items.set(id, repeatOfDropped ? decideDropped(context, child, inner) : merge(context, child, inner));
  }

  const { written, sent, expected } = orderItems(context, steps, place, shape);
  const pick = (ids: string[], part: "declared" | "body" | "after") =>
    ids.map((id) => items.get(id)![part]).filter((item) => item !== undefined);
  const liveIds = [...steps.live.keys()];
  const after = pick(interleave(expected, liveIds), "after");
  const same = after.length === liveIds.length && after.every((item, index) => item === listOf(live)[index]);
  const onlyDefaults =
    sides.desired === undefined && [...items.values()].every((item) => item.after === undefined || item.onlyDefaults);
  const rest = [...items.keys()].filter((id) => !steps.desired.has(id));
  const body = pick([...sent, ...rest], "body");
  return assemble(sides, { declared: pick([...written, ...rest], "declared"), body, after, onlyDefaults }, same);
}
