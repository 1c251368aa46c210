import { chartWith, configMapWith, hook, onlyIf, secretWith, task } from "../../support/charts";
import { cluster, eventually, unique } from "../../support/cluster";
import { claim, configMap, envOf, job, namespace, service, web, widgets } from "../../support/manifests";
import { inNamespace, isAlive } from "../../support/operator";
import { fail, isWrite, proxied } from "../../support/proxy";
import { deployed, paths, RESTARTED_AT } from "../../support/stack";
import { claimTemplate, provision } from "../../support/volumes";

const ROLLBACK = { onFailure: "rollback", wait: true, timeout: 60 };
/** Fails an up as soon as the rest is written. */
const FAILING = job({ name: "check", image: "crash", spec: { backoffLimit: 0 } });
/** A pod that never starts fails its Deployment after a moment. */
const impatient = (more = {}) => web({ ...more, spec: { progressDeadlineSeconds: 3, ...more.spec } });

const failureOf = (stack) =>
  stack.up().then(
    () => "it succeeded",
    ({ message }) => message,
  );
const podsOf = async (space) =>
  (await cluster.list({ apiVersion: "v1", kind: "Pod" }, { namespace: space.name, labelSelector: "app=web" })).map(
    ({ metadata }) => metadata.uid,
  );
const summary = (plans) => plans.map(({ kind, name, action, changes }) => [kind, name, action, paths(changes)]);

test("a bad image goes back to what was running, a hotfix included, and the pods that never left stay", async () => {
  const { space, stack } = await deployed(
    [impatient({ env: envOf("A=1") }), configMap("config"), configMap("old")],
    ROLLBACK,
  );
  await space.editContainer({ env: envOf("A=hotfix") });
  await space.stamp({ [RESTARTED_AT]: "noon" }, "kubectl-rollout");
  await space.kubectl("rollout status deployment/web");
  await eventually(async () => expect(await podsOf(space)).toHaveLength(1));
  const [template, pods, drift] = [await space.template(), await podsOf(space), await stack.drift()];

  stack.declare(
    impatient({ image: "broken", env: envOf("A=1", "B=2") }),
    configMap("config", { key: "2" }),
    configMap("new"),
    claim(),
  );
  const planned = await stack.preview();
  const lines = (await failureOf(stack)).replaceAll(`${space.name}/`, "").split("\n");
  expect(lines).toEqual([
    expect.stringMatching(/^Deployment web: failed: .*cannot pull broken \(ImagePullBackOff\): not found\.$/),
    "Rolled back, as onFailure is rollback.",
    expect.stringMatching(/^Put back: (ConfigMap config and Deployment web|Deployment web and ConfigMap config)\.$/),
    "Deleted, as this up had created them: ConfigMap new.",
    "Not put back, and still managed: PersistentVolumeClaim data (it may hold data).",
    "What was put back is ready.",
  ]);
  expect([await space.template(), await podsOf(space)]).toEqual([template, pods]);
  expect((await space.get(configMap("config"))).data).toEqual({ key: "value" });
  expect(await stack.drift()).toEqual(drift);
  expect(summary(await stack.preview())).toEqual(summary(planned.filter(({ name }) => name !== "data")));

  await stack.destroy();
  expect(await isAlive(space, claim())).toBe(false);
});

test("what others write while the up waits stays, also in a field that the up changed", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([web({ env: envOf("A=1", "B=1") })], {
    ...ROLLBACK,
    kubeconfig: proxy.kubeconfig,
  });
  let edit;
  proxy.intercept = async ({ method, url }) => {
    if (method !== "GET" || !url.endsWith("/check") || !(await space.get(FAILING))) return;
    await (edit ??= space
      .editContainer({ env: envOf("B=theirs", "C=theirs") })
      .then(() => space.stamp({ note: "theirs" })));
  };
  const failure = await failureOf(stack.declare(web({ image: "nginx:2", env: envOf("A=2", "B=2") }), FAILING));
  expect(failure).toContain("in part, as others have changed the same fields since");
  const { metadata, spec } = await space.template();
  expect(metadata.annotations).toEqual({ note: "theirs" });
  expect(spec.containers[0].image).toBe("nginx:1");
  expect(spec.containers[0].env).toEqual(expect.arrayContaining(envOf("A=1", "B=theirs", "C=theirs")));
});

