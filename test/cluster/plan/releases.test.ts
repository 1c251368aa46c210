import { X509Certificate } from "node:crypto";
import {
  CHECKSUM,
  chartWith,
  configMapWith,
  hook,
  LOOKED_UP_PASSWORD,
  onlyIf,
  secretWith,
  task,
} from "../../support/charts";
import { run } from "../../support/cluster";
import { claim, configMap, web, widgets } from "../../support/manifests";
import { deployed, paths } from "../../support/stack";

/** A stack for a chart of these templates. `declare` gives it new arguments. */
async function release(templates, config = {}) {
  const { space, stack } = await deployed([], config);
  const chart = chartWith(templates);
  const declare = (values = {}, { transform = undefined, ...more } = {}) => {
    stack.program = { app: { helm: { chart, releaseName: "shop", values, ...more }, transform } };
    return stack;
  };
  const secret = async (name = "db") => {
    const { data } = await space.get(secretWith({}, name));
    return Object.fromEntries(
      Object.entries(data).map(([key, value]) => [key, Buffer.from(value, "base64").toString()]),
    );
  };
  return { space, stack, chart, declare, secret };
}

const summary = (plans) => plans.map(({ action, name, rollout }) => `${action} ${name}${rollout ? " rolls" : ""}`);
const database = (password) => ({
  "secret.yaml": secretWith({ password, user: "{{ .Values.user }}" }),
  "web.yaml": web({ annotations: { checksum: CHECKSUM } }),
  "a.yaml": configMapWith({ color: "{{ .Values.color }}" }),
});

describe.each([
  ["looked up", LOOKED_UP_PASSWORD],
  ["random", "{{ randAlphaNum 16 }}"],
])("a password that is %s", (_how, template) => {
  test("is made once, and its checksum rolls the pods only when its Secret changes", async () => {
    const { declare, secret } = await release(database(template));
    const first = await declare({ user: "ann", color: "red" }).up();
    expect(first.flatMap(({ notes }) => notes ?? [])).toEqual([]);
    const { password } = await secret();
    await declare({ user: "ann", color: "red" }).expectEmpty();

    expect(summary(await declare({ user: "ann", color: "blue" }).up())).toEqual(["update a"]);
    expect(summary(await declare({ user: "bob", color: "blue" }).up()).sort()).toEqual([
      "update db",
      "update web rolls",
    ]);
    expect(await secret()).toEqual({ password, user: "bob" });
  });

  test("is kept, with the pods, when a release that Helm installed is taken over", async () => {
    const templates = { ...database(template), "hook.yaml": hook(configMap("seed"), "post-install,post-upgrade") };
    const { space, chart, declare, secret } = await release(templates, { adopt: true });
    await run("helm", ["install", "shop", chart, `--namespace=${space.name}`, "--set=user=ann,color=red"]);
    const before = [await secret(), await space.template()];
    const stack = declare({ user: "ann", color: "red" });
    expect(summary(await stack.up()).sort()).toEqual(["adopt a", "adopt db", "adopt web"]);
    expect([(await stack.preview()).flatMap(({ changes }) => changes), stack.changed]).toEqual([[], false]);
    expect([await secret(), await space.template()]).toEqual(before);
  });
});

test("a generated value gives way to the user's, and to a request for a new one", async () => {
  const { declare, secret } = await release(database("{{ .Values.password | default (randAlphaNum 16) }}"));
  await declare().up();
  const first = await secret();
  const regenerate = { "Secret/db/password": 1 };
  const plans = await declare({}, { regenerate }).converge();
  expect(summary(plans).sort()).toEqual(["update db", "update web rolls"]);
  expect(plans.find(({ name }) => name === "db").notes.join()).toContain("generates data.password");
  expect((await secret()).password).not.toBe(first.password);
  await expect(declare({}, { regenerate: { "Secret/bd": 1 } }).preview()).rejects.toThrow(
    "generates nothing in Secret/bd",
  );
  await declare({ password: "mine" }).up();
  expect((await secret()).password).toBe("mine");
});

test("times, names and hashes are kept, and what the user changes beside or inside them lands", async () => {
  const { space, declare, secret } = await release({
    "secret.yaml": secretWith({
      day: '{{ now | date "2006-01-02" }}',
      url: "db://{{ randAlphaNum 12 }}@{{ .Values.host }}",
      htpasswd: '{{ htpasswd "ann" .Values.password }}',
    }),
    "a.yaml": configMap("a-{{ randAlpha 8 | lower }}"),
  });
  await declare({ host: "one", password: "p" }).up();
  const first = await secret();
  expect(summary(await declare({ host: "two", password: "p" }).up())).toEqual(["update db"]);
  expect(await secret()).toEqual({ ...first, url: first.url.replace("@one", "@two") });
  expect(paths((await declare({ host: "two", password: "q" }).up())[0].changes)).toEqual(["data.htpasswd"]);
  expect((await space.kubectl("get configmap --output=name")).match(/\/a-/g)).toHaveLength(1);
});

