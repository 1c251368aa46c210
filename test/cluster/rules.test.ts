import { eventually, unique } from "../support/cluster";
import { configMap, cronJob, envOf, podTemplate, secret, service, web, widgets } from "../support/manifests";
import { isWrite, proxied } from "../support/proxy";
import { APP, deployed, paths, RESTARTED_AT } from "../support/stack";

const STAMP = { "example.com/stamp": "1" };
const listed = { ignoreAnnotations: ["^example\\.com/stamp$"], ignoreLabels: ["^example\\.com/"] };

test("A1: a restart leaves the plan empty, and up writes nothing", async () => {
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

test.each(["Deployment", "StatefulSet", "DaemonSet"])(
  "A2, A3: listed keys on a %s survive another change",
  async (kind) => {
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
  },
);

test("A3: both levels of a CronJob", async () => {
  const { space, stack } = await deployed([cronJob()], { ...listed, undeclared: "remove" });
  const metadata = { annotations: STAMP, labels: STAMP };
  await space.patch({ spec: { jobTemplate: { metadata, spec: { template: { metadata } } } } }, "controller", cronJob());
  await stack.expectEmpty();
  expect(await stack.declare(cronJob({ image: "busybox:2" })).converge()).toMatchObject([
    { action: "update", rollout: false },
  ]);
  expect((await space.get(cronJob())).spec.jobTemplate).toMatchObject({ metadata, spec: { template: { metadata } } });
});

test("A3: templates at any depth of a custom resource, in lists that the server treats as one value too", async () => {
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

test("A4: an unlisted key is reported and kept, silent under keep, and removed under remove", async () => {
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

test("A5: a declared restartedAt yields to a restart, and a new value in the program rolls the pods", async () => {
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

test("A6: a declared annotation changes and goes; the cluster's annotation and finalizer stay", async () => {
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

test("A7: the program's first annotation joins an ignored one", async () => {
  const { space, stack } = await deployed([web()], listed);
  await space.stamp(STAMP);
  await stack.declare(web({ annotations: { first: "1" } })).converge();
  expect((await space.template()).metadata.annotations).toEqual({ ...STAMP, first: "1" });
});

test("A8: a hand-edited image is put back, and the restart stays", async () => {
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

test.each([[undefined], [[]], [envOf("A=1")]])("A9: Reloader's env entry is kept, silently, beside %j", async (env) => {
  const { space, stack } = await deployed([web({ env })]);
  await space.editContainer({ env: envOf("STAKATER_X_CONFIGMAP=abc") }, "Reloader");
  const before = await space.template();
  await stack.expectEmpty();
  expect(await stack.declare(web({ env, replicas: 2 })).converge()).toMatchObject([{ rollout: false }]);
  expect(await space.template()).toEqual(before);
  await stack.declare(web({ replicas: 2 })).converge();
  expect((await space.container()).env).toEqual(envOf("STAKATER_X_CONFIGMAP=abc"));
});

test("A10: values that the server spells differently cause no diff, and text stays text", async () => {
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

test("A11: ignored values written between the plan and the write survive", async () => {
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

test.each([7, 0])("A12: replicas under a rule stay at %i through an image change", async (count) => {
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

test("A13: replicas are left alone while an HPA targets the workload, and are drift without one", async () => {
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

test("A14: ignoreAnnotations does not hide the loss of a declared key", async () => {
  const auto = "reloader.stakater.com/auto";
  const { space, stack } = await deployed([web({ metadata: { annotations: { [auto]: "true" } } })], {
    ignoreAnnotations: "^reloader\\.stakater\\.com/",
  });
  await space.kubectl(`annotate deployment/web ${auto}-`);
  const [{ changes }] = await stack.converge();
  expect(changes).toEqual([{ path: `metadata.annotations["${auto}"]`, after: "true", cause: "drift" }]);
});

describe("A15: Reloader", () => {
  const watching = (name, annotations, more = {}) =>
    web({ name, metadata: { annotations }, container: { envFrom: [{ configMapRef: { name: "settings" } }] }, ...more });
  const rolling = (plans) =>
    plans
      .filter(({ rollout }) => rollout)
      .map(({ name }) => name)
      .sort();

  test("marks the workloads that watch what changes, and no other", async () => {
    const workloads = [
      watching("auto", { "reloader.stakater.com/auto": "true" }),
      watching("named", { "secret.reloader.stakater.com/reload": "other, pass.*" }),
      watching("paused", { "reloader.stakater.com/auto": "true" }, { spec: { paused: true } }),
      watching("search", { "reloader.stakater.com/search": "true" }),
      watching("plain", {}),
    ];
    const { stack } = await deployed([configMap("settings"), secret("password", { a: "first-one" }), ...workloads]);
    expect(
      rolling(
        await stack
          .declare(configMap("settings", { key: "2" }), secret("password", { a: "first-one" }), ...workloads)
          .converge(),
      ),
    ).toEqual(["auto"]);
    expect(
      rolling(
        await stack
          .declare(configMap("settings", { key: "2" }), secret("password", { a: "second-one" }), ...workloads)
          .converge(),
      ),
    ).toEqual(["named"]);
  });

  test.each(["before", "after"])("works when the workload is another resource, planned %s", async (order) => {
    const { stack } = await deployed([]);
    const declare = (key) => {
      const entries = [
        ["web", { manifest: watching("web", { "reloader.stakater.com/auto": "true" }) }],
        ["config", { manifest: configMap("settings", { key }) }],
      ];
      stack.program = Object.fromEntries(order === "before" ? entries : entries.reverse());
    };
    declare("1");
    await stack.up();
    declare("2");
    expect(await stack.preview()).toContainEqual(
      expect.objectContaining({
        name: "web",
        action: "none",
        rollout: true,
        reloadedBy: [expect.stringContaining("settings")],
      }),
    );
  });
});

test("paused Deployments and OnDelete strategies do not roll, and resuming does", async () => {
  const objects = (image, paused) => [
    web({ image, spec: { paused } }),
    ...["StatefulSet", "DaemonSet"].map((kind) => web({ kind, image, spec: { updateStrategy: { type: "OnDelete" } } })),
  ];
  const { space, stack } = await deployed(objects("nginx:1", false), { wait: true });
  await stack.declare(...objects("nginx:1", true)).converge();
  expect((await stack.declare(...objects("nginx:2", true)).converge()).map(({ rollout }) => rollout)).toEqual([
    false,
    false,
    false,
  ]);
  expect(await space.revision()).toBe(1);
  expect(await stack.declare(...objects("nginx:2", false)).converge()).toMatchObject([
    { rollout: true, changes: [{ path: "spec.paused", rollout: true }] },
  ]);
  expect(await space.revision()).toBe(2);
});

test("a managers rule covers only what those managers wrote", async () => {
  const { space, stack } = await deployed([web()], { rules: [{ managers: ["keel*"], fields: [`${APP}.image`] }] });
  await space.editContainer({ image: "nginx:keel" }, "keel-agent");
  await stack.declare(web({ replicas: 2 })).converge();
  expect((await space.container()).image).toBe("nginx:keel");
  await space.editContainer({ image: "nginx:hand" });
  await stack.converge();
  expect((await space.container()).image).toBe("nginx:1");
});

test("a managers rule still holds after we rewrite the atomic list around the value", async () => {
  const { crd, widget } = widgets(unique());
  const version = (value) => widget({ template: podTemplate({ env: envOf(`A=${value}`) }) });
  const { space, stack } = await deployed([crd, version(1)], { rules: [{ managers: ["keel"] }] });
  await space.patch(
    [{ op: "replace", path: "/spec/template/spec/containers/0/image", value: "nginx:keel" }],
    "keel",
    version(1),
  );
  expect(await stack.declare(crd, version(2)).converge()).toMatchObject([{ rollout: "unknown" }]);
  await stack.declare(crd, version(3)).converge();
  expect((await space.template(version(3))).spec.containers).toMatchObject([
    { image: "nginx:keel", env: envOf("A=3") },
  ]);
});

test("`in` and `match` narrow a rule, and a resource's rules add to the stack's", async () => {
  const { space, stack } = await deployed([web()], {
    rules: [
      { in: "template", annotations: ["^a$"] },
      { match: { name: "api" }, annotations: ["^b$"] },
    ],
  });
  await space.patch({
    metadata: { annotations: { a: "1", b: "1", c: "1" } },
    spec: { template: { metadata: { annotations: { a: "1" } } } },
  });
  stack.program.app.ignoreAnnotations = ["^c$"];
  const [{ kept }] = await stack.preview();
  expect(paths(kept.filter(({ reason }) => reason === "undeclared"))).toEqual([
    "metadata.annotations.a",
    "metadata.annotations.b",
  ]);
  expect(stack.changed).toBe(false);
});

test("a create-only value counts once, and again when the rule goes", async () => {
  const version = (at, replicas = 1) => [web({ replicas, annotations: { at } }), secret("s", { token: `token-${at}` })];
  const { space, stack } = await deployed(version("1"), {
    rules: [{ annotations: ["^at$"], fields: ["stringData.token"], createOnly: true }],
  });
  await stack.declare(...version("2")).expectEmpty();
  expect(await stack.declare(...version("3", 2)).converge()).toMatchObject([{ rollout: false }]);
  expect((await space.template()).metadata.annotations).toEqual({ at: "1" });
  stack.config.rules = [];
  expect(await stack.converge()).toHaveLength(2);
  expect((await space.template()).metadata.annotations).toEqual({ at: "3" });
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

test("what others add is kept and reported, and the suggested rule silences it", async () => {
  const { space, stack } = await deployed([web()]);
  await space.patch(
    { spec: { template: { spec: { dnsPolicy: "Default", containers: [{ name: "sidecar", image: "envoy" }] } } } },
    "mesh",
  );
  const [{ kept }] = await stack.declare(web({ image: "nginx:2" })).converge();
  expect(paths(kept).sort()).toEqual(["spec.template.spec.containers[name=sidecar]", "spec.template.spec.dnsPolicy"]);
  expect((await space.template()).spec.containers).toHaveLength(2);
  stack.config.rules = kept.map(({ suggestion }) => suggestion.rule);
  await stack.expectEmpty();
});

test("builtinRules: false reports a restart, and still does not fight Kubernetes", async () => {
  const { space, stack } = await deployed([web()], { builtinRules: false, undeclared: "remove" });
  await space.stamp({ [RESTARTED_AT]: "now" });
  await space.revision();
  const [{ changes }] = await stack.converge();
  expect(paths(changes)).toEqual([`spec.template.metadata.annotations["${RESTARTED_AT}"]`]);
});

test("fields that Kubernetes' controllers fill in cause no diff and no noise", async () => {
  const name = unique();
  const role = (fields) => ({ apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", ...fields });
  const aggregate = (labels) =>
    role({
      metadata: { name, labels },
      aggregationRule: { clusterRoleSelectors: [{ matchLabels: { [name]: "true" } }] },
      rules: [],
    });
  const token = {
    ...secret("token", undefined, { annotations: { "kubernetes.io/service-account.name": "default" } }),
    type: "kubernetes.io/service-account-token",
  };
  const storage = { accessModes: ["ReadWriteOnce"], storageClassName: name };
  const pvc = {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name },
    spec: { ...storage, volumeName: "", resources: { requests: { storage: "1Gi" } } },
  };
  const rest = [
    role({
      metadata: { name: `${name}-part`, labels: { [name]: "true" } },
      rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }],
    }),
    {
      apiVersion: "v1",
      kind: "PersistentVolume",
      metadata: { name },
      spec: { ...storage, capacity: { storage: "1Gi" }, hostPath: { path: "/data" } },
    },
    pvc,
    token,
  ];
  const { space, stack } = await deployed([], { undeclared: "remove" });
  await eventually(async () =>
    expect(await space.get({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default" } })).toBeDefined(),
  );
  await stack.declare(aggregate({}), ...rest).up();
  await eventually(async () => {
    expect((await space.get(aggregate({}))).rules).toHaveLength(1);
    expect((await space.get(pvc)).spec.volumeName).toBe(name);
    expect((await space.get(token)).data.token).toBeDefined();
  });
  await stack.expectEmpty();
  expect(await stack.drift()).toEqual([]);
  const plans = await stack
    .declare(
      aggregate({ a: "1" }),
      ...rest.map((item) => ({ ...item, metadata: { ...item.metadata, labels: { ...item.metadata.labels, a: "1" } } })),
    )
    .converge();
  expect(plans.flatMap(({ changes }) => paths(changes))).toEqual(Array(5).fill("metadata.labels.a"));
});

test("an injected caBundle is kept", async () => {
  const name = unique();
  const hook = (timeoutSeconds) => ({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "ValidatingWebhookConfiguration",
    metadata: { name },
    webhooks: [
      {
        name: "a.example.com",
        timeoutSeconds,
        sideEffects: "None",
        admissionReviewVersions: ["v1"],
        clientConfig: { caBundle: "Cg==", service: { name: "none", namespace: "none" } },
      },
    ],
  });
  const { space, stack } = await deployed([hook(5)]);
  await space.patch(
    { webhooks: [{ name: "a.example.com", clientConfig: { caBundle: "YWJj" } }] },
    "cainjector",
    hook(5),
  );
  await stack.declare(hook(6)).converge();
  expect((await space.get(hook(6))).webhooks[0].clientConfig.caBundle).toBe("YWJj");
});
