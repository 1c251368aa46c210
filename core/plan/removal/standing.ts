// Whose an object is, and whether it must stay, when it is not the one that is written.
import type { Graph } from "../../graph/graph";
import type { PlannedUse } from "../../graph/needs";
import { isClaim, isRoutine, ownerRefsOf } from "../../graph/owners";
import { runsOnce } from "../../kinds/completion";
import { deployerOf, isKeptByHelm } from "../../kinds/kinds";
import type { InventoryResource, StackInventory } from "../../model/inventory";
import { FIELD_MANAGER, isHeld, marksOf, writtenByUs } from "../../model/marks";
import { keyOf, refOf } from "../../model/object";
import type { KubeDocument, Ref } from "../../model/object";
import { hookEvents } from "../../model/release";
import type { PublicRecord } from "../../model/state";
import { RuleSet } from "../../rules/rules";
import type { Scope } from "../scope";
import type { Cause, Obstacle, Retention } from "./gate";

/** An object that goes before the gate together with others. */
export interface Leaving {
  readonly retention?: Retention;
  /** The gate has refused it. */
  readonly stays?: boolean;
}

/** What the gate's evidence is taken from. */
export interface Surroundings {
  readonly scope: Scope;
  readonly cause: Cause;
  readonly graph: Graph;
  /** Absent if the stack's state cannot be read. */
  readonly inventory?: StackInventory;
  /** By key, the stack's record of each object, with the resource that has it. */
  readonly recorded: ReadonlyMap<string, { resource: InventoryResource; record: PublicRecord }>;
  /** By key. */
  readonly leaving: ReadonlyMap<string, Leaving>;
  readonly planned: readonly PlannedUse[];
}

export const isOurs = ({ marks, formerStack }: Scope, object: KubeDocument) =>
  writtenByUs(object) && [marks.stack, formerStack ?? marks.stack].includes(marksOf(object).stack ?? "");

/** A rule for a whole stack or namespace is not meant for what others put there, nor for the Jobs of its hooks. */
export function isRetainedByName({ settings }: Scope, ref: Ref): boolean {
  const rules = settings.rules.filter(({ match, retain }) => retain !== undefined && (match?.kind ?? match?.name));
  return rules.length > 0 && new RuleSet({ ...settings, rules }).for(ref).option("retain") === true;
}

/** A stack has let go of it. To have patched it, as when a claim grew, is not to have had it. */
function wasAbandoned(object: KubeDocument): boolean {
  const { stack, stackName } = marksOf(object);
  const wasApplied = object.metadata.managedFields?.some(
    ({ manager, operation }) => manager === FIELD_MANAGER && operation === "Apply",
  );
  return stack === undefined && (wasApplied || (stackName !== undefined && writtenByUs(object)));
}

/** For an object that no resource of the stack has. */
function obstacleOfUnrecorded(around: Surroundings, object: KubeDocument): Omit<Obstacle, "ref"> | undefined {
  const { scope, graph, inventory } = around;
  const [ref, { stack, stackName, owner }] = [refOf(object), marksOf(object)];
  const rules = scope.rules.for(ref);
  const isHook = hookEvents(object) !== undefined;
  const isMeant = isClaim(ref) || (writtenByUs(object) && !runsOnce(ref)) || isRetainedByName(scope, ref);
  if (rules.option("retain") && isMeant) return { reason: "retained" };
  // What a hook leaves behind, nobody manages.
  if (isHook) return undefined;
  if (isOurs(scope, object)) return inventory || owner === scope.marks.owner ? undefined : { reason: "unexported" };
  if (stack !== undefined && writtenByUs(object)) return { reason: "otherStack", by: stackName ?? stack };
  if (wasAbandoned(object)) return rules.option("allowDestroy") ? undefined : { reason: "retained" };
  // Controllers copy labels and annotations to what they make.
  const isCopy = ownerRefsOf(object).length > 0 || graph.ownersOf(object).length > 0;
  const isPulumiKubernetes = inventory?.pulumiKubernetes.some((one) => keyOf(one) === keyOf(ref));
  const deployer = isCopy || isPulumiKubernetes ? undefined : deployerOf(object);
  return deployer ? { reason: "otherDeployer", by: deployer } : undefined;
}

/** Why the object may not go along with another, if it may not. */
export async function obstacleOf(around: Surroundings, object: KubeDocument): Promise<Obstacle | undefined> {
  const { scope, cause, recorded, leaving } = around;
  const ref = refOf(object);
  const [own, declaration] = [leaving.get(keyOf(ref)), scope.stack.declarationOf(ref)];
  if (own?.retention) return { ref, reason: "retained" };
  // The program still declares all that a rollback deletes, and what the up never got to.
  const isWanted = cause !== "rollback" || (own ? own.stays : object.metadata.uid !== undefined);
  if (declaration && isWanted) return { ref, reason: "declared", by: declaration.resource };
  if (isRoutine(object)) return undefined;
  if (isHeld(object) && cause !== "destroy") return { ref, reason: "held" };
  if (own || declaration) return undefined;

  const rule = scope.rules.for(ref).option("retain");
  if (isOurs(scope, object) && isKeptByHelm(object) && rule !== false) return { ref, reason: "retained" };
  // A record counts while the object bears it out, or cannot be read.
  const { resource, record } =
    (isOurs(scope, object) || !object.metadata.uid ? recorded.get(keyOf(ref)) : undefined) ?? {};
  if (!resource || !record) {
    const obstacle = obstacleOfUnrecorded(around, object);
    return obstacle && { ref, ...obstacle };
  }
  if (rule ?? record.retain) return { ref, reason: "retained" };
  if (record.dropped || resource.owner === scope.marks.owner) return undefined;
  if (resource.protect) return { ref, reason: "protected", by: resource.name };
  return (await scope.stack.leavesOut(resource.owner)) ? { ref, reason: "declared", by: resource.name } : undefined;
}

/** Whether the stack has let go of it, so that this run may delete it. */
export function isDropped({ scope, cause, leaving }: Surroundings, object: KubeDocument): boolean {
  const own = leaving.get(keyOf(refOf(object)));
  if (own) return !own.stays && !own.retention;
  // After a failure nothing is pruned.
  return (
    cause !== "rollback" && isOurs(scope, object) && !hookEvents(object) && !scope.stack.declarationOf(refOf(object))
  );
}
