import { environmentOf } from "../../core/merge/repeats";
import { unique } from "../support/cluster";
import { claim, configMap, cronJob, envOf, job, namespace, secret, service, web, widgets } from "../support/manifests";
import { APP, deployed, paths, RESTARTED_AT } from "../support/stack";

describe("duplicates", () => {
  test("B1: dropping a duplicate loses nothing and rolls nothing", async () => {
    const { space, stack } = await deployed([]);
    const [plan] = await stack.declare(web({ env: envOf("TEST=1", "TEST2=2", "TEST=1") })).converge();
    expect(plan.notes).toEqual([expect.stringContaining(`${APP}.env has duplicate entries for name=TEST`)]);
    const before = await space.template();
    expect(before.spec.containers[0].env).toEqual(envOf("TEST=1", "TEST2=2"));
    expect(await stack.declare(web({ env: envOf("TEST=1", "TEST2=2") })).converge()).toEqual([]);
    expect(await space.template()).toEqual(before);
  });

  test.each([
    [["PATH=/a", "PATH=$(PATH):/b"], { PATH: "/a:/b" }],
    [["A=1", "B=$(A)", "A=2"], { A: "2", B: "1" }],
    [["A=1", "B=$$(A)", "A=2"], { A: "2", B: "$(A)" }],
  ])("B2: %j gives the kubelet's environment, on create and on update", async (pairs, expected) => {
    const env = envOf(...pairs);
    const { space, stack } = await deployed([web({ env })]);
    const environment = async () => environmentOf((await space.container()).env);
    expect(await environment()).toEqual(expected);
    await stack.expectEmpty();
    await space.stamp({ [RESTARTED_AT]: "now" });
    expect(await stack.declare(web({ env, replicas: 2 })).converge()).toMatchObject([{ rollout: false }]);
    await stack.declare(web({ env: envOf("Z=1") })).converge();
    expect(await environment()).toEqual({ Z: "1" });
    await stack.declare(web({ env })).converge();
    expect(await environment()).toEqual(expected);
    expect((await space.template()).metadata.annotations).toEqual({ [RESTARTED_AT]: "now" });
  });

  test("init containers of a CronJob, host aliases, pull secrets and ports may repeat too", async () => {
    const manifest = cronJob();
    const lists = {
      initContainers: [
        {
          name: "init",
          image: "busybox:1",
          env: envOf("A=1", "A=$(A)2"),
          ports: [
            { name: "a", containerPort: 80 },
            { name: "b", containerPort: 80 },
          ],
        },
      ],
      hostAliases: [
        { ip: "127.0.0.1", hostnames: ["a"] },
        { ip: "127.0.0.1", hostnames: ["b"] },
      ],
    };
    const { space, stack } = await deployed([cronJob()]);
    Object.assign(manifest.spec.jobTemplate.spec.template.spec, lists, {
      imagePullSecrets: [{ name: "x" }, { name: "x" }],
    });
    expect((await stack.declare(manifest).converge())[0].notes).toHaveLength(4);
    expect((await space.get(manifest)).spec.jobTemplate.spec.template.spec).toMatchObject({
      ...lists,
      imagePullSecrets: [{ name: "x" }],
    });
    await stack.declare(cronJob()).converge();
    expect((await space.get(manifest)).spec.jobTemplate.spec.template.spec.hostAliases).toBeUndefined();
  });

  test.each([[["A=1", "B=2", "A=3"]], [["A=1", "B=2", "A=$(A)3"]]])(
    "B3: adopting %j rolls nothing, and dropping the name removes every entry",
    async (pairs) => {
      const { space, stack } = await deployed([], { adopt: true });
      const { spec } = await space.create(web({ env: envOf(...pairs) }));
      expect(await stack.declare(web({ env: envOf(...pairs) })).converge()).toMatchObject([
        { action: "adopt", rollout: false, changes: [] },
      ]);
      await stack.declare(web({ replicas: 2, env: envOf(...pairs) })).converge();
      expect(await space.template()).toEqual(spec.template);
      await stack.declare(web({ env: envOf("B=2") })).converge();
      expect((await space.container()).env).toEqual(envOf("B=2"));
    },
  );

  test("a second entry that someone appends for a declared name is drift", async () => {
    const { space, stack } = await deployed([web({ env: envOf("A=1") })]);
    await space.patch([
      { op: "add", path: "/spec/template/spec/containers/0/env/-", value: { name: "A", value: "$(A)2" } },
    ]);
    expect(await stack.converge()).toMatchObject([{ changes: [{ cause: "drift" }] }]);
    expect((await space.container()).env).toEqual(envOf("A=1"));
  });
});

