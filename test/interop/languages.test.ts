// Real Python, YAML and Go programs, with the SDKs that Pulumi generates. They need a recent CLI and its language
// hosts on PATH, and Pulumi installs each language's packages as it would for a user.
import * as fs from "node:fs";
import * as path from "node:path";
import { load } from "js-yaml";
import { Project } from "../../dist/sandbox/project";
import { configMap, secret } from "../support/manifests";
import { describeWith } from "../support/programs";
import { actions, js, ROOT, withStack } from "../support/project";

jest.setTimeout(900_000);

const NOTHING = { objects: [], other: [], resources: [] };
const CHART = {
  "chart/Chart.yaml": "apiVersion: v2\nname: chart\nversion: 1.0.0",
  "chart/templates/map.yaml": js(configMap("{{ .Release.Name }}", { key: "{{ .Values.snake_case }}" })),
};

const newFolder = (files = {}) => Project.create(process.env.SANDBOX, { ...process.env }, files);
const read = (project, file) => fs.readFileSync(path.join(project.folder, file), "utf8");

/** As a fresh clone is after `npm install`: no SDK has been generated. */
async function cloneExample(name) {
  const project = newFolder();
  fs.cpSync(path.join(ROOT, "examples", name), project.folder, {
    recursive: true,
    filter: (file) => !/\/(node_modules|sdks|venv)$/.test(file),
  });
  const named = read(project, "Pulumi.yaml").replace(/^name: .*/, `name: ${path.basename(project.folder)}`);
  project.write({
    "Pulumi.yaml": named,
    "node_modules/.bin/kubesteady": `#!/bin/sh\nexec node ${ROOT}/dist/cli/main.js "$@"`,
  });
  fs.chmodSync(path.join(project.folder, "node_modules/.bin/kubesteady"), 0o755);
  return withStack(project);
}

function runAction(project) {
  const [{ run }] = load(fs.readFileSync(path.join(ROOT, "action.yml"), "utf8")).runs.steps;
  const inputs = { INPUT_COMMAND: "preview", INPUT_STACK: "dev", INPUT_COMMENT: "never", INPUT_INSTALL: "true" };
  return project.attempt("bash", ["-eo", "pipefail", "-c", run], inputs);
}

/** Both examples declare the same objects. */
async function deployExample(name) {
  const example = await cloneExample(name);
  const { space, project, outputs, plan, stored } = example;
  const first = await runAction(project);
  expect(first.output).toMatch(/create Secret \S*login[^]*\[secret]/);
  expect(first).toMatchObject({ stderr: expect.not.stringContaining("error"), code: 0 });
  await project.up();
  expect(await outputs()).toEqual({ names: [expect.stringMatching(/^settings-\w{10}$/), "web"] });
  expect((await space.get(secret("login", {}))).data).toEqual({ password: btoa("change-me-please") });
  expect(first.output + (await stored())).not.toMatch(/change-me|Y2hhbmdlLW1l/);
  await space.kubectl("scale deployment/web --replicas=3");
  expect(await plan()).toMatchObject({ other: [], resources: [] });
  return example;
}

