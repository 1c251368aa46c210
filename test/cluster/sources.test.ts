import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import * as path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { ApiObject, App, Chart } from "cdk8s";
import fc from "fast-check";
import { render } from "../../cli/commands/render";
import { token } from "../../sdk";
import { parseManifests } from "../../core/sources/yaml";
import { cluster, eventually, folderWith, run } from "../support/cluster";
import { configMap, job, podTemplate, secret, web, widgets } from "../support/manifests";
import { isWrite, proxied } from "../support/proxy";
import { deployed } from "../support/stack";

const NEEDS_HASH = { "kustomize.config.k8s.io/needs-hash": "true" };
const NEEDS_SUFFIX = { "internal.config.kubernetes.io/needsHashSuffix": "enabled" };
const hashed = (data, annotations = NEEDS_HASH, more = {}) => configMap("foo", data, { annotations, ...more });
const list = (items) => ({ apiVersion: "v1", kind: "List", items });
const parse = (text) => parseManifests(text, "output").map(({ manifest }) => manifest);
const rendered = async (objects) =>
  parse(await render([folderWith({ "all.json": list(objects) })], { namespace: "default", showSecrets: true }));
// kustomize reads JSON as YAML, where these two are line breaks unless they are escaped.
const escaped = (value) => JSON.stringify(value).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
const kustomization = (objects, more = {}) =>
  folderWith({ "all.json": escaped(list(objects)), "kustomization.yaml": { resources: ["all.json"], ...more } });
const kustomized = async (objects) => parse(await run("kustomize", ["build", kustomization(objects)]));
const byIdentity = (objects) =>
  Object.fromEntries(
    objects.map((object) => [`${object.kind}/${object.metadata.namespace}/${object.metadata.name}`, object]),
  );

