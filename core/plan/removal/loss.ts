// Kubernetes deletes a Namespace's contents, a CRD's instances and what an object owns, whoever they belong to.
import { CLAIM, isClaim, ownerRefsOf } from "../../graph/owners";
import { WORKLOADS } from "../../graph/read";
import { definedKind, holdsData, isBuiltin, isCrd, isNamespace, quirksOf } from "../../kinds/kinds";
import { dig } from "../../model/json";
import { FIELD_MANAGER, marksOf, writtenByUs } from "../../model/marks";
import { groupKind, keyOf, refOf } from "../../model/object";
import type { KubeDocument, Ref } from "../../model/object";
import type { PublicRecord } from "../../model/state";
import { nameGlob } from "../../rules/name-glob";
import type { Scope } from "../scope";
import type { Dependents } from "./dependents";
import type { Loss } from "./gate";
import { findObstacles } from "./obstacles";
import type { Removal } from "./obstacles";

export const NO_LOSS: Loss = { dependents: [], obstacles: [], unmanaged: [], data: [], unread: [] };

interface Search extends Removal {
  readonly dependents: Dependents;
}

/** A cluster-scoped object may own these too. */
const CLUSTER_DATA = ["Namespace", "PersistentVolume"].map((kind) => ({ apiVersion: "v1", kind }));

async function mayKeepClaims({ settings, stack }: Scope): Promise<boolean> {
  const byRule = settings.rules.some(({ retain, match }) => retain && nameGlob(match?.kind ?? "*")(CLAIM.kind));
  const recorded = (await stack.inventory())?.resources.flatMap(({ records }) => records) ?? [];
  return byRule || [...recorded, ...stack.declarations()].some(({ ref }) => isClaim(ref));
}

/**
 * Whether it matters that claims cannot be listed, as under the documented role. Of the built-in kinds only a
 * StatefulSet owns any, and says so. Whoever removes a whole resource asks for its data to go, unless something keeps it.
 */
async function needsClaims({ scope, cause }: Search, live: KubeDocument): Promise<boolean> {
  if (isBuiltin(live) && !holdsData(live)) return false;
  return (cause !== "remove" && cause !== "destroy") || mayKeepClaims(scope);
}

async function findOwned(search: Search, ref: Ref, live: KubeDocument): Promise<Loss> {
  const { dependents } = search;
  const custom = !isBuiltin(ref);
  if (!custom && !ref.namespace) return NO_LOSS;
  const [data, workloads] = await Promise.all([
    dependents.ownedBy(live, ref.namespace ? [CLAIM] : [CLAIM, ...CLUSTER_DATA]),
    custom ? dependents.ownedBy(live, WORKLOADS) : undefined,
  ]);
  // A pod's ephemeral volume goes at every restart, and is no data.
  const lasting = data.objects.filter((object) => custom || !ownerRefsOf(object).some(({ kind }) => kind === "Pod"));
  const objects = [...lasting, ...(workloads?.objects ?? [])];
  const keys = new Set(objects.map((object) => keyOf(refOf(object))));
  const isOwned = (other: Ref) => keys.has(keyOf(other));
  return {
    dependents: objects.map(refOf),
    obstacles: objects.length > 0 ? await findObstacles(search, { objects, unreadable: [] }, isOwned) : [],
    unmanaged: [],
    data: lasting.map(refOf),
    unread: data.unreadable.length > 0 && (await needsClaims(search, live)) ? data.unreadable.map(groupKind) : [],
  };
}

function wasAdopted(live: KubeDocument, record: PublicRecord | undefined): boolean {
  if (record?.adopted !== undefined) return record.adopted;
  // Earlier releases did not record it, but whoever made the object still owns some of it.
  const writers = live.metadata.managedFields?.filter(({ subresource }) => !subresource) ?? [];
  return writers.some(({ manager }) => manager !== FIELD_MANAGER);
}

/** Whether it is a workload, a claim or an instance that someone outside this stack put there. */
function isUnmanaged({ marks }: Scope, container: Ref, adopted: boolean, object: KubeDocument): boolean {
  if (ownerRefsOf(object).length > 0 || (marksOf(object).stack === marks.stack && writtenByUs(object))) return false;
  if (isCrd(container)) return true;
  // A StatefulSet leaves its claims behind. In a Namespace that we made, those of a deleted one were ours.
  const byController = object.metadata.managedFields?.some(
    ({ manager, fieldsV1 }) => manager === "kube-controller-manager" && dig(fieldsV1, "f:spec", "f:accessModes"),
  );
  if (isClaim(object)) return adopted || !byController;
  const isHook = writtenByUs(object) && object.metadata.annotations?.["helm.sh/hook"] !== undefined;
  const { runsPods, startsJobs } = quirksOf(object);
  return !isHook && (runsPods ?? startsJobs ?? false);
}

/** What Kubernetes puts into every Namespace, or makes from other objects, tells a reader nothing. */
function isWorthListing(object: KubeDocument): boolean {
  const routine = ["ServiceAccount default", "ConfigMap kube-root-ca.crt"].includes(
    `${object.kind} ${object.metadata.name}`,
  );
  return isClaim(object) || (!routine && object.kind !== "Endpoints" && ownerRefsOf(object).length === 0);
}

async function findContents(search: Search, ref: Ref, live: KubeDocument, record?: PublicRecord): Promise<Loss> {
  const { scope, cause, dependents, leaving } = search;
  const found = await dependents.contentsOf(live);
  const isInside = (other: Ref) => (isCrd(ref) ? groupKind(other) === definedKind(live) : other.namespace === ref.name);
  const leavingKeys = new Set(leaving.map((candidate) => keyOf(candidate.ref)));
  const listed = found.objects
    .filter((object) => isWorthListing(object) && !leavingKeys.has(keyOf(refOf(object))))
    .sort((a, b) => Number(isClaim(b)) - Number(isClaim(a)));
  const adopted = wasAdopted(live, record);
  // A destroy takes what the stack made, with whatever was put there by hand.
  const takesAll = cause === "destroy" && !adopted;
  return {
    dependents: listed.map(refOf),
    obstacles: await findObstacles(search, found, isInside),
    unmanaged: takesAll ? [] : listed.filter((object) => isUnmanaged(scope, ref, adopted, object)).map(refOf),
    data: [],
    unread: [
      ...found.unreadable.map(groupKind),
      ...(found.unavailable ?? []).map((api) => `the API ${api}, which is down`),
    ],
  };
}

export function findLoss(search: Search, ref: Ref, live: KubeDocument, record?: PublicRecord): Promise<Loss> {
  return isNamespace(ref) || isCrd(ref) ? findContents(search, ref, live, record) : findOwned(search, ref, live);
}
