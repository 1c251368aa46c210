// Replays what Pulumi printed for a stack on the real @pulumi/kubernetes, against objects on the real API server.
import * as fs from "node:fs";
import { drift } from "../../../cli/commands/drift";
import { describeStep, previewPulumiKubernetes } from "../../../cli/pulumi-kubernetes/preview";
import { documentOf, managesObject, refOfResource } from "../../../cli/pulumi-kubernetes/resource";
import { renderMarkdown } from "../../../core/report/markdown";
import { GATES } from "../../../core/report/report";
import { renderText } from "../../../core/report/text";
import { cluster, eventually, READ_ONLY, Space } from "../../support/cluster";
import { expectDrift, expectPreview, meddle, RECORDING, RULES } from "../../support/pulumi-kubernetes";
import { report } from "../../support/reports";

let space, recording, readOnly;

beforeAll(async () => {
  space = await Space.create();
  recording = JSON.parse(fs.readFileSync(RECORDING, "utf8").replaceAll("NAMESPACE", space.name));
  for (const resource of recording.resources.filter(managesObject)) {
    await space.apply(documentOf(resource.inputs, refOfResource(resource)).manifest, resource.outputs.__fieldManager);
  }
  await meddle(space);
  readOnly = await space.account(READ_ONLY);
});
afterAll(() => space.kubectl("delete deployments --all --wait=false"));

const stackWith = (kubeconfig = readOnly) => ({
  programFolder: process.cwd(),
  settingsFile: async () => undefined,
  state: async () => ({ deployment: { resources: recording.resources } }),
  config: async () => ({
    "kubesteady:rules": { value: JSON.stringify(RULES) },
    "kubernetes:kubeconfig": { value: kubeconfig },
  }),
});

async function preview({ steps = recording.steps, previewed = [], kubeconfig = undefined } = {}) {
  const objects = await previewPulumiKubernetes(stackWith(kubeconfig), steps, new Map(previewed));
  return report(objects, { other: steps.filter(({ urn }) => urn.includes("::kubernetes:")).map(describeStep) });
}

test("drift names who changed what under the stack's rules, and the release that it cannot check", async () => {
  const found = await drift(stackWith(), false);
  expectDrift(found);
  expect(renderText(report(found.objects, { ...found, command: "drift" }))).toMatch(/not checked: .*::release/);
});

test("a preview is predicted from the inputs where the provider made no dry run", async () => {
  const plan = await preview();
  expectPreview(plan);
  expect(plan.objects.find(({ name }) => name === "web").unverified).toContain("no dry run");
});

test("a preview takes the provider's dry run for the truth, which knows of an ignoreChanges that the state lacks", async () => {
  const steps = recording.steps.map((step) => ({
    ...step,
    newState: step.newState && { ...step.newState, ignoreChanges: undefined },
  }));
  const [urn, outputs] = structuredClone(recording.previewed.find(([urn]) => urn.endsWith("::steady")));
  const steady = async () =>
    (await preview({ steps, previewed: [[urn, outputs]] })).objects.find((plan) => plan.urn === urn);
  const live = () => cluster.get({ ...outputs, ...outputs.metadata });
  await eventually(async () => {
    const { resourceVersion, annotations } = (await live()).metadata;
    Object.assign(outputs.metadata, { resourceVersion, annotations });
    expect(await steady()).toMatchObject({ changes: [{ path: "metadata.labels.version" }], unverified: undefined });
  }, 10);
});

test("objects take the place of their URNs in every view, and the gates count each once", async () => {
  const plan = await preview();
  expect(renderText(plan).match(/urn:pulumi.*/g)).toEqual([
    expect.stringMatching(/Release::release.*cannot be looked into/),
  ]);
  expect(renderMarkdown(plan)).not.toContain("another provider");
  expect([GATES.delete(plan), GATES.replace(plan), GATES.rollout(plan)]).toEqual([1, 2, 4]);
});

test("with no cluster to read, a preview compares with Pulumi's state and says so", async () => {
  const warn = jest.spyOn(console, "error").mockImplementation();
  const { objects } = await preview({ kubeconfig: "/nowhere/kubeconfig" });
  expect(objects.find(({ name }) => name === "web")).toMatchObject({
    rollout: true,
    changes: [{ before: "nginx:1", after: "nginx:2" }],
  });
  expect(warn.mock.calls).toEqual([[expect.stringContaining("compared with Pulumi's state")]]);
  warn.mockRestore();
});
