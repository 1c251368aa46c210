import { eventually, isKubernetes129, unique } from "../../support/cluster";
import { claim, configMap, web, widgets } from "../../support/manifests";
import { installWidgets, isAlive, ownedBy } from "../../support/operator";
import { deployed } from "../../support/stack";
import { parseOutput } from "../../support/stored";

const fixed = (message) => ({
  spec: {
    type: "object",
    properties: { size: { type: "integer", "x-kubernetes-validations": [{ rule: "self == oldSelf", message }] } },
  },
});

describe("a custom resource", () => {
  test.each(["Value is immutable", "pick it once"])("is replaced only with allowDestroy: %s", async (message) => {
    const { space, stack } = await deployed([]);
    const { widget } = await installWidgets(space, fixed(message));
    await stack.declare(widget({ size: 1 })).up();
    await expect(stack.declare(widget({ size: 2 })).up()).rejects.toThrow(/would be replaced.*allowDestroy: true/);

    await space.create(ownedBy(await space.get(widget({}))));
    await expect(stack.up()).rejects.toThrow(`would be lost: PersistentVolumeClaim ${space.name}/data`);
    expect(await isAlive(space, claim())).toBe(true);
    await expect(stack.up()).rejects.toThrow(`{ match: { kind: Widget, namespace: ${space.name}, name: `);
    stack.config.rules = [{ match: { kind: "Widget" }, allowDestroy: true }];
    expect(await stack.converge()).toMatchObject([
      { action: "replace", dependents: [`PersistentVolumeClaim ${space.name}/data`] },
    ]);
  });

  test("is pruned freely unless it owns a claim, however indirectly", async () => {
    const { space, stack } = await deployed([]);
    const { widget } = await installWidgets(space);
    const [database, plain, part] = ["database", "plain", "part"].map((name) => widget({}, { name }));
    await stack.declare(database, plain).up();
    await space.create(ownedBy(await space.create(ownedBy(await space.get(database), part))));
    await space.create(ownedBy(await space.get(plain), web({ replicas: 0 })));

    expect(await stack.declare(database).converge()).toMatchObject([
      { name: "plain", action: "delete", dependents: [`Deployment ${space.name}/web`] },
    ]);
    await expect(stack.declare().up()).rejects.toThrow(/database would be deleted.*PersistentVolumeClaim .*\/data/);
    expect(await isAlive(space, database)).toBe(true);
  });

  test("does not take a retained claim along, in a removal or a destroy", async () => {
    const { space, stack } = await deployed([], { rules: [{ match: { name: "data" }, retain: true }] });
    const { widget } = await installWidgets(space);
    await stack.declare(widget({})).up();
    await space.create(ownedBy(await space.get(widget({}))));
    stack.program = {};
    await expect(stack.up()).rejects.toThrow("/data, which is retained");
    expect(await stack.destroy()).toMatchObject([
      { action: "none", notes: [expect.stringContaining("left in place")] },
    ]);
    expect(await isAlive(space, widget({}))).toBe(true);
  });

  test("is not pruned while what it owns may not be read", async () => {
    const { space, stack } = await deployed([]);
    const { widget, crd } = await installWidgets(space);
    await stack.declare(widget({})).up();
    stack.config.kubeconfig = await space.account([
      { apiGroups: ["", crd.spec.group], resources: ["configmaps", "widgets"], verbs: ["*"] },
    ]);
    await expect(stack.declare().up()).rejects.toThrow("whether it owns PersistentVolumeClaims could not be read");
    expect(await isAlive(space, widget({}))).toBe(true);
  });
});

describe("an object whose kind is installed while up waits for it", () => {
  async function deployLate(scope, kind) {
    const { space, stack } = await deployed([]);
    const { crd, widget } = widgets(unique());
    Object.assign(crd.spec, { scope, names: { kind, plural: "widgets" } });
    const object = { ...widget({}), kind };
    const up = stack.declare(object).up();
    await eventually(() => expect(stack.reported.length).toBeGreaterThan(0));
    await Promise.all([up, space.create(crd)]);
    return { space, stack, object };
  }

  test.each([
    ["Cluster", "Tenant"],
    ["Namespaced", "ClusterThing"],
  ])("is recorded in its true scope, %s, and survives the next up", async (scope, kind) => {
    const { space, stack, object } = await deployLate(scope, kind);
    await stack.expectEmpty();
    await stack.up();
    expect(await isAlive(space, object)).toBe(true);
  });

  test("survives though an earlier release recorded a namespace for it", async () => {
    const { space, stack, object } = await deployLate("Cluster", "Tenant");
    const { outputs } = stack.state.get("app");
    const state = parseOutput(outputs.__state);
    const [[{ ref }], [applied]] = [state.records, state.applied];
    applied.observed = structuredClone(applied.declared);
    ref.namespace = applied.declared.metadata.namespace = space.name;
    outputs.__state = JSON.stringify(state);
    await stack.expectEmpty();
    await stack.up();
    expect(await isAlive(space, object)).toBe(true);
  });
});

