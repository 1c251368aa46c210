// Plans the objects and hooks of a set again while it is being carried out.
import { planHookAgain } from "../helm/hooks/again";
import type { ChangeSet, Outcome } from "../model/change-set";
import type { ClusterId, State } from "../model/state";
import { withMovedPorts } from "../plan/by-kind/service";
import { planObject } from "../plan/object/plan";
import { plansOf } from "../plan/scope";
import type { ObjectChange, OnlineScope, Target } from "../plan/scope";
import { resolveTargets } from "../plan/targets";
import { sideBySide } from "../plan/waves";
import { nextState } from "./next-state";
import type { SetPlan } from "./set-plan";

export function asChangeSet(change: ObjectChange): ChangeSet {
  return { waves: sideBySide([change]), plans: plansOf(change), problems: change.problem ? [change.problem] : [] };
}

export class Replanner {
  /** By key, each object's change as it was last planned. */
  readonly changes: Map<string, ObjectChange>;
  /** By key, each object as it was before this up first wrote it. Absent for a new one. */
  readonly before: Map<string, ObjectChange["live"]>;

  constructor(
    private readonly scope: OnlineScope,
    private readonly set: SetPlan,
  ) {
    this.changes = new Map(set.changes.map((change) => [change.target.key, change]));
    this.before = new Map(set.changes.map(({ target, live }) => [target.key, live]));
  }

  /** `amended` takes the place of the object's target. */
  async planAgain(key: string, attempt: number, soFar: Outcome, amended?: Target): Promise<ChangeSet | undefined> {
    const earlier = this.changes.get(key);
    if (!earlier) {
      const hooks = [...this.set.releaseChanges.values()].flatMap((change) => change.hooks);
      return planHookAgain(this.scope, hooks, key, soFar);
    }
    const scope = { ...this.scope, aboutToApply: true };
    const target = await this.withTrueScope(amended ?? earlier.target);
    const planned = await planObject(scope, target, await scope.session.reader.get(target.ref), attempt);
    const [change = planned] = await withMovedPorts(scope, [planned], this.set.dropped);
    this.changes.set(key, change);
    if (!soFar.unconfirmed.has(key) && !soFar.written.has(key)) this.before.set(key, change.live);
    return asChangeSet(change);
  }

  /** What the state says once the set has been carried out this far. */
  stateAfter(outcome: Outcome, cluster: ClusterId): State {
    return nextState(this.set, [...this.changes.values()], outcome, cluster);
  }

  /** Its kind may be served only now, and in another scope than was guessed. Its operations keep their key. */
  private async withTrueScope(target: Target): Promise<Target> {
    if (!target.unserved) return target;
    const { namespace, state } = this.set;
    const [resolved = target] = await resolveTargets(this.scope, [target.desired], namespace, state?.records ?? []);
    return { ...resolved, key: target.key };
  }
}
