import { chartsOf, readResource, StatusReader } from "../../core/inspect";
import type { ReadResource, ResourceStatus } from "../../core/inspect";
import type { ClusterSession } from "../../core/kube";
import { settleAll } from "../../core/model";
import type { State } from "../../core/model";
import type { Run } from "../run/run";
import { readStored } from "../stored/scope";

/** What each of these resources runs now, under today's rules and credentials. */
export async function readStatus(run: Run, states: readonly State[]): Promise<ResourceStatus[]> {
  for (const state of states) run.secrets.learn(state);
  // All objects come before any pods, so that no workload counts a pod that was not there to be read.
  const read = await settleAll(states.map((state) => readStored(run, state, (scope) => readResource(scope, state))));
  const readers = new Map<ClusterSession, StatusReader>();

  async function statusOf({ scope, state, objects }: ReadResource): Promise<ResourceStatus> {
    const reader = readers.get(scope.session) ?? new StatusReader(scope.session, read, run.secrets);
    readers.set(scope.session, reader);
    return {
      name: (await run.stack.resource(state.marks.owner))?.name ?? state.marks.owner,
      patch: state.patch && true,
      cluster: run.clusters.length > 1 ? state.cluster.server : undefined,
      charts: chartsOf(state),
      objects: await settleAll(objects.map(({ record, reading }) => reader.statusOf(scope, record, reading))),
    };
  }
  return settleAll(read.map(statusOf));
}
