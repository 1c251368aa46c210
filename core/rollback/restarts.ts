// The way back for workloads that a resource has restarted after its own writes, whichever resource they belong to.
import { inSequence, oneByOne } from "../model/change-set";
import { uidOf } from "../model/object";
import { emptyPlan } from "../model/plan";
import { deferred } from "../plan/object/operations";
import { waitFor } from "../plan/restarts/make-restarts";
import type { Restart, RestartSteps } from "../plan/restarts/make-restarts";
import { asChangeSet } from "../set/again";
import { planWayBack } from "./object";

export function planRestartsBack(restarts: readonly Restart[]): RestartSteps {
  const byKey = new Map(restarts.map((restart) => [restart.target.key, restart]));
  const shown = ({ target }: Restart) => ({ ...emptyPlan(target.ref, "update"), rollout: true });
  return {
    changeSet: { ...oneByOne([]), waves: [restarts.map((restart) => deferred(restart.target, shown(restart)))] },
    async planAgain(key, attempt) {
      const restart = byKey.get(key);
      if (!restart?.written) return undefined;
      const { scope, before, written } = restart;
      // A workload that this very run has created has no record yet.
      const record = restart.target.record ?? {
        ref: restart.target.ref,
        uid: uidOf(before),
        applied: { declared: before },
      };
      const target = { ...restart.target, record };
      const wayBack = await planWayBack(scope, { target, before, written, record, stays: [] }, attempt);
      const plans = [wayBack.plan.action === "update" ? shown(restart) : wayBack.plan];
      return inSequence({ ...asChangeSet(wayBack), plans }, waitFor(scope, target, wayBack.plan));
    },
  };
}
