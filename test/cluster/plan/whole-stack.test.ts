// What one object's write or delete does to other objects, of this resource, of another, or of someone else.
import { chartWith, hook } from "../../support/charts";
import { cluster, eventually, unique } from "../../support/cluster";
import { claim, configMap, job, namespace, secret, web, widgets } from "../../support/manifests";
import { inNamespace, installWidgets, isAlive, ownedBy } from "../../support/operator";
import { deployed } from "../../support/stack";
import { claimTemplate, provision } from "../../support/volumes";
import { parseOutput } from "../../support/stored";

const HOLD = { metadata: { annotations: { "kubesteady/hold": "incident" } } };
const LIFT = { metadata: { annotations: { "kubesteady/hold": null } } };
const FAILING = job({ name: "check", image: "crash", spec: { backoffLimit: 0 } });
const claimNamed = (name) => ({ ...claim(), metadata: { name } });
const reading = (name, more = {}) => web({ container: { envFrom: [{ configMapRef: { name } }] }, ...more });
const patchOf = ({ apiVersion, kind, metadata }, spec) => ({ patch: { apiVersion, kind, metadata, spec } });
const database = (replicas, policy = { whenScaled: "Delete" }, templates = [claimTemplate("data", "1Gi")]) =>
  web({
    kind: "StatefulSet",
    replicas,
    spec: { volumeClaimTemplates: templates, persistentVolumeClaimRetentionPolicy: policy },
  });

describe("data", () => {
  test("a claim needs allowDestroy however it leaves the program, but not in a destroy", async () => {
    const { space, stack } = await deployed([]);
    const elsewhere = (await deployed([])).space.name;
    stack.program = { data: { objects: [claim(), configMap("beside")] }, more: { manifest: claimNamed("more") } };
    await stack.up();
    const { more } = stack.program;
    for (const program of [{ more }, { more, renamed: { objects: [claim()], namespace: elsewhere } }]) {
      stack.program = program;
      await expect(stack.up()).rejects.toThrow(/data would be deleted, and the data .*allowDestroy: true/);
      expect([await isAlive(space, claim()), await isAlive(space, configMap("beside"))]).toEqual([true, true]);
    }
    stack.config.rules = [{ match: { name: "data", namespace: space.name }, allowDestroy: true }];
    await stack.up();
    await stack.destroy({ target: ["more"] });
    expect([await isAlive(space, claim()), await isAlive(space, claimNamed("more"))]).toEqual([false, false]);
  });

  test("a removed Namespace does not take the claim of someone's custom resource, nor one that a StatefulSet left", async () => {
    const name = unique();
    const { space, stack } = await deployed([namespace(name)]);
    const { widget } = await installWidgets(space);
    const theirs = await space.create(inNamespace(name, widget({})));
    await space.create(inNamespace(name, ownedBy(theirs)));
    stack.program = {};
    await expect(stack.up()).rejects.toThrow(`does not manage: PersistentVolumeClaim ${name}/data`);

    await space.delete(inNamespace(name, claim()));
    await space.create(inNamespace(name, claimNamed("data-web-0")), "kube-controller-manager");
    await expect(stack.up()).rejects.toThrow(`would be lost: PersistentVolumeClaim ${name}/data-web-0`);
    expect(await isAlive(space, theirs)).toBe(true);
  });

  test("a Patch that scales a StatefulSet down shows its claims, and a retain rule, a hold or protect refuses it", async () => {
    const { space, stack } = await deployed([database(undefined)], { wait: true });
    await space.kubectl("scale statefulset/web --replicas=2");
    const last = claimNamed("data-web-1");
    await eventually(async () => expect(await isAlive(space, last)).toBe(true));
    stack.program.smaller = patchOf(database(), { replicas: 1 });
    stack.config.rules = [{ match: { kind: "PersistentVolumeClaim" }, retain: true }];
    await expect(stack.up()).rejects.toThrow(/would lose a replica, and with it .*data-web-1, which is retained/);
    delete stack.config.rules;
    await space.patch(HOLD, "someone", last);
    await expect(stack.up()).rejects.toThrow("data-web-1, which is on hold");
    await space.patch(LIFT, "someone", last);
    stack.program.smaller.protect = true;
    await expect(stack.up()).rejects.toThrow("its resource is protected");
    expect((await space.get(database())).spec.replicas).toBe(2);

    delete stack.program.smaller.protect;
    expect(await stack.converge()).toContainEqual(expect.objectContaining({ name: "data-web-1", action: "delete" }));
    await eventually(async () => expect(await isAlive(space, last)).toBe(false));
  });

  test("claims that have grown go with their StatefulSet like any others", async () => {
    const elastic = unique();
    const sized = (size) => database(1, { whenDeleted: "Delete" }, [claimTemplate("data", size, elastic)]);
    const { space, stack } = await deployed([], { wait: true });
    await provision(space, "data-web-0", elastic, true);
    await stack.declare(sized("1Gi")).up();
    await eventually(async () => expect((await space.get(claimNamed("data-web-0"))).status.phase).toBe("Bound"));
    await stack.declare(sized("2Gi")).up();
    expect((await space.get(claimNamed("data-web-0"))).spec.resources.requests.storage).toBe("2Gi");
    expect(await stack.destroy()).toMatchObject([
      { action: "delete", dependents: [`PersistentVolumeClaim ${space.name}/data-web-0`] },
    ]);
  });

  test("a released volume's policy goes back to Delete only under allowDestroy", async () => {
    const name = unique();
    const spec = {
      accessModes: ["ReadWriteOnce"],
      capacity: { storage: "1Gi" },
      csi: { driver: "x.io", volumeHandle: name },
    };
    const volume = { apiVersion: "v1", kind: "PersistentVolume", metadata: { name } };
    const { space, stack } = await deployed([
      { ...volume, spec: { ...spec, persistentVolumeReclaimPolicy: "Delete" } },
    ]);
    const claimRef = { namespace: space.name, name: "gone", uid: "1" };
    await space.patch({ spec: { persistentVolumeReclaimPolicy: "Retain", claimRef } }, "kubectl-patch", volume);
    await eventually(async () => expect((await space.get(volume)).status.phase).toBe("Released"));
    await expect(stack.up()).rejects.toThrow(/would be deleted, and the data it holds would be lost.*allowDestroy/);
    expect((await space.get(volume)).spec.persistentVolumeReclaimPolicy).toBe("Retain");
    stack.config.rules = [{ match: { name }, allowDestroy: true }];
    expect(await stack.preview()).toMatchObject([{ action: "delete" }]);
  });

  test("a Namespace that is a chart's hook is not cleaned up with what is in it", async () => {
    const name = unique();
    const { space, stack } = await deployed([]);
    const templates = [
      hook(namespace(name), "pre-install", { policy: "hook-succeeded" }),
      inNamespace(name, configMap("inside")),
    ];
    stack.program = { app: { helm: { chart: chartWith({ "ns.yaml": templates[0], "inside.yaml": templates[1] }) } } };
    await stack.up();
    expect([
      await isAlive(space, namespace(name)),
      await isAlive(space, inNamespace(name, configMap("inside"))),
    ]).toEqual([true, true]);
  });
});

