import { deletesItself } from "../kinds/kinds";
import { about, isApiError } from "../kube/errors";
import type { ClusterSession } from "../kube/session";
import { withoutCopies } from "../merge/normalize";
import { keyOf, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { State } from "../model/state";
import { readObjects, withTrueRefs } from "./read";

/** Forgets what is gone. What was applied stays as it is, since drift is measured against it. */
export async function refresh(session: ClusterSession, stored: State): Promise<State> {
  const state = { ...stored, records: await withTrueRefs(session, stored.records) };
  const readings = await readObjects(session, state.marks.stack, state);
  // Not being allowed to look never means "deleted".
  const refused = state.records.find(({ ref }) => isApiError(readings.get(keyOf(ref))));
  if (refused) throw about(refused.ref, readings.get(keyOf(refused.ref)));

  const records = state.records.filter(
    ({ ref, applied, dropped }) => readings.get(keyOf(ref)) ?? (!dropped && deletesItself(applied.declared)),
  );
  const live = state.live && (readings.get(keyOf(refOf(state.live))) as KubeDocument | undefined);
  return { ...state, records, live: live ? withoutCopies(live) : state.live };
}
