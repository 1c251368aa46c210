// The output of `kubectl get all` holds ReplicaSets and Pods. Applying those would fight their controllers, and bring an
// old revision back.
import { makerOf } from "../../graph/maker";
import { controllerOf } from "../../graph/owners";
import { describeRef } from "../../model/object";
import type { ObjectChange } from "../scope";

/** Why the object may not be written, if a controller makes it. */
export function controllerMadeProblem({ target, live, plan, problem }: ObjectChange): string | undefined {
  if (plan.action === "none" && !problem) return undefined;
  const { manifest } = target.desired;
  // Only a manifest that was saved from a cluster has a uid.
  const savedOwner = manifest.metadata.uid === undefined ? undefined : controllerOf(manifest);
  const maker = savedOwner ?? (live && controllerOf(live) && makerOf(live));
  if (!maker) return undefined;

  const removal = target.record ? "Give it a retain rule, so that it is not deleted, and remove it" : "Remove it";
  return (
    `${describeRef(target.ref)} is made by ${maker.kind} ${maker.name}, so a program must not declare it. ${removal} from the program. ` +
    `\`npx kubesteady import${target.ref.namespace ? ` -n ${target.ref.namespace}` : ""}\` writes manifests without such objects.`
  );
}
