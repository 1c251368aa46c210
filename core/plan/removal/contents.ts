// Kubernetes deletes a Namespace's contents, a CRD's instances and what an object owns, whoever they belong to.
import { definedKind, isCrd, isKeptByHelm, isNamespace, quirksOf } from "../../kinds/kinds";
import type { InventoryResource } from "../../model/inventory";
import { dig } from "../../model/json";
import { FIELD_MANAGER, isHeld, marksOf, writtenByUs } from "../../model/marks";
import { describeRef, groupKind, keyOf, refOf } from "../../model/object";
import type { KubeDocument, Ref } from "../../model/object";
import type { PublicRecord } from "../../model/state";
import { CLAIM, ownerRefsOf } from "./dependents";
import type { Dependents, Found } from "./dependents";
import { allowDestroyRule, retentionOf, wouldGo } from "./guards";
import type { Candidate, Loss, RemovalCause } from "./guards";
import type { Scope } from "../scope";

/** Why something inside must not go. */
interface Obstacle {
  readonly ref: Ref;
  readonly reason: "declared" | "protected" | "held" | "retained";
  readonly resource?: string;
}

const isClaim = (type: Ref | KubeDocument) => groupKind(type) === groupKind(CLAIM);

function explain({ reason, resource }: Obstacle): string {
  if (reason === "declared") return `which the resource "${resource}" still declares. Remove that too`;
  if (reason === "protected")
    return `which the protected resource "${resource}" holds. Unprotect and remove that first`;
  if (reason === "held") return "which is on hold. Remove its kubesteady/hold annotation";
  return "which is retained. Delete that by hand if it may go";
}

/** An object of another resource of the stack, which the running program has not declared. */
async function obstacleInResource(
  scope: Scope,
  resource: InventoryResource,
  record: PublicRecord,
): Promise<Obstacle | undefined> {
  const { ref } = record;
  if (scope.rules.for(ref).option("retain") ?? record.retain) return { ref, reason: "retained" };
  if (record.dropped) return undefined;
  if (resource.protect) return { ref, reason: "protected", resource: resource.name };
  return (await scope.stack.leavesOut(resource.owner))
    ? { ref, reason: "declared", resource: resource.name }
    : undefined;
}

/** An object that no resource records. One that we wrote was retained when its resource let go of it. */
function isRetainedLeftover({ rules, marks }: Scope, object: KubeDocument, owners: Set<string | undefined>): boolean {
  const own = rules.for(refOf(object));
  if (isClaim(object) && own.option("retain")) return true;
  const { stack, owner } = marksOf(object);
  const abandoned = stack === undefined || (stack === marks.stack && !owners.has(owner));
  const isHook = object.metadata.annotations?.["helm.sh/hook"] !== undefined;
  return writtenByUs(object) && abandoned && !isHook && (own.option("retain") === true || !own.option("allowDestroy"));
}

async function findObstacles(
  scope: Scope,
  cause: RemovalCause,
  found: Found,
  isInside: (ref: Ref) => boolean,
  leaving: Candidate[],
): Promise<Obstacle[]> {
  const { stack, marks } = scope;
  const obstacles = stack
    .declarations()
    .filter(({ ref }) => isInside(ref))
    .map(({ ref, resource }): Obstacle => ({ ref, reason: "declared", resource }));

  const listed = new Set(found.objects.map((object) => keyOf(refOf(object))));
  const unlisted = new Set(found.unreadable.map(groupKind));
  const mayExist = (ref: Ref) => isInside(ref) && (listed.has(keyOf(ref)) || unlisted.has(groupKind(ref)));
  const resources = (await stack.inventory())?.resources ?? [];
  const others = resources.filter(({ owner }) => owner !== marks.owner);
  const fromOthers = others.flatMap((resource) =>
    resource.records.filter(({ ref }) => mayExist(ref)).map((record) => obstacleInResource(scope, resource, record)),
  );
  obstacles.push(...(await Promise.all(fromOthers)).filter((obstacle) => obstacle !== undefined));
  for (const candidate of leaving.filter(({ ref }) => isInside(ref))) {
    if (await retentionOf(scope, cause, candidate)) obstacles.push({ ref: candidate.ref, reason: "retained" });
  }

  const owners = new Set([marks.owner, ...resources.map(({ owner }) => owner)]);
  for (const object of found.objects) {
    const ref = refOf(object);
    const isOurs = writtenByUs(object) && owners.has(marksOf(object).owner!);
    const keptByHelm = isOurs && isKeptByHelm(object) && scope.rules.for(ref).option("retain") !== false;
    if (isOurs && isHeld(object) && cause !== "destroy") obstacles.push({ ref, reason: "held" });
    else if (keptByHelm || (!isOurs && isRetainedLeftover(scope, object, owners)))
      obstacles.push({ ref, reason: "retained" });
  }
  return obstacles;
}

type Refusal = Pick<Loss, "problem" | "holdsRetained">;

