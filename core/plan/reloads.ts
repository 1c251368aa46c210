import { followsTemplate } from "../merge/rollout";
import { keyOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { ObjectPlan } from "../model/plan";
import { UNKNOWN_TEXT } from "../secrets/redact";
import { changesConfig, usesReloader, withReloads } from "./reloader";
import type { ChangedConfig } from "./reloader";
import type { ObjectChange } from "./scope";

/** Joins changed config to the workloads that Reloader restarts for it. They may be in different resources, in any order. */
export class ReloadTracker {
  private readonly changedConfigs = new Map<string, ChangedConfig>();
  private readonly reloadable = new Map<string, { workload: KubeDocument; plan: ObjectPlan }>();

  /** A resource's plans, with those of other resources' workloads that it makes Reloader restart. */
  withReloads(shown: readonly ObjectPlan[], changes: readonly ObjectChange[]): ObjectPlan[] {
    const plans = new Map(shown.map((plan) => [keyOf(plan), plan]));
    const configs = changes.filter(({ plan }) => changesConfig(plan));
    for (const { target, plan } of configs) {
      this.changedConfigs.set(target.key, {
        object: target.normalized.manifest,
        certain: plan.changes.some(({ after }) => after !== UNKNOWN_TEXT),
      });
    }
    for (const { target, plan, live, expected: workload = live } of changes) {
      if (!live || !workload || !usesReloader(workload) || !followsTemplate(live, workload)) continue;
      this.reloadable.set(target.key, { workload, plan });
    }
    for (const [key, { workload, plan }] of this.reloadable) {
      if (!plans.has(key) && configs.length === 0) continue;
      const reloaded = withReloads(plan, workload, [...this.changedConfigs.values()]);
      if (reloaded.reloadedBy?.length === plan.reloadedBy?.length) continue;
      this.reloadable.set(key, { workload, plan: reloaded });
      plans.set(key, reloaded);
    }
    return [...plans.values()];
  }
}
