// Sorts what the graph says would go with a write into what the gate needs to know.
import { stubOf } from "../../graph/graph";
import type { Unread, Write } from "../../graph/graph";
import {
  CLAIM,
  controllerOf,
  holds,
  isClaim,
  isContainerKind,
  isRoutine,
  isVolume,
  ownerRefsOf,
} from "../../graph/owners";
import { runsOnce } from "../../kinds/completion";
import { holdsData, isBuiltin, isCrd, isNamespace, quirksOf } from "../../kinds/kinds";
import { UserError } from "../../model/errors";
import { dig } from "../../model/json";
import { FIELD_MANAGER } from "../../model/marks";
import { groupKind, keyOf, refOf } from "../../model/object";
import type { KubeDocument, Ref, Type } from "../../model/object";
import type { PublicRecord } from "../../model/state";
import { nameGlob } from "../../rules/name-glob";
import { isDestroy, mayBeAllowed } from "./gate";
import type { Loss } from "./gate";
import { isDropped, isOurs, obstacleOf } from "./standing";
import type { Surroundings } from "./standing";

export const NO_LOSS: Loss = { dependents: [], obstacles: [], unmanaged: [], data: [], unread: [] };

/** Of the built-in kinds only those that hold data are expected to own any. */
export const mayOwnData = (object: KubeDocument) => !isBuiltin(object) || holdsData(object);

/** What is planned or recorded inside these Namespaces and CRDs, and is not among the graph's objects. */
function unseenInside({ scope, graph, recorded }: Surroundings, containers: readonly KubeDocument[]): KubeDocument[] {
  if (containers.length === 0) return [];
  const isUnread = (ref: Ref) => graph.unread.some((type) => groupKind(type) === groupKind(ref));
  const records = [...recorded.values()].map(({ record }) => record.ref).filter(isUnread);
  return [...scope.stack.declarations().map(({ ref }) => ref), ...records]
    .filter((ref) => !graph.get(ref) && containers.some((container) => holds(container, ref)))
    .map(stubOf);
}

/** The kinds that could not be read, as far as something of value may be among them. */
function findUnread({ scope, cause, graph, inventory, recorded }: Surroundings, { before, after }: Write): string[] {
  const isKept = (kind: Type) =>
    [...recorded.values()].some(
      ({ record: { ref, retain }, resource }) =>
        groupKind(ref) === groupKind(kind) &&
        (ref.namespace === before.metadata.namespace || !before.metadata.namespace) &&
        (resource.protect || (scope.rules.for(ref).option("retain") ?? retain)),
    );
  // Whoever destroys a stack asks for its data to go, unless something keeps it.
  const mayKeepClaims = () =>
    !inventory ||
    scope.settings.rules.some(({ retain, match }) => retain && nameGlob(match?.kind ?? "*")(CLAIM.kind)) ||
    [...recorded.values()].some(({ record }) => isClaim(record.ref));
  const matters = (kind: Unread) => {
    if (isNamespace(before)) return holds(before, kind);
    if (kind.namespace !== before.metadata.namespace) return false;
    const isData = isClaim(kind) && mayOwnData(before) && !isClaim(before) && (!isDestroy(cause) || mayKeepClaims());
    return holds(before, kind) || isData || (isKept(kind) && !after);
  };
  // A server's error says nothing about the next attempt. One operator's broken API need not stop every delete, though.
  const failed = graph.unread.find((kind) => kind.failure && (isBuiltin(kind) || matters(kind)));
  if (failed) {
    throw new UserError(
      `Nothing was deleted, since ${groupKind(failed)} objects could not be listed to see what would go along: ${failed.failure}. Try again.`,
    );
  }
  const down = isNamespace(before) ? (graph.absent.unavailable ?? []) : [];
  return [
    ...new Set(graph.unread.filter(matters).map(groupKind)),
    ...down.map((api) => `the API ${api}, which is down`),
  ];
}

