import { eventually } from "../../support/cluster";
import { claim, configMap, envOf, namespace, service, web } from "../../support/manifests";
import { proxied } from "../../support/proxy";
import { deployed, TestStack } from "../../support/stack";

describe("identity", () => {
  test("an object that is not ours is refused in the preview, naming its owner", async () => {
    const { space, stack } = await deployed([]);
    await space.create(configMap("c", undefined, { annotations: { "meta.helm.sh/release-name": "shop" } }), "helm");
    await expect(stack.declare(configMap("c")).preview()).rejects.toThrow(
      /already exists, written by Helm \(shop\).*adopt: true/,
    );
  });

  test("another stack's object is refused even with adopt, until that stack lets go", async () => {
    const { space, stack } = await deployed([configMap("c")]);
    const other = new TestStack({ namespace: space.name, adopt: true }).declare(configMap("c"));
    await expect(other.preview()).rejects.toThrow(`belongs to the stack ${stack.name}`);
    stack.config.rules = [{ retain: true }];
    await stack.declare().converge();
    expect(await other.converge()).toMatchObject([{ action: "adopt" }]);
    await stack.destroy();
    expect(await space.get(configMap("c"))).toBeDefined();
  });

  test("an object declared twice is refused, however it is spelt", async () => {
    const { space, stack } = await deployed([]);
    await expect(
      stack.declare(configMap("c"), configMap("c", {}, { namespace: space.name })).preview(),
    ).rejects.toThrow("declared twice, at objects[0] and objects[1]");
    await expect(
      stack.declare(namespace("n"), { ...namespace("n"), metadata: { name: "n", namespace: "x" } }).preview(),
    ).rejects.toThrow("declared twice");
    stack.program = { a: { manifest: configMap("c") }, b: { objects: [configMap("c")] } };
    await expect(stack.preview()).rejects.toThrow('by the resources "a" and "b"');
  });

  test("spelling out the namespace or changing the API version keeps the object", async () => {
    const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "none" };
    const autoscaler = (version, metadata = {}) => ({
      apiVersion: `autoscaling/${version}`,
      kind: "HorizontalPodAutoscaler",
      metadata: { name: "h", ...metadata },
      spec: { scaleTargetRef, maxReplicas: 3 },
    });
    const { space, stack } = await deployed([autoscaler("v1")]);
    const { uid } = (await space.get(autoscaler("v1"))).metadata;
    expect(await stack.declare(autoscaler("v2", { namespace: space.name })).converge()).toEqual([]);
    expect((await space.get(autoscaler("v2"))).metadata.uid).toBe(uid);
  });

  test.each([
    ["its former record", true],
    ["its field managers alone", false],
  ])(
    "by %s, a moved object loses what is no longer declared, and keeps ignored values",
    async (_source, exportable) => {
      const rules = [{ fields: ["spec.replicas"] }];
      const { space, stack } = await deployed(
        [web({ replicas: 1, env: envOf("A=1"), container: { livenessProbe: { tcpSocket: { port: 80 } } } })],
        { rules },
      );
      await space.kubectl("scale deployment/web --replicas=3");
      Object.assign(stack, { exportable, program: { renamed: { manifest: web({ replicas: 1 }) } } });
      await stack.converge();
      const { env, livenessProbe } = await space.container();
      expect([env, livenessProbe, (await space.get()).spec.replicas]).toEqual([undefined, undefined, 3]);
    },
  );

  test("a renamed stack keeps its objects", async () => {
    const { space, stack } = await deployed([configMap("c")]);
    Object.assign(stack, { name: "organization/test/renamed" });
    expect(await stack.converge()).toEqual([]);
    expect((await space.get(configMap("c"))).metadata.annotations["kubesteady/stack-name"]).toBe(
      "organization/test/renamed",
    );
  });

  test("a KubeObject with a new name is created before the old one is deleted", async () => {
    const { space, stack } = await deployed([]);
    stack.program = { one: { manifest: configMap("old") } };
    await stack.up();
    stack.program.one.manifest = configMap("new");
    expect((await stack.converge()).map(({ name, action }) => `${action} ${name}`)).toEqual([
      "delete old",
      "create new",
    ]);
    expect(await space.get(configMap("old"))).toBeUndefined();
  });

  test("deletes carry the uid, and spare an object that someone has made anew", async () => {
    const proxy = await proxied();
    const { space, stack } = await deployed([configMap("ours"), configMap("pruned"), configMap("destroyed")], {
      kubeconfig: proxy.kubeconfig,
    });
    const { uid } = (await space.get(configMap("ours"))).metadata;
    for (const name of ["pruned", "destroyed"])
      await space.delete(configMap(name)).then(() => space.create(configMap(name)));
    await expect(stack.preview()).rejects.toThrow("already exists");
    await stack.destroy();
    expect(
      proxy.requests.filter(({ method }) => method === "DELETE").map(({ body }) => JSON.parse(body).preconditions),
    ).toEqual([{ uid }]);
    expect(await space.get(configMap("destroyed"))).toBeDefined();
  });

  test("the Endpoints that inherit a Service's labels are not taken for ours", async () => {
    const { space, stack } = await deployed([service()]);
    const endpoints = { apiVersion: "v1", kind: "Endpoints", metadata: { name: "web" } };
    await eventually(async () =>
      expect((await space.get(endpoints)).metadata.labels).toHaveProperty(["kubesteady/stack"]),
    );
    await expect(stack.declare(service(), endpoints).preview()).rejects.toThrow("already exists");
  });

  test("a deleted object is planned as a create, and is drift", async () => {
    const { space, stack } = await deployed([configMap("c")]);
    await space.delete(configMap("c"));
    expect(await stack.drift()).toMatchObject([{ missing: true }]);
    expect(await stack.converge()).toMatchObject([{ action: "create", missing: true }]);
  });
});