describe("content hashes", () => {
  test("E1: the name is kustomize's, and the annotation is gone", async () => {
    const { space } = await deployed([hashed({ foo: "bar" })]);
    expect(Object.keys((await space.get(configMap("foo-798k5k7g9f"))).metadata.annotations)).toEqual([
      "kubesteady/stack-name",
    ]);
  });

  test.each([
    ["merge", {}, { foo: "bar" }],
    ["replace", { other: "1" }, { foo: "bar" }],
  ])("E1: behavior %s is hashed on the result, in any order", async (behavior, extra, data) => {
    const objects = [hashed(data, { "kustomize.config.k8s.io/behavior": behavior }), hashed({ foo: "old", ...extra })];
    for (const order of [objects, objects.toReversed()])
      expect(await rendered(order)).toEqual([configMap("foo-798k5k7g9f", { foo: "bar" })]);
    await expect(rendered([objects[0]])).rejects.toThrow("the set has no other of that name");
  });

  test("names equal the real kustomize's on random data", async () => {
    const text = fc.oneof(
      fc.string({ unit: "grapheme" }),
      fc.string({ unit: fc.constantFrom(...'<>&"\\\n\t\b\f\u2028\u2029 a1') }),
      fc.constantFrom("true", "1", "null", "0644"),
    );
    const map = (values) =>
      fc.option(
        fc.dictionary(fc.stringMatching(/^[a-zA-Z0-9_.-]{1,3}$/), values, { maxKeys: 5, noNullPrototype: true }),
        { nil: undefined },
      );
    const bytes = map(fc.base64String());
    const config = fc.oneof(
      fc.record({ kind: fc.constant("ConfigMap"), data: map(text), binaryData: bytes }),
      fc.record({
        kind: fc.constant("Secret"),
        data: bytes,
        stringData: map(text),
        type: fc.constantFrom(undefined, "Opaque", "kubernetes.io/tls"),
      }),
    );
    const objects = fc
      .sample(config, { seed: 1, numRuns: 200 })
      .map((fields, i) => ({ apiVersion: "v1", ...fields, metadata: { name: `c${i}`, annotations: NEEDS_SUFFIX } }));
    const theirs = (await run("kustomize", ["build", kustomization(objects)])).match(/\bc\d+-\w{10}$/gm);
    expect((await rendered(objects)).map(({ metadata }) => metadata.name).sort()).toEqual(theirs.sort());
  });

  const user = {
    container: {
      envFrom: [{ configMapRef: { name: "foo" } }, { secretRef: { name: "foo" } }],
      env: [
        { name: "A", value: "foo" },
        { name: "B", valueFrom: { secretKeyRef: { name: "foo", key: "a" } } },
      ],
    },
    pod: {
      initContainers: [
        {
          name: "init",
          image: "foo",
          env: [{ name: "A", valueFrom: { configMapKeyRef: { name: "foo", key: "foo" } } }],
        },
      ],
      imagePullSecrets: [{ name: "foo" }],
      volumes: [
        { name: "foo", configMap: { name: "foo" } },
        { name: "b", projected: { sources: [{ configMap: { name: "foo" } }, { secret: { name: "foo" } }] } },
        { name: "c", secret: { secretName: "foo" } },
      ],
    },
  };

  test("E2: references are rewritten as kustomize does, in their own namespace only", async () => {
    const inNamespace = (namespace, object) => ({ ...object, metadata: { ...object.metadata, namespace } });
    const objects = [
      ...[
        hashed({ foo: "bar" }, NEEDS_SUFFIX),
        secret("foo", { a: "1" }, { annotations: NEEDS_SUFFIX }),
        web(user),
        {
          apiVersion: "batch/v1",
          kind: "CronJob",
          metadata: { name: "c" },
          spec: { jobTemplate: { spec: { template: podTemplate(user) } } },
        },
        { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "foo" }, imagePullSecrets: [{ name: "foo" }] },
        {
          apiVersion: "networking.k8s.io/v1",
          kind: "Ingress",
          metadata: { name: "i", annotations: { "nginx.ingress.kubernetes.io/auth-secret": "foo" } },
          spec: { tls: [{ secretName: "foo" }] },
        },
        {
          apiVersion: "rbac.authorization.k8s.io/v1",
          kind: "Role",
          metadata: { name: "r" },
          rules: ["configmaps", "secrets"].map((kind) => ({ resources: [kind], resourceNames: [`only-${kind}`] })),
        },
        configMap("only-configmaps", {}, { annotations: NEEDS_SUFFIX }),
        secret("only-secrets", {}, { annotations: NEEDS_SUFFIX }),
      ].map((object) => inNamespace("a", object)),
      ...[configMap("foo"), web(user)].map((object) => inNamespace("b", object)),
    ];
    const ours = byIdentity(await rendered(objects));
    expect(ours).toEqual(byIdentity(await kustomized(objects)));
    expect(ours["Deployment/a/web"].spec.template.spec.volumes[0].configMap.name).toBe("foo-798k5k7g9f");
  });

  test("references are rewritten in pod specs inside custom resources, and a role's by what it grants", async () => {
    const role = {
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "Role",
      metadata: { name: "r" },
      rules: ["configmaps", "services"].map((kind) => ({ resources: [kind], resourceNames: ["foo"] })),
    };
    const [, widget, granted] = await rendered([
      hashed({ foo: "bar" }),
      widgets("g").widget({ groups: [{ template: podTemplate(user) }] }),
      role,
    ]);
    expect(widget.spec.groups[0].template.spec.volumes[0].configMap.name).toBe("foo-798k5k7g9f");
    expect(granted.rules.map(({ resourceNames }) => resourceNames[0])).toEqual(["foo-798k5k7g9f", "foo"]);
  });

  test("E3: old config stays while a revision uses it, and a later change cleans it up", async () => {
    const version = (value, image, revisionHistoryLimit = 10) => [
      hashed({ foo: value }),
      web({ image, spec: { revisionHistoryLimit }, container: { envFrom: [{ configMapRef: { name: "foo" } }] } }),
    ];
    const { space, stack } = await deployed(version("bar", "nginx:1"), { wait: true });
    const old = () => space.get(configMap("foo-798k5k7g9f"));
    stack.config.timeout = 1;
    await expect(stack.declare(...version("new", "broken")).up()).rejects.toThrow("not ready");
    expect(await old()).toBeDefined();
    stack.config.timeout = 60;
    await stack.declare(...version("new", "nginx:1")).converge();
    expect(await old()).toBeDefined();
    await stack.declare(...version("new", "nginx:1", 0)).converge();
    await eventually(async () =>
      expect(await cluster.list({ apiVersion: "apps/v1", kind: "ReplicaSet" }, { namespace: space.name })).toHaveLength(
        1,
      ),
    );
    await stack.expectEmpty();
    expect(await stack.declare(...version("new", "nginx:1", 0), configMap("more")).converge()).toMatchObject([
      { action: "create" },
      { action: "delete", name: "foo-798k5k7g9f" },
    ]);
    expect(await old()).toBeUndefined();
  });

  test("C7: unknown data is not hashed", async () => {
    const user = web({ container: { envFrom: [{ configMapRef: { name: "foo" } }] } });
    const { stack } = await deployed([hashed({ foo: "bar" }), user]);
    expect(await stack.declare(hashed({ foo: pulumi.output(pulumi.unknown) }), user).preview()).toMatchObject([
      { name: "web", rollout: "unknown" },
      { name: "foo-[unknown]", action: "create" },
    ]);
  });

  test("render masks Secret data unless asked", async () => {
    const quiet = jest.spyOn(console, "error").mockImplementation();
    const output = await render([folderWith({ "a.json": secret("s", { a: "hunter2" }) })], {
      namespace: "default",
    }).finally(() => quiet.mockRestore());
    expect(parse(output)).toEqual([secret("s", { a: "[secret]" })]);
  });
});

