// Of what would go along with an object: what must stay, and why.
import { isClaim, ownerRefsOf } from "../../graph/owners";
import { deployerOf, isKeptByHelm } from "../../kinds/kinds";
import type { InventoryResource } from "../../model/inventory";
import { isHeld, marksOf, writtenByUs } from "../../model/marks";
import { groupKind, keyOf, refOf } from "../../model/object";
import type { KubeDocument, Ref } from "../../model/object";
import { hookEvents } from "../../model/release";
import type { PublicRecord } from "../../model/state";
import type { Scope } from "../scope";
import type { Found } from "./dependents";
import type { Cause, Obstacle, Retention } from "./gate";

export interface Removal {
  readonly scope: Scope;
  readonly cause: Cause;
  /** The objects that the resource gives up together. */
  readonly leaving: readonly { readonly ref: Ref; readonly retention?: Retention }[];
}

/** For an object of another resource of the stack, which the running program has not declared. */
async function recordedObstacle(scope: Scope, resource: InventoryResource, record: PublicRecord): Promise<Obstacle[]> {
  const { ref } = record;
  if (scope.rules.for(ref).option("retain") ?? record.retain) return [{ ref, reason: "retained" }];
  if (record.dropped) return [];
  if (resource.protect) return [{ ref, reason: "protected", by: resource.name }];
  return (await scope.stack.leavesOut(resource.owner)) ? [{ ref, reason: "declared", by: resource.name }] : [];
}

function ownObstacle({ scope, cause }: Removal, object: KubeDocument): Obstacle | undefined {
  const ref = refOf(object);
  if (isHeld(object) && cause !== "destroy") return { ref, reason: "held" };
  const isKept = scope.rules.for(ref).option("retain") ?? isKeptByHelm(object);
  // Records tell about the rest. A hook has none, and a rule for all that is in a Namespace is not meant for it.
  const isUnrecorded = hookEvents(object) !== undefined && !["Job", "Pod"].includes(ref.kind);
  return isKept && (isKeptByHelm(object) || isUnrecorded) ? { ref, reason: "retained" } : undefined;
}

/** For an object that no resource of this stack has. */
function foreignObstacle({ scope }: Removal, object: KubeDocument, isLegacy: boolean): Obstacle | undefined {
  const ref = refOf(object);
  const own = scope.rules.for(ref);
  const { stack, stackName } = marksOf(object);
  if (isClaim(object) && own.option("retain")) return { ref, reason: "retained" };
  // What a hook leaves behind, nobody manages.
  if (hookEvents(object)) return undefined;
  if (writtenByUs(object)) {
    if (stack !== undefined && stack !== scope.marks.stack)
      return { ref, reason: "otherStack", by: stackName ?? stack };
    // It was retained when its resource let go of it.
    return own.option("retain") || !own.option("allowDestroy") ? { ref, reason: "retained" } : undefined;
  }
  // Controllers copy labels and annotations to what they make.
  const isCopy = ownerRefsOf(object).length > 0 || object.kind === "Endpoints";
  const deployer = isCopy || isLegacy ? undefined : deployerOf(object);
  return deployer ? { ref, reason: "otherDeployer", by: deployer } : undefined;
}

export async function findObstacles(
  removal: Removal,
  found: Found,
  isInside: (ref: Ref) => boolean,
): Promise<Obstacle[]> {
  const { scope, cause, leaving } = removal;
  const { stack, marks } = scope;
  const listed = new Set(found.objects.map((object) => keyOf(refOf(object))));
  // The program still declares all that a rollback deletes, and what the up never got to.
  const leavingKeys = new Set(leaving.map(({ ref }) => keyOf(ref)));
  const isWanted = (ref: Ref) => cause !== "rollback" || (listed.has(keyOf(ref)) && !leavingKeys.has(keyOf(ref)));
  const declared = stack
    .declarations()
    .filter(({ ref }) => isInside(ref) && isWanted(ref))
    .map(({ ref, resource }): Obstacle => ({ ref, reason: "declared", by: resource }));
  const retained = leaving
    .filter(({ ref, retention }) => retention && isInside(ref))
    .map(({ ref }): Obstacle => ({ ref, reason: "retained" }));

  const unlisted = new Set(found.unreadable.map(groupKind));
  const mayExist = (ref: Ref) => isInside(ref) && (listed.has(keyOf(ref)) || unlisted.has(groupKind(ref)));
  const { resources = [], legacy = [] } = (await stack.inventory()) ?? {};
  const recorded = resources
    .filter(({ owner }) => owner !== marks.owner)
    .flatMap((resource) =>
      resource.records.filter(({ ref }) => mayExist(ref)).map((record) => recordedObstacle(scope, resource, record)),
    );

  const owners = new Set<string | undefined>([marks.owner, ...resources.map(({ owner }) => owner)]);
  const legacyKeys = new Set(legacy.map(keyOf));
  const live = found.objects.flatMap((object) => {
    const isOurs = writtenByUs(object) && owners.has(marksOf(object).owner);
    const isLegacy = legacyKeys.has(keyOf(refOf(object)));
    return (isOurs ? ownObstacle(removal, object) : foreignObstacle(removal, object, isLegacy)) ?? [];
  });
  return [...declared, ...(await Promise.all(recorded)).flat(), ...retained, ...live];
}
