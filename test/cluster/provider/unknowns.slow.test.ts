// What the provider does where Pulumi keeps something from it.
import * as pulumi from "@pulumi/pulumi";
import { adminConfig, eventually } from "../../support/cluster";
import { claim, configMap, namespace, secret, web } from "../../support/manifests";
import { inNamespace, isAlive } from "../../support/operator";
import { deployed } from "../../support/stack";
import { incompressible } from "../../support/stored";

const RETAIN = [{ match: { kind: "PersistentVolumeClaim", name: "d?t?" }, retain: true }];
const names = (plans) => plans.map(({ name }) => name);

describe("a destroy that may be partial", () => {
  test.each([
    ["has a target", true],
    ["cannot be seen", false],
  ])("and %s takes no Namespace from a resource that stays", async (_title, commandSeen) => {
    const { space, stack } = await deployed([]);
    const [outer, data] = [namespace(`${space.name}-own`), inNamespace(`${space.name}-own`, claim())];
    stack.program = { outer: { objects: [outer] }, app: { objects: [data] } };
    await stack.up();
    stack.commandSeen = commandSeen;
    await expect(stack.destroy({ target: ["outer"] })).rejects.toThrow(`Namespace ${outer.metadata.name}`);
    expect([await isAlive(space, outer), await isAlive(space, data)]).toEqual([true, true]);
  });
});

test("a removed resource that alone is targeted leaves what another now declares", async () => {
  const { space, stack } = await deployed([configMap("moves"), configMap("goes")]);
  stack.program = { next: { objects: [configMap("moves")] } };
  await stack.up({ target: ["app"] });
  expect([await isAlive(space, configMap("moves")), await isAlive(space, configMap("goes"))]).toEqual([true, false]);
});

describe("secret settings", () => {
  const context = () => adminConfig()["current-context"];

  test("of the stack are not in the plain state, and count when the last resource goes", async () => {
    const { space, stack } = await deployed([claim()], { context: context() });
    stack.secretConfig = ["rules", "context"];
    stack.config.rules = [{ annotations: ["hunter2"] }];
    await stack.up();
    expect(stack.plainState()).not.toMatch(/hunter2|"context"/);

    stack.config.rules = RETAIN;
    [stack.program, stack.decryptable] = [{}, false];
    await expect(stack.up()).rejects.toThrow(/retain rule/);
    stack.decryptable = true;
    await stack.up();
    expect(await isAlive(space, claim())).toBe(true);
  });

  test("of a resource are not in the plain state, and count when it goes", async () => {
    const { space, stack } = await deployed([]);
    stack.program.app = { objects: [claim()], rules: pulumi.secret(RETAIN), context: pulumi.secret(context()) };
    await stack.converge();
    expect(stack.plainState()).not.toMatch(/d\?t\?|"context":/);
    await stack.destroy();
    expect(await isAlive(space, claim())).toBe(true);
  });
});

test("an up, a refresh and a destroy decrypt nothing that Pulumi gives them anyway", async () => {
  const { stack } = await deployed([], { wait: true });
  stack.program = { a: { objects: [secret("a", { key: "hunter2" })] }, b: { manifest: secret("b", { key: "x" }) } };
  await stack.converge();
  await stack.refresh();
  delete stack.program.a;
  await stack.up();
  await stack.destroy();
  expect(stack.decryptions).toBe(0);
});

test("a long wait decrypts no other resource's secret to say how many pods are ready", async () => {
  const { stack } = await deployed([], { wait: true });
  stack.program = { app: { objects: [] }, later: { objects: [secret("s", { key: "hunter2" })] } };
  await stack.up();
  stack.program.app.objects = [web({ spec: { minReadySeconds: 500 } })];
  const up = expect(stack.up()).rejects.toThrow("cancelled");
  await eventually(() => expect(stack.said.join()).toContain("0 of 1 pods are available"));
  expect(stack.decryptions).toBe(0);
  stack.cancellation.abort();
  await up;
});

