// Pulumi runs deletions last. A set that pruned during its own update would destroy an object that is moving to
// another set, or that a workload still rolling out needs. So each set has a companion resource with no state of its
// own: it asks to be replaced when there is something to prune, and the deletion of its old self does the pruning.
import { announce, judge, sweep } from "../core";
import type { Drop, Verdict } from "../core";

export class Pruner {
  private readonly drops = new Map<string, Drop[]>();
  private readonly approved = new Map<string, Verdict[]>();

  consider(urn: string, drops: Drop[]): void {
    this.drops.set(urn, drops);
  }

  /** Whether the companion of the set at `urn` has anything to do. If so, `prune(id)` will do it. */
  plan(urn: string, id: string): boolean {
    const verdicts = judge(this.drops.get(urn) ?? []);
    // A replacement is checked again, as if it were new.
    this.drops.delete(urn);
    announce(verdicts);
    this.approved.set(
      id,
      verdicts.filter(({ act }) => act),
    );
    return verdicts.some(({ act }) => act);
  }

  prune(id: string): Promise<void> {
    return sweep(this.approved.get(id) ?? []);
  }
}
