// What Pulumi's refresh and delete do with a resource's state, and the sweep that ends an up.
import { about, isApiError } from "../kube/errors";
import { deletesItself } from "../kinds/kinds";
import { settleAll, throwIfAny } from "../model/errors";
import { groupBy } from "../model/group";
import { HOLD_ANNOTATION, isHeld, OWNER_LABEL, writtenByUs } from "../model/marks";
import { describeRef, groupKind, keyOf, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { State } from "../model/state";
import { withoutCopies } from "../merge/normalize";
import { destructionProblem, stillOurs } from "../plan/ownership";
import type { Verdict } from "../plan/prune";
import { readObjects } from "../plan/read";
import { deleteObjects, release } from "./remove";
import type { ClusterSession, Run } from "../plan/run";
import { decideWait, waitsFor } from "../plan/scope";

/** The recorded objects that exist. Not being allowed to look is an error here, and never means "deleted". */
async function readRecorded(session: ClusterSession, state: State): Promise<Map<string, KubeDocument | undefined>> {
  const readings = await readObjects(session, state.marks.stack, state);
  const refused = state.records.find(({ ref }) => isApiError(readings.get(keyOf(ref))));
  if (refused) throw about(refused.ref, readings.get(keyOf(refused.ref)));
  return readings as Map<string, KubeDocument | undefined>;
}

/** Forgets what is gone. What was applied stays as it is, since drift is measured against it. */
export async function refresh(run: Run, state: State): Promise<State> {
  const objects = await readRecorded(run.session(state.access), state);
  const records = state.records.filter(
    ({ ref, applied, dropped }) => objects.get(keyOf(ref)) ?? (!dropped && deletesItself(applied.declared)),
  );
  const live = state.live && objects.get(keyOf(refOf(state.live)));
  return { ...state, records, live: live ? withoutCopies(live) : state.live };
}

/** What a killed run wrote and never got to record. */
async function findStrays({ reader }: ClusterSession, { records, marks, live }: State): Promise<KubeDocument[]> {
  if (live) return [];
  const labelSelector = `${OWNER_LABEL}=${marks.owner}`;
  const kinds = groupBy(
    records.map(({ ref }) => ref),
    groupKind,
  );
  const lists = await Promise.all(kinds.map((refs) => reader.list(refs, { labelSelector, metadataOnly: true })));
  const recorded = new Set(records.map(({ ref }) => keyOf(ref)));
  return lists
    .flatMap((list) => [...(list ?? [])])
    .flatMap(([key, object]) => (!recorded.has(key) && writtenByUs(object) ? [object] : []));
}

export async function destroy(run: Run, state: State): Promise<void> {
  const session = run.session(state.access);
  const { claims } = session.site;
  const objects = await readRecorded(session, state);
  const records = new Map(state.records.map((record) => [keyOf(record.ref), record]));
  const recordOf = (live: KubeDocument) => records.get(keyOf(refOf(live)));
  const ours = [...objects.values()].filter(
    (live): live is KubeDocument => live !== undefined && stillOurs(live, recordOf(live)!, state.marks),
  );
  const left = [...ours, ...(await findStrays(session, state))].filter((live) => !claims.has(keyOf(refOf(live))));
  // If another resource has taken over some objects, this one was renamed, and the rest are being pruned.
  const heir = [...records].map(([key, { dropped }]) => (dropped ? undefined : claims.get(key))).find(Boolean);
  const retained = (live: KubeDocument) => heir?.rules.for(refOf(live)).option("retain") ?? recordOf(live)?.retain;
  const doomed = left.filter((live) => !retained(live));
  throwIfAny(
    doomed.flatMap((live) => {
      // A hold stops an up. A destroy is asked for in so many words.
      if (run.hasProgram && isHeld(live))
        return `${describeRef(refOf(live))} is annotated ${HOLD_ANNOTATION}, so it was not deleted. Remove the annotation, then run again.`;
      return (heir && destructionProblem({ rules: heir.rules, protect: false }, live, "deleted")) ?? [];
    }),
  );
  await settleAll(left.filter(retained).map((live) => release(session, live)));
  const waiter = { session, host: run.host, stack: state.marks.stack, timeout: state.timeout };
  await deleteObjects(waiter, doomed, (live) => decideWait(recordOf(live)?.wait, state.wait, live));
}

/** Prunes, after everything else in the run is applied and ready. */
export async function sweep(verdicts: readonly Verdict[]): Promise<void> {
  for (const group of groupBy(verdicts, ({ drop }) => drop.scope.marks.owner)) {
    const { scope } = group[0]!.drop;
    const { session, run, marks, settings } = scope;
    // Read again: the plan is as old as the slowest rollout.
    const readings = await session!.reader.read(
      group.map(({ drop }) => drop.record.ref),
      marks.stack,
      true,
    );
    const chosen = (wanted: Verdict["act"]) =>
      group.flatMap(({ act, drop: { record } }) => {
        const live = readings.get(keyOf(record.ref));
        if (isApiError(live)) throw about(record.ref, live);
        return act === wanted &&
          live &&
          stillOurs(live, record, marks) &&
          !isHeld(live) &&
          !session!.site.claims.has(keyOf(record.ref))
          ? [live]
          : [];
      });
    await settleAll(chosen("release").map((live) => release(session!, live)));
    const waiter = { session: session!, host: run.host, stack: marks.stack, timeout: settings.timeout };
    await deleteObjects(waiter, chosen("delete"), (live) => waitsFor(scope, live));
  }
}
