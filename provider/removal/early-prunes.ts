// The plugin cannot see the program end, so it registers a set's companion at once. Any resource that comes later may
// still take over what the set dropped. The companion's diff therefore only asks for a turn, and the prune is decided
// when Pulumi deletes its old self: after the program's end, and only if the program succeeded.
import { describeRef } from "../../core/model";
import type { ChangeSet, ObjectPlan } from "../../core/model";
import { report } from "../plans/present";
import { findPrunable, proposePrune } from "./pruner";
import type { Prunable } from "./pruner";
import type { Run } from "../run/run";
import { resourceName } from "../stored/pulumi-kubernetes";

const hasWork = ({ waves, plans, problems }: ChangeSet) =>
  waves.length > 0 || problems.length > 0 || plans.some(({ action }) => action === "delete");

export class EarlyPrunes {
  /** The URNs of the sets whose companions came from the plugin. */
  private readonly sets = new Set<string>();
  /** By the id of the companion. */
  private readonly undecided = new Map<string, Prunable>();
  /** What the preview has shown of each so far, and how many changes of what workloads use it knew by then. */
  private readonly shown = new Map<Prunable, { plans: ObjectPlan[]; uses: number }>();

  constructor(private readonly run: Run) {}

  add(urn: string): void {
    this.sets.add(urn);
  }

  has(urn: string): boolean {
    return this.sets.has(urn);
  }

  /** Whether the companion may have anything to do. */
  async plan(urn: string, id: string): Promise<boolean> {
    const prunable = await findPrunable(this.run, urn);
    if (!prunable) return false;
    this.undecided.set(id, prunable);
    return hasWork(await (this.run.preview ? this.show(prunable) : prunable.plan()));
  }

  /** For a companion that gets no turn in this run. A new one has no old self to delete. */
  async postpone(urn: string): Promise<void> {
    const changeSet = await (await findPrunable(this.run, urn))?.plan();
    if (changeSet && hasWork(changeSet))
      this.run.host.say(`Nothing is pruned from "${resourceName(urn)}" until the next up.`);
  }

  /** A preview makes no call at its end, so it corrects what it has shown whenever another resource has been planned. */
  async revise(): Promise<void> {
    for (const [prunable, shown] of [...this.shown]) {
      const moves = shown.plans.flatMap((plan) => {
        const successor = plan.hook ? undefined : prunable.scope.stack.declarationOf(plan);
        return successor ? `${describeRef(plan)} is not pruned after all. It moves to "${successor.resource}".` : [];
      });
      const needsChanged = shown.uses !== prunable.scope.stack.plannedUses().length;
      // Another call may be revising it already.
      if ((moves.length === 0 && !needsChanged) || this.shown.get(prunable) !== shown) continue;
      this.shown.delete(prunable);
      for (const move of moves) this.run.host.say(move);
      await this.show(prunable);
    }
  }

  /** Call it when Pulumi deletes the companion with this id, before `prune`. */
  async decide(id: string): Promise<void> {
    const prunable = this.undecided.get(id);
    if (prunable) await proposePrune(this.run, prunable, id);
  }

  private async show(prunable: Prunable): Promise<ChangeSet> {
    const uses = prunable.scope.stack.plannedUses().length;
    const changeSet = await prunable.plan();
    const { plans, problems } = changeSet;
    await report(this.run, prunable.scope, { urn: prunable.urn, plans, provisional: { problems } });
    for (const problem of problems)
      this.run.host.say(`Unless it moves to another resource, up will fail and not prune it: ${problem}`);
    this.shown.set(prunable, { plans, uses });
    // A resource may have been planned meanwhile.
    await this.revise();
    return changeSet;
  }
}
