import { chartWith, configMapWith, hook, onlyIf, secretWith, task } from "../../support/charts";
import { configMap, web } from "../../support/manifests";
import { deployed } from "../../support/stack";

async function release(templates) {
  const { space, stack } = await deployed([]);
  const chart = chartWith({ "a.yaml": configMapWith({ color: "{{ .Values.color }}" }), ...templates });
  const declare = (values = {}, more = {}) => {
    stack.program = { app: { helm: { chart, values }, ...more } };
    return stack;
  };
  return { space, stack, declare };
}
const hooksIn = (plans) => plans.filter(({ hook }) => hook).map(({ hook, name }) => `${hook} ${name}`);

test("a failed pre-upgrade hook holds back every write, and the next up runs it again", async () => {
  const { space, declare } = await release({
    "web.yaml": web({ image: "{{ .Values.image }}" }),
    "migrate.yaml": hook(task("migrate", "{{ .Values.migrator }}"), "pre-upgrade"),
  });
  expect(hooksIn(await declare({ image: "web:1", migrator: "ok" }).up())).toEqual([]);
  const failing = declare({ image: "web:2", migrator: "crash" });
  await expect(failing.up()).rejects.toThrow(/A pre-upgrade hook of the release .* failed.*\nJob .*migrate: failed/);
  expect((await space.container()).image).toBe("web:1");
  expect(hooksIn(await failing.preview())).toEqual(["pre-upgrade migrate"]);

  expect(hooksIn(await declare({ image: "web:2", migrator: "ok" }).converge())).toEqual(["pre-upgrade migrate"]);
  expect((await space.container()).image).toBe("web:2");
});

test("an install whose last hook failed is still an install at the next up", async () => {
  const { space, declare } = await release({
    "seed.yaml": onlyIf(".Release.IsInstall", hook(task("seed", "{{ .Values.image }}"), "post-install")),
    "state.yaml": secretWith({ upgrade: "{{ .Release.IsUpgrade }}" }),
    "first.yaml": onlyIf(".Release.IsInstall", configMap("first")),
    "later.yaml": onlyIf(".Release.IsUpgrade", configMap("later")),
  });
  await expect(declare({ image: "crash" }).up()).rejects.toThrow("A post-install hook");
  const plans = await declare({ image: "ok" }).up();
  expect([hooksIn(plans), plans.length]).toEqual([["post-install seed"], 1]);
  expect(atob((await space.get(secretWith({}))).data.upgrade)).toBe("false");
  await declare({ image: "ok" }).expectEmpty();
});

test("a hook with generateName is a new object at each run", async () => {
  const { space, declare } = await release({
    "task.yaml": hook({ ...task(""), metadata: { generateName: "task-" } }, "post-install,post-upgrade"),
  });
  await declare({ color: "red" }).up();
  await declare({ color: "blue" }).up();
  expect((await space.kubectl("get jobs --output=name")).match(/\/task-\w+/g)).toHaveLength(2);
});

test("a ServiceAccount that is both a hook and an object is made once, before the hooks", async () => {
  const account = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "app" } };
  const migrate = task("migrate");
  migrate.spec.template.spec.serviceAccountName = "app";
  const { space, declare } = await release({
    "account.yaml": account,
    "early.yaml": hook(account, "pre-install,pre-upgrade", { weight: "-1", policy: "hook-succeeded" }),
    "migrate.yaml": hook(migrate, "pre-install,pre-upgrade"),
  });
  await declare({ color: "red" }).up();
  const { uid } = (await space.get(account)).metadata;
  await declare({ color: "blue" }).up();
  expect((await space.get(account)).metadata.uid).toBe(uid);
});

test("a hook keeps its generated password, and deletes neither data nor someone else's object", async () => {
  const resources = { requests: { storage: "1Gi" } };
  const claim = {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name: "data" },
    spec: { accessModes: ["ReadWriteOnce"], resources },
  };
  const { space, declare } = await release({
    "secret.yaml": hook(secretWith({ password: "{{ randAlphaNum 16 }}" }), "pre-install,pre-upgrade"),
    "claim.yaml": hook(claim, "pre-install,pre-upgrade"),
    "taken.yaml": hook(configMap("{{ .Values.name }}"), "post-upgrade"),
  });
  const observe = async () => [(await space.get(secretWith({}))).data, (await space.get(claim)).metadata.uid];
  await declare({ name: "free", color: "red" }).up();
  const before = await observe();
  await declare({ name: "free", color: "blue" }).up();
  expect(await observe()).toEqual(before);

  await space.create(configMap("taken"));
  await expect(declare({ name: "taken" }).preview()).rejects.toThrow("exists that no hook made");
});

