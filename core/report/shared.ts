// Finds what many objects' plans have in common, so that it can be said once.
import { isCrd } from "../kinds/kinds";
import { groupBy } from "../model/group";
import type { Author, Change, Kept, ObjectPlan } from "../model/plan";
import { isVersionChange } from "./crd";
import type { Details } from "./lines";
import { distinct } from "./words";

/** Fewer objects than this each show the change themselves. */
const FEWEST_SHARING = 4;

type Part =
  | { readonly in: "changes"; readonly value: Change }
  | { readonly in: "kept"; readonly value: Kept }
  | { readonly in: "notes" | "warnings" | "unverified"; readonly value: string };

export interface Shared {
  readonly members: ObjectPlan[];
  readonly details: Details;
}

function partsOf(plan: ObjectPlan): Part[] {
  return [
    ...plan.changes.map((value): Part => ({ in: "changes", value })),
    ...plan.kept.map((value): Part => ({ in: "kept", value })),
    ...(plan.notes ?? []).map((value): Part => ({ in: "notes", value })),
    ...(plan.warnings ?? []).map((value): Part => ({ in: "warnings", value })),
    ...(plan.unverified ? [{ in: "unverified", value: plan.unverified } as const] : []),
  ];
}

function detailsOf(parts: readonly Part[]): Details {
  const texts = (list: Part["in"]) => parts.flatMap((part) => (part.in === list ? [part.value as string] : []));
  return {
    changes: parts.flatMap((part) => (part.in === "changes" ? [part.value] : [])),
    kept: parts.flatMap((part) => (part.in === "kept" ? [part.value] : [])),
    notes: texts("notes"),
    warnings: texts("warnings"),
    unverified: texts("unverified")[0],
  };
}

/** A held change is not made, and a new object's and a definition's changes are shown in other ways. */
function canShare(plan: ObjectPlan, part: Part): boolean {
  if (part.in !== "changes") return true;
  return !plan.held && plan.action !== "create" && !(isCrd(plan) && isVersionChange(part.value));
}

/** One command that writes many objects takes a while, so the time does not tell two parts apart. */
function identityOf(part: Part): string {
  if (typeof part.value === "string") return JSON.stringify(part);
  // A suggestion names its object, and is mostly not printed for a change.
  const isPrinted = part.in === "kept" || "notIgnoredBy" in part.value;
  return JSON.stringify([part.in, { ...part.value, time: undefined, ...(!isPrinted && { suggestion: undefined }) }]);
}

/** One part that stands for all of these, with the span of their times. */
function mergeParts(parts: readonly Part[], first: Part): Part {
  if (typeof first.value === "string") return first;
  const times = distinct(parts.flatMap(({ value }) => (value as Author).time ?? [])).sort();
  const time = times.length > 1 ? `${times[0]} to ${times.at(-1)}` : times[0];
  return { ...first, value: { ...first.value, time } } as Part;
}

/** Splits the plans into what many of them share, and the details that are left to each. */
export function splitShared(plans: readonly ObjectPlan[]): { shared: Shared[]; own: Map<ObjectPlan, Details> } {
  const objects = plans.map((plan, index) => ({ plan, index, parts: partsOf(plan) }));
  const occurrences = objects.flatMap((object) =>
    object.parts.filter((part) => canShare(object.plan, part)).map((part) => ({ object, part })),
  );
  const common = groupBy(occurrences, ({ part }) => identityOf(part))
    .map((alike) => ({
      members: distinct(alike.map(({ object }) => object)),
      parts: alike.map(({ part }) => part),
      first: alike[0].part,
    }))
    .filter(({ members }) => members.length >= FEWEST_SHARING);
  const shared = groupBy(common, ({ members }) => members.map(({ index }) => index).join()).map((group) => ({
    members: group[0].members.map(({ plan }) => plan),
    details: detailsOf(group.map(({ parts, first }) => mergeParts(parts, first))),
  }));
  const taken = new Set(common.flatMap(({ parts }) => parts));
  return {
    shared: shared.sort((a, b) => b.members.length - a.members.length),
    own: new Map(objects.map(({ plan, parts }) => [plan, detailsOf(parts.filter((part) => !taken.has(part)))])),
  };
}
