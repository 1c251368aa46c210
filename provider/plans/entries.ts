import { keyOf } from "../../core/model";
import type { ObjectPlan, Ref } from "../../core/model";
import { JoinedPlans } from "../../core/shown";
import type { PlanEntry } from "../engine/host";

const clusterOf = ({ cluster }: PlanEntry) => cluster?.uid ?? cluster?.server;

/** One plan for each object from all that a finished preview has reported, and why up would refuse a provisional prune. */
export function joinEntries(all: readonly PlanEntry[]): { plans: ObjectPlan[]; problems: string[] } {
  const last = new Map(all.filter(({ provisional }) => provisional).map((entry) => [entry.urn, entry]));
  const lastInterim = new Map(all.filter(({ interim }) => interim).map((entry) => [clusterOf(entry), entry]));
  const entries = [
    ...all.filter((entry) => !entry.interim && (!entry.provisional || last.get(entry.urn) === entry)),
    ...lastInterim.values(),
  ];
  const severalClusters = new Set(entries.flatMap((entry) => clusterOf(entry) ?? [])).size > 1;
  const idOf = (entry: PlanEntry, ref: Ref) => `${clusterOf(entry)} ${keyOf(ref)}`;
  const declared = new Set(entries.flatMap((entry) => entry.declared?.refs.map((ref) => idOf(entry, ref)) ?? []));
  const plans = entries.flatMap((entry) =>
    entry.plans
      .filter((plan) => !entry.provisional || plan.hook || !declared.has(idOf(entry, plan)))
      .map((plan) => (severalClusters ? { ...plan, cluster: entry.cluster?.server } : plan)),
  );
  const problems = [...last.values()].flatMap(({ provisional }) => provisional?.problems ?? []);
  return { plans: JoinedPlans.of(plans), problems };
}
