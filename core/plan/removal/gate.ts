// The one function that allows a delete, for a prune, a destroy, a replacement, a hook or a rollback. It asks nothing
// itself: it is given evidence, and what is not known counts against the delete.
import { isClaim } from "../../graph/owners";
import { isBuiltin, isStatefulSet } from "../../kinds/kinds";
import type { Known, Unknown } from "../../model/known";
import { uidOf } from "../../model/object";
import type { KubeDocument, Ref } from "../../model/object";
import type { Permit } from "../../model/permit";

/**
 * - `prune`: a resource that stays no longer declares the object.
 * - `rename`: its resource is gone, and another has taken its place without this object.
 * - `remove`: an up no longer has its resource.
 * - `destroy`: the stack is being destroyed.
 * - `partialDestroy`: a destroy names some resources.
 * - `rollback`: an up that failed has created it.
 * - `temporary`: it was made to be thrown away, as a hook's Job or a StatefulSet's pod is.
 */
export type RemovalCause = "prune" | "rename" | "remove" | "destroy" | "partialDestroy" | "rollback" | "temporary";

/** What the server has said about a replacement. */
export interface DryRunEvidence {
  /** The change cannot be made in place. */
  readonly immutable: Known<true>;
  /** It would accept the new object. */
  readonly successor: Known<true>;
}

export type Purpose =
  | { readonly cause: RemovalCause }
  /** The object stays, and becoming `after` makes Kubernetes delete something. */
  | { readonly cause: "update"; readonly after: KubeDocument }
  | ({ readonly cause: "replace" } & DryRunEvidence)
  /** A replacement of what is temporary. */
  | ({ readonly cause: "rerun" } & DryRunEvidence)
  /** A replacement that leaves the object's pods and claims in place. */
  | ({ readonly cause: "recreate"; readonly savedCopy: KubeDocument } & DryRunEvidence);

export type Cause = Purpose["cause"];

export const isTemporary = (cause: Cause) => cause === "temporary" || cause === "rerun";

export const isDestroy = (cause: Cause) => cause === "destroy" || cause === "partialDestroy";
/** Whether the user has asked for this write, so that an `allowDestroy` rule can be meant for it. */
export const mayBeAllowed = (cause: Cause) => cause !== "rollback" && !isTemporary(cause);

/** `maybeChartCrds`: an earlier release did not record where a CRD came from, and there is no telling. */
export type Retention = "rule" | "helm" | "chartCrds" | "maybeChartCrds";

/** Why something that would go with the object must stay. */
export interface Obstacle {
  readonly ref: Ref;
  /** `unexported`: another resource of the stack has it, and the state that says how could not be read. */
  readonly reason: "declared" | "protected" | "held" | "unexported" | "retained" | "otherStack" | "otherDeployer";
  /** The resource, stack or deployer that has it. */
  readonly by?: string;
}

/** A workload that stays needs the object, or something that would go with it. */
export interface Needed {
  readonly ref: Ref;
  readonly by: Ref;
  /** Only one of its old revisions does. */
  readonly past: boolean;
}

/** What Kubernetes deletes along with the object. */
export interface Loss {
  /** For the plan. */
  readonly dependents: Ref[];
  readonly obstacles: Obstacle[];
  /** The workloads, claims and custom resources that others have put into it. */
  readonly unmanaged: Ref[];
  /** The claims and volumes that it owns. */
  readonly data: Ref[];
  /** The kinds and APIs that could not be read, and that may hold any of these. */
  readonly unread: string[];
}

export interface Evidence {
  readonly ref: Ref;
  readonly purpose: Purpose;
  /** As the cluster that the state is about has it now. */
  readonly live: Known<KubeDocument>;
  /** No resource of the program can still be declaring it. */
  readonly unwanted: Known<true>;
  /** Today's rules have been read. */
  readonly rules: Known<true>;
  readonly retention?: Retention;
  readonly held: boolean;
  readonly needed?: Needed;
  readonly protect: boolean;
  readonly allowDestroy: boolean;
  readonly holdsData: boolean;
  readonly loss: Known<Loss>;
}

