// Steps in the form that Pulumi prints them, for objects that were made as pulumi-kubernetes makes them: by a plain
// create, under another field manager than their later applies.
import { drift } from "../../../cli/commands/drift";
import { describeStep, previewPulumiKubernetes } from "../../../cli/pulumi-kubernetes/preview";
import { renderText } from "../../../core/report/text";
import { cluster, READ_ONLY, Space } from "../../support/cluster";
import { report } from "../../support/reports";

const MANAGER = "pulumi-kubernetes-0a1b2c3d";
const CONTAINER = "spec.template.spec.containers[0]";
const [A, P] = [
  { name: "A", value: "1" },
  { name: "P", value: "hunter2" },
];
const secret = (value) => ({
  "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
  plaintext: JSON.stringify(value),
});

let space, kubeconfig;
let count = 0;

beforeAll(async () => {
  space = await Space.create();
  kubeconfig = await space.account(READ_ONLY);
});
afterAll(() => space.kubectl("delete deployments --all --wait=false"));

const stackOf = (...resources) => ({
  programFolder: process.cwd(),
  settingsFile: async () => undefined,
  state: async () => ({ deployment: { resources } }),
  config: async () => ({ "kubernetes:kubeconfig": { value: kubeconfig } }),
});

const containersWith = (more) => [{ name: "app", image: "nginx:1", ...more }];
const workload = (name, containers) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name, namespace: space.name },
  spec: { selector: { matchLabels: { name } }, template: { metadata: { labels: { name } }, spec: { containers } } },
});

function resourceOf(inputs, name = inputs.metadata.name) {
  const type = `kubernetes:${inputs.apiVersion.replace(/^v1/, "core/v1")}:${inputs.kind}`;
  const id = [inputs.metadata.namespace, inputs.metadata.name].filter(Boolean).join("/");
  return {
    urn: `urn:pulumi:dev::shop::${type}::${name}`,
    type,
    id,
    custom: true,
    inputs,
    outputs: { __fieldManager: MANAGER },
  };
}

const deploy = (manifest) => space.create(manifest, "pulumi-kubernetes");

/** Plans an update of a container. Pulumi hides a whole list for one secret in it. */
async function planUpdate(before, after, kinds, { dryRun = false } = {}) {
  const name = `web-${count++}`;
  const inputs = (container, hide) =>
    workload(name, container.env?.includes(P) ? hide(containersWith(container)) : containersWith(container));
  await deploy(workload(name, containersWith(before)));
  const [oldState, newState] = [before, after].map((container) => resourceOf(inputs(container, () => "[secret]")));
  const detailedDiff = Object.fromEntries(
    Object.entries(kinds).map(([path, kind]) => [`${CONTAINER}.${path}`, { kind }]),
  );
  const step = { op: "update", urn: oldState.urn, oldState, newState, detailedDiff };
  const stack = stackOf(resourceOf(inputs(before, secret)));
  // The plain create still owns what the program drops, so the dry run changes nothing.
  const previewed = new Map(
    dryRun ? [[step.urn, await cluster.get({ ...oldState.inputs, ...oldState.inputs.metadata })]] : [],
  );
  const [plan] = await previewPulumiKubernetes(stack, [step], previewed);
  expect(JSON.stringify(plan)).not.toMatch(/hunter2|a secret that/);
  return { ...plan, changes: plan.changes.map(({ path, after }) => [path.replace(/^.*name=app\]\./, ""), after]) };
}

test.each([
  ["the only secret", [P], [], "env", /^env/],
  ["a secret beside a plain value", [A, P], [A], "env[1]", /^env\[name=P\]$/],
  ["a plain value", [A, { name: "B", value: "2" }], [A], "env[1]", /^env\[name=B\]$/],
])("dropping %s rolls pods, though the dry run keeps it", async (_what, before, after, path, shown) => {
  const plan = await planUpdate({ env: before }, { env: after }, { [path]: "delete" }, { dryRun: true });
  expect(plan).toMatchObject({ rollout: true, changes: [[expect.stringMatching(shown), undefined]] });
});

test.each([
  ["a removed item", { env: [P, A] }, { "env[1]": "delete" }, [["env[name=A]", undefined]]],
  [
    "a removed field",
    { env: [P], securityContext: { runAsNonRoot: true } },
    { securityContext: "delete" },
    [[expect.stringMatching(/^securityContext/), undefined]],
  ],
  ["an added item", { env: [P] }, { "env[1]": "add" }, [["env", "[secret]"]]],
  [
    "items that shift",
    { env: [A, P] },
    { "env[0].name": "update", "env[0].value": "update", "env[1]": "delete" },
    [["env", "[secret]"]],
  ],
])("beside a secret, %s is shown at its own path", async (_what, before, kinds, changes) => {
  expect(await planUpdate(before, { env: [P] }, kinds)).toMatchObject({ rollout: true, changes });
});

test("an update of a hidden pod template that Pulumi does not explain may roll pods", async () => {
  expect(await planUpdate({ env: [P] }, { env: [P] }, {})).toMatchObject({ rollout: "unknown" });
});

test("a default that the provider's create owns is neither drift nor a change", async () => {
  const manifest = { apiVersion: "v1", kind: "Namespace", metadata: { name: `${space.name}-own` } };
  await deploy(manifest);
  const oldState = resourceOf(manifest);
  expect((await drift(stackOf(oldState), false)).objects).toEqual([]);

  const newState = resourceOf({ ...manifest, metadata: { ...manifest.metadata, labels: { a: "1" } } });
  const step = { op: "update", urn: oldState.urn, oldState, newState };
  const [plan] = await previewPulumiKubernetes(stackOf(oldState), [step], new Map());
  expect(plan.changes.map(({ path }) => path)).toEqual(["metadata.labels.a"]);
});

test("a resource that is renamed without an alias is one delete, with a warning", async () => {
  const manifest = workload("renamed", containersWith({}));
  await deploy(manifest);
  const [oldState, newState] = [
    resourceOf(manifest, "old"),
    { ...resourceOf(manifest, "new"), id: undefined, outputs: undefined },
  ];
  const steps = [
    { op: "create", urn: newState.urn, newState },
    { op: "delete", urn: oldState.urn, oldState },
  ];
  const objects = await previewPulumiKubernetes(stackOf(oldState), steps, new Map());
  expect(objects).toMatchObject([{ action: "delete", notes: [expect.stringContaining("alias")] }]);
  expect(renderText(report(objects, { other: steps.map(describeStep) }))).not.toContain("urn:");
});
