import type { ObjectPlan } from "../model/plan";
import { UNKNOWN_TEXT } from "../secrets/redact";
import { changesConfig, usesReloader, withReloads } from "./reloader";
import { followsTemplate } from "../merge/rollout";
import type { SetPlan } from "./plan-set";

/** The plans to show for a resource, with those of other resources' workloads that it makes Reloader restart. */
export function plansToShow({ scope, steps }: SetPlan): ObjectPlan[] {
  const site = scope.session?.site;
  const plans = new Map(steps.map(({ target, plan }) => [target.key, plan]));
  if (!site) return [...plans.values()];
  const configs = steps.filter(({ plan }) => changesConfig(plan));
  for (const { target, plan } of configs) {
    site.changedConfigs.set(target.key, {
      object: target.normalized.manifest,
      certain: plan.changes.some(({ after }) => after !== UNKNOWN_TEXT),
    });
  }
  for (const { target, plan, live, draft } of steps) {
    const workload = draft?.expected ?? live;
    if (!live || !workload || !usesReloader(workload) || !followsTemplate(live, workload)) continue;
    site.reloadable.set(target.key, { workload, plan });
  }
  for (const [key, { workload, plan }] of site.reloadable) {
    if (!plans.has(key) && configs.length === 0) continue;
    const reloaded = withReloads(plan, workload, [...site.changedConfigs.values()]);
    if (reloaded.reloadedBy?.length === plan.reloadedBy?.length) continue;
    site.reloadable.set(key, { workload, plan: reloaded });
    plans.set(key, reloaded);
  }
  return [...plans.values()];
}
