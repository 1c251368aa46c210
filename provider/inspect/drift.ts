import { settleAll } from "../../core/model";
import type { ObjectPlan, State } from "../../core/model";
import { PlannedPatch } from "../../core/patch";
import { maskPlan } from "../../core/secrets";
import { findStrays, planDrift } from "../../core/set";
import { JoinedPlans } from "../../core/shown";
import type { Run } from "../run/run";
import { readStored } from "../stored/scope";
import type { StoredScope } from "../stored/scope";

/** Its credentials may still be encrypted. */
export type ComparedState = Omit<State, "access"> & Partial<Pick<State, "access">>;

const searched = new WeakSet<StoredScope["stack"]>();

/** The first resource on each cluster looks for the whole stack. */
export function straysOnce(scope: StoredScope): Promise<ObjectPlan[]> {
  if (searched.has(scope.stack)) return Promise.resolve([]);
  searched.add(scope.stack);
  return findStrays(scope);
}

/** Compares what these resources last applied with the cluster, under today's rules and credentials. */
export async function findDrift(run: Run, states: readonly ComparedState[]): Promise<ObjectPlan[]> {
  for (const state of states) run.secrets.learn(state);
  const compare = async (scope: StoredScope, state: State) =>
    state.patch
      ? [(await PlannedPatch.ofLastUp(scope, state)).drift]
      : [...(await planDrift(scope, state)), ...(await straysOnce(scope))];
  const found = await settleAll(
    states.map(async (state) => ({
      state,
      plans: await readStored(run, state, (scope) => compare(scope, { access: {}, ...state })),
    })),
  );
  const all = found.flatMap(({ state, plans }) =>
    run.clusters.length === 1 ? plans : plans.map((plan) => ({ ...plan, cluster: state.cluster.server })),
  );
  return JoinedPlans.of(all).map((plan) => maskPlan(run.secrets, plan));
}
