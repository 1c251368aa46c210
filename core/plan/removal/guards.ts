// What keeps one object from being deleted: retention, protection, and the data that would go with it.
import { dump } from "js-yaml";
import { holdsData, isBuiltin, isCrd, isKeptByHelm } from "../../kinds/kinds";
import type { ApiError } from "../../kube/errors";
import { describeRef, refOf } from "../../model/object";
import type { KubeDocument, Ref } from "../../model/object";
import type { PublicRecord } from "../../model/state";
import { CLAIM, ownerRefsOf, WORKLOADS } from "./dependents";
import type { Dependents } from "./dependents";
import type { Scope } from "../scope";

/**
 * - `prune`: a resource that stays no longer declares the object.
 * - `rename`: its resource is gone, and another has taken over some of its objects but not this one.
 * - `remove`: an up no longer has its resource.
 * - `destroy`: the stack is being destroyed.
 * - `replace`: a change needs a new object.
 */
export type RemovalCause = "prune" | "rename" | "remove" | "destroy" | "replace";

export interface Candidate {
  readonly record: PublicRecord;
  /** As the server has it. */
  readonly ref: Ref;
  /** Absent if it could not be read. */
  readonly live?: KubeDocument;
  readonly unreadable?: ApiError;
}

export function wouldGo(cause: RemovalCause, ref: Ref): string {
  return `${describeRef(ref)} would be ${cause === "replace" ? "replaced" : "deleted"}`;
}

export function allowDestroyRule({ kind, namespace, name }: Ref): string {
  // Such a name as `123` or `true` is not a string in YAML.
  const match = dump({ kind, namespace, name }, { flowLevel: 0, lineWidth: -1 }).trim().slice(1, -1);
  return `add the rule { match: { ${match} }, allowDestroy: true } to kubesteady:rules`;
}

/** Undefined if there is no telling. */
async function isFromChartCrds({ stack, marks }: Scope, { ref, record }: Candidate): Promise<boolean | undefined> {
  if (!isCrd(ref) || record.keep !== undefined) return record.keep === true;
  // Earlier releases did not record it.
  return (await stack.chartCrds(marks.owner))?.includes(ref.name);
}

/** Why the object is abandoned and not deleted, if it is. */
export async function retentionOf(
  scope: Scope,
  cause: RemovalCause,
  candidate: Candidate,
): Promise<string | undefined> {
  const { ref, record, live } = candidate;
  const rule = scope.rules.for(ref).option("retain");
  const start = cause === "destroy" || cause === "remove" ? "Its resource is deleted." : "It is no longer declared.";
  const outcome = "and will not be managed any more.";
  if (rule ?? record.retain) return `${start} It is retained, ${outcome}`;
  if (rule === false) return undefined;
  const object = live ?? record.applied?.declared;
  if (object && isKeptByHelm(object)) return `${start} It is retained by helm.sh/resource-policy, ${outcome}`;
  const fromChart = await isFromChartCrds(scope, candidate);
  if (fromChart === false) return undefined;
  const reason = fromChart
    ? "as Helm keeps a chart's crds/"
    : "as it may be from a chart's crds/ and the stack's state could not be exported to tell";
  return `${start} It is retained, ${reason}, ${outcome}`;
}

export interface Loss {
  readonly dependents: Ref[];
  readonly notes: string[];
  readonly problem?: string;
  /** Names a retained object that would go with it, if nothing graver is in the way. */
  readonly holdsRetained?: string;
}

/** A cluster-scoped object may own these too. */
const CLUSTER_DATA = ["Namespace", "PersistentVolume"].map((kind) => ({ apiVersion: "v1", kind }));

export interface Owned {
  readonly owned: KubeDocument[];
  /** It is a custom resource, and whether it owns data could not be read. */
  readonly unknown: boolean;
}

export async function findOwned({ ref, live }: Candidate, dependents?: Dependents): Promise<Owned> {
  const custom = !isBuiltin(ref);
  if (!live || !dependents || (!custom && !ref.namespace)) return { owned: [], unknown: custom };
  const [data, workloads] = await Promise.all([
    dependents.ownedBy(live, ref.namespace ? [CLAIM] : [CLAIM, ...CLUSTER_DATA]),
    custom ? dependents.ownedBy(live, WORKLOADS) : undefined,
  ]);
  // A pod's ephemeral volume goes at every restart, and is no data.
  const lasting = data.objects.filter((object) => custom || !ownerRefsOf(object).some(({ kind }) => kind === "Pod"));
  return { owned: [...lasting, ...(workloads?.objects ?? [])], unknown: custom && data.unreadable.length > 0 };
}

/** What goes with the object, and whether the user has allowed that. */
export function checkLoss(scope: Scope, cause: RemovalCause, candidate: Candidate, { owned, unknown }: Owned): Loss {
  const { ref, live, record } = candidate;
  const rules = scope.rules.for(ref);
  const notes = unknown ? ["What it owns, which is deleted with it, could not be read."] : [];
  const loss = { dependents: owned.map(refOf), notes };
  const start = wouldGo(cause, ref);
  const refuse = (reason: string): Loss => ({ ...loss, problem: `${start}, and ${reason}` });

  const object = live ?? record.applied?.declared ?? { ...ref, metadata: { name: ref.name } };
  if (scope.rulesUnknown && [object, ...owned].some(holdsData) && !rules.option("allowDestroy")) {
    return refuse(
      "`pulumi config` failed, so a retain rule for its data may have been missed. Make that command work in the program's folder, or delete it with kubectl.",
    );
  }
  // Removing a whole resource, or destroying the stack, is a request to delete its objects. Pulumi guards those.
  if (cause === "remove" || cause === "destroy") return loss;
  if (scope.protect) return refuse("its resource is protected. Undo the change, or remove the protect option first.");
  if (cause === "replace" && rules.option("retain")) {
    return refuse("it is marked to be retained. Undo the change, or give it a new name.");
  }
  if (rules.option("allowDestroy")) return loss;

  const orRetain = cause === "replace" ? "" : "; to keep it unmanaged, use retain: true instead";
  const wayOut = `To allow that, ${allowDestroyRule(ref)}${orRetain}.`;
  const ownedData = owned.filter(holdsData).map((dependent) => describeRef(refOf(dependent)));
  if (ownedData.length > 0) return refuse(`the data it holds would be lost: ${ownedData.join(", ")}. ${wayOut}`);
  if (holdsData(object)) return refuse(`the data it holds would be lost. ${wayOut}`);
  if (isBuiltin(ref)) return loss;
  if (cause === "replace") return refuse(`its operator may delete what it stands for, data included. ${wayOut}`);
  // With no cluster to ask, the up decides.
  if (!unknown || !live) return loss;
  return refuse(
    `whether it owns PersistentVolumeClaims could not be read. Grant list on them; or ${allowDestroyRule(ref)}.`,
  );
}
