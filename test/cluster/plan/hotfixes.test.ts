import { eventually } from "../../support/cluster";
import { claim, configMap, envOf, web } from "../../support/manifests";
import { APP, deployed, paths, RESTARTED_AT } from "../../support/stack";

describe("a hotfix, then an unrelated up", () => {
  async function hotfixed(config = {}) {
    const { space, stack } = await deployed([web(), configMap("c")], config);
    await space.kubectl("set image deployment/web app=nginx:hot");
    await space.kubectl("set env deployment/web HOT=1");
    stack.declare(web(), configMap("c", { key: "2" }));
    return { space, stack };
  }

  test("by default the image is put back, and the plan says so", async () => {
    const { space, stack } = await hotfixed();
    expect((await stack.converge())[0]).toMatchObject({
      rollout: true,
      changes: [{ cause: "drift" }],
      kept: [{ path: `${APP}.env[name=HOT]` }],
    });
    expect(await space.container()).toMatchObject({ image: "nginx:1", env: envOf("HOT=1") });
  });

  test("onDrift: fail stops before any write, until the program agrees", async () => {
    const { space, stack } = await hotfixed({ onDrift: "fail" });
    await expect(stack.up()).rejects.toThrow(/has drifted \(.*image by kubectl-set\), and onDrift is fail/);
    expect((await space.get(configMap("c"))).data.key).toBe("value");
    expect(
      paths(
        (await stack.declare(web({ image: "nginx:hot" }), configMap("c", { key: "2" })).converge()).flatMap(
          ({ changes }) => changes,
        ),
      ),
    ).toEqual(["data.key"]);
  });

  test("onDrift: fail also stops when the program names a third value", async () => {
    const { space, stack } = await hotfixed({ onDrift: "fail" });
    await expect(stack.declare(web({ image: "nginx:3" }), configMap("c")).up()).rejects.toThrow(/has drifted/);
    expect((await space.container()).image).toBe("nginx:hot");
  });

  test("a hold skips the object, is in every plan, and blocks pruning", async () => {
    const { space, stack } = await hotfixed({ onDrift: "fail" });
    await space.kubectl("annotate deployment/web kubesteady/hold=incident");
    await stack.declare(web({ replicas: 3 }), configMap("c", { key: "2" })).converge();
    expect(await stack.preview()).toMatchObject([{ name: "web", action: "none", held: true, rollout: false }]);
    await stack.declare(configMap("c", { key: "2" })).converge();
    expect((await space.container()).image).toBe("nginx:hot");
    await space.kubectl("annotate deployment/web kubesteady/hold-");
    stack.config.onDrift = "revert";
    await stack.declare(web({ replicas: 3 }), configMap("c", { key: "2" })).converge();
    expect((await space.get()).spec.replicas).toBe(3);
  });

  test("revertManagers also removes what they added, in one rollout", async () => {
    const { space, stack } = await hotfixed({ revertManagers: ["kubectl-*"] });
    await space.editContainer({ readinessProbe: { tcpSocket: { port: 80 } } });
    await space.stamp({ [RESTARTED_AT]: "now" }, "kubectl-rollout");
    const revision = await space.revision();
    await stack.converge();
    const { image, env, readinessProbe } = await space.container();
    expect([image, env, readinessProbe, await space.revision()]).toEqual([
      "nginx:1",
      undefined,
      undefined,
      revision + 1,
    ]);
    expect((await space.template()).metadata.annotations).toEqual({ [RESTARTED_AT]: "now" });
  });

  test.each([
    ["never declared", undefined],
    ["dropped by the same up", 2],
  ])("revertManagers does not scale a workload to 1 when replicas is %s", async (_case, replicas) => {
    const { space, stack } = await deployed([web({ replicas })], { revertManagers: ["kubectl-edit"] });
    await space.patch({ spec: { replicas: 3 } }, "kubectl-edit");
    await space.editContainer({ env: envOf("DEBUG=1") }, "kubectl-edit");
    await stack.declare(web({ replicas: undefined })).converge();
    expect([(await space.get()).spec.replicas, (await space.container()).env]).toEqual([3, undefined]);
    expect(await stack.drift()).toMatchObject([{ kept: [{ path: "spec.replicas", reason: "undeclared" }] }]);
  });
});

