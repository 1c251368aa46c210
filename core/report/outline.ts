// Arranges plans for a reader: what matters first, and what repeats only once.
import { isCrd, quirksOf } from "../kinds/kinds";
import { groupBy } from "../model/group";
import { groupOf } from "../model/object";
import type { ObjectPlan } from "../model/plan";
import { summariseCrd } from "./crd";
import { foldHelmMarks } from "./helm-marks";
import { line } from "./line";
import type { Line, Style } from "./line";
import { bodyOf, detailsBody, headingOf, nameOf } from "./lines";
import type { Body } from "./lines";
import { takesPodsDown } from "./pods";
import { gravity } from "./report";
import { splitShared } from "./shared";
import type { Shared } from "./shared";
import { listed, plural } from "./words";

/** A view that is too long cuts the lowest priority first. */
export const Priority = { low: 0, normal: 1, high: 2 } as const;

export interface Section extends Body {
  /** What it is about, such as `Deployment prod/web`. */
  readonly title: string;
  readonly heading: Line;
  readonly priority: number;
  /** How many lines were cut from `content`. */
  readonly omitted?: number;
}

export interface Outline {
  /** The objects that are listed one by one, in order. */
  readonly listed: ObjectPlan[];
  /** The objects that have nothing but shared changes. */
  readonly repeats: ObjectPlan[];
  readonly sections: Section[];
  /** Sentences about the whole plan. */
  readonly notices: string[];
}

const MAX_NAMES = 5;
const ACCESS_GROUPS = ["rbac.authorization.k8s.io", "admissionregistration.k8s.io"];

export const grantsAccess = (plan: ObjectPlan) => ACCESS_GROUPS.includes(groupOf(plan.apiVersion));

export function priorityOf(plan: ObjectPlan): number {
  if (["delete", "replace"].includes(plan.action) || plan.abandoned) return Priority.high;
  if (plan.rollout !== false || plan.predecessor || plan.restarts || plan.cannotStart) return Priority.high;
  const { runsPods, startsJobs } = quirksOf(plan);
  if (runsPods || startsJobs || grantsAccess(plan)) return Priority.high;
  return isCrd(plan) && summariseCrd(plan.changes).breaking.length === 0 ? Priority.low : Priority.normal;
}

/** Deletes, replacements and rollouts keep their lead. The rest go by priority. */
function inReadingOrder(plans: readonly ObjectPlan[]): ObjectPlan[] {
  const ranked = plans.map((plan) => ({ plan, priority: priorityOf(plan), gravity: gravity(plan) }));
  return ranked.sort((a, b) => b.priority - a.priority || a.gravity - b.gravity).map(({ plan }) => plan);
}

const byKind = (plans: readonly ObjectPlan[]) => groupBy(plans, ({ kind }) => kind).sort((a, b) => b.length - a.length);

/** A few objects by name, or many by kind: `35 PrometheusRule, 29 ConfigMap and 2 Service`. */
export function describeMembers(members: readonly ObjectPlan[]): string {
  if (members.length <= MAX_NAMES) return listed(members.map(nameOf));
  const kinds = byKind(members).map((some) => `${some.length} ${some[0].kind}`);
  return kinds.length > MAX_NAMES ? `${kinds.slice(0, MAX_NAMES).join(", ")} and others` : listed(kinds);
}

function sharedSection({ members, details }: Shared, style: Style): Section {
  const title = `${members.length} objects: ${describeMembers(members)}`;
  const onlyMetadata = details.changes.every(({ path }) => path.startsWith("metadata."));
  const body = detailsBody(details, style);
  const highest = members.reduce<number>((most, plan) => Math.max(most, priorityOf(plan)), Priority.low);
  return {
    title: `The same in ${title}`,
    heading: line("change", `* the same in ${title}`),
    priority: onlyMetadata && body.remarks.length === 0 ? Priority.low : highest,
    ...body,
  };
}

