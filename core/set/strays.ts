// Objects that this stack wrote and that its state does not know, as after the import of an older state.
import { storedKinds } from "../graph/read";
import { catchApiError, isApiError } from "../kube/errors";
import { marksOf, OWNER_LABEL, STACK_LABEL, writtenByUs } from "../model/marks";
import { keyOf, kubectlTarget, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { emptyPlan, withNote } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import { hookEvents } from "../model/release";
import type { OnlineScope } from "../plan/scope";

/** Where a kind cannot be listed in the whole cluster, it looks in these namespaces. What cannot be listed is left out. */
async function listLabelled({ session: { cluster }, marks }: OnlineScope, namespaces: readonly string[]) {
  const options = { labelSelector: `${STACK_LABEL}=${marks.stack}`, metadataOnly: true };
  const lists = storedKinds(await cluster.discovery.all()).map(async (type) => {
    const list = (namespace?: string) => catchApiError(cluster.list(type, { ...options, namespace }));
    const everywhere = await list();
    return isApiError(everywhere) && type.namespaced ? Promise.all(namespaces.map(list)) : [everywhere];
  });
  return (await Promise.all(lists)).flat().flatMap((list): KubeDocument[] => (isApiError(list) ? [] : list));
}

export async function findStrays(scope: OnlineScope): Promise<ObjectPlan[]> {
  const resources = (await scope.stack.inventory())?.resources;
  if (!resources) return [];
  const refs = resources.flatMap(({ records }) => records.map(({ ref }) => ref));
  const recorded = new Set(refs.map(keyOf));
  const strays: ObjectPlan[] = [];
  for (const live of await listLabelled(scope, [...new Set(refs.flatMap(({ namespace }) => namespace ?? []))])) {
    const [ref, { owner = "" }] = [refOf(live), marksOf(live)];
    // As under Helm, what a hook leaves behind is nobody's.
    if (recorded.has(keyOf(ref)) || !writtenByUs(live) || hookEvents(live) || live.metadata.deletionTimestamp) continue;
    if (!resources.some((resource) => resource.owner === owner) && (await scope.stack.madeHere(owner)) !== "yes")
      continue;
    const note =
      "It has this stack's labels, and the stack's state has no record of it. Declare it again, delete it, or let it go " +
      `with \`kubectl label ${kubectlTarget(ref)} ${STACK_LABEL}- ${OWNER_LABEL}-\`.`;
    strays.push(withNote(emptyPlan(ref), note));
  }
  return strays;
}
