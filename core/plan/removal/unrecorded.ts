// What a killed run wrote, and never got to record.
import { isLive } from "../../kube/reader";
import { groupBy } from "../../model/group";
import { interruptedWriteOf } from "../../model/inventory";
import { marksOf, OWNER_LABEL, writtenByUs } from "../../model/marks";
import { groupKind, keyOf, refOf, uidOf } from "../../model/object";
import type { KubeDocument, Ref } from "../../model/object";
import type { PublicRecord } from "../../model/state";
import { combine } from "../../rules/combine-settings";
import { RuleSet } from "../../rules/rules";
import type { OnlineScope, Scope } from "../scope";

export interface UnrecordedObject {
  readonly record: PublicRecord;
  readonly live: KubeDocument;
}

function asUnrecorded({ marks }: OnlineScope, live: KubeDocument, retain?: boolean): UnrecordedObject {
  const { owner } = marksOf(live);
  const record = {
    ref: refOf(live),
    uid: uidOf(live),
    retain,
    owner: owner === marks.owner ? undefined : owner,
  };
  return { record, live };
}

/** Pulumi notes each step before it starts, so the state says what a killed run was about to write. */
export async function findInterruptedWrites(scope: OnlineScope, defaultNamespace: string): Promise<UnrecordedObject[]> {
  const { stack, session, marks } = scope;
  const inventory = await stack.inventory();
  if (!inventory?.interrupted.length) return [];
  const recorded = new Set(inventory.resources.flatMap(({ records }) => records.map(({ ref }) => keyOf(ref))));
  const isAccountedFor = (ref: Ref) => recorded.has(keyOf(ref)) || stack.declarationOf(ref) !== undefined;

  const unrecorded = new Map<string, UnrecordedObject>();
  for (const { refs, ownSettings } of inventory.interrupted) {
    const namespace = ownSettings.namespace ?? defaultNamespace;
    const wanted = refs
      .map((ref) => ({ ...ref, namespace: ref.namespace || namespace }))
      .filter((ref) => !isAccountedFor(ref));
    const rules = new RuleSet(combine(ownSettings));
    for (const live of (await session.reader.read(wanted, marks.stack, true)).values()) {
      if (!isLive(live) || live.metadata.deletionTimestamp || isAccountedFor(refOf(live))) continue;
      const { stack: label, owner = "" } = marksOf(live);
      if (label !== marks.stack || !writtenByUs(live)) continue;
      const known = inventory.resources.some((resource) => resource.owner === owner);
      if (!known && (await stack.madeHere(owner)) === "no") continue;
      unrecorded.set(keyOf(refOf(live)), asUnrecorded(scope, live, rules.for(refOf(live)).option("retain")));
    }
  }
  return [...unrecorded.values()];
}

/** A killed run may have moved a recorded object to a resource that never recorded it. It is still this one's then. */
export async function afterKilledMove({ stack, marks }: Scope, record: PublicRecord, live: KubeDocument) {
  const { stack: label, owner } = marksOf(live);
  if (!owner || label !== marks.stack || live.metadata.uid !== record.uid || stack.declarationOf(record.ref))
    return record;
  const inventory = await stack.inventory();
  if (!inventory || inventory.resources.some((resource) => resource.owner === owner)) return record;
  const killed = interruptedWriteOf(inventory, record.ref);
  if (!killed || (await stack.madeHere(owner)) === "no") return record;
  const retain = new RuleSet(combine(killed.ownSettings)).for(record.ref).option("retain") || record.retain;
  return { ...record, owner, retain };
}

/** Objects with this resource's owner label, among the kinds that it records. */
export async function findUnrecorded(
  scope: OnlineScope,
  records: readonly PublicRecord[],
): Promise<UnrecordedObject[]> {
  const refs = records.map(({ ref }) => ref);
  const labelSelector = `${OWNER_LABEL}=${scope.marks.owner}`;
  const lists = await Promise.all(
    groupBy(refs, groupKind).map((group) => scope.session.reader.list(group, { labelSelector })),
  );
  const recorded = new Set(refs.map(keyOf));
  return lists
    .flatMap((list) => [...(list ?? [])])
    .filter(([key, live]) => !recorded.has(key) && writtenByUs(live))
    .map(([, live]) => asUnrecorded(scope, live));
}
