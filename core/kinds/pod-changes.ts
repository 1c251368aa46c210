// The changes that the kubelet makes to a running Pod: another image, and other resources.
import { dig, equal, objectsIn } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { Path } from "../model/path";
import type { ObjectPlan } from "../model/plan";
import { endOf } from "./completion";
import { parseQuantity } from "./quantity";
import { describeCondition, failed, isOutdated, trueCondition, waiting } from "./status";
import type { Readiness } from "./status";

export const DECLARED_CONTAINER_LISTS = ["containers", "initContainers"];

/** The containers and sidecars. Other init containers have finished, and do not run again for a change. */
function lastingContainers(pod: KubeDocument): JsonObject[] {
  const sidecars = objectsIn(dig(pod, "spec", "initContainers")).filter(
    ({ restartPolicy }) => restartPolicy === "Always",
  );
  return [...objectsIn(dig(pod, "spec", "containers")), ...sidecars];
}

export const isInResources = ([, list, , field]: Path) =>
  DECLARED_CONTAINER_LISTS.includes(`${list as string}`) && field === "resources";

const amount = (container: Json | undefined, side: string, resource: string) =>
  parseQuantity(dig(container, "resources", side, resource));

const hasSame = (resource: string, a: Json | undefined, b: Json | undefined) =>
  ["requests", "limits"].every((side) => amount(a, side, resource) === amount(b, side, resource));

/** Whether a change at this path of a Pod restarts one of its containers. */
export function restartsContainer(path: Path, live: KubeDocument, next: KubeDocument): boolean {
  const [, , item, field] = path;
  const name = typeof item === "object" ? dig(item.item, "name") : undefined;
  const [before, after] = [live, next].map((pod) => lastingContainers(pod).find((one) => one.name === name));
  if (!before || endOf(live)) return false;
  if (!isInResources(path)) return field === "image";
  return objectsIn(after?.resizePolicy).some(
    ({ resourceName, restartPolicy }) =>
      restartPolicy === "RestartContainer" && !hasSame(`${resourceName}`, before, after),
  );
}

/** What the kubelet has against a resize, if anything. */
export function checkResize(pod: KubeDocument): Readiness | undefined {
  const condition = trueCondition(pod, "PodResizePending") ?? trueCondition(pod, "PodResizeInProgress");
  if (!condition) return undefined;
  const isFinal = condition.reason === "Infeasible" && !isOutdated(pod, condition.observedGeneration);
  return (isFinal ? failed : waiting)(describeCondition(condition));
}

const statusOf = (pod: KubeDocument, name: Json | undefined) =>
  ["containerStatuses", "initContainerStatuses"]
    .flatMap((list) => objectsIn(dig(pod, "status", list)))
    .find((status) => status.name === name);

/** A Pod stays `Ready` until the kubelet acts on a change. `written` has the new spec and the old status. */
export function whyPodLags(plan: ObjectPlan, written: KubeDocument, live: KubeDocument): string | undefined {
  if (groupKind(live) !== "Pod" || plan.action === "create" || plan.action === "replace" || endOf(live))
    return undefined;
  // Before Kubernetes 1.34, a condition does not say which size it is about.
  const [then, pending] = [written, live].map((pod) => trueCondition(pod, "PodResizePending"));
  const isResize = plan.changes.some(({ path }) => path.includes("].resources"));
  if (pending) return isResize && equal(then, pending) ? "its node has not seen the new size yet" : undefined;

  for (const container of lastingContainers(live)) {
    const { name } = container;
    const changes = (field: string) => plan.changes.some(({ path }) => path.includes(`[name=${name}].${field}`));
    const [before, now] = [statusOf(written, name), statusOf(live, name)];
    if (changes("image") && before?.containerID && before.containerID === now?.containerID) {
      return `container ${name} has not started with its new image yet`;
    }
    const isResized = ["cpu", "memory"].every((resource) => hasSame(resource, container, now));
    if (changes("resources") && now?.resources && !isResized) return `container ${name} is not resized yet`;
  }
  return undefined;
}
