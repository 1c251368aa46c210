// Tells a preview's reader which pods cannot start. A later resource may bring what they lack, so Pulumi's own output has
// it only at the last call. `kubesteady preview` gets each interim answer, and so has the final one in any language.
import { equal } from "../../core/model";
import type { Json, ObjectPlan } from "../../core/model";
import { isOnline, UnmetNeeds } from "../../core/plan";
import type { Run, RunScope } from "../run/run";

export class UnmetNeedsReport {
  private readonly byCluster = new Map<RunScope["stack"], { needs: UnmetNeeds; plans: ObjectPlan[] }>();
  /** A resource whose objects or cluster are not known yet may bring anything. */
  private mayBringAnything = false;

  constructor(private readonly run: Run) {}

  get isEmpty(): boolean {
    return [...this.byCluster.values()].every(({ plans }) => plans.length === 0);
  }

  /** Call it when a resource of the program has been planned. */
  async note(urn: string): Promise<void> {
    const { pending, preview } = this.run;
    const [set, patch] = [pending.sets.get(urn), pending.patches.get(urn)];
    const scope = (set ?? patch)?.scope;
    if (!preview || !scope) return;
    this.mayBringAnything ||= set?.program.unknown !== undefined || !isOnline(scope);
    if (isOnline(scope)) {
      const cluster = this.byCluster.get(scope.stack) ?? { needs: new UnmetNeeds(), plans: [] };
      this.byCluster.set(scope.stack, cluster);
      const changes = set?.changes ?? (patch ? [patch.patch.change] : []);
      await cluster.needs.add(scope, scope.stack.nameOf(urn), changes, set?.changeSet.plans ?? []);
    }
    for (const [stack, cluster] of this.byCluster) {
      const plans = this.mayBringAnything ? [] : cluster.needs.plans();
      if (equal(plans as unknown as Json, cluster.plans as unknown as Json)) continue;
      cluster.plans = plans;
      this.run.host.report({ plans, cluster: await stack.identify?.(), interim: true }, true);
    }
  }

  async show(): Promise<void> {
    for (const [stack, { plans }] of this.byCluster)
      if (plans.length > 0) this.run.host.report({ plans, cluster: await stack.identify?.() }, true);
  }
}
