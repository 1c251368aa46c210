import { whyPodLags } from "../../../core/kinds/pod-changes";

const plan = { action: "update", changes: [{ path: "spec.containers[name=app].resources.limits.cpu" }] };
const infeasible = (message) => ({ type: "PodResizePending", status: "True", reason: "Infeasible", message });
const pod = (applied, ...conditions) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "web" },
  spec: { containers: [{ name: "app", resources: { limits: { cpu: "1" } } }] },
  status: { conditions, containerStatuses: [{ name: "app", resources: { limits: { cpu: applied } } }] },
});

test("a Pod is resized when its container has the amount, however that is spelt", () => {
  expect(whyPodLags(plan, pod("500m"), pod("500m"))).toBe("container app is not resized yet");
  expect(whyPodLags(plan, pod("500m"), pod("1000m"))).toBeUndefined();
});

test("a node's refusal of the last size is no verdict on the new one", () => {
  const written = pod("500m", infeasible("requested: 900"));
  expect(whyPodLags(plan, written, written)).toBe("its node has not seen the new size yet");
  expect(whyPodLags(plan, written, pod("500m", infeasible("requested: 1")))).toBeUndefined();
});
