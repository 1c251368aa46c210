// What of Helm depends on Pulumi's engine or on our CLI.
import { chartWith, configMapWith, hook, LOOKED_UP_PASSWORD, secretWith } from "../support/charts";
import { folderWith } from "../support/files";
import { configMap } from "../support/manifests";
import { js, newProject } from "../support/project";

const chart = chartWith({
  "a.yaml": configMapWith({
    found: '{{ dig "data" "key" "nothing" (lookup "v1" "ConfigMap" .Release.Namespace "first") }}',
    color: "{{ .Values.color }}",
  }),
  "secret.yaml": secretWith({ password: LOOKED_UP_PASSWORD }),
  "bye.yaml": hook(configMap("bye"), "pre-delete"),
});

test("a chart is rendered after what it depends on, and its removal shows and runs its delete hook", async () => {
  const { space, project, program, plan } = await newProject();
  const first = `const first = new KubeObject("first", { manifest: ${js(configMap("first"))} });`;
  program(`${first} new Manifests("shop", { helm: { chart: ${js(chart)} } }, { dependsOn: first });`);
  await project.up();
  expect((await space.get(configMap("a"))).data.found).toBe("value");

  program(first);
  expect((await plan()).objects).toContainEqual(expect.objectContaining({ name: "bye", hook: "pre-delete" }));
  await project.up();
  expect([await space.get(configMap("bye")), await space.get(configMap("a"))]).toEqual([expect.anything(), undefined]);
});

test("render prints a chart's objects and hooks with no cluster, and masks its Secrets", async () => {
  const { project } = await newProject();
  const values = `${folderWith({ "values.yaml": "color: red" })}/values.yaml`;
  const { stdout } = await project.attempt("kubesteady", ["render", chart, "--values", values], {
    KUBECONFIG: "/absent",
  });
  for (const line of ["found: nothing", "color: red", "password: '[secret]'", "name: bye"])
    expect(stdout).toContain(line);
});
