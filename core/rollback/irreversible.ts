// The changes that a rollback does not undo.
import { deletesClaims, ordinalsOf } from "../graph/owners";
import { endOf } from "../kinds/completion";
import { holdsData, isBuiltin, isCrd, isJob, isStatefulSet, quirksOf } from "../kinds/kinds";
import { parseQuantity } from "../kinds/quantity";
import { dig, objectsIn, valueAt } from "../model/json";
import type { Pointer } from "../model/json";
import { changedLeaves } from "../model/leaves";
import type { KubeDocument } from "../model/object";
import type { ObjectPlan } from "../model/plan";
import { canKeepPods } from "../plan/by-kind/statefulset";

export interface Irreversible {
  /** Completes "It cannot be rolled back: …". */
  readonly reason: string;
  /** The fields that stay as they are written, while the rest goes back. Absent if the whole object stays. */
  readonly stays?: Pointer[];
}

/** Operators spell it as a claim does, or as `storage.size`. */
const isVolumeSize = (pointer: Pointer) => /(^|,)storage$|(storage|volume|persistence)\w*,size$/i.test(pointer.join());

function grownVolumes(before: KubeDocument, after: KubeDocument): Pointer[] {
  if (isBuiltin(before) && !quirksOf(before).holdsData && !isStatefulSet(before)) return [];
  const grown = changedLeaves({ spec: after.spec }, { spec: before.spec })
    .filter(({ pointer }) => isVolumeSize(pointer))
    .filter(({ pointer, value }) => (parseQuantity(value) ?? 0) > (parseQuantity(valueAt(before, pointer)) ?? Infinity))
    .map(({ pointer }) => pointer);
  if (!isStatefulSet(before)) return grown;
  // Any other change of them would take one more recreation.
  return grown.some((pointer) => pointer[1] === "volumeClaimTemplates") ? [["spec", "volumeClaimTemplates"]] : [];
}

function addsVersion(before: KubeDocument, after: KubeDocument): boolean {
  const names = (crd: KubeDocument) => objectsIn(dig(crd, "spec", "versions")).map(({ name }) => name);
  return isCrd(before) && names(after).some((name) => !names(before).includes(name));
}

function ofScaling(before: KubeDocument, after: KubeDocument): Irreversible[] {
  const hasMore = (a: KubeDocument, b: KubeDocument) =>
    ordinalsOf(a).some((ordinal) => !ordinalsOf(b).includes(ordinal));
  if (!deletesClaims(before, "whenScaled") && !deletesClaims(after, "whenScaled")) return [];
  const stays = ["replicas", "ordinals"].map((name) => ["spec", name]);
  if (hasMore(after, before)) return [{ reason: "scaling back would delete the new replicas' claims", stays }];
  const loses = hasMore(before, after) && deletesClaims(after, "whenScaled");
  return loses ? [{ reason: "the claims of the replicas that it gives up are deleted", stays: [] }] : [];
}

export function findIrreversible(
  plan: ObjectPlan,
  before: KubeDocument,
  after: KubeDocument,
): Irreversible | undefined {
  if (plan.action === "replace" && !canKeepPods(before, after)) {
    if (isJob(before) || endOf(before)) return { reason: `the old ${before.kind} would run again` };
    if (holdsData(before) || !isBuiltin(before) || plan.dependents)
      return { reason: "what the old object holds is deleted with it" };
  }
  const grown = grownVolumes(before, after);
  const found = [...ofScaling(before, after)];
  if (grown.length > 0) found.push({ reason: "a volume cannot shrink", stays: grown });
  if (addsVersion(before, after)) {
    const stays = ["versions", "conversion"].map((name) => ["spec", name]);
    found.push({ reason: "objects may be stored in the new version, so the definition keeps it", stays });
  }
  if (found.length === 0) return undefined;
  return { reason: found.map(({ reason }) => reason).join(", and "), stays: found.flatMap(({ stays = [] }) => stays) };
}