test("a certificate is kept until it is asked to name another host, and is then new with its key", async () => {
  const tls = secretWith({ crt: "CRT", key: "KEY", color: "{{ .Values.color }}" });
  const template = JSON.stringify(tls)
    .replace('"CRT"', "{{ toJson $tls.Cert }}")
    .replace('"KEY"', "{{ toJson $tls.Key }}");
  const issue = '{{ $tls := genSelfSignedCertWithKey "web" nil (list .Values.host) 30 (genPrivateKey "ecdsa") }}';
  const { declare, secret } = await release({ "secret.yaml": issue + template });
  await declare({ host: "one", color: "red" }).up();
  const first = await secret();
  await declare({ host: "one", color: "blue" }).up();
  expect(await secret()).toEqual({ ...first, color: "blue" });
  const [plan] = await declare({ host: "two", color: "blue" }).up();
  expect(plan.notes.join()).toContain(
    "replaces the live certificates and keys in Secret/db data.crt, Secret/db data.key, a generated CA too, because Secret/db data.crt must be new",
  );
  const { crt, key } = await secret();
  expect([new X509Certificate(crt).subjectAltName, key === first.key]).toEqual(["DNS:two", false]);
});

test("an unchanged release stays as it was installed, but for drift and for what transform does", async () => {
  const { space, stack, declare } = await release({
    "a.yaml": configMapWith({ upgrade: "{{ .Release.IsUpgrade }}", color: "{{ .Values.color }}" }),
    "first.yaml": onlyIf(".Release.IsInstall", configMap("first")),
    "later.yaml": onlyIf(".Release.IsUpgrade", configMap("later")),
    "b.yaml": configMap("b"),
  });
  expect(summary(await declare({ color: "red" }).converge()).sort()).toEqual(["create a", "create b", "create first"]);
  await space.patch({ data: { color: "pink" } }, "someone", configMap("a"));
  await stack.up();
  expect((await space.get(configMap("a"))).data).toEqual({ upgrade: "false", color: "red" });

  const transform = (object) => (object.metadata.name === "b" ? { ...object, data: { edited: "yes" } } : object);
  expect(summary(await declare({ color: "red" }, { transform }).up())).toEqual(["update b"]);
  const dropping = (object) => (object.metadata.name === "b" ? null : object);
  expect(summary(await declare({ color: "red" }, { transform: dropping }).up())).toEqual(["delete b"]);
  expect(summary(await declare({ color: "blue" }).up()).sort()).toEqual([
    "create b",
    "create later",
    "delete first",
    "update a",
  ]);
  expect((await space.get(configMap("a"))).data).toEqual({ upgrade: "true", color: "blue" });
});

test("a looked-up password that someone rotates stays rotated", async () => {
  const { space, declare, secret } = await release({ "secret.yaml": secretWith({ password: LOOKED_UP_PASSWORD }) });
  await declare().up();
  await space.patch({ stringData: { password: "rotated" } }, "someone", secretWith({}));
  await declare().up();
  expect(await secret()).toEqual({ password: "rotated" });
});

describe("a lookup of someone else's Secret", () => {
  const copied =
    '{{ dig "data" "token" "" (lookup "v1" "Secret" .Release.Namespace "theirs") | b64dec | upper | default .Values.fallback }}';
  async function installed() {
    const made = await release({ "a.yaml": configMapWith({ copied, color: "{{ .Values.color }}" }) });
    await made.space.create(secretWith({ token: "hunter2-token" }, "theirs"));
    return { ...made, plans: await made.declare({ color: "red", fallback: "none" }).up() };
  }

  test("is secret, however the chart encodes it", async () => {
    const { stack, plans } = await installed();
    expect(plans[0].manifest.data).toEqual({ copied: "[secret]", color: "red" });
    expect(stack.plainState()).not.toContain("HUNTER2");
  });

  test("overwrites nothing where it is not permitted, and the plan says so", async () => {
    const { space, stack, declare } = await installed();
    stack.config.kubeconfig = await space.account([{ apiGroups: [""], resources: ["configmaps"], verbs: ["*"] }]);
    const [plan] = await declare({ color: "blue", fallback: "none" }).up();
    expect(plan.notes.join()).toContain(`lookup may not get secrets ${space.name}/theirs`);
    expect((await space.get(configMap("a"))).data).toEqual({ copied: "HUNTER2-TOKEN", color: "blue" });
    await expect(declare({ color: "blue", fallback: "other" }).up()).rejects.toThrow(
      "data.copied would be overwritten on a guess",
    );
  });
});

