import { unique } from "../../support/cluster";
import { claim, configMap, namespace, podTemplate, web, widgets } from "../../support/manifests";
import { inNamespace, isAlive } from "../../support/operator";
import { fail, proxied } from "../../support/proxy";
import { deployed, TestStack } from "../../support/stack";
import { claimTemplate } from "../../support/volumes";

const CONTAINERS = {
  "a Namespace": (name) => ({ container: namespace(name), inside: inNamespace(name, claim()) }),
  "a CRD": (name) => ({ container: widgets(name).crd, inside: widgets(name).widget({}) }),
};

describe.each(Object.keys(CONTAINERS))("%s", (kind) => {
  async function deployBoth(args = {}) {
    const { container, inside } = CONTAINERS[kind](unique());
    const { space, stack } = await deployed([], { rules: [{ match: { kind: container.kind }, allowDestroy: true }] });
    stack.program = { container: { manifest: container }, inside: { manifest: inside, ...args } };
    await stack.up();
    const named = new RegExp(`would be deleted, and with it ${inside.kind} .*${inside.metadata.name}, which`);
    const survive = async () =>
      expect([await isAlive(space, container), await isAlive(space, inside)]).toEqual([true, true]);
    return { space, stack, container, inside, named, survive };
  }

  test("is not removed while it holds a declared object, also one that --target leaves out", async () => {
    const { stack, named, survive } = await deployBoth();
    delete stack.program.container;
    await expect(stack.up()).rejects.toThrow(named);
    await expect(stack.up({ target: ["container"] })).rejects.toThrow('the resource "inside" still declares');
    await survive();
  });

  test("is not removed while it holds a protected object", async () => {
    const { stack, survive } = await deployBoth({ protect: true });
    stack.program = {};
    await expect(stack.up({ target: ["container"] })).rejects.toThrow('the protected resource "inside"');
    await survive();
  });

  test("is not removed by an up while it holds a retained object, and a destroy leaves it", async () => {
    const { stack, named, survive } = await deployBoth({ rules: [{ retain: true }] });
    stack.program = {};
    await expect(stack.up()).rejects.toThrow(named);
    expect(await stack.destroy()).toMatchObject([
      { action: "none", notes: [expect.stringContaining("left in place")] },
    ]);
    await survive();
  });

  test("is not pruned along with a retained object of its own set", async () => {
    const { stack, container, inside, named, survive } = await deployBoth();
    stack.config.rules.push({ match: { kind: inside.kind }, retain: true });
    await stack.declare(container, inside).up();
    await expect(stack.declare().up()).rejects.toThrow(named);
    await survive();
  });

  test("is not removed with an object that was retained earlier, though a rule also allows its loss", async () => {
    const { stack, inside, named, survive } = await deployBoth();
    stack.config.rules.push({ match: { kind: inside.kind }, retain: true, allowDestroy: true });
    delete stack.program.inside;
    await stack.up();
    stack.program = {};
    await expect(stack.up()).rejects.toThrow(named);
    await survive();
  });

  test("goes together with what is in it", async () => {
    const { space, stack, container, inside } = await deployBoth();
    stack.config.rules.push({ match: { kind: inside.kind }, allowDestroy: true });
    stack.program = {};
    await stack.up();
    expect(await isAlive(space, container)).toBe(false);
  });
});

test.each([
  ["workload", web({ replicas: 0 })],
  ["claim", claim()],
])("an adopted Namespace with someone else's %s goes only with allowDestroy", async (_what, theirs) => {
  const name = unique();
  const { space, stack } = await deployed([], { adopt: true });
  await space.create(namespace(name));
  await space.create(inNamespace(name, theirs));
  stack.program = { labelled: { manifest: namespace(name) } };
  expect(await stack.converge()).toMatchObject([
    {
      action: "adopt",
      notes: [expect.stringContaining("removing it from the program deletes it, with all that is in it")],
    },
  ]);

  stack.program = {};
  const others = `${theirs.kind} ${name}/${theirs.metadata.name}`;
  await expect(stack.up()).rejects.toThrow(`what this stack does not manage: ${others}`);
  expect(await stack.destroy()).toMatchObject([{ abandoned: true, notes: [expect.stringContaining(others)] }]);
  expect(await isAlive(space, inNamespace(name, theirs))).toBe(true);
  await Object.assign(stack, { program: { labelled: { manifest: namespace(name) } } }).up();
  stack.program = {};
  stack.config.rules = [{ match: { name }, allowDestroy: true }];
  expect(await stack.up()).toMatchObject([{ action: "delete", dependents: [others] }]);
});

test.each([
  ["claim", claim()],
  ["Deployment", web({ replicas: 0 })],
])("a destroy leaves the stack's own Namespace for someone's %s, and says why", async (_what, theirs) => {
  const name = unique();
  const { space, stack } = await deployed([namespace(name), inNamespace(name, configMap("ours"))]);
  await space.create(inNamespace(name, theirs));
  const notes = [expect.stringContaining(`does not manage: ${theirs.kind} ${name}/${theirs.metadata.name}`)];
  expect(await stack.destroy()).toMatchObject([{ name, abandoned: true, notes }, { action: "delete" }]);
  expect(await isAlive(space, inNamespace(name, theirs))).toBe(true);
  expect(await isAlive(space, namespace(name))).toBe(true);
});