describe("removal", () => {
  test("B4: a key dropped from stringData is gone", async () => {
    const { space, stack } = await deployed([secret("s", { a: "first", b: "second" })]);
    expect(await stack.declare(secret("s", { a: "first" })).converge()).toMatchObject([
      { changes: [{ path: "data.b", before: "[secret]" }] },
    ]);
    expect(Object.keys((await space.get(secret("s", {}))).data)).toEqual(["a"]);
  });

  test("B5: dropped replicas stay, through later changes too", async () => {
    const { space, stack } = await deployed([web({ replicas: 4 })]);
    expect(await stack.declare(web()).converge()).toEqual([]);
    await stack.declare(web({ image: "nginx:2" })).converge();
    await stack.declare(web({ image: "nginx:3" })).converge();
    await stack.expectEmpty();
    expect((await space.get()).spec.replicas).toBe(4);
  });

  test.each([
    ["Deployment", { strategy: { type: "Recreate" } }],
    ["StatefulSet", { updateStrategy: { type: "OnDelete" } }],
  ])("B6: a %s changes its strategy in place, and back", async (kind, spec) => {
    const { space, stack } = await deployed([web({ kind })]);
    const before = await space.get(web({ kind }));
    expect(await stack.declare(web({ kind, spec })).converge()).toMatchObject([{ action: "update", rollout: false }]);
    const [key] = Object.keys(spec);
    expect((await space.get(web({ kind }))).spec[key]).toEqual(spec[key]);
    await stack.declare(web({ kind })).converge();
    expect((await space.get(web({ kind }))).spec[key]).toEqual(before.spec[key]);
  });

  test("B7: valueFrom replaces a hand-edited value, and a hand-made valueFrom gives way to the declared value", async () => {
    const { space, stack } = await deployed([web({ env: envOf("A=1") })]);
    const valueFrom = { fieldRef: { apiVersion: "v1", fieldPath: "metadata.name" } };
    await space.editContainer({ env: [{ name: "A", value: null, valueFrom }] });
    await stack.converge();
    expect((await space.container()).env).toEqual(envOf("A=1"));
    await space.kubectl("set env deployment/web A=hand");
    expect(await stack.declare(web({ env: [{ name: "A", valueFrom }] })).converge()).toMatchObject([
      { action: "update" },
    ]);
    expect((await space.container()).env).toEqual([{ name: "A", valueFrom }]);
  });

  const rich = web({
    env: envOf("A=1", "B=2"),
    annotations: { old: "1" },
    container: {
      livenessProbe: { httpGet: { port: 80 } },
      ports: [{ containerPort: 80 }],
      imagePullPolicy: "Always",
      args: ["a"],
    },
    pod: {
      serviceAccountName: "special",
      nodeSelector: { a: "1", b: "2" },
      tolerations: [{ operator: "Exists" }],
      volumes: [{ name: "v", configMap: { name: "c" } }],
    },
  });
  const lean = web({
    env: envOf("A=1"),
    pod: { nodeSelector: { a: "1" }, volumes: [{ name: "v", secret: { secretName: "s" } }] },
  });

  test.each([
    ["kubectl", (space) => space.kubectl("apply -f -", rich)],
    ["Helm", (space) => space.create(rich, "helm")],
    ["Terraform", (space) => space.create(rich, "HashiCorp")],
    ["pulumi-kubernetes", (space) => space.apply(rich, "pulumi-kubernetes-1a2b3c4d")],
  ])("B8: adopting from %s rolls nothing, and dropped fields go", async (_tool, deploy) => {
    const { space, stack } = await deployed([], { adopt: true });
    await deploy(space);
    const { spec } = await space.stamp({ [RESTARTED_AT]: "now" }, "kubectl-rollout");
    expect(await stack.declare(rich).converge()).toMatchObject([{ action: "adopt", rollout: false, changes: [] }]);
    await stack.expectEmpty();
    expect(await space.template()).toEqual(spec.template);
    await stack.declare(lean).converge();
    await stack.expectEmpty();
    const fresh = await space.create({ ...lean, metadata: { name: "fresh" } });
    expect((await space.template()).spec).toEqual(fresh.spec.template.spec);
    expect((await space.template()).metadata.annotations).toEqual({ [RESTARTED_AT]: "now" });
  });

  test("dropped fields go, with what the server derived from them, after hand edits too", async () => {
    const { space, stack } = await deployed([
      rich,
      service({ type: "NodePort", sessionAffinity: "ClientIP", externalTrafficPolicy: "Local" }),
    ]);
    await space.editContainer({ env: envOf("B=hand"), livenessProbe: { timeoutSeconds: 9 } });
    await stack.declare(lean, service()).converge();
    expect((await space.template()).spec).toEqual(
      (await space.create({ ...lean, metadata: { name: "fresh" } })).spec.template.spec,
    );
    const withoutAddress = ({ spec: { clusterIP, clusterIPs, ...rest } }) => rest;
    expect(withoutAddress(await space.get(service()))).toEqual(
      withoutAddress(await space.create(service({}, "fresh"))),
    );
  });

  test("the plan says so when the server keeps a dropped value", async () => {
    const { stack } = await deployed([service({ clusterIP: "10.96.0.77" })]);
    expect(await stack.declare(service()).converge()).toMatchObject([
      { action: "none", notes: [expect.stringContaining("spec.clusterIP is no longer declared")] },
    ]);
    await stack.expectEmpty();
  });

  test("adoption shows real differences, and reports what the old tool set beyond the program", async () => {
    const { space, stack } = await deployed([], { adopt: true });
    await space.create(web({ env: envOf("OLD=1") }), "helm");
    expect(await stack.declare(web({ image: "nginx:2" })).converge()).toMatchObject([
      {
        action: "adopt",
        rollout: true,
        changes: [{ path: `${APP}.image` }],
        kept: [{ path: `${APP}.env[name=OLD]`, manager: "helm" }],
      },
    ]);
  });

  test("an insertion is one change, and a change of order is shown and lands", async () => {
    const { space, stack } = await deployed([web({ env: envOf("A=1", "C=3") })]);
    expect(paths((await stack.declare(web({ env: envOf("A=1", "B=2", "C=3") })).converge())[0].changes)).toEqual([
      `${APP}.env[name=B]`,
    ]);
    expect(await stack.declare(web({ env: envOf("C=3", "A=1", "B=2") })).converge()).toMatchObject([
      { rollout: true, changes: [{ path: `${APP}.env`, reorder: true, after: ["name=C", "name=A", "name=B"] }] },
    ]);
    await space.patch([
      { op: "move", from: "/spec/template/spec/containers/0/env/0", path: "/spec/template/spec/containers/0/env/2" },
    ]);
    expect(await stack.converge()).toMatchObject([{ changes: [{ reorder: true, cause: "drift" }] }]);
    expect((await space.container()).env).toEqual(envOf("C=3", "A=1", "B=2"));
  });

  test("a list that is one field is put back whole", async () => {
    const role = {
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "Role",
      metadata: { name: "r" },
      rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }],
    };
    const { space, stack } = await deployed([role]);
    for (const path of ["/rules/-", "/rules/0/resourceNames"]) {
      await space.patch(
        [
          {
            op: "add",
            path,
            value: path.endsWith("-") ? { apiGroups: [""], resources: ["secrets"], verbs: ["*"] } : ["x"],
          },
        ],
        "kubectl-edit",
        role,
      );
      expect(await stack.converge()).toMatchObject([{ changes: [{ cause: "drift", manager: "kubectl-edit" }] }]);
      expect((await space.get(role)).rules).toEqual(role.rules);
    }
  });
});

