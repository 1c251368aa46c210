// Compares what an up is about to do with a plan that was reviewed.
import { describeRef, keyOf } from "../model/object";
import type { ObjectPlan } from "../model/plan";
import { nameOf } from "./lines";
import { isConfig, stopsPods } from "./pods";
import { listed } from "./words";

/** What the comparison needs of an object in the approved plan. */
export type ApprovedObject = Pick<
  ObjectPlan,
  "apiVersion" | "kind" | "namespace" | "name" | "action" | "rollout" | "restarts" | "cluster"
> &
  Partial<Pick<ObjectPlan, "changes" | "held">>;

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
    const removes = plan.action === "delete" || plan.action === "replace";
    if (!removes && plan.rollout === false && !plan.restarts && !stopsPods(plan)) return [];
    const inCluster = approved.filter((object) => sameCluster(object, plan));
    const same = inCluster.filter((object) => object.name === plan.name && keyOf(object) === keyOf(plan));
    const rolls = ({ rollout }: ApprovedObject) => rollout !== false;

    if (removes && !same.some(({ action }) => action === plan.action)) {
      return `${nameOf(plan)} would be ${plan.action}d, but ${insteadOf(same)}.`;
    }
    if (stopsPods(plan) && !same.some((object) => stopsPods(object) || object.action === "delete")) {
      return `The pods of ${nameOf(plan)} would stop, but the approved plan does not scale it to 0.`;
    }
    const isApproved = same.some(rolls) || inCluster.some(({ restarts }) => restarts?.includes(describeRef(plan)));
    if (plan.action !== "delete" && plan.rollout !== false && !isApproved) {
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
