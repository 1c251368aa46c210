import { unique } from "../../support/cluster";
import { configMap, cronJob, envOf, podTemplate, service, web, widgets } from "../../support/manifests";
import { isWrite, proxied } from "../../support/proxy";
import { APP, deployed, paths, RESTARTED_AT } from "../../support/stack";

const STAMP = { "example.com/stamp": "1" };
const listed = { ignoreAnnotations: ["^example\\.com/stamp$"], ignoreLabels: ["^example\\.com/"] };

test("a restart leaves the plan empty, and up writes nothing", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([web()], { kubeconfig: proxy.kubeconfig });
  await space.revision();
  await space.kubectl("rollout restart deployment/web");
  proxy.requests.length = 0;
  await stack.expectEmpty();
  await stack.up();
  expect(proxy.requests.filter(({ method }) => method !== "GET")).toEqual([]);
  expect(await space.revision()).toBe(2);
  expect(stack.plans[0].kept).toMatchObject([
    { path: `spec.template.metadata.annotations["${RESTARTED_AT}"]`, reason: "rule" },
  ]);
});

test("an update beside other changes writes only the object that changed, by server-side apply", async () => {
  const proxy = await proxied();
  const { stack } = await deployed([web(), configMap("a")], { kubeconfig: proxy.kubeconfig });
  proxy.requests.length = 0;
  await stack.declare(web(), configMap("a", { key: "new" })).converge();
  expect(proxy.requests.filter(isWrite).map(({ url }) => url)).toEqual([
    expect.stringMatching(/configmaps\/a\?force=true/),
  ]);
});

test.each(["Deployment", "StatefulSet", "DaemonSet"])("listed keys on a %s survive another change", async (kind) => {
  const version = (minReadySeconds) =>
    web({ kind, replicas: kind === "DaemonSet" ? undefined : minReadySeconds, spec: { minReadySeconds } });
  const { space, stack } = await deployed([version(1)], listed);
  await space.patch(
    { spec: { template: { metadata: { annotations: STAMP, labels: STAMP } } } },
    "controller",
    version(1),
  );
  await stack.expectEmpty();
  const before = await space.template(version(1));
  expect(await stack.declare(version(2)).converge()).toMatchObject([{ action: "update", rollout: false }]);
  expect(await space.template(version(1))).toEqual(before);
});

test("both levels of a CronJob", async () => {
  const { space, stack } = await deployed([cronJob()], { ...listed, undeclared: "remove" });
  const metadata = { annotations: STAMP, labels: STAMP };
  await space.patch({ spec: { jobTemplate: { metadata, spec: { template: { metadata } } } } }, "controller", cronJob());
  await stack.expectEmpty();
  expect(await stack.declare(cronJob({ image: "busybox:2" })).converge()).toMatchObject([
    { action: "update", rollout: false },
  ]);
  expect((await space.get(cronJob())).spec.jobTemplate).toMatchObject({ metadata, spec: { template: { metadata } } });
});

test("templates at any depth of a custom resource, in lists that the server treats as one value too", async () => {
  const { crd, widget } = widgets(unique());
  const version = (size) =>
    widget({ size, template: podTemplate(), groups: [{ size, template: podTemplate() }, { template: podTemplate() }] });
  const { space, stack } = await deployed([crd, version(1)], { ...listed, undeclared: "remove" });
  const add = (path) => ({ op: "add", path: `/spec${path}/template/metadata/annotations`, value: STAMP });
  await space.patch([add(""), add("/groups/0"), add("/groups/1")], "controller", version(1));
  await stack.expectEmpty();
  const [plan] = await stack.declare(crd, version(2)).converge();
  expect([paths(plan.changes), plan.rollout]).toEqual([["spec.groups[0].size", "spec.size"], false]);
  const { spec } = await space.get(version(2));
  for (const { template } of [spec, ...spec.groups]) expect(template.metadata.annotations).toEqual(STAMP);
  await stack.declare(crd, version(3)).converge();
  expect((await space.get(version(3))).spec.groups[1].template.metadata.annotations).toEqual(STAMP);
});

