import { web } from "../../support/manifests";
import { deployed } from "../../support/stack";

test("replicas are left alone while an HPA targets the workload, and are drift without one", async () => {
  const { space, stack } = await deployed([web({ replicas: 2 })]);
  const spec = { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" }, maxReplicas: 40 };
  const autoscaler = await space.create({
    apiVersion: "autoscaling/v2",
    kind: "HorizontalPodAutoscaler",
    metadata: { name: "hpa" },
    spec,
  });
  await space.kubectl("scale deployment/web --replicas=30");
  await stack.expectEmpty();
  await space.delete(autoscaler);
  expect(await stack.converge()).toMatchObject([
    { rollout: false, changes: [{ path: "spec.replicas", before: 30, after: 2, cause: "drift" }] },
  ]);
});
