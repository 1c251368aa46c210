import { App, Chart, Helm } from "cdk8s";
import { chartWith, hook, task } from "../../support/charts";
import { folderWith } from "../../support/files";
import { configMap } from "../../support/manifests";
import { deployed } from "../../support/stack";

const objects = [
  configMap("a"),
  hook(task("seed"), "post-install,pre-delete"),
  hook(task("uninstall"), "pre-delete, post-delete"),
  hook(task("undo"), "pre-rollback"),
  hook(task("check"), "test"),
];
const files = Object.fromEntries(objects.map((object) => [`${object.metadata.name}.yaml`, object]));

function cdk8s() {
  const app = new App({ outdir: folderWith() });
  new Helm(new Chart(app, "chart"), "helm", { chart: chartWith(files), releaseName: "shop" });
  return { cdk8s: app };
}

test.each([
  ["cdk8s' Helm construct", cdk8s],
  ["files", () => ({ files: folderWith(files) })],
  [
    "a kustomization",
    () => ({ kustomize: folderWith({ ...files, "kustomization.yaml": { resources: Object.keys(files) } }) }),
  ],
])("hooks for a delete, a rollback or a test are not applied from %s, and one plan says so", async (_from, source) => {
  const { space, stack } = await deployed([]);
  stack.program.app = source();
  const skipped = (await stack.converge()).filter(({ notes }) => notes?.[0].startsWith("It is not applied"));
  expect(skipped.map(({ name }) => name).sort()).toEqual(["check", "undo", "uninstall"]);
  expect((await space.kubectl("get jobs --output=name")).trim()).toBe("job.batch/seed");
  await stack.expectEmpty();
});

test("a hook that is all that is new is told of too, and transform can make it an ordinary object", async () => {
  const { stack } = await deployed([configMap("a")]);
  expect(await stack.declare(configMap("a"), objects.at(-1)).up()).toMatchObject([{ name: "check", action: "none" }]);
  await stack.expectEmpty();
  stack.program.app.transform = (object) => void delete object.metadata.annotations;
  expect(await stack.up()).toMatchObject([{ name: "check", action: "create" }]);
});

test("a resource of one object refuses such a hook, and applies one for an install", async () => {
  const { space, stack } = await deployed([]);
  stack.program.one = { manifest: hook(task("uninstall"), "pre-delete") };
  await expect(stack.up()).rejects.toThrow("is a Helm hook for a delete, a rollback or a test");
  stack.program.one = { manifest: hook(task("seed"), "post-install") };
  await stack.up();
  expect((await space.kubectl("get jobs --output=name")).trim()).toBe("job.batch/seed");
});
