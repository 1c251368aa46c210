import * as pulumi from "@pulumi/pulumi";
import { Space, unique } from "../../support/cluster";
import { configMap, envOf, secret, web, widgets } from "../../support/manifests";
import { APP, paths, TestStack } from "../../support/stack";
import { parseOutput } from "../../support/stored";

const dns = (data) => configMap("dns", data);
const ofWeb = (pod) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web" },
  spec: { template: { spec: pod } },
});
const ofApp = (fields) => ofWeb({ containers: [{ name: "app", ...fields }] });

/** Someone else's object, and a stack that may patch it. */
async function foreign(object, config = {}) {
  const space = await Space.create();
  const original = await space.apply(object, "owner");
  const stack = new TestStack({ namespace: space.name, wait: false, ...config });
  const patches = (byName) => {
    stack.program = Object.fromEntries(Object.entries(byName).map(([name, patch]) => [name, { patch }]));
    return stack;
  };
  return { space, stack, original, patches, data: async () => (await space.get(object)).data };
}

test("it sets its fields and nothing else, and removing it leaves the object as it was, for its owner to apply", async () => {
  const { space, stack, original, patches, data } = await foreign(dns({ main: "old", other: "1", gone: "x" }));
  const patch = { ...dns({ main: "new", extra: "added", gone: null }), metadata: { name: "dns", labels: { a: "b" } } };
  expect(await patches({ patch }).converge()).toMatchObject([{ action: "update", patch: true, rollout: false }]);
  const patched = await space.get(dns());
  expect([patched.data, patched.metadata.labels]).toEqual([{ main: "new", other: "1", extra: "added" }, { a: "b" }]);
  expect(patched.metadata.annotations).toBeUndefined();

  await patches({ patch: dns({ extra: "changed" }) }).converge();
  expect(await data()).toEqual({ ...original.data, extra: "changed" });
  await stack.destroy();
  const { metadata, data: restored } = await space.get(dns());
  expect([restored, metadata.uid, metadata.labels]).toEqual([original.data, original.metadata.uid, undefined]);
  expect(metadata.managedFields.map(({ manager }) => manager)).toEqual(["owner"]);
});

test("while its object cannot be read, pods may roll only if its kind can roll them", async () => {
  const account = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default", labels: { a: "b" } } };
  const stack = new TestStack({ namespace: "later" });
  const rollout = async (patch) => {
    stack.program = { patch: { patch, kubeconfig: pulumi.output(pulumi.unknown) } };
    return (await stack.preview()).map((plan) => plan.rollout);
  };
  expect(await rollout(account)).toEqual([false]);
  expect(await rollout(dns({ a: "1" }))).toEqual(["unknown"]);
  expect(await rollout(ofApp({ image: "nginx:2" }))).toEqual(["unknown"]);
  expect(await rollout({ ...account, apiVersion: "example.com/v1", kind: "Database" })).toEqual(["unknown"]);
});

test("it never creates its object, and outlives it", async () => {
  const { space, stack, patches, data } = await foreign(dns({ a: "1" }));
  await expect(patches({ patch: configMap("typo") }).preview()).rejects.toThrow("a Patch never creates an object");
  await patches({ patch: dns({ a: "2" }) }).up();
  await space.delete(dns());
  expect(await stack.drift()).toMatchObject([{ missing: true }]);
  await space.apply(dns({ a: "3" }), "owner");
  await stack.converge();
  await patches({}).up();
  expect(await data()).toEqual({ a: "3" });
  await patches({ patch: dns({ a: "2" }) }).up();
  await space.delete(dns());
  await stack.destroy();
  expect(await space.get(dns())).toBeUndefined();
});

test("what someone has written since stays, even the same value", async () => {
  const { space, patches, data } = await foreign(dns({ a: "0", b: "0", c: "0" }));
  await patches({ patch: dns({ a: "1", b: "1", c: "1" }) }).up();
  await space.patch({ data: { a: "edited" } }, "kubectl-edit", dns());
  await space.apply(dns({ b: "1" }), "other");
  expect((await patches({}).up())[0].notes.join()).toContain("has written it too: data.a, data.b");
  expect(await data()).toEqual({ a: "edited", b: "1", c: "0" });
});

