// A resource that is renamed without an alias is, to Pulumi, a create and then a delete of the same object.
import { keyOf, withNote } from "../../core/model";
import type { ReportedObject } from "../../core/report";

const DELETED =
  "Another resource declares it now, without an alias. pulumi-kubernetes stops because it exists already, or, as its " +
  "version and settings have it, takes it over and then deletes it with the old resource. Give the new resource an alias.";

const identityOf = (plan: ReportedObject) => `${plan.cluster} ${keyOf(plan)}`;

/** One plan for each such object: the delete, since that comes last. */
export function joinRenames(plans: readonly ReportedObject[]): ReportedObject[] {
  const writesIt = ({ action, patch }: ReportedObject) => action === "adopt" && !patch;
  const successors = new Map(plans.filter(writesIt).map((plan) => [identityOf(plan), plan]));
  const deleted = new Set(plans.filter(({ action }) => action === "delete").map(identityOf));
  return plans
    .filter((plan) => !writesIt(plan) || !deleted.has(identityOf(plan)))
    .map((plan) => {
      const successor = plan.action === "delete" && successors.get(identityOf(plan));
      return successor ? { ...withNote(plan, DELETED), successorUrn: successor.urn } : plan;
    });
}