describe("what an object owns", () => {
  test("a pruned ConfigMap does not take a retained Secret, however far down, and its plan names the rest", async () => {
    const { space, stack } = await deployed([configMap("top")], { rules: [{ match: { name: "key" }, retain: true }] });
    const between = await space.create(ownedBy(await space.get(configMap("top")), secret("between", {})));
    await space.create(ownedBy(between, secret("key", {})));
    await expect(stack.declare().up()).rejects.toThrow(`Secret ${space.name}/key, which is retained`);
    stack.config.rules = [];
    expect(await stack.converge()).toMatchObject([
      { action: "delete", dependents: [`Secret ${space.name}/between`, `Secret ${space.name}/key`] },
    ]);
  });

  test("a destroyed CRD stays for the retained claim of an instance", async () => {
    const { crd, widget } = widgets(unique());
    const { space, stack } = await deployed([crd], { rules: [{ match: { name: "data" }, retain: true }] });
    await space.create(ownedBy(await eventually(() => space.create(widget({})))));
    expect(await stack.destroy()).toMatchObject([
      { abandoned: true, notes: [expect.stringContaining("/data, which is retained")] },
    ]);
    expect(await isAlive(space, widget({}))).toBe(true);
  });

  test("another resource's object is not taken along while the state cannot be read, whatever a rule allows", async () => {
    const { space, stack } = await deployed([], { rules: [{ allowDestroy: true }] });
    stack.program = {
      owner: { objects: [configMap("owner")] },
      kept: { objects: [secret("key", {})], rules: [{ retain: true }] },
    };
    await stack.up();
    await space.apply(ownedBy(await space.get(configMap("owner")), secret("key")), "operator");
    stack.exportable = false;
    await expect(stack.destroy({ target: ["owner"] })).rejects.toThrow("`pulumi stack export` failed");
    expect(await isAlive(space, configMap("owner"))).toBe(true);
  });
});

