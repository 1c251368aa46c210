// Helm puts the same three marks on every object of a release. Adopting a release is one piece of news.
import type { Json } from "../model/json";
import { deployerNote, isNoteworthy } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import { distinct, listed, plural } from "./words";

const RELEASE_ANNOTATION = /^metadata\.annotations\["meta\.helm\.sh\/release-name(space)?"\]$/;
const RELEASE_NAME = 'metadata.annotations["meta.helm.sh/release-name"]';
const MAX_RELEASES = 10;
const MANAGED_BY = 'metadata.labels["app.kubernetes.io/managed-by"]';

const isMark = (path: string, value: Json | undefined) =>
  RELEASE_ANNOTATION.test(path) || (path === MANAGED_BY && value === "Helm");

/** The release that an object is adopted from, or whose marks it still has. */
function releasesOf(plan: ObjectPlan): string[] {
  const marks = plan.kept.filter(({ path, reason }) => path === RELEASE_NAME && reason === "undeclared");
  return [...(plan.adoptedFromRelease ? [plan.adoptedFromRelease] : []), ...marks.map(({ value }) => `${value}`)];
}

function withoutMarks(plan: ObjectPlan): ObjectPlan {
  const notes = plan.notes?.filter((note) => note !== deployerNote(`Helm (${plan.adoptedFromRelease})`));
  return {
    ...plan,
    changes: plan.changes.filter(({ path, before, after }) => after !== undefined || !isMark(path, before)),
    kept: plan.kept.filter(({ path, value }) => !isMark(path, value)),
    notes: notes?.length ? notes : undefined,
  };
}

function noticeOf(marked: readonly ObjectPlan[]): string {
  const releases = listed(distinct(marked.flatMap(releasesOf)), MAX_RELEASES);
  const letGo = marked.some((plan) => plan.adoptedFromRelease) ? ", which must let go of them too" : "";
  const removed = marked.some((plan) => withoutMarks(plan).changes.length < plan.changes.length);
  const kept = marked.some((plan) =>
    plan.kept.some(({ path, reason }) => path === RELEASE_NAME && reason === "undeclared"),
  );
  const marks = kept
    ? " Its labels and annotations on them stay until an up with revertManagers: [helm]."
    : removed
      ? " Its labels and annotations on them are removed."
      : "";
  return `${plural(marked.length, "object")} ${marked.length === 1 ? "was" : "were"} deployed by Helm (${releases})${letGo}.${marks}`;
}

/** The plans without Helm's marks, and one line in their place. A plan that had nothing else to tell is left out. */
export function foldHelmMarks(plans: readonly ObjectPlan[]): { plans: ObjectPlan[]; notice?: string } {
  const marked = new Set(plans.filter((plan) => releasesOf(plan).length > 0));
  return {
    plans: plans.flatMap((plan) => (marked.has(plan) ? [withoutMarks(plan)].filter(isNoteworthy) : plan)),
    notice: marked.size > 0 ? noticeOf([...marked]) : undefined,
  };
}
