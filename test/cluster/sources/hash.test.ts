import * as pulumi from "@pulumi/pulumi";
import fc from "fast-check";
import { render } from "../../../cli/commands/render";
import { parseManifests } from "../../../core/sources/yaml";
import { cluster, eventually, folderWith, run } from "../../support/cluster";
import { configMap, podTemplate, secret, web } from "../../support/manifests";
import { deployed } from "../../support/stack";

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
  test("the name is kustomize's, and the annotation is gone", async () => {
    const { space } = await deployed([hashed({ foo: "bar" })]);
    expect(Object.keys((await space.get(configMap("foo-798k5k7g9f"))).metadata.annotations)).toEqual([
      "kubesteady/stack-name",
    ]);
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

  test("references are rewritten as kustomize does, in their own namespace only", async () => {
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

  test("old config stays while a revision uses it, and a later change cleans it up", async () => {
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

  test("unknown data is not hashed", async () => {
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
