// The one function that allows a delete, for a prune, a destroy, a replacement, a hook or a rollback. It asks nothing
// itself: it is given evidence, and what is not known counts against the delete.
import { isBuiltin } from "../../kinds/kinds";
import type { Known, Unknown } from "../../model/known";
import { uidOf } from "../../model/object";
import type { KubeDocument, Ref } from "../../model/object";
import type { Permit } from "../../model/permit";

/**
 * - `prune`: a resource that stays no longer declares the object.
 * - `rename`: its resource is gone, and another has taken its place without this object.
 * - `remove`: an up no longer has its resource.
 * - `destroy`: the stack is being destroyed.
 * - `rollback`: an up that failed has created it.
 * - `temporary`: it was made to be thrown away, as a hook's Job or a StatefulSet's pod is.
 */
export type RemovalCause = "prune" | "rename" | "remove" | "destroy" | "rollback" | "temporary";

/** What the server has said about a replacement. */
export interface ServerWord {
  /** The change cannot be made in place. */
  readonly immutable: Known<true>;
  /** It would accept the new object. */
  readonly successor: Known<true>;
}

export type Purpose =
  | { readonly cause: RemovalCause }
  | ({ readonly cause: "replace" } & ServerWord)
  /** A replacement of what is temporary. */
  | ({ readonly cause: "rerun" } & ServerWord)
  /** A replacement that leaves the object's pods and claims in place. */
  | ({ readonly cause: "recreate"; readonly savedCopy: KubeDocument } & ServerWord);

export type Cause = Purpose["cause"];

export const isTemporary = (cause: Cause) => cause === "temporary" || cause === "rerun";

/** `maybeChartCrds`: an earlier release did not record where a CRD came from, and there is no telling. */
export type Retention = "rule" | "helm" | "chartCrds" | "maybeChartCrds";

/** Why something that would go with the object must stay. */
export interface Obstacle {
  readonly ref: Ref;
  readonly reason: "declared" | "protected" | "held" | "retained" | "otherStack" | "otherDeployer";
  /** The resource, stack or deployer that has it. */
  readonly by?: string;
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
  readonly protect: boolean;
  readonly allowDestroy: boolean;
  readonly holdsData: boolean;
  readonly loss: Known<Loss>;
}

export type Refusal =
  | { readonly reason: "retained"; readonly by: Retention }
  | { readonly reason: "held" | "protected" | "operator" }
  | { readonly reason: "obstacle"; readonly obstacle: Obstacle }
  | { readonly reason: "unmanaged" | "data"; readonly refs: Ref[] }
  | { readonly reason: "unread"; readonly what: string[] }
  | { readonly reason: "rulesUnknown"; readonly because: string }
  /** Nothing speaks against it, but some evidence is missing. A preview shows the delete, and says so. */
  | { readonly reason: "unproven"; readonly because: string };

export type Decision =
  | { readonly permit: Permit; readonly refusal?: undefined }
  | { readonly permit?: undefined; readonly refusal: Refusal };

/** No destroy gets past the first of these, so it is the one to name. */
function gravest(obstacles: readonly Obstacle[]): Obstacle | undefined {
  const gravity = ({ reason, ref }: Obstacle) =>
    2 * Number(["declared", "protected", "held"].includes(reason)) + Number(ref.kind === "PersistentVolumeClaim");
  return obstacles.toSorted((a, b) => gravity(b) - gravity(a))[0];
}

function whatKeepsIt({ purpose: { cause }, retention, held }: Evidence): Refusal | undefined {
  // A hold blocks deletion in an up, not in a destroy. A pruned object stays managed until its hold is lifted.
  if (held && cause === "prune") return { reason: "held" };
  if (retention) return { reason: "retained", by: retention };
  return held && cause !== "destroy" ? { reason: "held" } : undefined;
}

function whatWouldBeLost(evidence: Evidence, loss: Loss | undefined): Refusal | undefined {
  const { ref, purpose, allowDestroy, holdsData, rules } = evidence;
  const { cause } = purpose;
  const obstacle = gravest(loss?.obstacles.filter(({ reason }) => !allowDestroy || reason !== "otherDeployer") ?? []);
  if (obstacle) return { reason: "obstacle", obstacle };
  // Removing a whole resource, or destroying the stack, is a request to delete its objects. Pulumi guards those.
  const isRequested = cause === "remove" || cause === "destroy" || isTemporary(cause);
  if (evidence.protect && !isRequested) return { reason: "protected" };
  // The `allowDestroy` of the last up may be a `retain` by now.
  if (!rules.known && !isTemporary(cause)) return { reason: "rulesUnknown", because: rules.because };
  if (allowDestroy) return undefined;

  if (loss?.unmanaged.length) return { reason: "unmanaged", refs: loss.unmanaged };
  if (!isRequested && cause !== "recreate") {
    if (holdsData || loss?.data.length) return { reason: "data", refs: loss?.data ?? [] };
    if (cause === "replace" && !isBuiltin(ref)) return { reason: "operator" };
  }
  return loss?.unread.length ? { reason: "unread", what: loss.unread } : undefined;
}

const unproven = ({ because }: Unknown): Decision => ({ refusal: { reason: "unproven", because } });

export function gate(evidence: Evidence): Decision {
  const { ref, purpose, live, unwanted, loss } = evidence;
  const refusal = whatKeepsIt(evidence) ?? whatWouldBeLost(evidence, loss.known ? loss.value : undefined);
  if (refusal) return { refusal };

  if (!live.known) return unproven(live);
  const serverWord = "successor" in purpose ? [purpose.immutable, purpose.successor] : [];
  for (const fact of [unwanted, loss, ...serverWord]) if (!fact.known) return unproven(fact);
  const savedCopy = purpose.cause === "recreate" ? purpose.savedCopy : undefined;
  return { permit: { ref, uid: uidOf(live.value), savedCopy } as Permit };
}
