import { renderMarkdown, renderText } from "../../../core/report";
import { configMap, job, secret, web } from "../../support/manifests";
import { report } from "../../support/reports";
import { deployed } from "../../support/stack";

const needing = (reference, rest = {}) =>
  web({ env: [{ name: "A", valueFrom: { secretKeyRef: { name: "db", key: "password", ...reference } } }], ...rest });
const db = (data = { password: "long-enough" }, metadata = {}) => secret("db", data, metadata);
const reasons = async (stack) =>
  (await stack.preview()).flatMap(({ name, cannotStart = [] }) => cannotStart.map((why) => `${name}: ${why}`));

test("an update that removes a key names the workloads that need it, whoever deployed them", async () => {
  const { space, stack } = await deployed([db(), needing({}), needing({ optional: true }, { name: "relaxed" })]);
  await space.create(needing({}, { name: "theirs" }));
  stack.declare(db({ other: "long-enough" }), needing({}), needing({ optional: true }, { name: "relaxed" }));
  const why = `they need the key password of Secret ${space.name}/db, which this up removes`;
  expect((await reasons(stack)).sort()).toEqual([`theirs: ${why}`, `web: ${why}`]);
  expect(renderText(report(stack.plans))).toContain(`! its new pods cannot start: ${why}`);
  expect(renderText(report(stack.plans))).toContain("2 objects have pods that cannot start");
  expect(renderMarkdown(report(stack.plans))).toContain("new pods cannot start");
});

test("a workload that lets go of the key, or goes itself, in a later resource draws no warning", async () => {
  const { stack } = await deployed([]);
  stack.program = { config: { objects: [db()] }, app: { objects: [needing({}), needing({}, { name: "old" })] } };
  await stack.up();
  stack.program = { config: { objects: [db({ other: "long-enough" })] }, app: { objects: [web()] } };
  expect(await reasons(stack)).toEqual([]);
});

test("a Secret, a key, a claim and a ServiceAccount that nobody has", async () => {
  const { space, stack } = await deployed([]);
  await space.create(configMap("theirs"));
  const mounting = (name, volume) =>
    web({
      name,
      container: { volumeMounts: [{ name: "v", mountPath: "/v" }] },
      pod: { volumes: [{ name: "v", ...volume }] },
    });
  stack.declare(
    needing({}),
    mounting("claim", { persistentVolumeClaim: { claimName: "data" } }),
    mounting("key", { configMap: { name: "theirs", items: [{ key: "typo", path: "a" }] } }),
    mounting("fine", { configMap: { name: "theirs", items: [{ key: "key", path: "a" }] } }),
    web({ name: "account", pod: { serviceAccountName: "robot", imagePullSecrets: [{ name: "registry" }] } }),
    web({ name: "default", pod: { serviceAccountName: "default" } }),
  );
  const missing = (what) =>
    `they need ${what.replace(" ", ` ${space.name}/`)}, which does not exist and which no resource declares`;
  expect((await reasons(stack)).sort()).toEqual([
    `account: ${missing("ServiceAccount robot")}`,
    `claim: ${missing("PersistentVolumeClaim data")}`,
    `key: they need the key typo of ConfigMap ${space.name}/theirs, which has no such key`,
    `web: ${missing("Secret db")}`,
  ]);
});

test("a workload that moves away from its hashed Secret is told why the name is not there", async () => {
  const hashed = db(undefined, { annotations: { "kustomize.config.k8s.io/needs-hash": "true" } });
  const { stack } = await deployed([hashed, needing({})]);
  stack.program = { web: { objects: [needing({})] }, app: { objects: [hashed] } };
  expect(await reasons(stack)).toEqual([expect.stringMatching(/^web: .*Secret \S+db, .*"app" gives it a hashed name/)]);
});

const custom = (apiVersion, kind, name, spec) => ({ apiVersion, kind, metadata: { name }, spec });
const generator = job();
generator.spec.template.spec.containers[0].args = ["create", "--secret-name=db"];

test.each([
  ["a later resource declares it", db()],
  ["it is declared empty, to be filled", secret("db", undefined)],
  ["cert-manager writes it", custom("cert-manager.io/v1", "Certificate", "tls", { secretName: "db" })],
  ["an operator may name it after its resource", custom("postgresql.example.com/v1", "Cluster", "db", {})],
  ["a Job is told to make it", generator],
])("no warning where %s", async (_why, object) => {
  const { stack } = await deployed([]);
  stack.program = { app: { objects: [needing({})] }, later: { objects: [object] } };
  expect(await reasons(stack)).toEqual([]);
});
