import * as fs from "node:fs";
import * as path from "node:path";
import { load } from "js-yaml";
import { Project } from "../../dist/sandbox/project";
import { READ_ONLY } from "../support/cluster";
import { startForge } from "../support/forge";
import { configMap, web } from "../support/manifests";
import { js, newProject, ROOT } from "../support/project";

const app = (image, more = []) =>
  `new Manifests("app", { objects: ${js([web({ image }), configMap("c", { file: "a\nb\nc\n" }), ...more])} });`;

test("preview: formats, exit codes, the gate, other providers, and read-only credentials", async () => {
  const { space, project, program, cli } = await newProject();
  program(app("nginx:1", [configMap("old")]));
  await project.up();
  expect(await cli("preview --detailed-exitcode --fail-on rollout,replace,delete,drift,undeclared")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^\S+\/dev: No changes.\n$/),
  });

  project.write({ readonly: await space.account(READ_ONLY) });
  program(`${app("nginx:2").replace("a\\nb\\nc", "a\\nB\\nc")}
    new pulumi.dynamic.Resource({ create: async () => ({ id: "1" }) }, "elsewhere", {});`);
  const json = await project.attempt(
    "kubesteady",
    ["preview", "--format", "json", "--detailed-exitcode", "--cwd", project.folder, "-s", "dev", "--parallel", "4"],
    {
      KUBECONFIG: path.join(project.folder, "readonly"),
    },
  );
  expect([json.code, json.stderr]).toEqual([2, expect.stringContaining("Running pulumi preview")]);
  expect(JSON.parse(json.stdout)).toMatchObject({
    version: 1,
    stack: "dev",
    objects: [
      {
        apiVersion: "v1",
        kind: "ConfigMap",
        namespace: space.name,
        name: "old",
        action: "delete",
        rollout: false,
        changes: [],
        kept: [],
      },
      {
        name: "web",
        action: "update",
        rollout: true,
        changes: [{ before: "nginx:1", after: "nginx:2", cause: "program" }],
        unverified: expect.any(String),
      },
      { name: "c", action: "update" },
    ],
    other: [{ op: "create", urn: expect.stringContaining("::elsewhere") }],
  });

  const gated = await cli("preview --fail-on=replace,rollout");
  expect([gated.code, gated.stderr]).toEqual([3, expect.stringContaining("forbids: rollout.")]);
  expect(gated.stdout).toMatch(
    /- b\n +\+ B\n[^]*Up deletes ConfigMap \S+old, restarts Deployment \S+web, updates 1 other resource and creates 1\./,
  );
  expect(gated.stdout).not.toContain("\u001b");
  expect(await cli("preview --fail-on=restart")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Choose from rollout, replace"),
  });
  expect(await cli("preview --stack=nope")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no stack named 'nope'"),
  });
});

test("the action keeps one comment, hides others' env values, and replaces a stale plan with the error", async () => {
  const forge = await startForge();
  const { space, project, program } = await newProject();
  program(app("nginx:1"));
  await project.up();
  await space.kubectl("set env deployment/web DB_PASSWORD=hunter2");
  program(app("nginx:2"));

  const [{ run }] = load(fs.readFileSync(path.join(ROOT, "action.yml"), "utf8")).runs.steps;
  project.write({
    "package.json": "{}",
    "node_modules/.bin/kubesteady": `#!/bin/sh\nexec node ${ROOT}/dist/cli/main.js "$@"`,
  });
  fs.chmodSync(path.join(project.folder, "node_modules/.bin/kubesteady"), 0o755);
  const summary = path.join(project.folder, "summary");
  const read = (name) => fs.readFileSync(path.join(project.folder, name), "utf8");
  const inputs = {
    INPUT_COMMAND: "preview",
    INPUT_STACK: "dev",
    INPUT_COMMENT: "always",
    INPUT_FAIL_ON: "delete",
    INPUT_JSON_FILE: "plan.json",
    INPUT_PR: "",
  };
  const action = () =>
    project.attempt("bash", ["-eo", "pipefail", "-c", run], {
      ...forge.env(),
      ...inputs,
      GITHUB_STEP_SUMMARY: summary,
    });

  const first = await action();
  expect(first).toMatchObject({ code: 0, stdout: expect.stringContaining("pods will roll") });
  // The event does not say that the repository is private.
  for (const text of [first.output, read("plan.json")]) {
    expect(text).toContain("[hidden]");
    expect(text).not.toContain("hunter2");
  }
  for (const text of [forge.comments[0].body, read("summary")]) {
    expect(text).toMatch(
      /Up restarts[^]*env\[name=DB_PASSWORD\]: \[hidden\] +\(undeclared by kubectl-set at 20[^]*aaaaaaaaaaaa.*actions\/runs\/100/,
    );
    expect(text).not.toContain("hunter2");
  }

  program(`throw new Error("the program is \\x1b[31mbroken\\x1b[39m");`);
  expect((await action()).code).toBe(1);
  expect(forge.comments).toEqual([
    expect.objectContaining({ body: expect.stringMatching(/The preview failed[^]*the program is broken/) }),
  ]);
  expect(forge.comments[0].body).not.toMatch(/nginx|u001b|\[\d+m/);

  program(app("nginx:2"));
  forge.fault = ({ method }) =>
    method === "GET" ? undefined : [403, { message: "Resource not accessible by integration" }];
  expect(await action()).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("pods will roll"),
    stderr: expect.stringContaining("from a fork gets a read-only token"),
  });

  fs.rmSync(summary);
  forge.requests.length = 0;
  inputs.INPUT_COMMENT = "never";
  await action();
  expect([read("summary"), forge.requests]).toEqual([expect.stringContaining("Up restarts"), []]);
});

