import { deletesItself } from "../kinds/kinds";
import { about, isApiError } from "../kube/errors";
import type { ClusterSession } from "../kube/session";
import { withoutCopies } from "../merge/normalize";
import { keyOf, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { State } from "../model/state";
import { isSwitchedOn } from "../model/switches";
import { readObjects, withTrueRefs } from "../plan/read";

/**
 * Forgets what was pruned, and a KubeObject's object if it is gone. A set's deleted objects stay, as does all that was
 * applied, since drift is measured against them.
 */
export async function refresh(session: ClusterSession, stored: State): Promise<State> {
  const state = { ...stored, records: await withTrueRefs(session, stored.records) };
  const readings = await readObjects(session, state.marks.stack, state);
  // Not being allowed to look never means "deleted".
  const refused = state.records.find(({ ref }) => isApiError(readings.get(keyOf(ref))));
  if (refused) throw about(refused.ref, readings.get(keyOf(refused.ref)));

  const keepsMissing = !state.live && !isSwitchedOn("KUBESTEADY_NEW_CLUSTER");
  const records = state.records.filter(
    ({ ref, applied, dropped }) =>
      readings.get(keyOf(ref)) ?? (!dropped && (keepsMissing || deletesItself(applied.declared))),
  );
  const live = state.live && (readings.get(keyOf(refOf(state.live))) as KubeDocument | undefined);
  return { ...state, records, live: live ? withoutCopies(live) : state.live };
}