describe("the gate is asked just before the write", () => {
  const slow = web({ replicas: 0, metadata: { finalizers: ["example.com/slow"] } });
  /** Does `meanwhile` while the run waits for the Deployment, which goes first. */
  async function whileWaiting(space, run, meanwhile) {
    const running = run().catch((error) => error);
    await eventually(async () => expect((await space.get()).metadata.deletionTimestamp).toBeDefined());
    await meanwhile();
    await space.patch([{ op: "remove", path: "/metadata/finalizers" }]);
    return running;
  }

  test("a hold that comes while a prune waits keeps its object", async () => {
    const { space, stack } = await deployed([slow, configMap("a"), configMap("b")], { wait: true });
    await whileWaiting(space, stack.declare().up, () => space.patch(HOLD, "someone", configMap("b")));
    expect([await isAlive(space, configMap("a")), await isAlive(space, configMap("b"))]).toEqual([false, true]);
    expect(stack.said.join("\n")).toMatch(/ConfigMap \S+\/b changed .* it is on hold now/);
  });

  test("a claim that comes while a destroy waits keeps its Namespace", async () => {
    const name = unique();
    const { space, stack } = await deployed([slow, namespace(name)], { wait: true });
    await whileWaiting(
      space,
      () => stack.destroy(),
      () => space.create(inNamespace(name, claim())),
    );
    expect(await isAlive(space, namespace(name))).toBe(true);
    expect(stack.said.join("\n")).toContain(`PersistentVolumeClaim ${name}/data`);
  });

  test("claims of replicas that were added at the prompt are not deleted", async () => {
    const { space, stack } = await deployed([database(2)], { wait: true });
    const up = stack.declare(database(1)).confirmedUp(() => space.kubectl("scale statefulset/web --replicas=3"));
    await expect(up).rejects.toThrow(/data-web-2 now needs a delete that the preview did not show/);
    expect((await space.get(database())).spec.replicas).toBe(3);
  });
});

test("the plan says that a workload may roll twice only if both its set and a Patch change its pod template", async () => {
  const { stack } = await deployed([]);
  const programOf = (image, stamp) => ({
    app: { objects: [web({ image })] },
    stamp: patchOf(web(), { template: { metadata: { annotations: { stamp } } } }),
  });
  await Object.assign(stack, { program: programOf("app:1", "a") }).up();
  const notesFor = async (program) => (await Object.assign(stack, { program }).preview()).flatMap(({ notes }) => notes);
  const twice = expect.stringContaining("may roll twice");
  expect(await notesFor(programOf("app:2", "b"))).toContainEqual(twice);
  expect(await notesFor(programOf("app:2", "a"))).not.toContainEqual(twice);
  expect(await notesFor(programOf("app:1", "b"))).not.toContainEqual(twice);
});

describe("a hold on a patched object", () => {
  const stamped = (more = {}) => patchOf(web(), { template: { metadata: { annotations: { a: "1" } }, ...more } });

  test("stops the Patch's removal, and a destroy leaves its values", async () => {
    const { space, stack } = await deployed([]);
    await space.create(web());
    await Object.assign(stack, { program: { stamp: stamped() } }).up();
    await space.patch(HOLD);
    await expect(Object.assign(stack, { program: {} }).up()).rejects.toThrow("so its Patch was not taken back");
    await stack.destroy();
    expect((await space.template()).metadata.annotations).toEqual({ a: "1" });
  });

  test("stops the Patch's rollback", async () => {
    const { space, stack } = await deployed([], { wait: true, onFailure: "rollback", timeout: 6 });
    await space.create(web());
    stack.program = { image: stamped({ spec: { containers: [{ name: "app", image: "broken" }] } }) };
    const failure = stack.up().catch(({ message }) => message);
    await eventually(async () => expect((await space.container()).image).toBe("broken"));
    await space.patch(HOLD);
    expect(await failure).toContain("(it is on hold)");
    expect((await space.container()).image).toBe("broken");
  });
});

