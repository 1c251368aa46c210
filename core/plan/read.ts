import { isApiError } from "../kube/errors";
import type { Reading } from "../kube/reader";
import { UserError } from "../model/errors";
import { keyOf } from "../model/object";
import type { ObjectRecord, State } from "../model/state";
import type { ClusterSession } from "./run";
import type { Target } from "./scope";

/** On another cluster every object looks deleted, so an up would build a second copy and a destroy would forget the first. */
async function assertSameCluster(
  { cluster }: ClusterSession,
  state: State,
  readings: Map<string, Reading>,
): Promise<void> {
  const isThere = ({ ref, uid }: ObjectRecord) => {
    const reading = readings.get(keyOf(ref));
    return !isApiError(reading) && reading?.metadata.uid === uid;
  };
  if (state.records.length === 0 || state.records.some(isThere) || process.env.KUBESTEADY_NEW_CLUSTER) return;
  const [was, now] = [state.cluster, await cluster.identify()];
  if (
    was.uid && now.uid ? was.uid === now.uid : was.server === now.server || (was.ca !== undefined && was.ca === now.ca)
  )
    return;
  throw new UserError(
    `These objects were deployed to the cluster at ${was.server}, and the kubeconfig now leads to a different cluster, at ${now.server}. ` +
      "Select the right context. If the old cluster is gone for good, run once with KUBESTEADY_NEW_CLUSTER=1.",
  );
}

/** Reads what the state records and these targets, on the cluster that the state is about. */
export async function readObjects(
  session: ClusterSession,
  stack: string,
  state?: State,
  targets: readonly Target[] = [],
): Promise<Map<string, Reading>> {
  const refs = new Map([...(state?.records ?? []), ...targets].map(({ ref }) => [keyOf(ref), ref]));
  const readings = await session.reader.read([...refs.values()], stack, targets.length === 0);
  if (state) await assertSameCluster(session, state, readings);
  return readings;
}