test("an unlisted key is reported and kept, silent under keep, and removed under remove", async () => {
  const { space, stack } = await deployed([web()]);
  await space.stamp({ debug: "on" }, "intruder");
  const path = "spec.template.metadata.annotations.debug";
  expect(await stack.preview()).toMatchObject([
    {
      action: "none",
      kept: [
        { path, value: "on", reason: "undeclared", manager: "intruder", suggestion: { ignoreAnnotations: "^debug$" } },
      ],
    },
  ]);
  expect(stack.changed).toBe(false);
  stack.config.undeclared = "keep";
  await stack.expectEmpty();
  stack.config.undeclared = "remove";
  expect(await stack.converge()).toMatchObject([
    { action: "update", rollout: true, changes: [{ path, before: "on", manager: "intruder" }] },
  ]);
  expect((await space.template()).metadata.annotations).toBeUndefined();
});

test("a declared restartedAt yields to a restart, and a new value in the program rolls the pods", async () => {
  const version = (at, replicas = 1) => web({ replicas, annotations: { [RESTARTED_AT]: at } });
  const { space, stack } = await deployed([version("one")]);
  await space.kubectl("rollout restart deployment/web");
  const restarted = await space.template();
  await stack.expectEmpty();
  await stack.declare(version("one", 2)).converge();
  await stack.declare(version("one", 3)).converge();
  expect(await space.template()).toEqual(restarted);
  expect(await stack.declare(version("two", 3)).converge()).toMatchObject([{ rollout: true }]);
  expect((await space.template()).metadata.annotations).toEqual({ [RESTARTED_AT]: "two" });
});

test("a declared annotation changes and goes; the cluster's annotation and finalizer stay", async () => {
  const version = (annotations) => configMap("a", undefined, { annotations });
  const { space, stack } = await deployed([version({ a: "1" })]);
  await space.patch(
    { metadata: { annotations: { b: "2" }, finalizers: ["example.com/keep"] } },
    "controller",
    version({}),
  );
  const [plan] = await stack.declare(version({ a: "2" })).converge();
  expect(paths(plan.kept)).toEqual(["metadata.annotations.b"]);
  expect((await space.get(version({}))).metadata.annotations).toMatchObject({ a: "2", b: "2" });
  await stack.declare(version(undefined)).converge();
  const { metadata } = await space.get(version({}));
  expect([metadata.annotations.a, metadata.annotations.b, metadata.finalizers]).toEqual([
    undefined,
    "2",
    ["example.com/keep"],
  ]);
});

test("the program's first annotation joins an ignored one", async () => {
  const { space, stack } = await deployed([web()], listed);
  await space.stamp(STAMP);
  await stack.declare(web({ annotations: { first: "1" } })).converge();
  expect((await space.template()).metadata.annotations).toEqual({ ...STAMP, first: "1" });
});

test("a hand-edited image is put back, and the restart stays", async () => {
  const { space, stack } = await deployed([web()]);
  await space.kubectl("rollout restart deployment/web");
  await space.kubectl("set image deployment/web app=nginx:hot");
  expect(await stack.converge()).toMatchObject([
    {
      rollout: true,
      changes: [
        {
          path: `${APP}.image`,
          before: "nginx:hot",
          after: "nginx:1",
          cause: "drift",
          manager: "kubectl-set",
          time: expect.any(String),
        },
      ],
    },
  ]);
  expect(await space.template()).toMatchObject({
    metadata: { annotations: { [RESTARTED_AT]: expect.any(String) } },
    spec: { containers: [{ image: "nginx:1" }] },
  });
});

