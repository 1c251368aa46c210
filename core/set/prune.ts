// The removal of what a set no longer declares, and of what a killed run left of it.
import { withDeleteHooks } from "../helm/hooks/uninstall";
import type { WithHooks } from "../helm/hooks/uninstall";
import type { Reading } from "../kube/reader";
import type { ChangeSet } from "../model/change-set";
import { throwIfAny } from "../model/errors";
import { keyOf } from "../model/object";
import type { PublicRecord } from "../model/state";
import type { RemovalPlan } from "../plan/removal/in-turn";
import { planRemovals } from "../plan/removal/plan";
import { findInterruptedWrites } from "../plan/removal/unrecorded";
import { isOnline } from "../plan/scope";
import type { OnlineScope } from "../plan/scope";
import { describeEscalation, Shown } from "../shown/graver";
import { withCountsHandedBack } from "./counts";
import type { SetPlan } from "./set-plan";

export class Prune {
  private constructor(
    private readonly set: SetPlan,
    private readonly records: readonly PublicRecord[],
    private readonly readings: Map<string, Reading> | undefined,
  ) {}

  /** Undefined if there is nothing. `claimed` has the keys of what a killed run left and some set has taken on. */
  static async of(set: SetPlan, claimed: Set<string>): Promise<Prune | undefined> {
    const left = isOnline(set.scope) ? await findInterruptedWrites(set.scope, set.namespace) : [];
    const unrecorded = left.filter(({ record }) => !claimed.has(keyOf(record.ref)) && claimed.add(keyOf(record.ref)));
    const records = [...set.unreferenced, ...unrecorded.map(({ record }) => record)];
    if (records.length === 0) return undefined;
    const found = unrecorded.map(({ record, live }) => [keyOf(record.ref), live] as const);
    return new Prune(set, records, set.readings && new Map([...set.readings, ...found]));
  }

  /** Goes by what the program has declared by now. */
  async plan(): Promise<ChangeSet> {
    const removal = await planRemovals(this.set.scope, {
      cause: "prune",
      records: this.records,
      readings: this.readings,
    });
    return (await this.withHooks(removal)).changeSet;
  }

  /** The records of the objects that a plan does something to. */
  affectedBy(shown: ChangeSet): PublicRecord[] {
    const deletes = shown.plans.filter(({ action }) => action === "delete");
    const affected = new Set([...deletes.map(keyOf), ...shown.waves.flat().map(({ key }) => key)]);
    return this.records.filter(({ ref }) => affected.has(keyOf(ref)));
  }

  /** What was shown is as old as the slowest rollout. Throws if it would now delete more. */
  async planAgain(scope: OnlineScope, shown: ChangeSet): Promise<WithHooks> {
    const records = this.affectedBy(shown);
    const refs = records.map(({ ref }) => ref);
    const readings = await scope.session.reader.read(refs, scope.marks.stack, true);
    const removal = await planRemovals(scope, { cause: "prune", records, readings });
    const graver = Shown.of(shown.plans).graverIn(removal.plans);
    throwIfAny(graver.map((one) => `${describeEscalation(one, "plan")}. Run up again to see the new plan.`));
    return this.withHooks(removal);
  }

  /** Adds the delete hooks of the Helm releases that go, and the counts that autoscalers give back. */
  private async withHooks(plan: RemovalPlan): Promise<WithHooks> {
    const { scope, releases, state } = this.set;
    const removal = await withCountsHandedBack(scope, plan, this.readings);
    return withDeleteHooks(scope, removal, { releases: releases.departed, records: state?.records ?? [] });
  }
}