test("a destroy takes the stack's own Namespace with its StatefulSet's claims and what was forgotten there", async () => {
  const name = unique();
  const database = web({ kind: "StatefulSet", spec: { volumeClaimTemplates: [claimTemplate("data", "1Gi")] } });
  const { space, stack } = await deployed([namespace(name), inNamespace(name, database)], { wait: true });
  await space.create(inNamespace(name, configMap("theirs")));
  await space.create({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "debug", namespace: name },
    spec: podTemplate().spec,
  });
  const [{ action, dependents }] = await stack.destroy();
  const [data, ...others] = dependents;
  expect([action, data]).toEqual(["delete", `PersistentVolumeClaim ${name}/data-web-0`]);
  expect(others.sort()).toEqual([`ConfigMap ${name}/theirs`, `Pod ${name}/debug`]);
  expect(await space.get(namespace(name))).toBeUndefined();
});

describe("a Namespace that holds someone else's claim", () => {
  async function deployWithClaim() {
    const [name, proxy] = [unique(), await proxied()];
    const { space, stack } = await deployed([namespace(name)], { kubeconfig: proxy.kubeconfig });
    await space.create(inNamespace(name, claim()));
    stack.program = {};
    const survives = async () => expect(await isAlive(space, namespace(name))).toBe(true);
    return { name, space, proxy, stack, survives };
  }

  test("is not removed or destroyed while claims cannot be listed", async () => {
    const { name, proxy, stack, survives } = await deployWithClaim();
    const answer = (code) =>
      (proxy.intercept = ({ url }, response) =>
        url.includes("persistentvolumeclaims") && fail(response, code, "No", "no", { "retry-after": "0" }));
    answer(403);
    for (const run of [stack.up, () => stack.destroy()]) {
      await expect(run()).rejects.toThrow(/could not all be read: PersistentVolumeClaim.*allowDestroy: true/);
    }
    stack.config.rules = [{ match: { name }, allowDestroy: true }];
    answer(500);
    await expect(stack.up()).rejects.toThrow("PersistentVolumeClaim objects could not be listed");
    await survives();
    answer(403);
    expect(await stack.up()).toMatchObject([
      { action: "delete", notes: [expect.stringContaining("could not all be read")] },
    ]);
  });

  test("is not removed on a server with no aggregated discovery, or while an API is down", async () => {
    const { name, space, proxy, stack, survives } = await deployWithClaim();
    const groups = [];
    proxy.intercept = ({ url }, response) => {
      if (url === "/apis/down.example.com/v1") return fail(response, 503, "ServiceUnavailable");
      const answer = { "/api": { versions: ["v1"] }, "/apis": { groups } }[url];
      return answer !== undefined && !!response.end(JSON.stringify(answer));
    };
    await expect(stack.up()).rejects.toThrow(/what this stack does not manage: PersistentVolumeClaim/);
    await space.delete(inNamespace(name, claim()));
    groups.push({ name: "down.example.com", versions: [{ groupVersion: "down.example.com/v1" }] });
    await expect(stack.destroy()).rejects.toThrow("the API down.example.com/v1, which is down");
    await survives();
  });
});

describe("a Namespace that the stack made, and that others deploy into", () => {
  test("stays for another stack's objects whatever the rules allow, and is taken back by the next up", async () => {
    const name = unique();
    const { space, stack: dev } = await deployed([namespace(name), inNamespace(name, configMap("dev"))]);
    const prod = new TestStack({ namespace: name, wait: false }).declare(configMap("prod"));
    await prod.up();
    const { program } = dev;
    dev.config.rules = [{ allowDestroy: true }];
    await expect(dev.declare().up()).rejects.toThrow(`ConfigMap ${name}/prod, which the stack ${prod.name} manages`);
    expect(await dev.destroy()).toContainEqual(
      expect.objectContaining({
        name,
        action: "none",
        notes: [expect.stringContaining(`the stack ${prod.name} manages`)],
      }),
    );
    await prod.expectEmpty();
    expect(await space.get(inNamespace(name, configMap("dev")))).toBeUndefined();

    expect(await Object.assign(dev, { program }).converge()).toMatchObject([
      { name, action: "adopt" },
      { action: "create" },
    ]);
  });

  test("stays for Helm's objects, unless a rule allows their loss", async () => {
    const name = unique();
    const { space, stack } = await deployed([namespace(name)]);
    await space.create(
      configMap("theirs", {}, { namespace: name, annotations: { "meta.helm.sh/release-name": "shop" } }),
    );
    expect(await stack.destroy()).toMatchObject([{ notes: [expect.stringContaining("which Helm (shop) manages")] }]);
    await stack.up();
    stack.config.rules = [{ match: { name }, allowDestroy: true }];
    expect(await stack.destroy()).toMatchObject([{ action: "delete" }]);
  });
});