// Kubernetes serves ValidatingAdmissionPolicy from 1.30 on.
const testWithPolicies = isKubernetes129 ? test.skip : test;

testWithPolicies("a policy's denial is an error and no reason to replace, whatever its words", async () => {
  const labelled = (team) => configMap("c", undefined, { labels: { team } });
  const { space, stack } = await deployed([labelled("a")]);
  const policy = (kind, spec) => ({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind,
    metadata: { name: space.name },
    spec,
  });
  const resourceRules = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["UPDATE"], resources: ["configmaps"] }];
  const namespaceSelector = { matchLabels: { "kubernetes.io/metadata.name": space.name } };
  const message = "the team label is immutable and cannot be changed";
  await space.create(
    policy("ValidatingAdmissionPolicy", {
      matchConstraints: { resourceRules, namespaceSelector },
      validations: [{ expression: "object.metadata.labels.team == 'a'", message }],
    }),
  );
  await space.create(
    policy("ValidatingAdmissionPolicyBinding", { policyName: space.name, validationActions: ["Deny"] }),
  );
  const { uid } = (await space.get(labelled("a"))).metadata;
  await eventually(() => expect(stack.declare(labelled("b")).preview()).rejects.toThrow(message));
  await expect(stack.up()).rejects.toThrow(`${message}. Change the manifest, or the policy.`);
  expect((await space.get(labelled("a"))).metadata.uid).toBe(uid);
});

describe("retain", () => {
  const rules = [{ match: { name: "data" }, retain: true }];

  test.each([
    ["an up that keeps other resources", (stack) => stack.up()],
    ["an up that has none left", (stack) => Object.assign(stack, { program: {} }).up()],
    ["a destroy", (stack) => stack.destroy()],
  ])("counts when it is added to stack config along with %s", async (_how, run) => {
    const { space, stack } = await deployed([]);
    stack.program = { other: { objects: [] }, data: { manifest: claim() } };
    await stack.up();
    stack.config.rules = rules;
    delete stack.program.data;
    expect(await run(stack)).toMatchObject([{ action: "none", notes: [expect.stringContaining("retained")] }]);
    expect(await isAlive(space, claim())).toBe(true);
  });

  test("counts when a resource gets it while its object is on hold", async () => {
    const { space, stack } = await deployed([claim()]);
    await space.kubectl("annotate pvc/data kubesteady/hold=incident");
    stack.program.app.rules = rules;
    await stack.converge();
    stack.exportable = false;
    await stack.destroy();
    expect(await isAlive(space, claim())).toBe(true);
  });

  test("a destroy that cannot read today's rules deletes no data", async () => {
    const { space, stack } = await deployed([claim()]);
    stack.configReadable = false;
    await expect(stack.destroy()).rejects.toThrow("a retain rule for its data may have been missed");
    expect(await isAlive(space, claim())).toBe(true);
  });

  test("helm.sh/resource-policy keeps an object through a prune and a destroy, and it is found again", async () => {
    const kept = (name) => configMap(name, undefined, { annotations: { "helm.sh/resource-policy": "keep" } });
    const { space, stack } = await deployed([kept("pruned"), kept("destroyed")]);
    await stack.declare(kept("destroyed")).converge();
    await stack.destroy();
    expect([await isAlive(space, kept("pruned")), await isAlive(space, kept("destroyed"))]).toEqual([true, true]);
    expect(await stack.converge()).toMatchObject([{ action: "adopt" }]);
  });
});

describe("a claim that a built-in object owns", () => {
  async function deployOwner(program) {
    const { space, stack } = await deployed([]);
    stack.program = { app: { objects: [configMap("owner")] }, ...program };
    await stack.up();
    await space.apply(ownedBy(await space.get(configMap("owner"))), "operator");
    return { space, stack };
  }

  test("needs allowDestroy on its owner, and is named", async () => {
    const { space, stack } = await deployOwner({});
    await expect(stack.declare().up()).rejects.toThrow(`would be lost: PersistentVolumeClaim ${space.name}/data`);
  });

  test("keeps its owner while another resource declares it, and through a destroy if that one retains it", async () => {
    const { space, stack } = await deployOwner({ data: { manifest: claim(), rules: [{ retain: true }] } });
    delete stack.program.app;
    await expect(stack.up()).rejects.toThrow('the resource "data" still declares');
    await stack.destroy();
    expect(await isAlive(space, configMap("owner"))).toBe(true);
  });
});