test("onDrift: fail names the drift in every resource that it would stop", async () => {
  const { space, stack } = await deployed([], { onDrift: "fail" });
  stack.program = {
    a: { objects: [configMap("a")] },
    b: { manifest: configMap("b") },
    c: { objects: [secret("c", { key: "hunter2" })] },
    lenient: { objects: [configMap("lenient")], onDrift: "revert" },
  };
  await stack.up();
  for (const name of ["a", "lenient"]) await space.kubectl(`patch configmap ${name} -p {"data":{"key":"hot"}}`);
  await space.kubectl("delete configmap b");
  await space.kubectl(`patch secret c -p {"stringData":{"key":"hot"}}`);
  const { message } = await stack.preview().catch((error) => error);
  expect(message.split("\n")).toEqual([
    expect.stringContaining(`ConfigMap ${space.name}/a has drifted`),
    expect.stringContaining("These have drifted too"),
    `  ConfigMap ${space.name}/b (deleted)`,
    `  Secret ${space.name}/c (data.key by kubectl-patch)`,
  ]);
});

describe("a failed step whose state Pulumi has no room for", () => {
  const others = ["a", "b", "c"].map((name) => configMap(name, { text: name.repeat(4) + incompressible(1000) }));
  const broken = web({ image: "broken" });

  async function failedWith(before) {
    const { space, stack } = await deployed(before, { wait: true, timeout: 1 });
    stack.roomForFailedState = 3000;
    await expect(stack.declare(...before, ...others, broken).up()).rejects.toThrow("not ready");
    expect(stack.plainState()).not.toContain("aaaa");
    return { space, stack };
  }

  test.each([
    ["create", []],
    ["update", [configMap("old")]],
  ])("is resumed after a %s, and waited for again", async (_title, before) => {
    const { space, stack } = await failedWith(before);
    const { uid } = (await space.get()).metadata;
    await expect(stack.up()).rejects.toThrow("not ready");
    stack.config.timeout = 60;
    await stack.declare(...before, ...others, web()).converge();
    expect((await space.get()).metadata.uid).toBe(uid);
  });

  test("leaves nothing behind when the new resource is destroyed", async () => {
    const { stack } = await failedWith([]);
    expect(names(await stack.destroy()).sort()).toEqual(["a", "b", "c", "web"]);
  });
});

describe("resources that Pulumi runs side by side", () => {
  test("swap objects, and are destroyed together with their Namespace", async () => {
    const { space, stack } = await deployed([]);
    const outer = namespace(`${space.name}-own`);
    const [x, y] = ["x", "y"].map((name) => inNamespace(outer.metadata.name, configMap(name)));
    stack.program = { outer: { objects: [outer] }, a: { objects: [x] }, b: { objects: [y] } };
    await stack.up();
    const uids = () => Promise.all([x, y].map(async (object) => (await space.get(object)).metadata.uid));
    const before = await uids();
    Object.assign(stack.program, { a: { objects: [y] }, b: { objects: [x] } });
    await stack.up({ sideBySide: true });
    await stack.expectEmpty();
    expect(await uids()).toEqual(before);
    await stack.destroy({ sideBySide: true });
    expect(await isAlive(space, outer)).toBe(false);
  });

  test("are written while another waits, and prune nothing if that one fails", async () => {
    const { space, stack } = await deployed([configMap("old")], { wait: true });
    stack.program = { slow: { objects: [web({ image: "broken" })] }, app: { objects: [configMap("new")] } };
    const up = expect(stack.up({ sideBySide: true, continueOnError: true })).rejects.toThrow("cancelled");
    await eventually(async () => expect(await isAlive(space, configMap("new"))).toBe(true));
    await eventually(async () => expect(await isAlive(space, web())).toBe(true));
    stack.cancellation.abort();
    await up;
    expect(await isAlive(space, configMap("old"))).toBe(true);
  });
});
