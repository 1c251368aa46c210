import type { Path } from "../model/path";
import type { Difference } from "./diff";
import type { Reason } from "./findings";
import { PathIndex } from "./path-index";

/** The part of a path up to its first list without keys, where positions shift as items come and go. */
export function stablePrefix(path: Path): Path {
  const unkeyed = path.findIndex((step) => typeof step !== "string" && !step.key);
  return unkeyed < 0 ? path : path.slice(0, unkeyed);
}

/** Drift comes first, so that an edit of the program never hides a hotfix beside it. */
function mostTelling(reasons: readonly Reason[]): Reason | undefined {
  return (
    reasons.find(({ cause, undeclared }) => cause === "drift" && !undeclared) ??
    reasons.find(({ cause }) => cause === "program") ??
    reasons[0]
  );
}

/** Returns a function that finds, among the merge's reasons, the one for a difference. */
export function explainer(reasons: readonly Reason[]): (difference: Difference) => Reason | undefined {
  const exact = new PathIndex(reasons, ({ path }) => path);
  const hasUnkeyedList = reasons.some(({ path }) => stablePrefix(path) !== path);
  const byList = hasUnkeyedList ? new PathIndex(reasons, ({ path }) => stablePrefix(path)) : exact;
  return ({ path, order }) => {
    const ofSameSort = (reason: Reason) => (reason.order === true) === (order !== undefined);
    const related = byList.overlapping(path);
    if (related.length === 1 && byList === exact && related.every(ofSameSort)) return related[0];
    const sameSort = related.filter(ofSameSort);
    const inside = related.filter((reason) => reason.path.length >= path.length);
    // A list without keys is reordered by one change to all of it, which its order and its items explain alike.
    const wholeList =
      order === undefined && inside.some((reason) => reason.order && reason.path.length === path.length);
    const choices = [wholeList ? inside : [], exact.overlapping(path).filter(ofSameSort), sameSort, inside];
    const candidates = choices.find((choice) => choice.length > 0) ?? [];
    const reason = mostTelling(candidates);
    return reason && { ...reason, foreign: candidates.some(({ foreign }) => foreign) };
  };
}
