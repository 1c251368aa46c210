// With `whenScaled: Delete`, Kubernetes deletes the claims of the replicas that a StatefulSet gives up.
import { CLAIM, ordinalsOf } from "../../graph/owners";
import { dig, objectsIn } from "../../model/json";
import { describeRef } from "../../model/object";
import { emptyPlan, withNote } from "../../model/plan";
import type { ObjectChange, Scope } from "../scope";

/** Shows those claims as deletes, and refuses the change if one is retained. */
export function withScaledAwayClaims({ rules }: Scope, change: ObjectChange): ObjectChange {
  const { live, expected, plan } = change;
  if (!live || !expected || dig(expected, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") !== "Delete") {
    return change;
  }
  const staying = new Set(ordinalsOf(expected));
  const leaving = ordinalsOf(live).filter((ordinal) => !staying.has(ordinal));
  const claims = objectsIn(dig(live, "spec", "volumeClaimTemplates")).flatMap((template) =>
    leaving.map((ordinal) => ({
      ...CLAIM,
      namespace: plan.namespace,
      name: `${dig(template, "metadata", "name")}-${plan.name}-${ordinal}`,
    })),
  );
  const retained = claims.find((claim) => rules.for(claim).option("retain"));
  const problem =
    retained &&
    `${describeRef(plan)} would lose a replica, and with it ${describeRef(retained)}, which is retained. Set whenScaled to Retain, or remove the retain rule.`;
  const why = `Kubernetes deletes it, as ${describeRef(plan)} gives up that replica and has whenScaled: Delete.`;
  const removals = claims.map((claim) => withNote(emptyPlan(claim, "delete"), why));
  return { ...change, removals, problem: change.problem ?? problem };
}
