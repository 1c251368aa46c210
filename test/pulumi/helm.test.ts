// What of Helm depends on Pulumi's engine or on our CLI.
import * as fs from "node:fs";
import { chartWith, configMapWith, hook, LOOKED_UP_PASSWORD, secretWith } from "../support/charts";
import { folderWith } from "../support/files";
import { configMap, widgets } from "../support/manifests";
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

test("one up installs a CRD and a chart that needs it, and the next preview needs no Helm", async () => {
  const { space, project, program } = await newProject();
  const { crd, widget } = widgets(space.name);
  const check = `{{ if not (.Capabilities.APIVersions.Has "${crd.spec.group}/v1/Widget") }}{{ fail "no widgets" }}{{ end }}`;
  const needy = chartWith({
    "check.yaml": check,
    "w.yaml": widget({}),
    "db.yaml": secretWith({ a: LOOKED_UP_PASSWORD }),
  });
  const operator = chartWith({ "crd.yaml": crd });
  program(`const operator = new Manifests("operator", { helm: { chart: ${js(operator)} } });
    new Manifests("shop", { helm: { chart: ${js(needy)} } }, { dependsOn: operator });`);
  expect(await project.run("pulumi", "up", "--yes")).not.toContain("no widgets");
  expect(await space.get(widget({}))).toBeDefined();

  const broken = folderWith({ helm: "#!/bin/sh\nexit 1" });
  fs.chmodSync(`${broken}/helm`, 0o755);
  const PATH = `${broken}:${process.env.PATH}`;
  expect(await project.attempt("pulumi", ["preview", "--expect-no-changes"], { PATH })).toMatchObject({ code: 0 });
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
