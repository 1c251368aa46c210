// What is special about Services and Ingresses: ports that only one of them can have, and addresses that come late.
import { isApiError } from "../../kube/errors";
import type { Reading } from "../../kube/reader";
import { isPortTaken } from "../../kube/write";
import { isWrite } from "../../model/change-set";
import type { Operation } from "../../model/change-set";
import { settleAll } from "../../model/errors";
import { dig, equal, objectsIn } from "../../model/json";
import { describeRef, groupKind, keyOf } from "../../model/object";
import type { KubeDocument, Type } from "../../model/object";
import { withNote } from "../../model/plan";
import type { PublicRecord, State } from "../../model/state";
import { dryRun, inconclusive, objectProblem } from "../object/dry-run";
import { createOperation } from "../object/operations";
import { planRemovals } from "../removal/plan";
import { isOnline } from "../scope";
import type { ObjectChange, OnlineScope, Scope } from "../scope";

const isService = (type: Type) => groupKind(type) === "Service";

/** What a Service has, or asks for, that no other can have at the same time. */
function allocationsOf({ spec }: KubeDocument): string[] {
  const ports = [...objectsIn(dig(spec, "ports")).map(({ nodePort }) => nodePort), dig(spec, "healthCheckNodePort")];
  const addresses = [dig(spec, "clusterIP"), dig(spec, "clusterIPs")].flat().filter((one) => one && one !== "None");
  return [...ports.filter(Boolean).map((port) => `node port ${port}`), ...addresses.map((one) => `cluster IP ${one}`)];
}

/** The server stops at a taken port, so the rest of the manifest is checked without it, before anything is deleted. */
async function problemBesidesPorts(scope: OnlineScope, { target, plan }: ObjectChange): Promise<string | undefined> {
  const create = createOperation(scope, target, plan);
  const ports = objectsIn(dig(create.body, "spec", "ports")).map((port) => ({ ...port, nodePort: undefined }));
  const unallocated = { ports, healthCheckNodePort: undefined, clusterIP: undefined, clusterIPs: undefined };
  const body = { ...create.body, spec: { ...(create.body.spec as object), ...unallocated } };
  const { answer } = await dryRun(scope, { ...create, body, literal: true });
  const isFine = !isApiError(answer) || answer.code === 409 || isPortTaken(answer) || inconclusive(answer);
  return isFine ? undefined : objectProblem(scope, target, answer);
}

/** The Services that go at the end of this up, and the scope that may delete them. */
async function findLeaving(scope: OnlineScope, dropped: readonly PublicRecord[]) {
  const former = await scope.previousResource?.();
  const records = (former?.records ?? dropped).filter(({ ref }) => isService(ref));
  const readings = await scope.session.reader.read(
    records.map(({ ref }) => ref),
    scope.marks.stack,
  );
  const owner = former?.owner ?? scope.marks.owner;
  return { records, readings, remover: { ...scope, marks: { ...scope.marks, owner } } };
}

const isLive = (reading: Reading): reading is KubeDocument => reading !== undefined && !isApiError(reading);

/** Deletes come last, but a Service that hands its node port or cluster IP to another has to go first. */
export async function withMovedPorts(
  scope: Scope,
  changes: ObjectChange[],
  dropped: readonly PublicRecord[],
): Promise<ObjectChange[]> {
  const wantsOf = ({ target, operations }: ObjectChange) =>
    isService(target.ref) && operations.some(isWrite) ? allocationsOf(target.normalized.manifest) : [];
  if (!isOnline(scope) || !changes.some((change) => wantsOf(change).length > 0)) return changes;
  const { records, readings, remover } = await findLeaving(scope, dropped);

  const planMove = async (change: ObjectChange): Promise<ObjectChange> => {
    const neededOf = ({ ref }: Pick<PublicRecord, "ref">) => {
      const live = readings.get(keyOf(ref));
      return isLive(live) ? allocationsOf(live).find((one) => wantsOf(change).includes(one)) : undefined;
    };
    const holders = records.filter(neededOf);
    if (holders.length === 0 || (change.problem && !change.portTaken)) return change;
    const removal = await planRemovals(remover, "prune", holders, readings);
    const deleted = removal.plans.filter(({ action }) => action === "delete");
    if (deleted.length === 0) return change;

    const notes = deleted.map((ref) => `${describeRef(ref)} is deleted first, to free its ${neededOf({ ref })}.`);
    const unverified = /already allocated/.test(change.plan.unverified ?? "") ? undefined : change.plan.unverified;
    const plan = withNote({ ...change.plan, unverified }, ...notes);
    // A load balancer's finalizer may keep the port for a while, so the wait does not depend on the `wait` setting.
    const deletes = removal.waves.flat().flatMap((operation): Operation[] => {
      if (operation.verb !== "delete") return [];
      const { uid } = operation.preconditions;
      return [operation, { ...operation, verb: "wait", until: "gone", uid, timeout: scope.settings.timeout }];
    });
    return {
      ...change,
      plan,
      operations: [...deletes, ...change.operations.map((operation) => ({ ...operation, plan }))],
      removals: deleted,
      problem: removal.problems[0] ?? (await problemBesidesPorts(scope, change)),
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