async function withPath(folder, work) {
  const { PATH } = process.env;
  process.env.PATH = folder;
  return work().finally(() => (process.env.PATH = PATH));
}

describe("kustomize", () => {
  test("an overlay is built by kustomize, or by kubectl without it, and a missing program is named", async () => {
    const { space, stack } = await deployed([]);
    const folder = kustomization([web({ container: { envFrom: [{ configMapRef: { name: "foo" } }] } })], {
      configMapGenerator: [{ name: "foo", literals: ["foo=bar"] }],
    });
    stack.program.app = { kustomize: folder };
    await stack.converge();
    expect((await space.container()).envFrom).toEqual([{ configMapRef: { name: "foo-798k5k7g9f" } }]);
    const bin = folderWith({ kubectl: `#!/bin/sh\nPATH='${process.env.PATH}' exec kubectl "$@"` });
    fs.chmodSync(path.join(bin, "kubectl"), 0o755);
    await withPath(bin, () => stack.expectEmpty());
    await expect(withPath(folderWith(), stack.preview)).rejects.toThrow(
      "needs kustomize or kubectl, and neither is on PATH",
    );
    stack.program.app = { kustomize: "$(touch pwned); --help" };
    await expect(stack.preview()).rejects.toThrow("`kustomize build` failed");
  });
});

