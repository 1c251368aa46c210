// What is special about Services and Ingresses: ports that only one of them can have, and addresses that come late.
import { allocationsOf, isService } from "../../kinds/allocations";
import { isLive } from "../../kube/reader";
import { mayWrite } from "../../model/change-set";
import { settleAll } from "../../model/errors";
import { dig, equal } from "../../model/json";
import { describeRef, keyOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import { withNote } from "../../model/plan";
import type { PublicRecord, State } from "../../model/state";
import { createOperation, deferred, timeoutFor, untilGone } from "../object/operations";
import { checkSuccessor, successorProblem } from "../object/successor";
import { judgeRemovals } from "../removal/plan";
import { isOnline } from "../scope";
import type { ObjectChange, OnlineScope, Scope } from "../scope";

/** The Services that go at the end of this up, and the scope that may delete them. */
async function findLeaving(scope: OnlineScope, dropped: readonly PublicRecord[]) {
  const former = await scope.previousResource?.();
  const records = (former?.records ?? dropped).filter(({ ref }) => isService(ref));
  const readings = await scope.session.reader.read(
    records.map(({ ref }) => ref),
    scope.marks.stack,
    scope.aboutToApply,
  );
  const owner = former?.owner ?? scope.marks.owner;
  return { records, readings, remover: { ...scope, marks: { ...scope.marks, owner } } };
}

/** Deletes come last, but a Service that hands its node port or cluster IP to another has to go first. */
export async function withMovedPorts(
  scope: Scope,
  changes: ObjectChange[],
  dropped: readonly PublicRecord[],
): Promise<ObjectChange[]> {
  const wantsOf = ({ target, operations }: ObjectChange) =>
    mayWrite(operations) ? allocationsOf(target.normalized.manifest) : [];
  if (!isOnline(scope) || !changes.some((change) => wantsOf(change).length > 0)) return changes;
  const { records, readings, remover } = await findLeaving(scope, dropped);

  const planMove = async (change: ObjectChange): Promise<ObjectChange> => {
    const { target } = change;
    const holders = records.flatMap((record) => {
      const live = readings.get(keyOf(record.ref));
      if (!isLive(live)) return [];
      const needed = allocationsOf(live).find((one) => wantsOf(change).includes(one));
      return needed ? { record, live, needed } : [];
    });
    if (holders.length === 0 || (change.problem && !change.portTaken)) return change;
    const holding = holders.map(({ record }) => record);
    const judged = await judgeRemovals(remover, { cause: "prune", records: holding, readings, planned: null });
    const removals = judged.map(({ plan }) => plan).filter(({ action }) => action === "delete");
    const going = holders.filter(({ record }) => removals.some((plan) => keyOf(plan) === keyOf(record.ref)));
    if (going.length === 0) return change;

    const create = createOperation(scope, target, change.plan);
    const { accepted, refusal } = await checkSuccessor(
      scope,
      create,
      [...going, change].flatMap(({ live }) => live ?? []),
    );
    const notes = going.map(
      ({ record, needed }) => `${describeRef(record.ref)} is deleted first, to free its ${needed}.`,
    );
    const unverified = accepted.known || !scope.preview ? undefined : accepted.because;
    const plan = withNote({ ...change.plan, unverified }, ...notes);
    // A load balancer's finalizer may keep the port for a while, so the wait does not depend on the `wait` setting.
    const deletes = judged.flatMap(({ operation }) =>
      operation?.verb === "delete" ? [operation, untilGone(operation, timeoutFor(scope, "delete"))] : [],
    );
    return {
      ...change,
      plan,
      operations: scope.aboutToApply ? [...deletes, ...change.operations] : [deferred(target, plan)],
      removals,
      problem: judged.find(({ problem }) => problem)?.problem ?? (refusal && successorProblem(scope, target, refusal)),
    };
  };
  return settleAll(changes.map(planMove));
}

/** Whether a `KubeObject`'s outputs lack the load balancer address that its object has by now. */
export function hasNewAddress(state: State, [change]: readonly ObjectChange[]): boolean {
  const addressOf = (object: KubeDocument | undefined) => dig(object, "status", "loadBalancer", "ingress");
  const address = addressOf(change?.live);
  return (
    state.live !== undefined && address !== undefined && !change?.plan.held && !equal(address, addressOf(state.live))
  );
}