test("a renamed resource keeps its release, and runs no hook", async () => {
  const { stack, declare, secret } = await release({
    ...database("{{ randAlphaNum 16 }}"),
    "upgrade.yaml": configMap("upgrade", { is: "{{ .Release.IsUpgrade }} {{ randAlpha 8 }}" }),
    "hook.yaml": hook(configMap("hook"), "pre-install,pre-upgrade,pre-delete"),
  });
  await declare().up();
  const before = await secret();
  stack.program = { renamed: stack.program.app };
  expect(summary(await stack.converge())).toEqual([]);
  expect(await secret()).toEqual(before);
});

test("what an earlier kubesteady deployed, with hooks among its objects, has an empty plan", async () => {
  const seed = hook(task("seed"), "post-install,post-upgrade");
  const { space, stack, declare, secret } = await release({
    "secret.yaml": secretWith({ password: "{{ randAlphaNum 16 }}" }),
    "a.yaml": configMapWith({ upgrade: "{{ .Release.IsUpgrade }}", color: "{{ .Values.color }}" }),
    "later.yaml": onlyIf(".Release.IsUpgrade", configMap("later")),
    "seed.yaml": seed,
  });
  // Such a state is that of a set of the objects that `helm template` prints.
  await stack
    .declare(secretWith({ password: "made-back-then" }), configMapWith({ upgrade: "false", color: "red" }), seed)
    .up();
  const { uid } = (await space.get(seed)).metadata;
  expect(summary(await declare({ color: "red" }).preview())).toEqual([]);
  expect(stack.changed).toBe(false);

  expect(summary(await declare({ color: "blue" }).converge()).sort()).toEqual([
    "create later",
    "create seed",
    "update a",
  ]);
  expect((await space.get(seed)).metadata.uid).not.toBe(uid);
  expect(await secret()).toEqual({ password: "made-back-then" });
});

test("a lookup that fails matters only once the release changes", async () => {
  const refusal = '{{ if lookup "v1" "ConfigMap" .Release.Namespace "veto" }}{{ fail "vetoed" }}{{ end }}';
  const { space, declare } = await release({
    "a.yaml": configMapWith({ color: "{{ .Values.color }}" }),
    "b.yaml": refusal,
  });
  await declare({ color: "red" }).up();
  await space.create(configMap("veto"));
  await declare({ color: "red" }).expectEmpty();
  await expect(declare({ color: "blue" }).up()).rejects.toThrow("vetoed");
});

test("two resources may bring the same CRD", async () => {
  const { space, stack } = await deployed([]);
  const chart = chartWith({ "a.yaml": configMap("{{ .Release.Name }}") }, { "crds/w.yaml": widgets(space.name).crd });
  stack.program = { one: { helm: { chart } }, two: { helm: { chart } } };
  expect(await stack.up()).toHaveLength(3);
  stack.program = { two: stack.program.two, one: stack.program.one };
  await stack.expectEmpty();
});

test("a new transform lands alone, whatever IsUpgrade now gives, and so does its removal", async () => {
  const state = '{{ ternary "existing" "new" .Release.IsUpgrade }}';
  const { space, declare } = await release({
    "web.yaml": web({ annotations: { state } }),
    "a.yaml": configMapWith({ state }),
  });
  const forcing = (object) => (object.data ? { ...object, data: { state: "forced" } } : object);
  await declare({}, { transform: forcing }).up();
  const transform = (object) => void (object.metadata.labels = { ...object.metadata.labels, team: "x" });
  expect(summary(await declare({}, { transform }).converge()).sort()).toEqual(["update a", "update web"]);
  expect((await space.get(configMap("a"))).data.state).not.toBe("forced");
});

test("a transform that overwrites a generated field lands without an upgrade, and the other fields stay generated", async () => {
  const random = "{{ randAlphaNum 16 }}";
  const { space, stack, declare, secret } = await release({
    "secret.yaml": secretWith({ password: random, key: random }),
  });
  const setByHand = (stringData) => space.patch({ stringData }, "someone", secretWith({}));
  await declare().up();
  const transform = (object) => void (object.stringData.key = "my own key");
  await setByHand({ password: "rotated" });
  expect(summary(await declare({}, { transform }).converge())).toEqual(["update db"]);
  expect(await secret()).toEqual({ password: "rotated", key: "my own key" });

  await setByHand({ key: "edited" });
  await stack.up();
  expect((await secret()).key).toBe("my own key");

  await declare().up();
  await setByHand({ key: "rotated too" });
  await stack.up();
  expect(await secret()).toEqual({ password: "rotated", key: "rotated too" });
});