test("an up keeps to the approved plan, and writes nothing if it would go beyond it", async () => {
  const { space, project, program, cli } = await newProject();
  program(app("nginx:1", [configMap("old"), configMap("moving")]));
  await project.up();
  const up = () =>
    project.attempt("pulumi", ["up", "--yes", "--skip-preview"], { KUBESTEADY_APPROVED_PLAN: "plan.json" });

  // The second set is checked only once the first is written.
  program(`const app = ${app("nginx:1", [configMap("new")])}
    new Manifests("second", { objects: ${js([configMap("moving")])} }, { dependsOn: app });`);
  expect((await cli("preview --json-file plan.json", { KUBESTEADY_APPROVED_PLAN: "plan.json" })).code).toBe(0);
  // Putting this back would restart the pods, which nobody has reviewed.
  await space.editContainer({ image: "nginx:hotfix" });
  expect(await up()).toMatchObject({
    output: expect.stringMatching(/beyond the approved plan[^]*web would roll.*kubectl-edit/),
  });
  const names = async () => (await space.kubectl("get configmaps -o name")).match(/old|new|moving/g);
  expect([(await space.container()).image, await names()]).toEqual(["nginx:hotfix", ["moving", "old"]]);

  await space.editContainer({ image: "nginx:1" });
  expect([(await up()).code, await names()]).toEqual([0, ["moving", "new"]]);
});

test("a policy pack's findings are in the report, also when they stop the preview", async () => {
  const { project, program, cli } = await newProject();
  program(app("nginx:1"));
  project.write({
    "policies/PulumiPolicy.yaml": "runtime: { name: nodejs, options: { typescript: false } }",
    "policies/package.json": js({ name: "guard", version: "1.0.0" }),
    "policies/index.js": `const policy = (enforcementLevel) => ({
        name: "no-" + enforcementLevel,
        description: "Sets are not allowed.",
        enforcementLevel,
        validateResource: ({ type }, report) => type.endsWith(":Manifests") && report("Found one."),
      });
      new (require("@pulumi/policy").PolicyPack)("guard", { policies: ["advisory", "mandatory"].map(policy) });`,
  });
  expect(await cli("preview --format markdown --policy-pack policies")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(
      /2 policy violations[^]*mandatory policy guard\/no-mandatory on \S+::app\n.*Sets are not allowed.\n.*Found one[^]*advisory/,
    ),
  });
});

test("drift: exit codes, authors, current rules, --show-ignored and --suggest, without running the program", async () => {
  const { space, project, program, cli } = await newProject();
  program(app("nginx:1"));
  await project.up();
  program("process.exit(1)");
  await space.kubectl("rollout restart deployment/web");
  expect(await cli("drift")).toMatchObject({ code: 0, stdout: expect.stringMatching(/^\S+: No drift.\n$/) });
  expect(await cli("drift --show-ignored")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/restartedAt.*kubectl-rollout.*built-in: restart stamps/),
  });

  await space.patch(
    { data: { "extra.conf": "1" }, metadata: { annotations: { "a.io/b": "1" }, labels: { c: "1" } } },
    "operator",
    configMap("c"),
  );
  const { code, stdout } = await cli("drift --suggest");
  expect(code).toBe(2);
  const [file, suggested] = [path.join(project.folder, "Pulumi.dev.yaml"), stdout.split("\nconfig:")[1]];
  fs.writeFileSync(
    file,
    fs.readFileSync(file, "utf8").replace("config:\n", () => `config:${suggested}`),
  );
  expect((await cli("drift")).code).toBe(0);

  await space.kubectl("set image deployment/web app=nginx:hot");
  await space.delete(configMap("c"));
  expect(JSON.parse((await cli("drift --format json")).stdout).objects).toMatchObject([
    {
      name: "web",
      changes: [
        { before: "nginx:hot", after: "nginx:1", cause: "drift", manager: "kubectl-set", time: expect.any(String) },
      ],
    },
    { name: "c", missing: true },
  ]);
  expect(await cli("drift --format markdown")).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("missing from the cluster"),
  });
  program(app("nginx:3"));
  expect(await cli("preview --fail-on=drift")).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("forbids: drift."),
  });
  project.write({ nobody: await space.account([]) });
  expect(await cli("drift", { KUBECONFIG: path.join(project.folder, "nobody") })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("may read none"),
  });
});

test("render needs no cluster and no stack, and a broken file gets one line", async () => {
  const project = Project.create(process.env.SANDBOX, { ...process.env, KUBECONFIG: "/dev/null" });
  project.write({ "broken.yaml": "a: b\n  c: d" });
  const rendered = await project.run("kubesteady", "render", path.join(ROOT, "examples/hashed-config/k8s"));
  const [name, reference] = rendered.match(/settings-\w{10}/g);
  expect([reference, rendered]).toEqual([name, expect.not.stringContaining("needs-hash")]);
  expect(await project.attempt("kubesteady", ["render", "broken.yaml"])).toMatchObject({
    code: 1,
    output: expect.stringMatching(/^error: broken.yaml:2: this is not valid YAML.*\n$/),
  });
});
