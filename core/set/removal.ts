// Plans the removal of a whole resource: one that the program no longer has, or that a destroy removes.
import { withDeleteHooks } from "../helm/hooks/uninstall";
import type { WithHooks } from "../helm/hooks/uninstall";
import type { Reading } from "../kube/reader";
import { keyOf } from "../model/object";
import { hookEvents } from "../model/release";
import type { PublicRecord, RecordedState } from "../model/state";
import { readObjects, withTrueRefs } from "../plan/read";
import type { RemovalPlan } from "../plan/removal/in-turn";
import { planRemovals } from "../plan/removal/plan";
import { findInterruptedWrites, findUnrecorded } from "../plan/removal/unrecorded";
import type { UnrecordedObject } from "../plan/removal/unrecorded";
import { isOnline } from "../plan/scope";
import type { OnlineScope, Scope } from "../plan/scope";
import { withCountsHandedBack } from "./counts";

interface RemovedResource {
  readonly cause: "remove" | "destroy" | "partialDestroy";
  /** A killed run may have added objects to it. */
  readonly isSet: boolean;
  /** Its whole state, if that can be read. */
  decrypted(): Promise<RecordedState | undefined>;
}

function planRecords(
  scope: Scope,
  { cause }: RemovedResource,
  records: readonly PublicRecord[],
  readings?: Map<string, Reading>,
): Promise<RemovalPlan> {
  // If another resource has taken over some objects, this one was renamed, and the rest are pruned under its rules.
  const successor = records.map(({ ref, dropped }) => !dropped && scope.stack.declarationOf(ref)).find(Boolean);
  if (!successor) return planRemovals(scope, { cause, records, readings });
  return planRemovals({ ...scope, rules: successor.rules ?? scope.rules }, { cause: "rename", records, readings });
}

/** What a killed run added to this set. A whole destroy also takes what it made of resources that were never recorded. */
async function findUnrecordedOf(
  scope: OnlineScope,
  { cause }: RemovedResource,
  state: RecordedState,
): Promise<UnrecordedObject[]> {
  const interrupted = await findInterruptedWrites(scope, state.namespace);
  const found = [
    // As under Helm, what a hook leaves behind stays.
    ...(await findUnrecorded(scope, state.records)).filter(({ live }) => !hookEvents(live)),
    ...interrupted.filter(({ record }) => cause === "destroy" || !record.owner),
  ];
  return [...new Map(found.map((object) => [keyOf(object.record.ref), object])).values()];
}

/** Where the cluster cannot be asked, it goes by the records alone. */
export async function planResourceRemoval(
  scope: Scope,
  stored: RecordedState,
  resource: RemovedResource,
): Promise<WithHooks> {
  if (!isOnline(scope))
    return withDeleteHooks(scope, await planRecords(scope, resource, stored.records), { records: [] });
  const state = { ...stored, records: await withTrueRefs(scope.session, stored.records) };
  const readings = await readObjects(scope.session, state.marks.stack, state);
  const unrecorded = resource.isSet ? await findUnrecordedOf(scope, resource, state) : [];
  for (const { record, live } of unrecorded) readings.set(keyOf(record.ref), live);
  const records = [...state.records, ...unrecorded.map(({ record }) => record)];
  const changeSet = await withCountsHandedBack(scope, await planRecords(scope, resource, records, readings), readings);
  const whole = stored.hasDeleteHooks ? await resource.decrypted() : stored;
  return withDeleteHooks(scope, changeSet, whole ?? { records: [] }, readings);
}