test("drift is shown and reverted, unless a rule keeps it or onDrift is fail", async () => {
  const { space, stack, patches, data } = await foreign(dns({ a: "0" }));
  await patches({ patch: dns({ a: "1" }) }).up();
  await space.patch({ data: { unrelated: "x" } }, "kubectl-edit", dns());
  expect([await stack.drift(), await stack.refresh()]).toEqual([[], false]);
  await space.patch({ data: { a: "edited" } }, "kubectl-edit", dns());
  const changes = [{ path: "data.a", before: "edited", after: "1", cause: "drift", manager: "kubectl-edit" }];
  expect([await stack.refresh(), await stack.drift()]).toMatchObject([true, [{ changes }]]);
  stack.config.onDrift = "fail";
  await expect(stack.up()).rejects.toThrow("has drifted (data.a by kubectl-edit)");
  stack.config.rules = [{ fields: ["data.a"] }];
  await stack.expectEmpty();
  Object.assign(stack.config, { rules: [], onDrift: "revert" });
  expect(await stack.converge()).toMatchObject([{ changes }]);
  await stack.destroy();
  expect((await data()).a).toBe("0");
});

test("once the owner has written a field again, that is the value to go back to", async () => {
  const { space, stack, patches, data } = await foreign(dns({ a: "v1" }));
  await patches({ patch: dns({ a: "ours" }) }).up();
  await space.apply(dns({ a: "v2" }), "owner");
  await stack.converge();
  await stack.destroy();
  expect(await data()).toEqual({ a: "v2" });
});

test.each([
  ["was patched before", { a: "v1", other: "1" }, "ours"],
  ["was removed by a patch before", { a: "v1", other: "1" }, null],
  ["did not exist", { other: "1" }, "ours"],
])("the owner's newer value comes back, and no hand edit, where the field %s", async (_title, start, a) => {
  const { space, stack, patches, data } = await foreign(dns(start));
  await patches({ patch: dns({ a }) }).up();
  await stack.destroy();
  await stack.up();
  await space.patch({ data: { a: "v2" } }, "kubectl-client-side-apply", dns());
  await stack.up();
  await space.patch({ data: { a: "edited" } }, "kubectl-edit", dns());
  await stack.up();
  await stack.destroy();
  expect((await data()).a).toBe("v2");
});

test("list items are merged by key, a rollout is announced, and what was added goes with its defaults", async () => {
  const { space, stack, original, patches } = await foreign(
    web({ env: envOf("A=1"), pod: { nodeSelector: { a: "1" } } }),
  );
  const app = {
    name: "app",
    env: envOf("B=2"),
    resources: { limits: { cpu: 0.5 } },
    livenessProbe: { tcpSocket: { port: 80 } },
  };
  const patch = ofWeb({ containers: [app, { name: "sidecar", image: "proxy:1" }], nodeSelector: { b: "2" } });
  patch.metadata.finalizers = ["example.com/keep"];
  const [plan] = await patches({ patch }).converge();
  expect([plan.rollout, paths(plan.changes)]).toEqual([true, expect.arrayContaining([`${APP}.env[name=B]`])]);
  expect((await space.template()).spec).toMatchObject({
    containers: [{ image: "nginx:1", env: envOf("A=1", "B=2") }, { name: "sidecar" }],
    nodeSelector: { a: "1", b: "2" },
  });
  expect(await stack.destroy()).toMatchObject([{ action: "update", rollout: true }]);
  const { spec, metadata } = await space.get();
  expect([spec, metadata.finalizers]).toEqual([original.spec, undefined]);
});