function wasAdopted(live: KubeDocument, record: PublicRecord | undefined): boolean {
  if (record?.adopted !== undefined) return record.adopted;
  // Earlier releases did not record it, but whoever made the object still owns some of it.
  const writers = live.metadata.managedFields?.filter(({ subresource }) => !subresource) ?? [];
  return writers.some(({ manager }) => manager !== FIELD_MANAGER);
}

/** A pod's ephemeral volume goes at every restart. A volume that nothing owns goes only with its claim. */
const isData = (object: KubeDocument) =>
  isClaim(object)
    ? controllerOf(object)?.kind !== "Pod"
    : (isVolume(object) || isNamespace(object)) && ownerRefsOf(object).length > 0;

/** Whether it is a claim, a workload or an instance that someone outside this stack put into the container. */
function isUnmanaged({ scope, cause, graph }: Surroundings, container: Container, object: KubeDocument): boolean {
  const owners = graph.ownersOf(object);
  if (isRoutine(object) || [object, ...owners].some((one) => isOurs(scope, one))) return false;
  // A destroy takes what the stack made, with the pods, Jobs and custom resources that were put there by hand.
  const takesMore = cause === "destroy" && !container.adopted;
  if (isClaim(object)) {
    // A StatefulSet leaves its claims behind. In a Namespace that we made, those of a deleted one were ours.
    const isLeftOver = object.metadata.managedFields?.some(
      ({ manager, fieldsV1 }) => manager === "kube-controller-manager" && dig(fieldsV1, "f:spec", "f:accessModes"),
    );
    return isData(object) && (container.adopted || !isLeftOver || owners.length > 0);
  }
  const { runsPods, startsJobs } = quirksOf(object);
  if (runsPods ?? startsJobs) return !takesMore || !runsOnce(object);
  return !takesMore && isCrd(container.live) && holds(container.live, object) && ownerRefsOf(object).length === 0;
}

interface Container {
  readonly live: KubeDocument;
  readonly adopted: boolean;
}

/** What Kubernetes would delete because of a write. It may be an update, such as of a StatefulSet's size. */
export function lostWith(around: Surroundings, write: Write): KubeDocument[] {
  const { graph } = around;
  return graph.lossOf(write, (object) => isDropped(around, object)).filter((object) => !graph.isOnItsWayOut(object));
}

export async function judgeLoss(
  around: Surroundings,
  write: Write,
  { lost, record }: { lost: readonly KubeDocument[]; record?: PublicRecord },
): Promise<Loss> {
  const { scope, cause, graph, leaving } = around;
  const containers = write.after ? [] : [write.before, ...lost].filter(isContainerKind);
  const obstacles = await Promise.all(
    [...lost, ...unseenInside(around, containers)]
      .filter((one) => one !== write.before)
      .map((one) => obstacleOf(around, one)),
  );
  const isLeaving = (object: KubeDocument) => object !== write.before && leaving.has(keyOf(refOf(object)));
  const others = lost
    .filter((object) => !isLeaving(object) && (isClaim(object) ? isData(object) : !isRoutine(object)))
    .sort((a, b) => Number(isClaim(b)) - Number(isClaim(a)));
  // What leaves from inside a container has a plan of its own, which names what it owns.
  const isNamedElsewhere = (object: KubeDocument) =>
    isContainerKind(write.before) &&
    graph.ownersOf(object).some((owner) => isLeaving(owner) && !isContainerKind(owner));
  const listed = others.filter((object) => isClaim(object) || !isNamedElsewhere(object));
  const guarded = others.filter(
    (object) => !mayBeAllowed(cause) || scope.rules.for(refOf(object)).option("allowDestroy") !== true,
  );
  const container = { live: write.before, adopted: wasAdopted(write.before, record) };
  const isSomeoneElses = (object: KubeDocument) =>
    containers.length > 0 && !graph.ownersOf(object).includes(write.before) && isUnmanaged(around, container, object);
  return {
    dependents: listed.map(refOf),
    obstacles: obstacles.filter((obstacle) => obstacle !== undefined),
    unmanaged: guarded.filter(isSomeoneElses).map(refOf),
    data: guarded.filter(isData).map(refOf),
    unread: findUnread(around, write),
  };
}
