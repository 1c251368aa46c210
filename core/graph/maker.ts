import { writesForPeople } from "../kinds/managers";
import { groupKind } from "../model/object";
import type { KubeDocument } from "../model/object";
import { BYPRODUCTS, controllerOf, ownerRefsOf } from "./owners";
import type { OwnerRef } from "./owners";

/**
 * The owner whose controller made this live object, so that no manifest should declare it. An owner reference alone does
 * not say so: some operators put one on what people wrote, as Cluster API does.
 */
export function makerOf(live: KubeDocument): OwnerRef | undefined {
  const controller = controllerOf(live);
  if (controller && BYPRODUCTS.includes(groupKind(live))) return controller;
  // Whoever only edits or scales an object has not made it.
  const isWrittenByPeople = live.metadata.managedFields?.some(
    ({ manager, subresource }) =>
      writesForPeople(manager) &&
      !subresource &&
      !/^kubectl-(annotate|label|rollout|edit|patch|set)$/.test(manager ?? ""),
  );
  return isWrittenByPeople ? undefined : (controller ?? ownerRefsOf(live)[0]);
}