test("it goes in reverse order of waves, and a replaced object and a Service that gave up its port come back", async () => {
  const proxy = await proxied();
  const fixed = (value) => ({ ...configMap("fixed", { value }), immutable: true });
  const rules = [
    { match: { name: "first" }, wave: -1 },
    { match: { name: "check" }, wave: 1 },
  ];
  const { space, stack } = await deployed([configMap("first"), fixed("1"), service({ type: "NodePort" }, "old")], {
    ...ROLLBACK,
    rules,
    kubeconfig: proxy.kubeconfig,
  });
  const { nodePort } = (await space.get(service({}, "old"))).spec.ports[0];
  const ported = (name) => service({ type: "NodePort", ports: [{ port: 80, nodePort }] }, name);
  await stack.declare(configMap("first"), fixed("1"), ported("old")).up();

  proxy.requests.length = 0;
  expect(
    await failureOf(stack.declare(configMap("first", { key: "2" }), fixed("2"), ported("new"), FAILING)),
  ).not.toContain("Not put back");
  const written = proxy.requests.filter(isWrite).flatMap(({ url }) => /configmaps\/(\w+)/.exec(url)?.[1] ?? []);
  expect(written.filter((name, index) => name !== written[index - 1])).toEqual(["first", "fixed", "first"]);
  expect((await space.get(fixed(""))).data).toEqual({ value: "1" });
  await stack
    .declare(configMap("first"), fixed("1"), ported("old"))
    .converge()
    .then((plans) => expect(plans).toEqual([]));
});

test("a StatefulSet's pod that is stuck on the bad revision is replaced, and its volumes stay grown", async () => {
  const className = unique();
  const database = (image, size) =>
    web({
      kind: "StatefulSet",
      replicas: 2,
      image,
      metadata: { annotations: image === "broken" ? { "pulumi.com/timeoutSeconds": "5" } : undefined },
      spec: { volumeClaimTemplates: [claimTemplate("data", size, className)] },
    });
  const { space, stack } = await deployed([], ROLLBACK);
  for (const n of [0, 1]) await provision(space, `data-web-${n}`, className, true);
  await stack.declare(database("nginx:1", "1Gi")).up();
  const [first] = await podsOf(space);

  expect(await stack.declare(database("broken", "2Gi")).preview()).toMatchObject([
    { irreversible: "a volume cannot shrink" },
  ]);
  expect(await failureOf(stack)).toMatch(
    /Put back: StatefulSet.*\n.*a volume cannot shrink.*\nWhat was put back is ready/,
  );
  expect(await podsOf(space)).toEqual([first, expect.anything()]);
  expect(await stack.drift()).toEqual([]);
  expect(await stack.declare(database("nginx:1", "2Gi")).converge()).toEqual([]);
});

test("it runs no finished Job again and takes no version from a CRD, and the plan says so beforehand", async () => {
  const { crd } = widgets(unique());
  const [v1] = crd.spec.versions;
  const newer = { ...crd, spec: { ...crd.spec, versions: [v1, { ...v1, name: "v2", storage: false }] } };
  const { space, stack } = await deployed([crd, job()], ROLLBACK);
  stack.declare(newer, job({ image: "busybox:2" }), FAILING);
  expect((await stack.preview()).map(({ irreversible }) => irreversible)).toEqual([
    expect.stringContaining("the definition keeps it"),
    "the old Job would run again",
    undefined,
  ]);
  expect(await failureOf(stack)).toMatch(/Not put back, and still managed: Job .*task \(the old Job would run again\)/);
  expect((await space.get(crd)).spec.versions).toHaveLength(2);
  expect((await space.template(job())).spec.containers[0].image).toBe("busybox:2");
  expect(await stack.drift()).toEqual([]);
  expect(await stack.preview()).toContainEqual(expect.objectContaining({ name: "check", action: "create" }));
});

test("a chart keeps its generated passwords, and its next up is the same upgrade with all its hooks", async () => {
  const { space, stack } = await deployed([], ROLLBACK);
  const chart = chartWith({
    "a.yaml": configMapWith({ image: "{{ .Values.image }}" }),
    "db.yaml": secretWith({ password: "{{ randAlphaNum 16 }}" }),
    "cache.yaml": onlyIf(".Values.cache", secretWith({ password: "{{ randAlphaNum 16 }}" }, "cache")),
    "migrate.yaml": hook(task("migrate"), "pre-upgrade"),
    "check.yaml": hook(task("check", "{{ .Values.image }}"), "post-upgrade"),
    "settings.yaml": hook(configMap("settings", { image: "{{ .Values.image }}" }), "pre-install,pre-upgrade"),
    "undo.yaml": hook(task("undo"), "pre-rollback"),
  });
  const declare = (values) => Object.assign(stack, { program: { app: { helm: { chart, values } } } });
  const passwords = () =>
    Promise.all(["db", "cache"].map(async (name) => (await space.get(secretWith({}, name)))?.data));
  await declare({ image: "one" }).up();
  const [first] = await passwords();

  expect(await failureOf(declare({ image: "crash", cache: true }))).toMatch(
    /^A post-upgrade hook[^]*cache \(a generated password stays\)/,
  );
  const kept = await passwords();
  expect([kept[0], (await space.get(configMap("a"))).data]).toEqual([first, { image: "one" }]);
  expect((await space.get(configMap("settings"))).data).toEqual({ image: "one" });
  expect((await space.get(task("undo"))).status.succeeded).toBe(1);
  expect((await stack.preview()).map(({ name, action }) => `${action} ${name}`)).toEqual([
    "create migrate",
    "replace settings",
    "update a",
    "create check",
  ]);
  expect(await declare({ image: "one" }).preview()).toMatchObject([{ name: "cache", action: "delete" }]);
  await declare({ image: "two", cache: true }).converge();
  expect(await passwords()).toEqual(kept);
});