test("values that the server spells differently cause no diff, and text stays text", async () => {
  const resources = (cpu) => ({ limits: { cpu, memory: "3072Mi" }, requests: { cpu: 0.5 } });
  const objects = (cpu, text) => [
    web({
      env: envOf("EMPTY="),
      container: { resources: resources(cpu), args: [], ports: [{ containerPort: 80 }] },
      spec: { strategy: {} },
    }),
    web({
      name: "db",
      kind: "StatefulSet",
      spec: {
        volumeClaimTemplates: [
          {
            metadata: { name: "data" },
            spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1024Mi" } } },
          },
        ],
      },
    }),
    {
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "Role",
      metadata: { name: "none", creationTimestamp: null },
      rules: [],
    },
    {
      apiVersion: "networking.k8s.io/v1",
      kind: "NetworkPolicy",
      metadata: { name: "p" },
      spec: { podSelector: {}, ingress: [{}, { ports: [{ port: 80 }] }] },
    },
    configMap("empty", {}),
    configMap("text", { cpu: text, constructor: "x" }),
    service(),
  ];
  const proxy = await proxied();
  const { stack } = await deployed(objects("1000m", "1000m"), { kubeconfig: proxy.kubeconfig });
  proxy.requests.length = 0;
  await stack.expectEmpty();
  expect(proxy.requests.filter(({ method }) => method !== "GET")).toEqual([]);
  expect(await stack.declare(...objects(1, "1")).converge()).toMatchObject([
    { name: "text", changes: [{ path: "data.cpu", before: "1000m", after: "1" }] },
  ]);
});

test("ignored values written between the plan and the write survive", async () => {
  const proxy = await proxied();
  const version = (image) => web({ image, annotations: { [RESTARTED_AT]: "declared" } });
  const { space, stack } = await deployed([version("nginx:1")], { ...listed, kubeconfig: proxy.kubeconfig });
  proxy.intercept = async (request) => {
    if (!isWrite(request)) return;
    proxy.intercept = undefined;
    await space.stamp({ ...STAMP, [RESTARTED_AT]: "late" });
  };
  await stack.declare(version("nginx:2")).converge();
  expect(await space.template()).toMatchObject({
    metadata: { annotations: { ...STAMP, [RESTARTED_AT]: "late" } },
    spec: { containers: [{ image: "nginx:2" }] },
  });
});

test.each([7, 0])("replicas under a rule stay at %i through an image change", async (count) => {
  const { space, stack } = await deployed([web({ replicas: 2 })], {
    rules: [{ match: { kind: "Deploy*" }, fields: ["spec.replicas"] }],
  });
  await space.kubectl(`scale deployment/web --replicas=${count}`);
  const [plan] = await stack.declare(web({ replicas: 2, image: "nginx:2" })).converge();
  expect(paths(plan.changes)).toEqual([`${APP}.image`]);
  expect((await space.get()).spec.replicas).toBe(count);
  stack.config.rules = [];
  expect(await stack.preview()).toMatchObject([
    { changes: [{ path: "spec.replicas", before: count, after: 2, cause: "drift" }] },
  ]);
});

test("ignoreAnnotations does not hide the loss of a declared key", async () => {
  const auto = "reloader.stakater.com/auto";
  const { space, stack } = await deployed([web({ metadata: { annotations: { [auto]: "true" } } })], {
    ignoreAnnotations: "^reloader\\.stakater\\.com/",
  });
  await space.kubectl(`annotate deployment/web ${auto}-`);
  const [{ changes }] = await stack.converge();
  expect(changes).toEqual([
    {
      path: `metadata.annotations["${auto}"]`,
      after: "true",
      cause: "drift",
      notIgnoredBy: "ignoreAnnotations: ^reloader\\.stakater\\.com/",
      suggestion: { rule: { annotations: ["^reloader\\.stakater\\.com/auto$"] } },
    },
  ]);
});

test("an ignored field that the program drops goes, unless someone else has written it", async () => {
  const { space, stack } = await deployed(
    [web({ annotations: { "x/ours": "1", "x/theirs": "1", "x/deleted": "1" } })],
    { rules: [{ annotations: ["^x/"] }] },
  );
  await space.stamp({ "x/theirs": "2", "x/deleted": null });
  await stack
    .declare(web({ replicas: 2, annotations: { "x/ours": "1", "x/theirs": "1", "x/deleted": "1" } }))
    .converge();
  expect((await space.template()).metadata.annotations).toEqual({ "x/ours": "1", "x/theirs": "2" });
  await stack.declare(web({ replicas: 2 })).converge();
  await stack.declare(web({ replicas: 3 })).converge();
  expect((await space.template()).metadata.annotations).toEqual({ "x/theirs": "2" });
});