describe("a stack of the same name on another backend", () => {
  const namesake = (stack, config = {}) =>
    Object.assign(new TestStack({ ...stack.config, ...config }), { name: stack.name });

  test("is refused as another stack, even with adopt", async () => {
    const { stack } = await deployed([configMap("c")]);
    await expect(namesake(stack, { adopt: true }).declare(configMap("c")).up()).rejects.toThrow(
      `belongs to another stack named ${stack.name}, on a different backend`,
    );
    await stack.expectEmpty();
  });

  test("needs adopt for an object of an earlier release, whose marks name no backend", async () => {
    const { stack } = await deployed([]);
    await Object.assign(stack, { backend: undefined, created: undefined }).declare(configMap("c")).up();
    await expect(namesake(stack).declare(configMap("c")).up()).rejects.toThrow("may be another stack's of that name");
    expect(await namesake(stack, { adopt: true }).declare(configMap("c")).converge()).toMatchObject([
      { action: "adopt" },
    ]);
  });

  test.each([
    ["its backend", { pending: [], created: "after a destroy" }],
    ["its state, which has moved to another backend", { pending: [], backend: "s3://elsewhere" }],
    ["Pulumi's pending steps", { backend: undefined, created: undefined }],
  ])("is told from a killed first up by %s", async (_evidence, othersLost) => {
    const { space, stack } = await deployed([]);
    await expect(stack.declare(configMap("c")).up({ killAt: "app" })).rejects.toThrow("killed");
    const { uid } = (await space.get(configMap("c"))).metadata;
    Object.assign(stack, othersLost);
    await stack.converge();
    expect((await space.get(configMap("c"))).metadata.uid).toBe(uid);
  });
});

test("a new stack with the former name of a renamed one does not take its objects, even with adopt", async () => {
  const { space, stack } = await deployed([configMap("c")]);
  const { name, backend } = stack;
  Object.assign(stack, { name: "organization/test/prod" });
  const successor = Object.assign(new TestStack({ ...stack.config, adopt: true }), {
    name,
    backend,
    relatives: [stack],
  });
  stack.relatives = [successor];
  await expect(successor.declare(configMap("c")).up()).rejects.toThrow("belongs to another stack");
  await successor.declare(configMap("own")).up();
  expect([await successor.drift(), await stack.drift()]).toEqual([[], []]);
  await successor.destroy();
  expect(await space.get(configMap("c"))).toBeDefined();
});

describe("after an older state is imported", () => {
  test.each([
    ["a destroy", (stack) => stack.destroy()],
    ["a prune", (stack) => stack.declare().up()],
  ])("%s leaves a claim that was given up since, and says so", async (_what, remove) => {
    const { space, stack } = await deployed([claim()]);
    const older = new Map(stack.state);
    stack.config.rules = [{ retain: true }];
    await stack.declare().up();
    Object.assign(stack, { state: older }).config.rules = [{ allowDestroy: true }];
    expect(await remove(stack)).toMatchObject([{ notes: [expect.stringContaining("lost this stack's labels")] }]);
    expect((await space.get(claim())).metadata.deletionTimestamp).toBeUndefined();
  });

  test("a declared object that has lost its labels is adopted again", async () => {
    const { space, stack } = await deployed([configMap("c")]);
    await space.kubectl("label configmap c kubesteady/stack- kubesteady/owner-");
    expect(await stack.converge()).toMatchObject([{ action: "adopt", changes: [] }]);
    await stack.destroy();
    expect(await space.get(configMap("c"))).toBeUndefined();
  });

  test.each(["admin", "the namespace's editor"])(
    "drift and refresh report what was added since, to %s",
    async (who) => {
      const { space, stack } = await deployed([configMap("c")]);
      const older = new Map(stack.state);
      stack.program = { app: { objects: [configMap("c"), service()] }, later: { objects: [web({ replicas: 0 })] } };
      await stack.up();
      stack.declare(configMap("c")).state = older;
      if (who !== "admin") stack.config.kubeconfig = await space.account("edit");
      const strays = ["Service", "Deployment"].map((kind) => ({
        kind,
        notes: [expect.stringContaining("no record of it")],
      }));
      expect(await stack.drift()).toMatchObject(strays);
      stack.reported = [];
      await stack.refresh();
      expect(stack.reported).toMatchObject(strays);
    },
  );
});

test("objects that a restore has made anew, with no managedFields, still move, prune and go", async () => {
  const objects = ["moved", "pruned", "destroyed"].map((name) => configMap(name));
  const { space, stack } = await deployed(objects);
  for (const object of objects) {
    const { name, labels, annotations } = (await space.get(object)).metadata;
    await space.delete(object);
    await space.create({ ...object, metadata: { name, labels, annotations } });
    await space.patch({ metadata: { managedFields: [{}] } }, "restore", object);
  }
  const other = new TestStack({ namespace: space.name, adopt: true }).declare(objects[0]);
  await expect(other.preview()).rejects.toThrow(`belongs to the stack ${stack.name}`);
  stack.program = { app: { objects: [objects[2]] }, next: { objects: [objects[0]] } };
  expect(await stack.converge()).toMatchObject([{ name: "pruned", action: "delete" }]);
  await stack.destroy();
  expect(await Promise.all(objects.map((object) => space.get(object)))).toEqual([undefined, undefined, undefined]);
});
