import { isNoteworthy, UserError } from "../../core/model";
import { gravestFirst } from "../../core/report";
import type { Report } from "../../core/report";
import { findDrift } from "../../provider/inspect/drift";
import { openDeployed } from "../inspection";
import { driftOfPulumiKubernetes } from "../pulumi-kubernetes/drift";
import type { Stack } from "../stack";

export async function drift(stack: Stack, showIgnored: boolean): Promise<Pick<Report, "objects" | "other">> {
  const { run, states, resources } = await openDeployed(stack);
  const [ours, theirs] = await Promise.all([findDrift(run, states), driftOfPulumiKubernetes(stack, resources)]);
  if (states.length + theirs.objects.length + theirs.other.length === 0) {
    console.error("This stack has deployed nothing with kubesteady or pulumi-kubernetes.");
  }

  const all = [...ours, ...theirs.objects];
  if (all.length > 0 && all.every(({ unreadable }) => unreadable)) {
    throw new UserError("These credentials may read none of the stack's objects. Grant get and list on them.");
  }
  const shown = all.map((plan) =>
    showIgnored ? plan : { ...plan, kept: plan.kept.filter(({ reason }) => reason !== "rule") },
  );
  return {
    objects: gravestFirst(shown.filter((plan) => isNoteworthy(plan) || plan.kept.length > 0)),
    other: theirs.other,
  };
}
