// What a running or held workload needs is not pruned or rolled back from under it.
import { needsOf, plannedUse } from "../../graph/needs";
import type { Need, PlannedUse } from "../../graph/needs";
import { PODS_AND_MAKERS, readGraph, WORKLOADS } from "../../graph/read";
import { isBuiltin, quirksOf, replicasOf } from "../../kinds/kinds";
import { throwIfAny } from "../../model/errors";
import { groupBy } from "../../model/group";
import { keyOf, refOf } from "../../model/object";
import type { KubeDocument, Ref } from "../../model/object";
import { changesSpec } from "../../model/plan";
import type { ObjectChange, Scope } from "../scope";
import type { Cause, Needed } from "./gate";
import { isDropped, obstacleOf } from "./standing";
import type { Surroundings } from "./standing";

/** A destroy is asked to end the workloads too, and a replaced object comes back. */
const SPARES_WHAT_IS_NEEDED: readonly Cause[] = ["prune", "rename", "remove", "rollback"];

/** Whatever an old template is kept in, for `kubectl rollout undo`, or has run in. */
const REVISIONS = PODS_AND_MAKERS.filter((type) => !WORKLOADS.includes(type));

/** What this change does to the workload's uses. Undefined if it writes nothing, and waits for nothing. */
function plannedUseOf({ target, plan, live, expected }: ObjectChange): PlannedUse | undefined {
  const isUnfinished = target.record?.pending === true && !plan.held;
  if (plan.action === "none" && !isUnfinished) return undefined;
  const after = expected ?? target.normalized.manifest;
  const { rolling } = quirksOf(after);
  const allFollow = (rolling?.(after) ?? Infinity) >= replicasOf(after);
  const rolls = plan.rollout !== false || isUnfinished || (!isBuiltin(after) && changesSpec(plan));
  const planned = plannedUse(target.ref, { before: live, after }, replicasOf(after) === 0 || (rolls && allFollow));
  return planned.replacesPods || planned.starts.length + planned.stops.length > 0 ? planned : undefined;
}

export const plannedUsesOf = (changes: readonly ObjectChange[]) =>
  changes.flatMap((change) => plannedUseOf(change) ?? []);

/** Whether the workload goes in this run too. */
async function isEnding(around: Surroundings, { workload, chain }: Need, lost: ReadonlySet<string>): Promise<boolean> {
  const { graph } = around;
  if (lost.has(keyOf(workload))) return true;
  const namespace = graph.get({ apiVersion: "v1", kind: "Namespace", name: workload.namespace ?? "" });
  for (const object of [...chain, ...(namespace ? [namespace] : [])].filter((one) => isDropped(around, one))) {
    const obstacle = await obstacleOf(around, object);
    if (!obstacle || obstacle.reason === "unexported") return true;
  }
  return false;
}

/** The first workload that stays and needs one of these objects. For `hashed` config, an old revision counts too. */
export async function findNeed(
  around: Surroundings,
  objects: readonly KubeDocument[],
  hashed = false,
): Promise<Needed | undefined> {
  const { cause, graph, planned } = around;
  if (!SPARES_WHAT_IS_NEEDED.includes(cause)) return undefined;
  const lost = new Set(objects.map((object) => keyOf(refOf(object))));
  for (const ref of objects.map(refOf)) {
    // To drop an optional file is a way to turn it off, but nobody asked a rollback to do that.
    const needs = needsOf(graph, ref, planned)
      .filter(({ past, optional }) => hashed || (!past && (!optional || cause === "rollback")))
      .sort((a, b) => Number(a.past) - Number(b.past));
    for (const need of needs)
      if (!(await isEnding(around, need, lost))) return { ref, by: need.workload, past: need.past };
  }
  return undefined;
}

/** Those of these hashed ConfigMaps and Secrets that no revision names. Where we may not look, one may. */
export async function findUnreferenced({ session }: Scope, configs: readonly Ref[]): Promise<Ref[]> {
  const found = groupBy(configs, ({ namespace }) => `${namespace}`).map(async (group) => {
    const graph = session && (await readGraph(session, REVISIONS, { namespace: group[0].namespace, fresh: true }));
    const unread = graph?.unread.filter((type) => REVISIONS.some(({ kind }) => kind === type.kind)) ?? [];
    throwIfAny(unread.flatMap(({ failure }) => failure ?? []));
    return graph && unread.length === 0 ? group.filter((ref) => graph.usersOf(ref).length === 0) : [];
  });
  return (await Promise.all(found)).flat();
}