describeWith(["pulumi-language-python", "python3"], "Python", () => {
  test("the example deploys from a fresh clone, and drift and explain read its stack", async () => {
    const { space, cli } = await deployExample("python");
    await space.editContainer({ image: "edited:1" });
    expect(await cli("drift")).toMatchObject({ code: 2, stdout: expect.stringContaining("edited:1") });
    expect(await cli("explain Deployment/web")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("kubectl-edit"),
    });
  });

  test("a stack that is rewritten from Node has an empty plan, and then keeps its options", async () => {
    const project = newFolder({
      ...CHART,
      "requirements.txt": "pulumi\n",
      "index.js": `const pulumi = require("@pulumi/pulumi");
        const { Manifests, Patch } = require("kubesteady");
        const parent = new pulumi.ComponentResource("test:index:App", "app", {}, { retainOnDelete: true });
        const helm = { chart: "./chart", releaseName: "cache", values: { snake_case: pulumi.secret("hunter2") } };
        const set = new Manifests("set", { helm, objects: ${js([configMap("a"), configMap("b")])} }, { parent });
        new Patch("patch", { manifest: { ...${js(configMap("theirs"))}, data: { old: null, first: set.names[0] } } });`,
    });
    const runtime = (text) =>
      project.write({ "Pulumi.yaml": `name: ${path.basename(project.folder)}\nruntime: ${text}\n` });
    const python = (name, kept, opts = "") =>
      project.write({
        "__main__.py": `import pulumi, pulumi_kubesteady as kubesteady
parent = pulumi.ComponentResource("test:index:App", "app", None, pulumi.ResourceOptions(retain_on_delete=True))
helm = {"chart": "./chart", "release_name": "cache", "values": {"snake_case": pulumi.Output.secret("hunter2")}}
objects = ${js(kept.map((each) => configMap(each)))}
set = kubesteady.Manifests("${name}", helm=[helm], objects=objects, opts=pulumi.ResourceOptions(parent=parent, ${opts}))
kubesteady.Patch("patch", manifest={**${js(configMap("theirs"))}, "data": {"old": None, "first": set.names[0]}})`,
      });
    runtime("{ name: nodejs, options: { typescript: false } }");
    const { space, plan } = await withStack(project);
    await space.create(configMap("theirs", { old: "1" }));
    await project.up();

    runtime("{ name: python, options: { virtualenv: venv } }");
    python("set", ["a", "b"]);
    await project.run("pulumi", "package", "add", "./node_modules/kubesteady/plugin");
    expect(await plan("--", "--expect-no-changes")).toMatchObject(NOTHING);

    python("renamed", ["a"], 'aliases=[pulumi.Alias(name="set")]');
    expect(await project.up()).not.toMatch(/Manifests.* (created|deleted)/);
    expect((await space.get(configMap("b"))).metadata.labels).toBeUndefined();
    expect((await space.get(configMap("theirs"))).data).toEqual({ first: "a" });
    expect(await plan()).toMatchObject(NOTHING);
  });
});

describeWith(["pulumi-language-yaml"], "YAML", () => {
  test("the example deploys from a fresh clone, prunes, and is checked against the schema", async () => {
    const { space, project, pulumi } = await deployExample("yaml");
    project.write({ "k8s/shop.yaml": js(configMap("other")) });
    await project.up();
    expect(await space.get()).toBeUndefined();
    project.write({ "Pulumi.yaml": read(project, "Pulumi.yaml").replace("createOnly: true", "createOnly: [1]") });
    expect((await pulumi("preview")).output).toMatch(/createOnly.*boolean/);
    await project.run("pulumi", "destroy", "--yes", "--skip-preview");
    expect(await space.get(configMap("other"))).toBeUndefined();
  });
});

describeWith(["pulumi-language-go", "go"], "Go", () => {
  const main = `package main

import (
	"example.com/pulumi-kubesteady/sdk/go/kubesteady"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		set, err := kubesteady.NewManifests(ctx, "set", &kubesteady.ManifestsArgs{
			Helm: kubesteady.HelmArray{kubesteady.HelmArgs{
				Chart:  pulumi.String("./chart"),
				Values: pulumi.Map{"snake_case": pulumi.ToSecret("hunter2")},
			}},
			OnDrift: kubesteady.OnDriftFail,
		})
		if err != nil {
			return err
		}
		one, err := kubesteady.NewKubeObject(ctx, "one", &kubesteady.KubeObjectArgs{Manifest: pulumi.Map{
			"apiVersion": pulumi.String("v1"),
			"kind":       pulumi.String("ConfigMap"),
			"metadata":   pulumi.Map{"name": pulumi.String("one")},
			"data":       pulumi.Map{"uid": set.Objects.Index(pulumi.Int(0)).Uid()},
		}})
		ctx.Export("name", one.Metadata.Name())
		return err
	})
}`;

  test("a typed program deploys a chart, and uses its outputs", async () => {
    const project = newFolder({ ...CHART, "main.go": main });
    const version = (await project.run("pulumi", "version")).trim();
    project.write({
      "Pulumi.yaml": `name: ${path.basename(project.folder)}\nruntime: go\n`,
      "go.mod": `module program\n\ngo 1.25\n\nrequire github.com/pulumi/pulumi/sdk/v3 v${version.replace(/^v/, "")}\n`,
    });
    await project.run("pulumi", "package", "add", "./node_modules/kubesteady/plugin");
    const { space, plan, outputs, stored } = await withStack(project);
    expect(actions(await plan()).sort()).toEqual(["create one", "create set"]);
    await project.up();
    const rendered = await space.get(configMap("set"));
    expect(rendered.data).toEqual({ key: "hunter2" });
    expect((await space.get(configMap("one"))).data).toEqual({ uid: rendered.metadata.uid });
    expect(await outputs()).toEqual({ name: "one" });
    expect(await stored()).not.toContain("hunter2");
    expect(await plan()).toMatchObject(NOTHING);
  });
});