describe("replacement", () => {
  const binding = (name) => ({
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "RoleBinding",
    metadata: { name: "b" },
    roleRef: { kind: "ClusterRole", name },
  });
  const selecting = (matchLabels) => {
    const manifest = web({ spec: { selector: { matchLabels } } });
    manifest.spec.template.metadata = { labels: { app: "web", tier: "front" } };
    return manifest;
  };

  test.each([
    ["a Job's image", job(), job({ image: "busybox:2" })],
    ["a selector", selecting({ app: "web" }), selecting({ tier: "front" })],
    ["a roleRef", binding("view"), binding("edit")],
    ["immutable data", { ...configMap("c"), immutable: true }, { ...configMap("c", { key: "2" }), immutable: true }],
    [
      "a StatefulSet's service",
      web({ kind: "StatefulSet", spec: { serviceName: "a" } }),
      web({ kind: "StatefulSet", spec: { serviceName: "b" } }),
    ],
    ["a headless Service", service({ clusterIP: "None" }), service()],
  ])("B9: changing %s replaces the object", async (_what, before, after) => {
    const { space, stack } = await deployed([before], { wait: true });
    const { uid } = (await space.get(before)).metadata;
    const [plan] = await stack.declare(after).converge();
    expect(plan.action).toBe("replace");
    expect(plan.changes.length).toBeGreaterThan(0);
    const live = await space.get(after);
    expect(live).toMatchObject(JSON.parse(JSON.stringify(after)));
    expect(live.metadata.uid).not.toBe(uid);
  });

  test.each([
    ["alone", job({ spec: { backoffLimit: -1 } })],
    ["with an immutable change", job({ image: "busybox:2", spec: { backoffLimit: -1 } })],
  ])("B10: an invalid manifest, %s, is refused and nothing is deleted", async (_how, invalid) => {
    const { space, stack } = await deployed([job(), configMap("other")]);
    const { uid } = (await space.get(job())).metadata;
    stack.declare(invalid);
    for (const command of [stack.preview, stack.up])
      await expect(command()).rejects.toThrow(
        new RegExp(`^Job ${space.name}/task: spec.backoffLimit: .* Mend the manifest`),
      );
    expect((await space.get(job())).metadata.uid).toBe(uid);
    expect(await space.get(configMap("other"))).toBeDefined();
  });

  test("B11: what holds data is replaced or pruned only with allowDestroy, and destroyed without", async () => {
    const name = unique();
    const volume = {
      apiVersion: "v1",
      kind: "PersistentVolume",
      metadata: { name },
      spec: {
        storageClassName: name,
        accessModes: ["ReadWriteOnce"],
        capacity: { storage: "1Gi" },
        hostPath: { path: "/data" },
      },
    };
    const all = [claim(), volume, namespace(name), widgets(name).crd];
    const { space, stack } = await deployed(all, { wait: true });
    for (const dropped of all) {
      await expect(stack.declare(...all.filter((item) => item !== dropped)).preview()).rejects.toThrow(
        /would be deleted, and the data.*allowDestroy: true/,
      );
    }
    await expect(stack.declare(...all.slice(1)).up()).rejects.toThrow("allowDestroy");
    await expect(stack.declare(claim({ accessModes: ["ReadWriteMany"] }), ...all.slice(1)).up()).rejects.toThrow(
      "would be replaced",
    );
    stack.config.rules = [{ match: { kind: "PersistentVolumeClaim" }, allowDestroy: true }];
    expect(await stack.converge()).toMatchObject([{ action: "replace" }]);
    expect(await stack.declare(...all.slice(1)).converge()).toMatchObject([{ action: "delete" }]);
    await stack.destroy();
    for (const item of all) expect(await space.get(item)).toBeUndefined();
  });

  test("a protected or retained object is not replaced", async () => {
    const { stack } = await deployed([job()]);
    for (const option of [{ protect: true }, { rules: [{ retain: true }] }]) {
      stack.program.app = { objects: [job({ image: "busybox:2" })], ...option };
      await expect(stack.up()).rejects.toThrow(
        /would be replaced, and (its resource is protected|it is marked to be retained)/,
      );
    }
  });
});

