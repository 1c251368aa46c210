import { hasDrift } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import { takesPodsDown } from "./pods";
import { runsAsHook } from "./report";
import { plural } from "./words";

/** "3 objects, 1 rollout". Pulumi puts the first line of a message beside its resource. */
export function summarize(plans: readonly ObjectPlan[]): string {
  const count = (test: (plan: ObjectPlan) => boolean) => plans.filter(test).length;
  const changed = count(({ action, held, hook }) => action !== "none" && !held && !hook);
  const restarted = plans.flatMap(({ rollout, kind, namespace, name, restarts = [] }) => [
    ...(rollout === true ? [`${kind} ${namespace}/${name}`] : []),
    ...restarts,
  ]);
  const details: [number, string][] = [
    [new Set(restarted).size, "rollout"],
    [count(({ rollout }) => rollout === "unknown"), "possible rollout"],
    [count(takesPodsDown), "stopped workload"],
    [count(({ action, held }) => action === "replace" && !held), "replacement"],
    [count(({ action, held }) => action === "delete" && !held), "delete"],
    [count(runsAsHook), "hook"],
  ];
  const drifted = count(hasDrift);
  return [
    changed > 0 ? plural(changed, "object") : "No object changes",
    ...details.filter(([number]) => number > 0).map(([number, noun]) => plural(number, noun)),
    ...(drifted > 0 ? [`${drifted} drifted`] : []),
  ].join(", ");
}