test("a KubeObject and a Patch go back too", async () => {
  const { space, stack } = await deployed([], ROLLBACK);
  const theirs = await space.create(impatient({ name: "theirs" }));
  await space.kubectl("rollout status deployment/theirs");
  stack.program = { one: { manifest: impatient() } };
  await stack.up();

  const image = {
    ...web({ name: "theirs" }),
    spec: { template: { spec: { containers: [{ name: "app", image: "broken" }] } } },
  };
  for (const [program, manifest] of [
    [{ one: { manifest: impatient({ image: "broken" }) } }, web()],
    [{ one: { manifest: impatient() }, image: { patch: image } }, theirs],
  ]) {
    const before = await space.get(manifest);
    expect(await failureOf(Object.assign(stack, { program }))).toMatch(
      /Put back: Deployment .*\nThe old state is ready/,
    );
    const after = await space.get(manifest);
    const managers = ({ metadata }) =>
      metadata.managedFields.map(({ manager, operation }) => manager + operation).sort();
    expect([after.spec, managers(after)]).toEqual([before.spec, managers(before)]);
    expect(await stack.preview()).toMatchObject([{ action: "update", rollout: true }]);
  }
});

test("an adopted object is someone else's again", async () => {
  const { space, stack } = await deployed([configMap("own")], { ...ROLLBACK, adopt: true });
  const theirs = await space.create(configMap("theirs"));
  await failureOf(stack.declare(configMap("own"), configMap("theirs", { key: "2" }), FAILING));
  await stack.destroy();
  const { data, metadata } = await space.get(theirs);
  expect([data, metadata.labels, metadata.annotations]).toEqual([theirs.data, undefined, undefined]);
});

test("a resource that is renamed in the failing up gives its objects back", async () => {
  const { space, stack } = await deployed([configMap("a")], ROLLBACK);
  const { program } = stack;
  stack.program = { renamed: { objects: [configMap("a", { key: "2" }), FAILING] } };
  expect(await failureOf(stack)).toContain("Put back: ConfigMap");
  expect((await space.get(configMap("a"))).data).toEqual({ key: "value" });
  await Object.assign(stack, { program }).expectEmpty();
});

test("a custom resource goes back after its definition, with the field that only the old schema has", async () => {
  const group = unique();
  const having = (name) => {
    const { crd, widget } = widgets(group, { spec: { type: "object", properties: { [name]: { type: "string" } } } });
    return [crd, widget({ [name]: "precious" })];
  };
  const { space, stack } = await deployed(having("old"), ROLLBACK);
  expect(await failureOf(stack.declare(...having("next"), FAILING))).not.toContain("Not put back");
  expect((await space.get(having("old")[1])).spec).toEqual({ old: "precious" });
});