test("its items keep their order, and one that someone removed goes back to its place", async () => {
  const init = (...names) => names.map((name) => ({ name, image: "init:1" }));
  const { space, stack, original, patches } = await foreign(
    web({ env: envOf("A=1", "B=$(A)"), pod: { initContainers: init("i1") } }),
  );
  const containers = [{ name: "app", env: envOf("P=1", "A=$(P)") }];
  await patches({ patch: ofWeb({ containers, initContainers: init("i0", "i1") }) }).converge();
  const expected = { containers: [{ env: envOf("P=1", "A=$(P)", "B=$(A)") }], initContainers: init("i0", "i1") };
  expect((await space.template()).spec).toMatchObject(expected);
  await stack.destroy();
  expect((await space.get()).spec).toEqual(original.spec);

  await patches({ patch: ofApp({ env: envOf("A=2") }) }).up();
  await space.kubectl("set env deployment/web A-");
  await stack.converge();
  expect((await space.container()).env).toEqual(envOf("A=2", "B=$(A)"));
});

test("moving items that exist is planned as a rollout, and is taken back", async () => {
  const { space, stack, original, patches } = await foreign(web({ env: envOf("A=1", "B=2", "C=3") }));
  const planned = await patches({ patch: ofApp({ env: envOf("C=3", "A=1") }) }).converge();
  expect(planned).toMatchObject([
    { rollout: true, changes: [{ path: `${APP}.env`, reorder: true, cause: "program" }] },
  ]);
  expect((await space.container()).env).toEqual(envOf("C=3", "B=2", "A=1"));
  expect(await stack.destroy()).toMatchObject([{ rollout: true }]);
  expect((await space.get()).spec).toEqual(original.spec);
});

