import { renderDiagnostics } from "../../../core/report";
import { eventually, Space } from "../../support/cluster";
import { claim, configMap, web } from "../../support/manifests";
import { deployed, TestStack } from "../../support/stack";
import { provision } from "../../support/volumes";

describe("the output of kubectl get", () => {
  async function dumped() {
    const space = await Space.create();
    for (const image of ["nginx:1", "nginx:2"]) {
      await space.kubectl("apply -f -", web({ image }));
      await space.kubectl("rollout status deploy/web");
    }
    const { items } = JSON.parse(await space.kubectl("get all -o json"));
    return { space, items, stack: new TestStack({ namespace: space.name, adopt: true }) };
  }

  test("is refused for what controllers make, whether or not that still exists", async () => {
    const { space, items, stack } = await dumped();
    const refusal = (what) =>
      new RegExp(`${what}, so a program must not declare it.*kubesteady import -n ${space.name}`);
    const of = (kind) => items.filter((item) => item.kind === kind);
    const [pod] = of("Pod").filter(({ metadata }) => !metadata.deletionTimestamp);
    const [replicaSet] = of("ReplicaSet");
    const cleaned = { ...replicaSet, metadata: { name: replicaSet.metadata.name } };

    await expect(stack.declare(...of("ReplicaSet"), pod).up()).rejects.toThrow(
      refusal("ReplicaSet .* is made by Deployment web"),
    );
    await expect(stack.declare(cleaned).up()).rejects.toThrow(refusal("ReplicaSet .* is made by Deployment web"));
    await space.delete(pod);
    await expect(stack.declare(pod).up()).rejects.toThrow(refusal("Pod .* is made by ReplicaSet web-.*"));
    expect(stack.state.size).toBe(0);
  });

  test("has no drift in a Deployment's revision", async () => {
    const { space, items, stack } = await dumped();
    const deployment = items.find(({ kind }) => kind === "Deployment");
    await stack.declare(deployment).converge();
    deployment.spec.template.spec.containers[0].image = "nginx:3";
    await stack.converge();
    expect(await space.revision()).toBe(3);
    await stack.expectEmpty();
    expect(await stack.drift()).toEqual([]);
  });
});

test("what a person wrote can be adopted and changed after an operator has made itself its owner", async () => {
  const { space, stack } = await deployed([], { adopt: true });
  const { metadata } = await space.create(configMap("owner"));
  await space.kubectl("apply -f -", configMap("owned"));
  const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "owner", uid: metadata.uid, controller: true }];
  await space.patch({ metadata: { ownerReferences } }, "operator", configMap("owned"));
  expect(await stack.declare(configMap("owned", { key: "new" })).converge()).toMatchObject([{ action: "adopt" }]);
});

test.each([[[]], [[{ allowDestroy: true }]]])(
  "reverting a release that grew a claim puts the image back, and the claim keeps its size (rules: %j)",
  async (rules) => {
    const { space, stack } = await deployed([], { rules });
    await provision(space, "data", space.name, true);
    const sized = (storage) => claim({ storageClassName: space.name, resources: { requests: { storage } } });
    await stack.declare(sized("1Gi"), web()).up();
    const { metadata } = await eventually(async () => {
      const live = await space.get(claim());
      expect(live.status.phase).toBe("Bound");
      return live;
    });
    await stack.declare(sized("2Gi"), web({ image: "nginx:2" })).up();

    expect(await stack.declare(sized("1Gi"), web()).converge()).toMatchObject([
      { kind: "PersistentVolumeClaim", action: "none", notes: [expect.stringContaining("keeps its size of 2Gi")] },
      { kind: "Deployment", action: "update", rollout: true },
    ]);
    expect(await space.container()).toMatchObject({ image: "nginx:1" });
    await stack.expectEmpty();
    expect(await stack.drift()).toEqual([]);

    await stack.declare({ ...sized("1Gi"), metadata: { name: "data", labels: { a: "1" } } }, web()).converge();
    expect(await space.get(claim())).toMatchObject({ metadata: { uid: metadata.uid }, spec: sized("2Gi").spec });
    await stack.declare(sized("3Gi"), web()).converge();
    expect((await space.get(claim())).spec.resources.requests.storage).toBe("3Gi");
  },
);

test("a plan that touches a workload with no ready pods says so, also for a Patch, and an empty plan stays empty", async () => {
  const broken = { replicas: 2, image: "broken:1" };
  const { space, stack } = await deployed([web(broken)]);
  await space.revision();
  await stack.expectEmpty();

  const plans = await stack.declare(web({ replicas: 2 })).preview();
  expect(plans).toMatchObject([{ action: "update", unhealthy: "0 of 2 pods are ready" }]);
  expect(renderDiagnostics(plans)).toContain("unhealthy already: 0 of 2 pods are ready");
  const patch = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web", labels: { a: "b" } } };
  stack.program = { app: { objects: [web(broken)] }, edit: { patch } };
  expect(await stack.preview()).toMatchObject([{ unhealthy: "0 of 2 pods are ready" }]);

  await stack.declare(web({ replicas: 2 })).up();
  await space.kubectl("rollout status deploy/web");
  expect((await stack.declare(web({ replicas: 3 })).preview()).map(({ unhealthy }) => unhealthy)).toEqual([undefined]);
});
