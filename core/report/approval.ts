// Compares what an up is about to do with a plan that was reviewed.
import { isConfig } from "../kinds/kinds";
import { describeRef, keyOf } from "../model/object";
import { graverThan } from "../model/plan";
import type { Gravity, ObjectPlan } from "../model/plan";
import { nameOf } from "./lines";
import { stopsPods } from "./pods";
import { listed } from "./words";

/** What the comparison needs of an object in the approved plan. */
export type ApprovedObject = Pick<
  ObjectPlan,
  "apiVersion" | "kind" | "namespace" | "name" | "action" | "rollout" | "restarts" | "cluster"
> &
  Partial<Pick<ObjectPlan, "changes" | "held">>;

const UNTOUCHED: Gravity = { action: "none", rollout: false };

/** A plan names clusters only where its stack has several. */
const sameCluster = (a: ApprovedObject, b: ApprovedObject) => !a.cluster || !b.cluster || a.cluster === b.cluster;

function insteadOf([approved]: readonly ApprovedObject[]): string {
  if (!approved || approved.action === "none") return "the approved plan leaves it alone";
  return `the approved plan has ${approved.action}${approved.rollout === false ? " with no rollout" : ""}`;
}

function causesOf({ changes, reloadedBy = [], rolloutReason }: ObjectPlan): string {
  const paths = changes
    .filter(({ rollout }) => rollout)
    .map(({ path, cause, manager }) => (cause === "drift" ? `${path}, drift${manager ? ` by ${manager}` : ""}` : path));
  const causes = [
    ...paths,
    ...reloadedBy.map((config) => `Reloader, for ${config}`),
    ...(rolloutReason ? [rolloutReason] : []),
  ];
  return causes.length > 0 ? ` (${listed(causes, 3)})` : "";
}

/** One sentence for each rollout, scale to 0, replacement and delete in `plans` that `approved` lacks. */
export function unapproved(approved: readonly ApprovedObject[], plans: readonly ObjectPlan[]): string[] {
  return plans.flatMap((plan) => {
    if (!graverThan(UNTOUCHED, plan) && !plan.restarts && !stopsPods(plan)) return [];
    const inCluster = approved.filter((object) => sameCluster(object, plan));
    const same = inCluster.filter((object) => object.name === plan.name && keyOf(object) === keyOf(plan));
    const rolls = ({ rollout }: ApprovedObject) => rollout !== false;
    const isReloaded = inCluster.some(({ restarts }) => restarts?.includes(describeRef(plan)));
    // A hook may be in a plan once for each of its events.
    const { action } = same.find((object) => object.action === plan.action) ?? UNTOUCHED;
    const graver = graverThan({ action, rollout: same.some(rolls) || isReloaded || action === "delete" }, plan);

    if (graver && graver !== "rollout") return `${nameOf(plan)} would be ${plan.action}d, but ${insteadOf(same)}.`;
    if (stopsPods(plan) && !same.some((object) => stopsPods(object) || object.action === "delete")) {
      return `The pods of ${nameOf(plan)} would stop, but the approved plan does not scale it to 0.`;
    }
    if (graver) {
      const verb = plan.rollout === true ? "would roll" : "may roll";
      return `The pods ${isConfig(plan) ? "that use" : "of"} ${nameOf(plan)} ${verb}${causesOf(plan)}, but ${insteadOf(same)}.`;
    }
    // The workloads that Reloader restarts may belong to a resource that writes nothing itself, or to no stack at all.
    const rolling = new Set([
      ...[...inCluster, ...plans].filter(rolls).map(describeRef),
      ...inCluster.flatMap(({ restarts }) => restarts ?? []),
    ]);
    return (plan.restarts ?? [])
      .filter((workload) => !rolling.has(workload))
      .map(
        (workload) => `${nameOf(plan)} would make Reloader restart ${workload}, which the approved plan does not roll.`,
      );
  });
}
