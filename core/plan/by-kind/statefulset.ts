// A StatefulSet's claim templates are immutable, yet changing them needs no restart, and its claims can often grow.
import { CLAIM, deletesClaims } from "../../graph/owners";
import { isStatefulSet, partitionOf } from "../../kinds/kinds";
import { parseQuantity } from "../../kinds/quantity";
import type { Cluster } from "../../kube/cluster";
import { about, catchApiError, isApiError } from "../../kube/errors";
import type { PatchOperation } from "../../model/change-set";
import { groupBy } from "../../model/group";
import { dig, equal, objectsIn } from "../../model/json";
import type { Json } from "../../model/json";
import { describeRef, refOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import type { ObjectPlan } from "../../model/plan";
import type { Scope, Target } from "../scope";

const templatesOf = (set: KubeDocument) => objectsIn(dig(set, "spec", "volumeClaimTemplates"));
const nameOf = (template: Json) => `${dig(template, "metadata", "name")}`;
const sizeOf = (claim: Json | undefined) => dig(claim, "spec", "resources", "requests", "storage");

/** Why the running pods of a StatefulSet cannot serve its successor, if they cannot. */
export function whyPodsGo(live: KubeDocument, next: KubeDocument): string | undefined {
  if (!isStatefulSet(live)) return undefined;
  const changed = ["selector", "serviceName"].find(
    (name) => !equal(dig(live, "spec", name) || "", dig(next, "spec", name) || ""),
  );
  if (changed) return `its ${changed} changes`;
  const added = templatesOf(next)
    .map(nameOf)
    .find((name) => !templatesOf(live).map(nameOf).includes(name));
  return added && "a running pod cannot get another claim";
}

export const canKeepPods = (live: KubeDocument, next: KubeDocument) => isStatefulSet(live) && !whyPodsGo(live, next);

/** The copy forgets which revision the pods below a partition are held at, and would give them the newest. */
export function partitionProblem(live: KubeDocument, next: KubeDocument): string | undefined {
  const midRollout = dig(live, "status", "currentRevision") !== dig(live, "status", "updateRevision");
  const changesPods = !equal(dig(live, "spec", "template"), dig(next, "spec", "template"));
  if (partitionOf(next) === 0 || !(midRollout || changesPods)) return undefined;
  return (
    `${describeRef(refOf(live))} has to be created again for this change, and would then forget the revision that its partition holds pods at. ` +
    "Make this change in an up of its own, when all its pods are on one revision."
  );
}

/** For a preview that may not ask by a dry run. */
async function whyClassRefuses(cluster: Cluster, claim: KubeDocument): Promise<string | undefined> {
  const name = dig(claim, "spec", "storageClassName");
  if (dig(claim, "status", "phase") !== "Bound") return "only a bound claim can grow";
  if (!name) return "a claim without a StorageClass cannot grow";
  const found = await catchApiError(
    cluster.get({ apiVersion: "storage.k8s.io/v1", kind: "StorageClass", name: `${name}` }),
  );
  if (isApiError(found) || found?.allowVolumeExpansion === true) return undefined;
  return `the StorageClass ${name} does not allow volume expansion`;
}

interface Resize {
  readonly name: string;
  /** What follows the names in a note. Claims with the same outcome share one. */
  readonly outcome: string;
  readonly expansion?: Pick<PatchOperation, "ref" | "body" | "preconditions">;
}

async function planResize(scope: Scope, cluster: Cluster, claim: KubeDocument, storage: Json): Promise<Resize[]> {
  const { name, uid } = claim.metadata;
  const [now, wanted] = [parseQuantity(sizeOf(claim)), parseQuantity(storage)];
  const stays = (why: string) => [{ name, outcome: `will stay at ${sizeOf(claim)}: ${why}` }];
  if (now === undefined || wanted === undefined) return [{ name, outcome: "may grow: the new size is not known yet" }];
  if (now >= wanted) return now === wanted ? [] : stays("a claim cannot shrink");

  const expansion = {
    ref: refOf(claim),
    preconditions: { uid },
    body: { spec: { resources: { requests: { storage } } } },
  };
  const grows = `will grow from ${sizeOf(claim)} to ${storage}`;
  const answer = await catchApiError(cluster.patch(expansion.ref, expansion.body, true));
  if (!isApiError(answer)) return [{ name, outcome: grows, expansion }];
  if (answer.code >= 500) throw about(expansion.ref, answer);
  const refusal = await whyClassRefuses(cluster, claim);
  if (refusal) return stays(refusal);
  if (!answer.denied) return stays(scope.stack.mask(answer.message));
  return scope.preview
    ? [{ name, outcome: `${grows}, if up may patch PersistentVolumeClaims and the StorageClass allows it` }]
    : stays("no permission to patch PersistentVolumeClaims");
}

export interface ClaimPlan {
  readonly notes: string[];
  /** The writes to the claims, as steps of the StatefulSet's plan. */
  expansionsFor(target: Target, plan: ObjectPlan): PatchOperation[];
}

const withNoExpansion = (notes: string[]): ClaimPlan => ({ notes, expansionsFor: () => [] });

/** What becomes of the existing claims when a StatefulSet is replaced. Nothing for any other kind. */
export async function planClaims(scope: Scope, live: KubeDocument, next: KubeDocument): Promise<ClaimPlan> {
  const formerOf = (template: Json) => templatesOf(live).find((former) => nameOf(former) === nameOf(template));
  const kept = isStatefulSet(live) ? templatesOf(next).filter(formerOf) : [];
  const resized = kept.filter(
    (template) => parseQuantity(sizeOf(template)) !== parseQuantity(sizeOf(formerOf(template))),
  );
  const changesOtherwise = (template: Json) =>
    [
      ["spec", "storageClassName"],
      ["spec", "accessModes"],
      ["metadata", "labels"],
      ["metadata", "annotations"],
    ].some((path) => !equal(dig(template, ...path), dig(formerOf(template), ...path)));
  const notes = kept.some(changesOtherwise)
    ? ["But for the size, a changed claim template applies to new claims only."]
    : [];
  if (deletesClaims(live, "whenDeleted") && !canKeepPods(live, next)) return withNoExpansion([]);
  if (resized.length === 0) return withNoExpansion(notes);

  const { name, namespace } = live.metadata;
  const cluster = scope.session?.cluster;
  const claims = cluster && (await catchApiError(cluster.list(CLAIM, { namespace })));
  if (isApiError(claims) && claims.code !== 403) throw about(refOf(live), claims);
  if (!cluster || !claims || isApiError(claims)) {
    const why = cluster ? "no permission to list PersistentVolumeClaims" : "the cluster is not known yet";
    return withNoExpansion([...notes, `Its claims are not resized: ${why}.`]);
  }
  // Also those of ordinals that were scaled away, since they are used again when the set scales up.
  const planned = resized.flatMap((template) =>
    claims
      .filter(
        ({ metadata }) =>
          !metadata.deletionTimestamp && metadata.name.replace(/-\d+$/, "-") === `${nameOf(template)}-${name}-`,
      )
      .map((claim) => planResize(scope, cluster, claim, sizeOf(template) ?? null)),
  );
  const resizes = (await Promise.all(planned)).flat();
  const outcomes = groupBy(resizes, ({ outcome }) => outcome).map(
    (group) =>
      `PersistentVolumeClaim${group.length > 1 ? "s" : ""} ${group.map((one) => one.name).join(", ")} ${group[0].outcome}.`,
  );
  return {
    notes: [...notes, ...outcomes],
    expansionsFor: ({ key }, plan) =>
      resizes.flatMap(({ expansion }) => (expansion ? { verb: "patch", key, plan, interim: true, ...expansion } : [])),
  };
}