test("B15: a misspelt field on a new object is refused in the preview, in a new namespace too", async () => {
  const { stack } = await deployed([]);
  await expect(stack.declare(web({ spec: { replcas: 2 } })).preview()).rejects.toThrow(/Deployment .*web: .*replcas/);
  const name = unique();
  await expect(
    stack.declare(namespace(name), web({ metadata: { namespace: name }, spec: { replcas: 2 } })).preview(),
  ).rejects.toThrow("replcas");
  await expect(stack.declare({ ...web(), kind: "Deploymnet" }).preview()).rejects.toThrow(
    "does not serve Deploymnet in apps/v1",
  );
});

test("B16: a Job that deleted itself is not run again until its manifest changes", async () => {
  const version = (image) => job({ image, spec: { ttlSecondsAfterFinished: 0 } });
  const { space, stack } = await deployed([version("busybox:1")], { wait: true });
  await space.kubectl("wait --for=delete job/task");
  await stack.expectEmpty();
  await stack.refresh();
  await stack.declare(version("busybox:1"), configMap("more")).converge();
  expect(await stack.drift()).toEqual([]);
  expect(await stack.declare(version("busybox:2"), configMap("more")).preview()).toMatchObject([{ action: "create" }]);
});

describe("B18: a hotfix, then an unrelated up", () => {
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

test("B19: a failed rollout that is reverted converges, and so does a rollout undo", async () => {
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