describe("what a workload needs", () => {
  test.each([
    ["its own resource", (name) => ({ app: { objects: [configMap(name), reading(name)] } })],
    ["another resource", (name) => ({ config: { objects: [configMap(name)] }, app: { objects: [reading(name)] } })],
  ])("stays in %s while the workload is on hold, and goes once it has rolled", async (_where, programOf) => {
    const { space, stack } = await deployed([], { wait: true });
    await Object.assign(stack, { program: programOf("old") }).up();
    await space.patch(HOLD);
    stack.program = programOf("new");
    const stays = { name: "old", action: "none", neededBy: `Deployment ${space.name}/web` };
    expect(await stack.converge()).toContainEqual(expect.objectContaining(stays));
    expect(await isAlive(space, configMap("old"))).toBe(true);
    await space.patch(LIFT);
    expect(await stack.confirmedUp()).toMatchObject([
      { name: "web", rollout: true },
      { name: "old", action: "delete" },
    ]);
    expect(await isAlive(space, configMap("old"))).toBe(false);
    await stack.expectEmpty();
  });

  test("stays for someone else's workload and for the pods of a paused one, and not for an optional use", async () => {
    const { space, stack } = await deployed(
      [...["theirs", "old", "extra"].map((name) => configMap(name)), reading("old")],
      { wait: true },
    );
    const envFrom = [{ configMapRef: { name: "theirs" } }, { configMapRef: { name: "extra", optional: true } }];
    await space.create(web({ name: "other", replicas: 0, container: { envFrom } }));
    await stack.declare(configMap("new"), reading("new", { spec: { paused: true } })).converge();
    const alive = await Promise.all(["theirs", "old", "extra"].map((name) => isAlive(space, configMap(name))));
    expect(alive).toEqual([true, true, false]);
  });

  test("stays for a workload with no pods when an object with no namespace is pruned beside it", async () => {
    const role = { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", metadata: { name: unique() } };
    const idle = reading("needed", { replicas: 0 });
    const { space, stack } = await deployed([role, configMap("needed"), idle]);
    await stack.declare(idle).up();
    expect([await isAlive(space, role), await isAlive(space, configMap("needed"))]).toEqual([false, true]);
  });

  test("stays if it is a PriorityClass", async () => {
    const name = unique();
    const priority = { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata: { name }, value: 1 };
    const { space, stack } = await deployed([priority]);
    await space.create(web({ replicas: 0, pod: { priorityClassName: name } }));
    expect(await stack.declare().converge()).toMatchObject([{ name, neededBy: `Deployment ${space.name}/web` }]);
    await space.delete();
    expect(await stack.converge()).toMatchObject([{ name, action: "delete" }]);
  });

  test("goes with the workload's own resource, and is left in place if only its own is removed", async () => {
    const { space, stack } = await deployed([], { wait: true });
    const pair = (name) => ({
      [name]: { manifest: configMap(name) },
      [`${name} app`]: { manifest: reading(name, { name }) },
    });
    await Object.assign(stack, { program: { ...pair("a"), ...pair("b") } }).up();
    stack.program = { "b app": stack.program["b app"] };
    await stack.confirmedUp();
    expect([await isAlive(space, configMap("a")), await isAlive(space, configMap("b"))]).toEqual([false, true]);
    expect(stack.plans).toContainEqual(expect.objectContaining({ kind: "ConfigMap", name: "b", abandoned: true }));
  });

  test("a plain ConfigMap is pruned beside old hashed config, though an old revision names both", async () => {
    const version = (password, name) => [
      secret("db", { password }, { annotations: { "kustomize.config.k8s.io/needs-hash": "true" } }),
      configMap(name),
      web({ container: { envFrom: [{ configMapRef: { name } }, { secretRef: { name: "db" } }] } }),
    ];
    const { space, stack } = await deployed(version("first-password", "old"), { wait: true });
    await stack.declare(...version("second-password", "old")).converge();
    await stack.declare(...version("second-password", "new")).converge();
    expect(await isAlive(space, configMap("old"))).toBe(false);
    expect(await cluster.list(secret("db"), { namespace: space.name })).toHaveLength(2);
  });
});

describe("a rollback", () => {
  const ROLLBACK = { wait: true, onFailure: "rollback" };

  test("keeps a new Secret that another resource has begun to use", async () => {
    const { space, stack } = await deployed([], ROLLBACK);
    await Object.assign(stack, {
      program: { worker: { objects: [web()] }, api: { objects: [configMap("api")] } },
    }).up();
    stack.program.worker.objects = [web({ container: { envFrom: [{ secretRef: { name: "token" } }] } })];
    stack.program.api.objects.push(secret("token", { a: "a-long-token" }), configMap("unused"), FAILING);
    await expect(stack.up({ sideBySide: true })).rejects.toThrow(`/token (Deployment ${space.name}/web uses it)`);
    expect([await isAlive(space, secret("token")), await isAlive(space, configMap("unused"))]).toEqual([true, false]);
  });

  test("of a move between two sets leaves the object on record, though its set has seen it go", async () => {
    const { space, stack } = await deployed([], { ...ROLLBACK, timeout: 8 });
    await Object.assign(stack, { program: { to: { objects: [] }, from: { objects: [configMap("moved")] } } }).up();
    const hasMoved = eventually(async () => expect((await space.get(configMap("moved"))).data.key).toBe("2"));
    stack.program = {
      to: { objects: [configMap("moved", { key: "2" }), web({ image: "broken" })] },
      from: { objects: hasMoved.then(() => []) },
    };
    await expect(stack.up({ sideBySide: true })).rejects.toThrow("Rolled back");
    expect((await space.get(configMap("moved"))).data).toEqual({ key: "value" });
    expect(parseOutput(stack.state.get("from").outputs.__state).records).toMatchObject([{ ref: { name: "moved" } }]);
    await stack.destroy();
    expect(await isAlive(space, configMap("moved"))).toBe(false);
  });
});
