// Which item of a list stands for which during a merge, and in what order they end up.
import { isObject } from "../model/json";
import type { Json } from "../model/json";
import type { ItemStep } from "../model/path";
import type { Context } from "./decide";
import type { Place, Sides } from "./findings";
import { interleave, listOf, pairByLikeness, sameOrder, stepsOf } from "./lists";
import type { ListShape } from "./lists";

export type Steps = Record<keyof Sides, Map<string, ItemStep>>;

/** Gives items without keys the ids of the live items they stand for. Undefined if there is no telling. */
export function alignByPosition(context: Context, sides: Sides, place: Place, shape: ListShape): Steps | undefined {
  const [desired, last, observed, live] = [sides.desired, sides.last, sides.observed, sides.live].map(
    listOf,
  ) as Json[][];
  const comparable = context.fresh || (live!.length === observed!.length && live!.length === last!.length);
  if (sides.desired === undefined || !comparable || live!.length === 0 || ![...desired!, ...live!].every(isObject))
    return undefined;
  if (context.rules.find(place.path, true, context.findings.managersAt(place))) return undefined;
  const pairs = pairByLikeness(desired!, context.fresh ? live! : last!);
  const steps = [...stepsOf(desired, shape).values()];
  return {
    desired: new Map(steps.map((step, index) => [pairs[index]! < 0 ? `new ${index}` : `${pairs[index]}`, step])),
    last: stepsOf(last, shape),
    observed: stepsOf(observed, shape),
    live: stepsOf(live, shape),
  };
}

/** The order of the declared items: as the program has it, as an apply sends it, and as the cluster should end up. */
export function orderItems({ rules, findings, fresh }: Context, steps: Steps, place: Place, shape: ListShape) {
  const ids = (side: keyof Steps) => [...steps[side].keys()];
  const [written, live] = [ids("desired"), ids("live")];
  const inOrderOf = (model: string[]) =>
    interleave(
      model.filter((id) => steps.desired.has(id)),
      written,
    );
  const reordered = fresh || !sameOrder(written, ids("last"));
  const expected = reordered ? written : inOrderOf(ids("observed"));
  if (sameOrder(expected, live)) return { written, sent: written, expected };
  const ignored = (fresh || !reordered) && rules.find(place.path, true, findings.managersAt(place));
  if (ignored || shape.keys === "value") return { written, sent: inOrderOf(live), expected: inOrderOf(live) };
  findings.change(place, { cause: reordered ? "program" : "drift", foreign: !reordered, order: true });
  return { written, sent: written, expected };
}
