// `import`, `render` with no path and `status`, through the real CLIs.
import * as fs from "node:fs";
import * as path from "node:path";
import { loadAll } from "js-yaml";
import { chartWith, hook, secretWith, task } from "../support/charts";
import { eventually } from "../support/cluster";
import { configMap, envOf, service, web } from "../support/manifests";
import { actions, js, newProject } from "../support/project";

test("the program that import prints adopts what runs, and status then tells when that breaks", async () => {
  const { space, project, program, cli, plan } = await newProject();
  for (const manifest of [web({ replicas: 2 }), service()]) await space.kubectl("apply -f -", manifest);
  await space.kubectl("rollout restart deploy/web");

  const { code, stdout } = await cli(`import -n ${space.name} --out manifests`);
  expect(code).toBe(0);
  expect(fs.readdirSync(path.join(project.folder, "manifests"))).toEqual(["deployment-web.yaml", "service-web.yaml"]);
  expect(await cli(`import -n ${space.name} --out manifests`)).toMatchObject({ code: 1, stdout: "" });
  program(/^ +new Manifests[^]*?\}\);$/m.exec(stdout)[0]);
  expect(actions(await plan("--fail-on=rollout,replace,delete"))).toEqual(["adopt web", "adopt web"]);
  await project.up();
  expect(await space.revision()).toBe(2);
  expect(await cli("status --fail-on unhealthy,stale")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/2\/2 +nginx:1/),
  });

  await space.kubectl("set image deploy/web app=broken:1");
  const failing = await eventually(async () => {
    const result = await cli("status --fail-on unhealthy --format json");
    expect(result.stdout).toContain("cannot pull broken:1");
    return result;
  });
  expect(failing.code).toBe(3);
  expect(JSON.parse(failing.stdout)).toMatchObject({
    version: 1,
    command: "status",
    stack: "dev",
    resources: [{ name: space.name }],
  });
  expect(await cli("status --fail-on stale --format markdown")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^```diff\n! Deployment/),
  });
});

test("render prints the program's objects, which kubectl takes over with no change", async () => {
  const { space, project, program, cli } = await newProject({ "kubesteady:wait": false });
  await project.run("pulumi", "config", "set", "--secret", "token", "open-sesame-42");
  const chart = chartWith({
    "secret.yaml": secretWith({ password: "{{ randAlphaNum 16 }}" }),
    "hook.yaml": hook(task("uninstall"), "pre-delete"),
  });
  const body = `
    const workload = ${js(web({ env: envOf("MODE=plain", "TOKEN=") }))};
    workload.spec.template.spec.containers[0].env[1].value = new pulumi.Config().requireSecret("token");
    const transform = (object) => void (object.metadata.labels = { stack: pulumi.getStack() });
    new Manifests("app", { objects: [workload, ${js(configMap("settings"))}], transform });
    new Manifests("db", { helm: { chart: ${js(chart)} } });`;
  program(body);
  await project.up();
  const { password } = (await space.get(secretWith({}))).data;

  // An update would refuse this object, which is no reason not to print it.
  await space.kubectl("apply -f -", configMap("theirs"));
  program(`${body} new KubeObject("more", { manifest: ${js(configMap("theirs"))} });`);
  const masked = await cli("render");
  expect(masked.code).toBe(0);
  expect(loadAll(masked.stdout)).toMatchObject([
    { kind: "ConfigMap", metadata: { name: "settings", namespace: space.name, labels: { stack: "dev" } } },
    { kind: "Secret", data: { password: "[secret]" } },
    { kind: "ConfigMap", metadata: { name: "theirs" } },
    { spec: { template: { spec: { containers: [{ env: envOf("MODE=plain", "TOKEN=[secret]") }] } } } },
  ]);
  expect(masked.stderr).toContain("Left out: 1 Helm hook");
  expect(masked.output).not.toMatch(new RegExp(`open-sesame|${atob(password)}`));

  const picked = await cli("render --resource app --object deploy/web --format json");
  expect(JSON.parse(picked.stdout).items).toMatchObject([{ kind: "Deployment" }]);
  expect(await cli("render --resource ap")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("It has app, db and more."),
  });

  project.write({ "all.yaml": (await cli("render --show-secrets")).stdout });
  await project.run("pulumi", "stack", "rm", "--force", "--yes");
  await project.run("kubectl", "apply", "-f", "all.yaml");
  expect((await space.get(secretWith({}))).data).toEqual({ password });
  expect(await space.container()).toMatchObject({ env: envOf("MODE=plain", "TOKEN=open-sesame-42") });
  expect(await space.revision()).toBe(1);
});

test("render marks what is not known yet, and does not give it to kubectl", async () => {
  const { program, cli } = await newProject();
  program(`
    const first = new KubeObject("first", { manifest: ${js(configMap("first"))} });
    new KubeObject("second", { manifest: { ...${js(configMap("second"))}, data: { uid: first.uid } } });`);
  expect(loadAll((await cli("render --object cm/second")).stdout)).toMatchObject([{ data: { uid: "[unknown]" } }]);
  expect(await cli("render --show-secrets")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/second are not known yet/),
  });
});