test("a failed rollout that is reverted converges, and so does a rollout undo", async () => {
  const { space, stack } = await deployed([web()], { wait: true });
  stack.config.timeout = 2;
  await expect(stack.declare(web({ image: "broken", env: envOf("NEW=1") })).up()).rejects.toThrow(
    "not ready after 2 s",
  );
  stack.config.timeout = 60;
  expect(await stack.declare(web()).converge()).toMatchObject([
    { rollout: true, changes: [{ cause: "program" }, { cause: "program" }] },
  ]);
  await stack.declare(web({ image: "nginx:2", env: envOf("NEW=1") })).converge();
  await space.kubectl("rollout undo deployment/web");
  expect(await stack.converge()).toMatchObject([{ rollout: true, changes: [{ cause: "drift" }, { cause: "drift" }] }]);
  expect(await space.container()).toMatchObject({ image: "nginx:2", env: envOf("NEW=1") });
  await stack.expectEmpty();
});

test("a claim that was enlarged in the cluster keeps its size, is reported, and blocks nothing", async () => {
  const { space, stack } = await deployed([], { onDrift: "fail" });
  const [metadata, storage] = [{ name: space.name }, { accessModes: ["ReadWriteOnce"], storageClassName: space.name }];
  const sized = (size) => claim({ ...storage, resources: { requests: { storage: size } } });
  const storageClass = { provisioner: "example.com/none", allowVolumeExpansion: true };
  await space.create({ apiVersion: "storage.k8s.io/v1", kind: "StorageClass", metadata, ...storageClass });
  const volume = { ...storage, capacity: { storage: "1Gi" }, hostPath: { path: "/data" } };
  await space.create({ apiVersion: "v1", kind: "PersistentVolume", metadata, spec: volume });
  await stack.declare(sized("1Gi"), web()).up();
  await eventually(() => space.patch(sized("3Gi"), "kubectl-edit", claim()));

  const kept = [{ path: "spec.resources.requests.storage", value: "3Gi", manager: "kubectl-edit" }];
  expect(await stack.declare(sized("1Gi"), web({ image: "nginx:2" })).converge()).toMatchObject([
    { action: "none", kept, notes: [expect.stringContaining("cannot shrink")] },
    { action: "update", rollout: true },
  ]);
  await stack.declare({ ...sized("2Gi"), metadata: { name: "data", labels: { a: "1" } } }, web()).converge();
  expect(await stack.drift()).toMatchObject([{ kept }]);
  await stack.declare(sized("4Gi"), web()).converge();
  await stack.expectEmpty();
  expect((await space.get(claim())).spec.resources.requests.storage).toBe("4Gi");
});

test.each([
  [[], "/spec/ingress", [{}]],
  [[{ from: [{ podSelector: { matchLabels: { a: "1" } } }] }], "/spec/ingress/-", {}],
  [[{ from: [{ podSelector: { matchLabels: { a: "1" } } }] }], "/spec/ingress/0/from/0/namespaceSelector", {}],
])("an empty map that opens up the NetworkPolicy %j at %s is drift", async (ingress, path, value) => {
  const policy = {
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: { name: "deny" },
    spec: { podSelector: {}, policyTypes: ["Ingress"], ingress },
  };
  const { space, stack } = await deployed([policy]);
  await space.patch([{ op: "add", path, value }], "kubectl-edit", policy);
  expect(await stack.converge()).toMatchObject([{ changes: [{ cause: "drift", manager: "kubectl-edit" }] }]);
  expect((await space.get(policy)).spec.ingress ?? []).toEqual(ingress);
});
