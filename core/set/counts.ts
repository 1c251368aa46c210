// An autoscaler sets a workload's count in place of the program. Once it is deleted, the count is the program's again.
// Any earlier write would be undone by the autoscaler, so it is part of the removal.
import { replicasOf } from "../kinds/kinds";
import { isLive } from "../kube/reader";
import type { Reading } from "../kube/reader";
import { replicaHolderOf, scaledBy } from "../kube/replica-holders";
import { inSequence, oneByOne } from "../model/change-set";
import type { ChangeSet } from "../model/change-set";
import { dig } from "../model/json";
import { describeRef, keyOf, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { emptyPlan, withNote } from "../model/plan";
import { onHold, planWrite } from "../plan/object/write";
import type { RemovalPlan } from "../plan/removal/in-turn";
import { waitFor } from "../plan/restarts/make-restarts";
import { isOnline, plansOf } from "../plan/scope";
import type { Declaration, ObjectChange, OnlineScope, Scope } from "../plan/scope";

const PATH = ["spec", "replicas"];

interface Scaled extends Required<Declaration> {
  readonly scaler: KubeDocument;
}

/** Undefined if the count stays as it is. */
async function planCount(scope: OnlineScope, { target, rules, settings, scaler }: Scaled, going: ReadonlySet<string>) {
  const { ref, key } = target;
  const count = dig(target.normalized.manifest, ...PATH);
  if (typeof count !== "number" || rules.for(ref).find(PATH, true, []) || rules.for(ref).createOnly(PATH))
    return undefined;
  const first = { reading: await scope.session.reader.get(ref), number: 1 };
  const change = await planWrite<ObjectChange>({ ...scope, rules }, target, first, async ({ reading: live }) => {
    const nothing = { target, plan: emptyPlan(ref), operations: [] };
    if (!isLive(live) || replicasOf(live) === count) return nothing;
    const changes = [{ path: "spec.replicas", before: replicasOf(live), after: count, cause: "program" as const }];
    const note = `${describeRef(refOf(scaler))} is deleted, so the count goes back to the program's.`;
    const plan = withNote({ ...emptyPlan(ref, "update"), changes }, note);
    if (onHold(plan, live) || (await replicaHolderOf(scope.session.cluster, live, going)).holder) return nothing;
    const body = { spec: { replicas: count } };
    const write = { verb: "patch" as const, key, ref, plan, body, preconditions: { uid: live.metadata.uid } };
    const expected = { ...live, spec: { ...(live.spec as object), replicas: count } };
    return { target, plan, live, expected, operations: [write] };
  });
  if (change.plan.action === "none") return undefined;
  const write = oneByOne(change.operations, plansOf(change), change.problem);
  return inSequence(write, waitFor({ ...scope, rules, settings }, target, change.plan));
}

export async function withCountsHandedBack(
  scope: Scope,
  removal: RemovalPlan,
  readings: ReadonlyMap<string, Reading> | undefined,
): Promise<RemovalPlan> {
  const going = new Set(removal.plans.filter(({ action }) => action === "delete").map(keyOf));
  const freed = new Map<string, Scaled>();
  for (const scaler of [...going].map((key) => readings?.get(key)).filter(isLive)) {
    const declarations = scaledBy(scaler).flatMap((ref) => scope.stack.declarationOf(ref) ?? []);
    for (const { target, rules, settings = scope.settings, ...rest } of declarations)
      if (target && rules) freed.set(target.key, { ...rest, target, rules, settings, scaler });
  }
  if (freed.size === 0 || !isOnline(scope)) return removal;
  const declared = scope.stack.declarations().flatMap(({ target }) => target?.normalized.manifest ?? []);
  for (const ref of declared.flatMap(scaledBy)) freed.delete(keyOf(ref));
  const counts = (await Promise.all([...freed.values()].map((one) => planCount(scope, one, going)))).flatMap(
    (changeSet): ChangeSet[] => (changeSet ? [changeSet] : []),
  );
  const turns = counts.flatMap(({ plans: [plan] }) =>
    plan ? { verb: "deferred" as const, key: keyOf(plan), ref: plan, plan } : [],
  );
  return {
    ...inSequence(removal, { ...inSequence(...counts), waves: turns.length > 0 ? [turns] : [] }),
    async planAgain(key, soFar) {
      const scaled = freed.get(key);
      if (!scaled) return removal.planAgain(key, soFar);
      return (await planCount({ ...scope, aboutToApply: true }, scaled, going)) ?? oneByOne([]);
    },
  };
}