describe("Helm", () => {
  const hook = (name, events) => ({ ...job({ name }), metadata: { name, annotations: { "helm.sh/hook": events } } });
  const chart = (more = {}) =>
    folderWith({
      "Chart.yaml": { apiVersion: "v2", name: "shop", version: "1.2.3" },
      "values.yaml": { a: "chart", b: "chart", c: "chart", password: "" },
      "templates/info.yaml": `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}}\ndata:
  values: {{ .Values.a }} {{ .Values.b }} {{ .Values.c }}
  where: {{ .Release.Namespace }} {{ .Capabilities.KubeVersion.Version }} {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }}
  url: {{ printf "user:%s" .Values.password | upper | b64enc }}`,
      ...more,
    });

  test("values, value files, CRDs, the cluster's version and hooks", async () => {
    const { space, stack } = await deployed([]);
    const { crd } = widgets(space.name);
    const hooks = { pre: "pre-install,pre-upgrade", post: "post-upgrade", test: "test", bye: "pre-delete" };
    const files = Object.fromEntries(
      Object.entries(hooks).map(([name, events]) => [`templates/${name}.yaml`, hook(name, events)]),
    );
    const valueFiles = [`${folderWith({ "v.yaml": { b: "file", c: "file" } })}/v.yaml`];
    stack.program.app = {
      helm: {
        chart: chart({ ...files, "crds/widget.yaml": crd }),
        releaseName: "shop",
        valueFiles,
        values: { c: pulumi.output("output") },
      },
    };
    expect((await stack.converge()).map(({ name }) => name).sort()).toEqual(["post", "pre", "shop", crd.metadata.name]);
    expect((await space.get(configMap("shop"))).data).toMatchObject({
      values: "chart file output",
      where: `${space.name} ${await cluster.version()} true`,
    });
  });

  test("a chart comes from a repository, at a version", async () => {
    const repository = folderWith();
    await run("helm", ["package", chart(), "--destination", repository]);
    await run("helm", ["repo", "index", repository]);
    const server = createServer(({ url }, response) => response.end(fs.readFileSync(path.join(repository, url))));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { stack } = await deployed([]);
    stack.program.app = {
      helm: { chart: "shop", repo: `http://127.0.0.1:${server.address().port}`, version: "1.2.3" },
    };
    expect(await stack.preview().finally(() => server.close())).toMatchObject([{ name: "app", action: "create" }]);
  });

  test("a secret value is masked however the chart encodes it, and is on no command line and in no error", async () => {
    const { stack } = await deployed([]);
    const folder = chart({ "templates/fail.yaml": '{{ if eq .Values.a "fail" }}{{ fail .Values.password }}{{ end }}' });
    const declare = (a, password) =>
      (stack.program.app = { helm: { chart: folder, values: { a, password: pulumi.secret(password) } } });
    declare("1", "hunter2-one");
    await stack.converge();
    const bin = folderWith({ helm: `#!/bin/sh\necho "$@" >> "$0.log"\nPATH='${process.env.PATH}' exec helm "$@"` });
    fs.chmodSync(path.join(bin, "helm"), 0o755);
    declare("2", "hunter2-two");
    expect((await withPath(bin, stack.preview))[0].changes).toMatchObject([
      { path: "data.url", before: "[secret]", after: "[secret]" },
      { after: "2 chart chart" },
    ]);
    expect(fs.readFileSync(path.join(bin, "helm.log"), "utf8")).not.toContain("hunter2");
    expect(stack.state.get("app").outputs.__state).not.toContain("url");
    declare("fail", "hunter2-two");
    await expect(stack.preview()).rejects.toThrow(/`helm template` failed: .*\[secret\]/);
    await expect(withPath(folderWith(), stack.preview)).rejects.toThrow("needs helm, which is not on PATH");
  });

  test("an unknown value makes the chart unknown, and predicts no delete", async () => {
    const { stack } = await deployed([configMap("c")]);
    stack.program.app = { helm: { chart: chart(), values: { a: pulumi.output(pulumi.unknown) } } };
    expect(await stack.preview()).toMatchObject([{ kind: "[unknown]", rollout: "unknown" }]);
  });
});

describe("cdk8s", () => {
  function tree(value = "plain") {
    const app = new App({ outdir: path.join(folderWith(), "out") });
    const [front, back] = [new Chart(app, "front"), new Chart(app, "back")];
    new ApiObject(front, "a", configMap("front", { value }));
    new ApiObject(new Chart(front, "nested"), "b", configMap("nested"));
    new ApiObject(back, "c", web({ name: "back" }));
    front.addDependency(back);
    return { app, front, back };
  }
  const names = (plans) => plans.map(({ name }) => name).sort();

  test("an App is applied in the order of its dependencies, and no file is written", async () => {
    const proxy = await proxied();
    const { stack } = await deployed([], { kubeconfig: proxy.kubeconfig });
    const { app } = tree();
    stack.program.app = { cdk8s: app };
    expect(names(await stack.converge())).toEqual(["back", "front", "nested"]);
    expect(proxy.requests.find(isWrite).url).toContain("/deployments/back");
    expect(fs.existsSync(app.outdir)).toBe(false);
  });

  test("a Chart brings its nested charts, and the dependencies that no other set has", async () => {
    const { stack } = await deployed([]);
    stack.program = { front: { cdk8s: tree().front } };
    expect(names(await stack.preview())).toEqual(["back", "front", "nested"]);
    const { front, back } = tree();
    stack.program = { back: { cdk8s: back }, front: { cdk8s: front } };
    expect(names(await stack.preview())).toEqual(["back", "front", "nested"]);
  });

  test("a token inside a string carries an Output, and its secrecy", async () => {
    const { space, stack } = await deployed([]);
    const declare = (password) =>
      (stack.program.app = { cdk8s: tree(`db://${token(pulumi.secret(password))}@${token(pulumi.output(5432))}`).app });
    declare("one");
    await stack.up();
    declare("two");
    expect(await stack.converge()).toMatchObject([
      { changes: [{ path: "data.value", before: "[secret]", after: "[secret]" }] },
    ]);
    expect((await space.get(configMap("front"))).data.value).toBe("db://two@5432");
  });
});
