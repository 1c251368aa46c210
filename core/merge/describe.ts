// Puts what a merge found into a plan's terms, masked.
import { isByHand } from "../kinds/managers";
import type { Ref } from "../model/object";
import { formatPath } from "../model/path";
import type { ItemStep, Path } from "../model/path";
import type { Change, Kept } from "../model/plan";
import { CONTROLLERS } from "../rules/builtin";
import { suggest, suggestForDeclared } from "../rules/suggest";
import type { Difference } from "./diff";
import type { Reason, Retained } from "./findings";
import type { Mask } from "./mask";

/** How to stop reverting a value, where there is a sign that it is not a hotfix. */
function adviceOn(ref: Ref, path: Path, { cause, undeclared, author, notIgnoredBy }: Reason): Partial<Change> {
  if (undeclared) return { undeclared, suggestion: suggest(ref, path) };
  if (cause !== "drift") return {};
  if (notIgnoredBy) return { notIgnoredBy: notIgnoredBy.name, suggestion: suggestForDeclared(ref, path) };
  const manager = author?.manager;
  return manager && !isByHand(manager) ? { suggestion: suggestForDeclared(ref, path, manager) } : {};
}

export function describeChange(ref: Ref, mask: Mask, difference: Difference, reason: Reason): Change {
  const { path, before, after, order } = difference;
  const keyOf = (step: ItemStep) => (mask.path([...path, step]).at(-1) as ItemStep).id;
  const shownPath = mask.path(path);
  // A deleted field has no author: its owners went with it.
  const deleted = before === undefined && !order;
  return {
    path: formatPath(shownPath),
    before: order ? order[0].map(keyOf) : mask.liveValue(path, before),
    after: order ? order[1].map(keyOf) : mask.newValue(path, after),
    cause: reason.cause,
    ...(deleted ? {} : reason.author),
    ...(order ? { reorder: true } : adviceOn(ref, shownPath, reason)),
    ...(reason.foreign && !deleted && { foreign: true }),
  };
}

/** What Kubernetes itself adds is as uninteresting as its defaults. */
export function isKubernetesOwn({ rule, author }: Retained): boolean {
  return rule?.source.undeclaredOnly === true && !rule.place && CONTROLLERS.includes(author?.manager ?? "");
}

export function describeKept(ref: Ref, mask: Mask, { path, value, author, rule }: Retained): Kept {
  return {
    path: formatPath(mask.path(path)),
    value: mask.liveValue(path, value),
    reason: rule ? "rule" : "undeclared",
    ...(value === undefined ? {} : author),
    ...(rule ? { rule: rule.name } : { suggestion: suggest(ref, mask.path(path)) }),
    ...(rule && !rule.place && { builtin: true }),
  };
}