test("in a custom resource, a list with keys is merged and any other is replaced", async () => {
  const list = { type: "array", items: { type: "object", required: ["id"], properties: { id: { type: "string" } } } };
  const keyed = { ...list, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"] };
  const { crd, widget } = widgets(unique(), {
    spec: { type: "object", properties: { keyed, later: keyed, plain: list } },
  });
  await new TestStack({}).declare(crd).up();
  const [a, b] = [{ id: "a" }, { id: "b" }];
  const { space, stack, original, patches } = await foreign(widget({ keyed: [a], plain: [a] }));
  await patches({ patch: widget({ keyed: [b], later: [b], plain: [b] }) }).converge();
  expect((await space.get(widget({}))).spec).toEqual({ keyed: [a, b], later: [b], plain: [b] });
  await stack.destroy();
  expect((await space.get(widget({}))).spec).toEqual(original.spec);
});

test("patches share an object and a value, and the last one to go puts the original back", async () => {
  const { patches, data } = await foreign(dns({ shared: "0" }));
  const [a, b] = [dns({ shared: "1", a: "1" }), dns({ shared: "1", b: "1" })];
  await patches({ a, b }).up();
  await patches({ a, b }).expectEmpty();
  await patches({ b }).up();
  expect(await data()).toEqual({ shared: "1", b: "1" });
  await patches({ renamed: b }).up();
  await patches({ renamed: b }).expectEmpty();
  await patches({}).up();
  expect(await data()).toEqual({ shared: "0" });
});

test("a removed field stays away until the last patch that removes it goes, with its owner's newest value", async () => {
  const { space, patches, data } = await foreign(dns({ a: "v1", other: "1" }));
  const patch = dns({ a: null });
  await patches({ patch }).up();
  await patches({ renamed: patch }).up();
  await patches({ renamed: patch }).expectEmpty();
  await patches({ renamed: patch, second: patch }).up();
  await space.apply(dns({ a: "v2", other: "1" }), "owner");
  await patches({ renamed: patch, second: patch }).up();
  await patches({}).up();
  expect(await data()).toEqual({ a: "v2", other: "1" });
});

test("a renamed patch keeps its entry in a map that has one owner as a whole", async () => {
  const { space, original, patches } = await foreign(web({ pod: { nodeSelector: { a: "1" } } }));
  const patch = ofWeb({ nodeSelector: { a: "2", b: "2" } });
  await patches({ patch }).up();
  await patches({ renamed: patch }).up();
  await patches({ renamed: patch }).expectEmpty();
  await patches({}).up();
  expect((await space.get()).spec).toEqual(original.spec);
});

test("a container that two patches add loses what only the removed one set, but for what it cannot do without", async () => {
  const { space, original, patches } = await foreign(web());
  const side = (fields) => ofWeb({ containers: [{ name: "side", ...fields }] });
  const live = async () => (await space.template()).spec.containers[1];
  const one = side({ image: "s:1", workingDir: "/x", env: envOf("X=1") });
  const two = side({ image: "s:1", env: envOf("Y=1") });
  const three = side({ env: envOf("Z=1") });
  await patches({ one, two }).up();
  expect((await patches({ two }).up())[0].notes.join()).not.toContain("name=X");
  expect([(await live()).env, (await live()).workingDir]).toEqual([envOf("Y=1"), undefined]);
  await patches({ three }).up();
  expect(await live()).toMatchObject({ image: "s:1", env: envOf("Z=1") });
  await patches({}).up();
  expect((await space.get()).spec).toEqual(original.spec);
});

test("two that set one field differently are refused, in one stack or in two", async () => {
  const { space, patches, data } = await foreign(dns({ a: "0" }));
  const [one, two] = [dns({ a: "1" }), dns({ a: "2" })];
  await expect(patches({ one, two }).preview()).rejects.toThrow('the patches "one" and "two" set data.a to different');
  await patches({ one }).up();
  const other = Object.assign(new TestStack({ namespace: space.name }), { program: { two: { patch: two } } });
  await expect(other.up()).rejects.toThrow("is set to another value by another Patch");
  expect(await data()).toEqual({ a: "1" });
});

test("it may add to an object of a set, but not overrule what the set declares", async () => {
  const space = await Space.create();
  const stack = new TestStack({ namespace: space.name, undeclared: "remove" });
  const app = { objects: [dns({ a: "0" })] };
  stack.program = { app, patch: { patch: configMap("dns", { b: "1" }, { labels: { team: "a" } }) } };
  await stack.up();
  await stack.expectEmpty();
  stack.program = { app, patch: { patch: dns({ a: "1" }) } };
  await expect(stack.preview()).rejects.toThrow(/data.a is declared by the stack/);
});

test("a Secret's earlier value is put back, and is in no plan and no plain state", async () => {
  const password = unique("hunter2");
  const { stack, original, patches, data } = await foreign(secret("s", { password }));
  const shown = [await patches({ patch: secret("s", { password: "hunter2-new" }) }).converge()];
  shown.push(parseOutput(stack.state.get("patch").outputs.__state), await stack.destroy());
  expect(JSON.stringify(shown)).not.toMatch(/hunter2|aHVudGVyM/);
  expect(await data()).toEqual(original.data);
});

test("a retain rule leaves its values, and a hold keeps it from writing", async () => {
  const { space, stack, patches, data } = await foreign(dns({ a: "0" }), { rules: [{ retain: true }] });
  await patches({ patch: dns({ a: "1" }) }).up();
  await space.kubectl("annotate configmap dns kubesteady/hold=incident");
  expect(await patches({ patch: dns({ a: "2" }) }).up()).toMatchObject([{ action: "none", held: true }]);
  await stack.destroy();
  expect(await data()).toEqual({ a: "1" });
});

test("a rollout that does not become ready fails, and can still be taken back", async () => {
  const { space, stack, patches } = await foreign(web(), { wait: true, timeout: 1 });
  await expect(patches({ patch: ofApp({ image: "broken" }) }).up()).rejects.toThrow("not ready after 1 s");
  await stack.destroy();
  expect((await space.container()).image).toBe("nginx:1");
});

test("after a handover, removing it takes off the labels of pulumi-kubernetes' patch, and keeps other values", async () => {
  const { space, stack, patches } = await foreign(dns({ main: "old" }));
  const patch = configMap("dns", { main: "new" }, { labels: { a: "b" } });
  await space.apply(patch, "pulumi-kubernetes-1234abcd");
  stack.config.handedOver = [{ kind: "ConfigMapPatch", namespace: space.name, name: "dns", resource: "patch" }];
  expect(await patches({ patch }).converge()).toEqual([]);
  await stack.destroy();
  const { data, metadata } = await space.get(dns());
  expect([data, metadata.labels]).toEqual([{ main: "new" }, undefined]);
});

test("the error for an object that exists offers a Patch", async () => {
  const { stack } = await foreign(dns({}));
  await expect(stack.declare(dns({})).preview()).rejects.toThrow(/adopt: true.*use a Patch/);
});