function repeatsSection(repeats: readonly ObjectPlan[], style: Style): Section {
  const names = (plans: ObjectPlan[]) => plans.map((plan) => nameOf(plan).slice(plan.kind.length + 1));
  const updates = !style.drift && repeats.every(({ action }) => action === "update");
  const title = `${plural(repeats.length, "object")} with only ${updates ? "the shared changes" : "what they have in common"}`;
  return {
    title,
    heading: line("change", updates ? `~ update ${title}  (no rollout)` : `~ ${title}`),
    priority: Priority.low,
    remarks: [],
    content: byKind(repeats).map((some) => line("quiet", `| ${some[0].kind} ${listed(names(some), MAX_NAMES)}`)),
  };
}

function objectSection(plan: ObjectPlan, body: Body, style: Style, asides: string[] = []): Section {
  return { title: nameOf(plan), heading: headingOf(plan, style, asides), priority: priorityOf(plan), ...body };
}

/** Whether its heading says nothing that the shared changes do not. */
function isPlain(plan: ObjectPlan): boolean {
  const special = plan.rollout !== false || takesPodsDown(plan) || plan.restarts || plan.hook || plan.patch;
  const readers = plan.keepOldValues ?? plan.restartingReaders;
  return ["update", "none"].includes(plan.action) && !special && !plan.abandoned && !readers;
}

export function outline(allPlans: readonly ObjectPlan[], style: Style): Outline {
  if (style.full) {
    const plans = inReadingOrder(allPlans);
    const sections = plans.map((plan) => objectSection(plan, bodyOf(plan, style), style));
    return { listed: plans, repeats: [], sections, notices: [] };
  }
  const ordered = inReadingOrder(allPlans);
  // A drift report owes each value its author and its time.
  const { plans, notice } = style.drift ? { plans: ordered, notice: undefined } : foldHelmMarks(ordered);
  const visible = (plan: ObjectPlan) => ({ ...plan, kept: plan.kept.filter(({ reason }) => reason !== "rule") });
  const { shared, own } = splitShared(style.showIgnored ? plans : plans.map(visible));
  const sharing = new Set(shared.flatMap(({ members }) => members));

  const objects = [...own].map(([plan, details]) => {
    const body = bodyOf({ ...plan, ...details }, style);
    const sharedChanges = plan.changes.length - details.changes.length;
    const asides = sharedChanges > 0 ? [plural(sharedChanges, "shared change")] : [];
    const isRepeat = sharing.has(plan) && isPlain(plan) && body.remarks.length + body.content.length === 0;
    return { plan, isRepeat, section: objectSection(plan, body, style, asides) };
  });
  const several = objects.filter(({ isRepeat }) => isRepeat).length > MAX_NAMES;
  const repeats = objects.filter(({ isRepeat }) => several && isRepeat).map(({ plan }) => plan);
  const rest = objects.filter(({ isRepeat }) => !several || !isRepeat);
  const single = rest.map(({ section }) => section);
  const sections = [
    ...single.filter(({ priority }) => priority !== Priority.low),
    ...shared.map((group) => sharedSection(group, style)),
    ...(several ? [repeatsSection(repeats, style)] : []),
    ...single.filter(({ priority }) => priority === Priority.low),
  ];
  return {
    listed: rest.map(({ plan }) => plan),
    repeats,
    sections: sections.toSorted((a, b) => b.priority - a.priority),
    notices: notice ? [notice] : [],
  };
}

/** Cuts the content of the sections of one priority to `most` lines each. */
export function shorten(sections: readonly Section[], priority: number, most: number): Section[] {
  return sections.map((section) => {
    const excess = section.content.length - most;
    // The note of a cut takes a line too.
    if (section.priority !== priority || excess <= 1) return section;
    return { ...section, content: section.content.slice(0, most), omitted: (section.omitted ?? 0) + excess };
  });
}

export function linesOf({ remarks, content, omitted }: Section): Line[] {
  return [...remarks, ...content, ...(omitted ? [line("quiet", `| (${plural(omitted, "more line")})`)] : [])];
}