export type Refusal =
  | { readonly reason: "retained"; readonly by: Retention }
  | { readonly reason: "held" | "protected" | "operator" }
  | { readonly reason: "needed"; readonly needed: Needed }
  | { readonly reason: "obstacle"; readonly obstacle: Obstacle }
  | { readonly reason: "unmanaged" | "data"; readonly refs: Ref[] }
  | { readonly reason: "unread"; readonly what: string[] }
  | { readonly reason: "rulesUnknown"; readonly because: string }
  /** Nothing speaks against it, but some evidence is missing. A preview shows the delete, and says so. */
  | { readonly reason: "unproven"; readonly because: string };

export type Decision =
  | { readonly permit: Permit; readonly refusal?: undefined }
  | { readonly permit?: undefined; readonly refusal: Refusal };

/** An obstacle that a destroy cannot get past by leaving the container in place. */
export const blocksDestroy = ({ reason }: Obstacle) => ["declared", "protected", "held", "unexported"].includes(reason);

/** Reports first the obstacles that also block a destroy, and then claims. */
function gravest(obstacles: readonly Obstacle[]): Obstacle | undefined {
  const gravity = (obstacle: Obstacle) => 2 * Number(blocksDestroy(obstacle)) + Number(isClaim(obstacle.ref));
  return obstacles.toSorted((a, b) => gravity(b) - gravity(a))[0];
}

function whatKeepsIt({ purpose: { cause }, retention, held, needed }: Evidence): Refusal | undefined {
  // A hold blocks deletion in an up, not in a destroy. A pruned object stays managed until its hold is lifted.
  if (held && cause === "prune") return { reason: "held" };
  if (retention) return { reason: "retained", by: retention };
  if (held && cause !== "destroy") return { reason: "held" };
  return needed && { reason: "needed", needed };
}

function whatWouldBeLost(evidence: Evidence, loss: Loss | undefined): Refusal | undefined {
  const { ref, purpose, allowDestroy, holdsData, rules } = evidence;
  const { cause } = purpose;
  const obstacle = gravest(loss?.obstacles.filter(({ reason }) => !allowDestroy || reason !== "otherDeployer") ?? []);
  if (obstacle) return { reason: "obstacle", obstacle };
  // Pulumi itself refuses to remove or destroy a protected resource.
  const isRequested = isDestroy(cause) || isTemporary(cause);
  if (evidence.protect && !isRequested && cause !== "remove") return { reason: "protected" };
  // The `allowDestroy` of the last up may be a `retain` by now.
  if (!rules.known && !isTemporary(cause)) return { reason: "rulesUnknown", because: rules.because };
  if (allowDestroy) return undefined;

  // A StatefulSet's own `whenScaled: Delete` is a request too.
  if (cause === "update" && isStatefulSet(ref)) return undefined;
  if (loss?.unmanaged.length) return { reason: "unmanaged", refs: loss.unmanaged };
  if ((holdsData && !isRequested && cause !== "recreate") || (loss?.data.length && !isDestroy(cause))) {
    return { reason: "data", refs: loss?.data ?? [] };
  }
  if (cause === "replace" && !isBuiltin(ref)) return { reason: "operator" };
  return loss?.unread.length ? { reason: "unread", what: loss.unread } : undefined;
}

const unproven = ({ because }: Unknown): Decision => ({ refusal: { reason: "unproven", because } });

export function gate(evidence: Evidence): Decision {
  const { ref, purpose, live, unwanted, loss } = evidence;
  const refusal = whatKeepsIt(evidence) ?? whatWouldBeLost(evidence, loss.known ? loss.value : undefined);
  if (refusal) return { refusal };

  if (!live.known) return unproven(live);
  const dryRuns = "successor" in purpose ? [purpose.immutable, purpose.successor] : [];
  for (const fact of [unwanted, loss, ...dryRuns]) if (!fact.known) return unproven(fact);
  const savedCopy = purpose.cause === "recreate" ? purpose.savedCopy : undefined;
  return { permit: { ref, uid: uidOf(live.value), savedCopy } as Permit };
}
