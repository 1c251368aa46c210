// Which item of a list stands for which during a merge, and in what order they end up.
import { isObject } from "../model/json";
import type { Json } from "../model/json";
import type { ItemStep } from "../model/path";
import type { Context } from "./decide";
import type { Position, Versions } from "./findings";
import { interleave, listOf, pairByLikeness, sameOrder, stepsOf } from "./lists";
import type { ListShape } from "./lists";

export type Steps = Record<keyof Versions, Map<string, ItemStep>>;

/** Gives items without keys the ids of the live items they stand for. Undefined if there is no telling. */
export function alignByPosition(
  context: Context,
  versions: Versions,
  position: Position,
  shape: ListShape,
): Steps | undefined {
  const [desired, last, observed, live] = [versions.desired, versions.last, versions.observed, versions.live].map(
    listOf,
  ) as Json[][];
  const comparable = context.noLastApplied || (live!.length === observed!.length && live!.length === last!.length);
  if (versions.desired === undefined || !comparable || live!.length === 0 || ![...desired!, ...live!].every(isObject))
    return undefined;
  if (context.rules.find(position.path, true, context.findings.managersAt(position))) return undefined;
  const pairs = pairByLikeness(desired!, context.noLastApplied ? live! : last!);
  const steps = [...stepsOf(desired, shape).values()];
  return {
    desired: new Map(steps.map((step, index) => [pairs[index]! < 0 ? `new ${index}` : `${pairs[index]}`, step])),
    last: stepsOf(last, shape),
    observed: stepsOf(observed, shape),
    live: stepsOf(live, shape),
  };
}

/** The order of the declared items: as the program has it, as an apply sends it, and as the cluster should end up. */
export function orderItems(
  { rules, findings, noLastApplied }: Context,
  steps: Steps,
  position: Position,
  shape: ListShape,
) {
  const ids = (side: keyof Steps) => [...steps[side].keys()];
  const [written, live] = [ids("desired"), ids("live")];
  const inOrderOf = (model: string[]) =>
    interleave(
      model.filter((id) => steps.desired.has(id)),
      written,
    );
  const reordered = noLastApplied || !sameOrder(written, ids("last"));
  const expected = reordered ? written : inOrderOf(ids("observed"));
  if (sameOrder(expected, live)) return { written, sent: written, expected };
  const ignored = (noLastApplied || !reordered) && rules.find(position.path, true, findings.managersAt(position));
  if (ignored || shape.keys === "value") return { written, sent: inOrderOf(live), expected: inOrderOf(live) };
  findings.change(position, { cause: reordered ? "program" : "drift", foreign: !reordered, order: true });
  return { written, sent: written, expected };
}
