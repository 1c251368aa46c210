// Helm puts the same three marks on every object of a release. Adopting a release is one piece of news.
import type { Json } from "../model/json";
import type { ObjectPlan } from "../model/plan";
import { distinct, listed, plural } from "./words";

const RELEASE_NOTE = /^It was deployed by Helm \((.*?)\), which must let go of it too\.$/;
const RELEASE_ANNOTATION = /^metadata\.annotations\["meta\.helm\.sh\/release-name(space)?"\]$/;
const MANAGED_BY = 'metadata.labels["app.kubernetes.io/managed-by"]';

const isMark = (path: string, value: Json | undefined) =>
  RELEASE_ANNOTATION.test(path) || (path === MANAGED_BY && value === "Helm");

const releasesOf = ({ notes = [] }: ObjectPlan) => notes.flatMap((note) => RELEASE_NOTE.exec(note)?.[1] ?? []);

/** The plans without Helm's marks on the objects that are adopted, and one sentence in their place. */
export function foldHelmMarks(plans: readonly ObjectPlan[]): { plans: ObjectPlan[]; notice?: string } {
  const adopted = new Set(plans.filter((plan) => releasesOf(plan).length > 0));
  if (adopted.size === 0) return { plans: [...plans] };
  const withoutMarks = (plan: ObjectPlan): ObjectPlan => {
    const notes = plan.notes?.filter((note) => !RELEASE_NOTE.test(note));
    return {
      ...plan,
      changes: plan.changes.filter(({ path, before, after }) => after !== undefined || !isMark(path, before)),
      kept: plan.kept.filter(({ path, value }) => !isMark(path, value)),
      notes: notes?.length ? notes : undefined,
    };
  };
  const releases = distinct([...adopted].flatMap(releasesOf));
  const removed = [...adopted].some((plan) => withoutMarks(plan).changes.length < plan.changes.length);
  return {
    plans: plans.map((plan) => (adopted.has(plan) ? withoutMarks(plan) : plan)),
    notice:
      `${plural(adopted.size, "object")} ${adopted.size === 1 ? "was" : "were"} deployed by Helm (${listed(releases, 10)}), ` +
      `which must let go of them too. Helm's own marks ${removed ? "are removed" : "stay"}.`,
  };
}