/** Names the gravest obstacle: one that no destroy gets past, and then a claim. */
function refusalFor(cause: RemovalCause, ref: Ref, obstacles: readonly Obstacle[]): Refusal | undefined {
  const gravity = (obstacle: Obstacle) => 2 * Number(obstacle.reason !== "retained") + Number(isClaim(obstacle.ref));
  const [obstacle] = obstacles.toSorted((a, b) => gravity(b) - gravity(a));
  if (!obstacle) return undefined;
  const orRetain = cause === "replace" ? "undo the change" : `give ${describeRef(ref)} a retain rule`;
  return {
    holdsRetained: obstacle.reason === "retained" ? describeRef(obstacle.ref) : undefined,
    problem: `${wouldGo(cause, ref)}, and with it ${describeRef(obstacle.ref)}, ${explain(obstacle)}, or ${orRetain}.`,
  };
}

/** What an object owns goes with it, just as a Namespace's contents do. */
export async function checkOwned(
  scope: Scope,
  cause: RemovalCause,
  { ref }: Candidate,
  owned: KubeDocument[],
  leaving: Candidate[],
): Promise<Refusal | undefined> {
  if (owned.length === 0) return undefined;
  const keys = new Set(owned.map((object) => keyOf(refOf(object))));
  const isOwned = (other: Ref) => keys.has(keyOf(other));
  return refusalFor(
    cause,
    ref,
    await findObstacles(scope, cause, { objects: owned, unreadable: [] }, isOwned, leaving),
  );
}

function wasAdopted({ record, live }: Candidate): boolean {
  if (record.adopted !== undefined) return record.adopted;
  // Earlier releases did not record it, but whoever made the object still owns some of it.
  const writers = live?.metadata.managedFields?.filter(({ subresource }) => !subresource) ?? [];
  return writers.some(({ manager }) => manager !== FIELD_MANAGER);
}

/** Workloads, claims and custom resources that someone outside this stack put there. */
function findOthers({ marks }: Scope, container: Candidate, contents: KubeDocument[]): KubeDocument[] {
  const adopted = wasAdopted(container);
  return contents.filter((object) => {
    if (ownerRefsOf(object).length > 0 || (marksOf(object).stack === marks.stack && writtenByUs(object))) return false;
    if (isCrd(container.ref)) return true;
    // A StatefulSet leaves its claims behind. In a Namespace that we made, those of a deleted one were ours.
    const byController = object.metadata.managedFields?.some(
      ({ manager, fieldsV1 }) => manager === "kube-controller-manager" && dig(fieldsV1, "f:spec", "f:accessModes"),
    );
    if (isClaim(object)) return adopted || !byController;
    return quirksOf(object).runsPods === true || groupKind(object) === "CronJob.batch";
  });
}

/** What Kubernetes puts into every Namespace, or makes from other objects, tells a reader nothing. */
function isWorthListing(object: KubeDocument): boolean {
  const routine = ["ServiceAccount default", "ConfigMap kube-root-ca.crt"].includes(
    `${object.kind} ${object.metadata.name}`,
  );
  return isClaim(object) || (!routine && object.kind !== "Endpoints" && ownerRefsOf(object).length === 0);
}

/** `leaving` are the objects that are being removed along with the container. */
export async function checkContents(
  scope: Scope,
  cause: RemovalCause,
  container: Candidate,
  leaving: Candidate[],
  dependents?: Dependents,
): Promise<Loss> {
  const { ref, live } = container;
  if (!isNamespace(ref) && !isCrd(ref)) return { dependents: [], notes: [] };
  const unknown = "What is in it, which is deleted with it, could not all be read.";
  if (!live || !dependents) return { dependents: [], notes: [unknown] };

  const found = await dependents.contentsOf(live);
  const isInside = (other: Ref) => (isCrd(ref) ? groupKind(other) === definedKind(live) : other.namespace === ref.name);
  const leavingKeys = new Set(leaving.map((candidate) => keyOf(candidate.ref)));
  const listed = found.objects.filter((object) => isWorthListing(object) && !leavingKeys.has(keyOf(refOf(object))));
  const claimsFirst = listed.toSorted((a, b) => Number(isClaim(b)) - Number(isClaim(a)));
  const contents = { dependents: claimsFirst.map(refOf), notes: found.unreadable.length > 0 ? [unknown] : [] };
  const start = wouldGo(cause, ref);

  const blocked = refusalFor(cause, ref, await findObstacles(scope, cause, found, isInside, leaving));
  if (blocked) return { ...contents, ...blocked };

  // A destroy takes what the stack made, with whatever was put there since.
  const adopted = wasAdopted(container);
  if (scope.rules.for(ref).option("allowDestroy") || (cause === "destroy" && !adopted)) return contents;
  const wayOut = `To allow that, ${allowDestroyRule(ref)}; to keep it unmanaged, use retain: true instead.`;
  const others = findOthers(scope, container, claimsFirst).map((object) => describeRef(refOf(object)));
  if (others.length > 0) {
    const more = others.length > 3 ? ` and ${others.length - 3} more` : "";
    return {
      ...contents,
      problem: `${start}, and with it what this stack does not manage: ${others.slice(0, 3).join(", ")}${more}. ${wayOut}`,
    };
  }
  const blind = adopted && found.unreadable.some((type) => isCrd(ref) || isClaim({ ...type, name: "" }));
  return blind
    ? { ...contents, problem: `${start}, and what others have in it could not be read. ${wayOut}` }
    : contents;
}
