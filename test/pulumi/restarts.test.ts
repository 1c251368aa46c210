// What restarts need from Pulumi itself: resources that it writes side by side, and a preview's last call.
import { configMap, web } from "../support/manifests";
import { js, newProject } from "../support/project";

const reader = (version) =>
  web({
    image: `nginx:${version}`,
    env: [{ name: "PORT", valueFrom: { configMapKeyRef: { name: "settings", key: "PORT" } } }],
  });
const resource = (name, manifest, options = "{}") =>
  `const ${name} = new KubeObject("${name}", { manifest: ${js(manifest)} }, ${options});\n`;
const workloadFirst = (version, options = undefined) =>
  resource("app", reader(version)) + resource("config", configMap("settings", { PORT: version }), options);
const AFTER_APP = "{ dependsOn: app }";

test.each([
  ["one rollout, though the workload is declared first", undefined, 1],
  ["two, as the plan says, if the config waits for the workload", AFTER_APP, 2],
])("a new image and new config make %s", async (_what, options, rollouts) => {
  const { space, project, program, pulumi, cli } = await newProject({ "kubesteady:restartOnConfigChange": true });
  program(workloadFirst("1"));
  await project.run("pulumi", "up", "--yes", "--skip-preview");
  program(workloadFirst("2", options));
  const { code, output } = await pulumi("up", "--yes", "--skip-preview");
  expect([code, (await space.get()).metadata.generation]).toEqual([0, 1 + rollouts]);
  if (options) expect(output).toContain("may roll twice");
  expect((await cli(`history deploy/web -n ${space.name}`)).stdout).toContain("an up, for PORT in ConfigMap settings");
});

test("a preview says that pods cannot start only once no later resource can bring their config", async () => {
  const { program, pulumi } = await newProject();
  program(resource("app", reader("1")));
  expect((await pulumi("preview")).output).toMatch(/new pods cannot start: they need ConfigMap \S+settings/);
  program(workloadFirst("1", AFTER_APP));
  expect(await pulumi("preview")).toMatchObject({ code: 0, output: expect.not.stringContaining("cannot start") });
});
