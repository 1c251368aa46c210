// What each released state format stored, opened by this build. test/fixtures/record.js makes a new recording.
import * as fs from "node:fs";
import * as path from "node:path";
import { Project } from "../../dist/sandbox/project";
import { PROVIDER_STUB } from "../../sdk/stub";
import { Space } from "../support/cluster";
import { actions, js, newProject, ROOT } from "../support/project";
import { replaceInState } from "../support/stored";

const FIXTURES = path.join(ROOT, "test/fixtures");
const formats = fs.readdirSync(FIXTURES).filter((name) => name.startsWith("format-"));
/** What a destroy leaves of each. */
const RETAINED = {
  "format-1": ["serviceaccount/web"],
  "format-1-chart": ["configmap/db-kept"],
  // As after `helm uninstall`, hooks stay unless their delete policy removes them.
  "format-2": [
    "job.batch/db-backup",
    "job.batch/db-migrate",
    "job.batch/db-seed",
    "configmap/db-kept",
    "serviceaccount/db-hooks",
  ],
  "format-2-patch": ["job.batch/db-migrate"],
  "format-3": ["job.batch/db-migrate"],
};

/** A resource keeps its format until a refresh or an update changes its state. */
const FORMATS_AFTER_UP = {
  "format-1": [3],
  "format-1-chart": [1, 3],
  "format-2": [2, 3],
  "format-2-patch": [2, 3],
  "format-3": [3],
};

/** A recorded object without what the server allocates. */
function withoutAllocations({ metadata: { uid, resourceVersion, ownerReferences, ...metadata }, ...rest }) {
  const object = structuredClone({ ...rest, metadata });
  if (object.kind === "Service") Object.assign(object.spec, { clusterIP: undefined, clusterIPs: undefined });
  if (object.kind === "Job") [object.spec.selector, object.spec.template.metadata] = [undefined, undefined];
  return object;
}

/** Puts a recording into the sandbox. Only what the server allocates differs from the original. */
async function restore(name) {
  const project = Project.create(process.env.SANDBOX, { ...process.env });
  fs.cpSync(path.join(FIXTURES, name), project.folder, { recursive: true });
  const read = (file) => fs.readFileSync(path.join(project.folder, file), "utf8");
  let state = read("state.json");
  const space = await Space.create(name);
  // ReplicaSets first, so that their Deployments adopt them and make no new ones.
  for (const object of JSON.parse(read("objects.json")).toReversed()) {
    const { uid, managedFields } = object.metadata;
    const created = await space.create(withoutAllocations(object));
    // A create takes over the fields, so the recorded owners are put back.
    await space.request("PATCH", object, {
      body: { metadata: { managedFields } },
      contentType: "application/merge-patch+json",
    });
    state = replaceInState(state, uid, created.metadata.uid);
  }
  project.write({ "state.json": state });
  await project.run("pulumi", "stack", "init", "dev");
  await project.run("pulumi", "stack", "import", "--file=state.json");
  return project;
}

test.each(formats)("%s opens with an empty plan, and can be changed, refreshed and destroyed", async (name) => {
  const stored = JSON.parse(fs.readFileSync(path.join(FIXTURES, name, "state.json"), "utf8")).deployment.resources;
  expect(new Set(stored.flatMap(({ outputs }) => outputs?.__provider ?? []))).toEqual(new Set([PROVIDER_STUB]));

  const project = await restore(name);
  expect(await project.run("kubesteady", "preview", "--detailed-exitcode")).toBe(`${name}/dev: No changes.\n`);
  expect(await project.run("kubesteady", "drift")).toBe(`${name}/dev: No drift.\n`);
  const storedFormats = async () => {
    const { resources } = JSON.parse(await project.run("pulumi", "stack", "export")).deployment;
    return new Set(resources.flatMap(({ outputs }) => (outputs?.__state ? JSON.parse(outputs.__state).version : [])));
  };
  await project.up("--expect-no-changes");
  expect(await storedFormats()).toEqual(new Set([parseInt(name.slice("format-".length))]));
  await project.run("pulumi", "refresh", "--yes", "--skip-preview");

  project.env.FIXTURE_GREETING = "later";
  const plan = JSON.parse(await project.run("kubesteady", "preview", "--format=json"));
  expect(actions(plan)).toContain("update web");
  expect(plan.objects.flatMap(({ changes }) => changes)).toMatchObject([{ cause: "program", rollout: true }]);
  await project.up();
  expect(await storedFormats()).toEqual(new Set(FORMATS_AFTER_UP[name]));
  expect(await project.run("kubesteady", "preview")).toBe(`${name}/dev: No changes.\n`);

  await project.run("pulumi", "destroy", "--yes", "--skip-preview");
  const left = await project.run("kubectl", "get", "all,cm,secret,sa", `--namespace=${name}`, "--output=name");
  expect(left.match(/^(?!pod|replicaset|.*\/(default|kube-root)).+/gm) ?? []).toEqual(RETAINED[name]);
  // The CRDs of a chart's crds/ stay too.
  const recorded = JSON.parse(fs.readFileSync(path.join(FIXTURES, name, "objects.json"), "utf8"));
  for (const { metadata } of recorded.filter(({ kind }) => kind === "CustomResourceDefinition")) {
    const crd = JSON.parse(await project.run("kubectl", "get", "crd", metadata.name, "--output=json"));
    expect(crd.metadata.deletionTimestamp).toBeUndefined();
  }
});

test("after an upgrade of the package, the plan is empty, and refresh and destroy run the new code", async () => {
  const { project, program, pulumi } = await newProject();
  program(`new KubeObject("c", { manifest: { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "c" } } });`);
  await project.up();

  fs.unlinkSync(path.join(project.folder, "node_modules/kubesteady"));
  project.write({
    "node_modules/kubesteady/index.js": `module.exports = require(${js(`${ROOT}/dist/sdk`)});`,
    "node_modules/kubesteady/provider.js": `console.error("the new code");
      module.exports = require(${js(`${ROOT}/dist/provider`)});`,
  });
  for (const command of ["preview --expect-no-changes", "refresh --yes --skip-preview", "destroy --yes --skip-preview"])
    expect(await pulumi(...command.split(" "))).toMatchObject({
      code: 0,
      output: expect.stringContaining("the new code"),
    });
});