test("a transform that encodes a generated field into a Secret's data keeps its value", async () => {
  const { declare, secret } = await release({ "secret.yaml": secretWith({ password: "{{ randAlphaNum 16 }}" }) });
  await declare({ version: 1 }).up();
  const installed = await secret();
  const transform = ({ stringData, ...rest }) => ({ ...rest, data: { password: btoa(stringData.password) } });
  await declare({ version: 2 }).up();
  await declare({ version: 2 }, { transform }).up();
  expect(await secret()).toEqual(installed);
  await declare({ version: 3 }, { transform }).converge();
  expect(await secret()).toEqual(installed);
});

test("a hash of a random text rolls the pods for its own input, and not for a Secret", async () => {
  const roll = "{{ print (randAlphaNum 8) .Values.level | sha256sum }}";
  const { declare } = await release({
    "secret.yaml": secretWith({ password: "{{ randAlphaNum 16 }}" }),
    "web.yaml": web({ annotations: { roll } }),
  });
  await declare({ level: "info" }).up();
  const regenerate = { "Secret/db": 1 };
  expect(summary(await declare({ level: "info" }, { regenerate }).preview())).toEqual(["update db"]);
  const plans = await declare({ level: "debug" }).preview();
  expect(summary(plans)).toEqual(["update web rolls"]);
  expect(plans[0].notes.join()).toContain("annotations.roll");
});

test("a takeover keeps a Job whose name is generated, and runs no hook for it", async () => {
  const templates = {
    "job.yaml": task("migrate-{{ randAlphaNum 5 | lower }}"),
    "hook.yaml": hook(configMap("seed"), "pre-install,pre-upgrade"),
  };
  const { space, chart, declare } = await release(templates, { adopt: true });
  await run("helm", ["install", "shop", chart, `--namespace=${space.name}`]);
  const name = (await space.kubectl("get jobs --output=name")).trim().split("/")[1];
  expect(summary(await declare().up())).toEqual([`adopt ${name}`]);
  const stack = declare();
  expect([(await stack.preview()).flatMap(({ changes }) => changes), stack.changed]).toEqual([[], false]);
});

test("a chart that reads .Release as a whole is told of an upgrade", async () => {
  const { space, declare } = await release({
    "a.yaml": configMapWith({ release: "{{ .Release | toJson | b64enc }}", color: "{{ .Values.color }}" }),
  });
  await declare({ color: "red" }).converge();
  await declare({ color: "blue" }).converge();
  expect(JSON.parse(atob((await space.get(configMap("a"))).data.release))).toMatchObject({ IsUpgrade: true });
});

test("a value with characters that YAML reads as line breaks reaches the chart as written", async () => {
  const { declare, secret } = await release({ "a.yaml": secretWith({ text: "{{ .Values.text | b64enc }}" }) });
  const text = "a \u2028 b \u0085 c";
  await declare({ text }).converge();
  expect(Buffer.from((await secret()).text, "base64").toString()).toBe(text);
});

test("a chart whose resource is renamed loses no data, and the plan offers releaseName", async () => {
  const { space, stack } = await deployed([]);
  const data = { ...claim(), metadata: { name: "{{ .Release.Name }}-data" } };
  const chart = chartWith({ "data.yaml": data, "config.yaml": configMap("{{ .Release.Name }}-config") });
  stack.program = { db: { helm: { chart } } };
  await stack.up();
  stack.program = { database: { helm: { chart } } };
  for (const attempt of [stack.up, stack.up]) {
    await expect(attempt()).rejects.toThrow(/db-data would be deleted, and the data.*give its chart releaseName: "db"/);
  }
  stack.program.database.helm.releaseName = "db";
  stack.config.rules = [{ match: { name: "database-data" }, allowDestroy: true }];
  await stack.up();
  expect(await space.kubectl("get pvc/db-data configmap/db-config --output=name")).toMatch(/db-data\n.*db-config/);
});

test("a renamed chart's StatefulSet is not deleted away from its claims", async () => {
  const { stack } = await deployed([]);
  const spec = { volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim().spec }] };
  const chart = chartWith({
    "db.yaml": web({ name: "{{ .Release.Name }}-db", kind: "StatefulSet", replicas: 0, spec }),
  });
  await Object.assign(stack, { program: { one: { helm: { chart } } } }).up();
  stack.program = { two: { helm: { chart } } };
  await expect(stack.up()).rejects.toThrow(/one-db would be deleted, and the data.*releaseName: "one"/);
});

test("a CRD that moves from a set of its own into a chart's crds/ is kept", async () => {
  const { space, stack } = await deployed([]);
  const { crd } = widgets(space.name);
  stack.program = { definitions: { objects: [crd] } };
  await stack.up();
  stack.program = { app: { helm: { chart: chartWith({ "a.yaml": configMap("a") }, { "crds/widgets.yaml": crd }) } } };
  expect(await stack.up()).toContainEqual(expect.objectContaining({ kind: crd.kind, action: "none", abandoned: true }));
  expect((await space.get(crd)).metadata.deletionTimestamp).toBeUndefined();
  await stack.expectEmpty();
});
