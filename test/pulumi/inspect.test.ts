import * as path from "node:path";
import { version } from "../../package.json";
import { READ_ONLY, run } from "../support/cluster";
import { web } from "../support/manifests";
import { js, newProject, ROOT } from "../support/project";

test("explain, rules, history and drift's gate answer with read-only credentials, and keep secrets", async () => {
  const { space, project, program, cli } = await newProject({
    "kubesteady:ignoreAnnotations": ["^mesh\\.example\\.com/", "^mesh\\.exmaple\\.com/"],
  });
  program(`const web = ${js(web())};
    web.spec.template.spec.containers[0].image = pulumi.secret("private/hunter2:1");
    new Manifests("app", { objects: [web] });
    const theirs = ${js(web({ name: "theirs" }))};
    theirs.spec.template.spec.containers[0].image = pulumi.secret("patched/hunter2:2");
    new (require("kubesteady").Patch)("patch", { manifest: theirs });`);
  await space.create(web({ name: "theirs" }));
  await project.up();
  await project.run("pulumi", "config", "set", "--secret", "kubesteady:ignoreLabels", '["^hunter2$"]');
  await space.stamp({ "mesh.example.com/id": "7", team: "a" }, "mesh");
  await space.patch({ metadata: { annotations: { "mesh.example.com/copy": "patched/hunter2:2" } } }, "mesh");
  await space.revision();
  project.write({ readonly: await space.account(READ_ONLY) });
  const kubeconfig = path.join(project.folder, "readonly");
  const ask = async (line) => {
    const result = await cli(line, { KUBECONFIG: kubeconfig });
    expect(result.output).not.toContain("hunter2");
    return result;
  };

  const explained = await ask("explain deploy web mesh.example.com/id");
  expect(explained.stdout).toMatch(
    /ignored, written by mesh.*\n.*kubesteady:ignoreAnnotations\[0\] in Pulumi\.dev\.yaml/,
  );
  expect((await ask("explain deploy/web mesh.example.com/copy")).stdout).toContain("[secret]");
  const rules = await ask("rules --fail-on unused --format json");
  expect([rules.code, JSON.parse(rules.stdout)]).toMatchObject([
    3,
    {
      command: "rules",
      kubesteadyVersion: version,
      rules: [{ status: "used" }, { status: "unused" }, { rule: { written: "[secret]" } }],
    },
  ]);
  const drift = await ask("drift --fail-on drift --format json");
  expect([drift.code, JSON.parse(drift.stdout)]).toMatchObject([
    0,
    { kubesteadyVersion: version, objects: { length: 1 } },
  ]);

  await space.editContainer({ image: "nginx:2" }, "kubectl-set");
  await space.revision();
  const { stdout } = await ask("history deploy");
  expect(stdout).toMatch(/a change by kubectl-set\n.*image: \[secret\] -> \[secret\]/);
  expect(stdout).toMatch(/theirs\n.*\n.*an up\n.*image: \[secret\] -> \[secret\]/);

  const withoutStack = ["history", "-n", space.name, "--kubeconfig", kubeconfig, "-o", "json"];
  const { workloads } = JSON.parse(await run(process.execPath, [path.join(ROOT, "dist/cli/main.js"), ...withoutStack]));
  expect(workloads).toMatchObject([{ name: "theirs" }, { name: "web", rollouts: { length: 3 } }]);
});