test("delete hooks run when a chart is dropped from its set, and a failed one keeps the objects", async () => {
  const { space, stack, declare } = await release({ "backup.yaml": hook(task("backup", "crash"), "pre-delete") });
  await declare({}, { objects: [configMap("other")] }).up();
  stack.declare(configMap("other"));
  expect(hooksIn(await stack.preview())).toEqual(["pre-delete backup"]);
  await expect(stack.up()).rejects.toThrow("set KUBESTEADY_SKIP_HOOKS=true");
  expect(await space.get(configMap("a"))).toBeDefined();

  process.env.KUBESTEADY_SKIP_HOOKS = "true";
  await stack.up().finally(() => delete process.env.KUBESTEADY_SKIP_HOOKS);
  expect(await space.get(configMap("a"))).toBeUndefined();
});

describe("a Secret that is a hook", () => {
  const secret = secretWith({ color: "{{ .Values.color }}" });
  const templates = {
    "secret.yaml": hook(secret, "pre-install,pre-upgrade"),
    "job.yaml": hook(task("migrate"), "pre-upgrade"),
  };
  async function upgrade(more, before = async () => undefined) {
    const { space, declare } = await release(templates);
    await declare({ color: "red" }, more).up();
    await declare({ color: "green" }, more).up();
    await before(space);
    const { uid } = (await space.get(secret)).metadata;
    const plan = (await declare({ color: "blue" }, more).converge()).find(({ kind }) => kind === "Secret");
    const { metadata, data } = await space.get(secret);
    return { plan, isSame: metadata.uid === uid, color: atob(data.color) };
  }

  test("is replaced by an upgrade, and the plan says so", async () => {
    expect(await upgrade({})).toMatchObject({ plan: { action: "replace" }, isSame: false, color: "blue" });
  });

  test.each([
    ["it is retained", { rules: [{ retain: true }] }],
    ["its resource is protected", { protect: true }],
  ])("is updated in place if %s, and Jobs still run again", async (reason, more) => {
    const plan = { action: "update", notes: [expect.stringContaining(reason)] };
    expect(await upgrade(more)).toMatchObject({ plan, isSame: true, color: "blue" });
  });

  test("is left alone while it is on hold", async () => {
    const hold = (space) => space.kubectl("annotate secret/db kubesteady/hold=incident");
    expect(await upgrade({}, hold)).toMatchObject({
      plan: { action: "none", held: true },
      isSame: true,
      color: "green",
    });
  });
});

test("a hook's Job that is on hold is not deleted for the next run", async () => {
  const { space, declare } = await release({ "job.yaml": hook(task("migrate"), "pre-install,pre-upgrade") });
  await declare({ color: "red" }).up();
  await space.kubectl("annotate job/migrate kubesteady/hold=evidence");
  await expect(declare({ color: "blue" }).up()).rejects.toThrow("migrate is annotated kubesteady/hold");
});

test("a hook that runs out of time, and one that is skipped, are named in plain words", async () => {
  const { stack, declare } = await release({ "job.yaml": hook(task("migrate", "broken"), "pre-install") });
  stack.config.timeout = 1;
  const { message } = await declare()
    .up()
    .catch((error) => error);
  expect(message).toMatch(/A pre-install hook.*\nJob .*migrate: not finished after 1 s: .*raise the timeout setting/);
  expect(message).not.toContain("readyWhen");

  process.env.KUBESTEADY_SKIP_HOOKS = "true";
  const plans = await stack.up().finally(() => delete process.env.KUBESTEADY_SKIP_HOOKS);
  expect(plans[0]).toMatchObject({
    name: "migrate",
    action: "none",
    notes: [expect.stringContaining("It is skipped")],
  });
});
