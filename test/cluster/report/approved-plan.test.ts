import { folderWith } from "../../support/cluster";
import { configMap, job, web } from "../../support/manifests";
import { report } from "../../support/reports";
import { deployed } from "../../support/stack";

afterEach(() => delete process.env.KUBESTEADY_APPROVED_PLAN);

async function approve(stack) {
  const [, project, name] = stack.name.split("/");
  const plan = report(await stack.preview(), { project, stack: name });
  process.env.KUBESTEADY_APPROVED_PLAN = `${folderWith({ plan })}/plan`;
}

const settings = (value) => configMap("settings", { value });
const suspended = (image) => job({ image, spec: { suspend: true } });

test.each([
  ["prune", [configMap("old")], [], /ConfigMap \S+old would be deleted/],
  ["replacement", [suspended("a:1")], [suspended("a:2")], /Job \S+task would be replaced/],
])("a %s that the plan lacks stops the up before its first write", async (_what, before, after, message) => {
  const { space, stack } = await deployed([settings("1"), ...before]);
  await approve(stack.declare(settings("2"), ...before));
  await expect(stack.declare(settings("2"), ...after).up()).rejects.toThrow(message);
  expect([(await space.get(settings())).data.value, await space.get(before[0])]).toEqual(["1", expect.anything()]);
});

test("config that makes Reloader restart a workload is not written without approval", async () => {
  const watcher = web({ metadata: { annotations: { "configmap.reloader.stakater.com/reload": "settings" } } });
  const { space, stack } = await deployed([settings("1"), watcher]);
  await approve(stack);
  await expect(stack.declare(settings("2"), watcher).up()).rejects.toThrow(/Deployment \S+web would roll.*Reloader/);
  expect((await space.get(settings())).data.value).toBe("1");
});

test("a removed resource and a destroy delete nothing that the plan lacks", async () => {
  const { space, stack } = await deployed([settings("1")]);
  await approve(stack);
  stack.program = {};
  await expect(stack.up()).rejects.toThrow("would be deleted");
  await expect(stack.destroy()).rejects.toThrow("would be deleted");
  expect(await space.get(settings())).toBeDefined();
});