test("a new Namespace goes if nothing stays in it, and a new StatefulSet that stays keeps its config", async () => {
  const [empty, full] = [unique(), unique()];
  const { space, stack } = await deployed([configMap("a")], {
    ...ROLLBACK,
    rules: [{ match: { kind: "Namespace" }, wait: false }],
  });
  const spec = { persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" } };
  const database = web({
    kind: "StatefulSet",
    replicas: 0,
    spec,
    container: { envFrom: [{ configMapRef: { name: "db" } }] },
  });
  const gone = [namespace(empty), inNamespace(empty, configMap("db"))];
  const kept = [namespace(full), inNamespace(full, configMap("db")), inNamespace(full, database)];
  expect(await failureOf(stack.declare(configMap("a"), ...gone, ...kept, FAILING))).toContain(
    `(StatefulSet ${full}/web uses it)`,
  );
  expect(await Promise.all([...gone, ...kept].map((object) => isAlive(space, object)))).toEqual([
    false,
    false,
    true,
    true,
    true,
  ]);
});

test.each([{ replicas: 2 }, { ordinals: { start: 1 } }])(
  "it deletes no claim by scaling back from %j",
  async (spec) => {
    const policy = { persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete" } };
    const database = (more) =>
      web({
        kind: "StatefulSet",
        replicas: 1,
        spec: { ...policy, volumeClaimTemplates: [claimTemplate("data", "1Gi")], ...more },
      });
    const { space, stack } = await deployed([database({})], ROLLBACK);
    expect((await stack.declare(database(spec), FAILING).preview())[0].irreversible).toContain(
      "the new replicas' claims",
    );
    await failureOf(stack);
    expect((await space.get(database({}))).spec).toMatchObject(spec);
    expect(await stack.drift()).toEqual([]);
  },
);

test("a new Secret that something else has filled stays", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([configMap("a")], { ...ROLLBACK, kubeconfig: proxy.kubeconfig });
  const keys = secretWith({}, "keys");
  proxy.intercept = async (request) => {
    if (isWrite(request) && request.url.includes("/check"))
      await space.patch({ stringData: { key: "hunter2" } }, "init", keys);
  };
  expect(await failureOf(stack.declare(configMap("a"), keys, FAILING))).toContain(
    "something else has written data to it",
  );
  expect((await space.get(keys)).data).toEqual({ key: btoa("hunter2") });
});

test("a first up and a cancelled one are not rolled back", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([], { ...ROLLBACK, kubeconfig: proxy.kubeconfig });
  expect(await failureOf(stack.declare(configMap("a"), FAILING))).not.toMatch(/roll/i);
  proxy.intercept = (request) =>
    void (isWrite(request) && request.url.includes("deployments") && stack.cancellation.abort());
  expect(await failureOf(stack.declare(configMap("a", { key: "2" }), web({ image: "broken" })))).toContain("cancelled");
  expect((await space.get(configMap("a"))).data).toEqual({ key: "2" });
});

test("after a rollback that fails, the state is true and the next up converges", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([configMap("a")], { ...ROLLBACK, kubeconfig: proxy.kubeconfig });
  proxy.intercept = (request, response) =>
    isWrite(request) &&
    request.body.includes('"value"') &&
    request.url.includes("configmaps/a") &&
    fail(response, 403, "Forbidden", "frozen");
  const failure = await failureOf(stack.declare(configMap("a", { key: "2" }), configMap("b", { key: "2" }), FAILING));
  expect(failure).toMatch(
    /ConfigMap .*a \(the rollback did not get to it\)[^]*The rollback failed.*\nConfigMap .*a: frozen/,
  );
  expect(await stack.drift()).toEqual([]);
  proxy.intercept = undefined;
  await stack.declare(configMap("a")).converge();
  expect([(await space.get(configMap("a"))).data, await space.get(configMap("b"))]).toEqual([
    { key: "value" },
    undefined,
  ]);
});

describe("with no rollback", () => {
  async function stuck(...others) {
    const { space, stack } = await deployed([impatient(), ...others], { wait: true, timeout: 60 });
    await expect(stack.declare(impatient({ image: "broken" }), ...others).up()).rejects.toThrow(
      "the next up waits for it again",
    );
    return { space, stack };
  }

  test("the next plan says that the workload is still stuck, and after an undo that it would deploy the same again", async () => {
    const { space, stack } = await stuck();
    expect(await stack.preview()).toMatchObject([
      { action: "none", unready: expect.stringContaining("timed out progressing") },
    ]);
    await space.kubectl("rollout undo deployment/web");
    expect(await stack.preview()).toMatchObject([
      { action: "update", rolloutReason: "it deploys again what failed at the last up" },
    ]);
  });

  test("an up that reverts the program succeeds", async () => {
    const { stack } = await stuck();
    expect(await stack.declare(impatient()).converge()).toMatchObject([{ action: "update" }]);
  });

  test("an up that changes its ConfigMap waits for it to recover", async () => {
    const { space, stack } = await stuck(configMap("config"));
    const up = stack.declare(impatient({ image: "broken" }), configMap("config", { key: "fixed" })).up();
    await eventually(async () => expect((await space.get(configMap("config"))).data.key).toBe("fixed"));
    // As the kubelet would, once it has started the container with the new config.
    const pods = await cluster.list({ apiVersion: "v1", kind: "Pod" }, { namespace: space.name });
    const status = {
      phase: "Running",
      conditions: [{ type: "Ready", status: "True", lastTransitionTime: "2020-01-01T00:00:00Z" }],
    };
    for (const pod of pods) await space.patch({ status }, "kubelet", pod, "/status");
    await up;
    await stack.expectEmpty();
  });
});
