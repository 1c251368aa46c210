// What the provider learns from the engine's command line, its variables and the program, however they are spelt.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { dump, load } from "js-yaml";
import { adminConfig } from "../support/cluster";
import { claim, configMap, namespace, web } from "../support/manifests";
import { inNamespace, isAlive } from "../support/operator";
import { js, newProject } from "../support/project";
import { fail, proxied } from "../support/proxy";
import { incompressible } from "../support/stored";

const set = (name, objects, args = {}, opts = {}) =>
  `new Manifests("${name}", ${js({ objects, ...args })}, ${js(opts)});\n`;
const destroyHas = (flag) => execFileSync("pulumi", ["destroy", "--help"], { encoding: "utf8" }).includes(flag);
const urnOf = async (project, name) =>
  JSON.parse(await project.run("pulumi", "stack", "export")).deployment.resources.find(({ urn }) =>
    urn.endsWith(`:Manifests::${name}`),
  ).urn;

test("a partial run deletes nothing that a resource which stays has or declares", async () => {
  const { space, project, program } = await newProject();
  const [outer, data] = [namespace(`${space.name}-own`), inNamespace(`${space.name}-own`, claim())];
  const staying = set("outer", [outer]) + set("app", [data], {}, { protect: true });
  program(staying + set("old", [configMap("moves"), configMap("goes")]));
  await project.up();

  program(staying + set("next", [configMap("moves")]));
  await project.up("-t", await urnOf(project, "old"), "--target-dependents");
  expect([await isAlive(space, configMap("moves")), await isAlive(space, configMap("goes"))]).toEqual([true, false]);

  const urn = await urnOf(project, "outer");
  const spellings = [[["-fyt", urn, "--target-dependents"]], [["-fy", "--exclude-protected"]]];
  // Older versions would ignore the variable, and try a whole destroy.
  if (destroyHas("--run-program")) spellings.push([["-fy", "--target-dependents"], { PULUMI_OPTION_TARGET: urn }]);
  for (const [args, env] of spellings) {
    const { output } = await project.attempt("pulumi", ["destroy", ...args], env);
    expect(output).toContain(`and with it PersistentVolumeClaim ${outer.metadata.name}/data`);
  }
  expect([await isAlive(space, outer), await isAlive(space, data)]).toEqual([true, true]);
});

test("today's rules are found in a relative config file, and after a rename to the name of a command", async () => {
  const { space, project } = await newProject();
  const read = (name) => load(fs.readFileSync(path.join(project.folder, name), "utf8"));
  const declare = (body) => project.write({ "src/index.js": `const { Manifests } = require("kubesteady");\n${body}` });
  const retaining = (file, name) =>
    dump({ ...file, config: { ...file.config, "kubesteady:rules": [{ match: { name }, retain: true }] } });
  project.write({ "Pulumi.yaml": dump({ ...read("Pulumi.yaml"), main: "src/" }) });
  const alive = (...names) => Promise.all(names.map((name) => isAlive(space, configMap(name))));

  declare(set("first", [configMap("a"), configMap("b")]) + set("second", [configMap("c"), configMap("d")]));
  await project.up();
  declare("");
  project.write({ "config/other.yaml": retaining(read("Pulumi.dev.yaml"), "a") });
  await project.up("--config-file", "config/other.yaml", "-t", await urnOf(project, "first"), "--target-dependents");
  expect(await alive("a", "b")).toEqual([true, false]);

  await project.run("pulumi", "stack", "rename", "destroy");
  await project.run("pulumi", "stack", "init", "dev");
  project.write({ "Pulumi.destroy.yaml": retaining(read("Pulumi.destroy.yaml"), "c") });
  await project.up("-sdestroy");
  expect(await alive("c", "d")).toEqual([true, false]);
});

test("an inline program's targeted up leaves what it declares elsewhere, and the Automation API's destroy is whole", async () => {
  const { space, project } = await newProject();
  const [outer, data] = [namespace(`${space.name}-own`), inNamespace(`${space.name}-own`, claim())];
  project.write({
    "automate.js": `
      const { LocalWorkspace } = require("@pulumi/pulumi/automation");
      const { Manifests } = require("kubesteady");
      const projectName = require("node:path").basename(__dirname);
      const select = (program) =>
        LocalWorkspace.selectStack({ stackName: "dev", projectName, program }, { workDir: __dirname });
      (async () => {
        // Pulumi's SDK destroys an inline stack only with CLI 3.181 or later.
        if (process.argv[2] === "destroy")
          return (await LocalWorkspace.selectStack({ stackName: "dev", workDir: __dirname })).destroy();
        await (await select(async () => { ${set("outer", [outer, data]) + set("old", [configMap("moves")])} })).up();
        const stack = await select(async () => { ${set("outer", [outer, data]) + set("next", [configMap("moves")])} });
        await stack.up({ target: ["**:Manifests::old"], targetDependents: true });
      })();`,
  });
  await project.run("node", "automate.js");
  expect(await isAlive(space, configMap("moves"))).toBe(true);
  await project.run("node", "automate.js", "destroy");
  expect(await isAlive(space, outer)).toBe(false);
});

test("a removed resource that the approved plan lacks stops the up before its first write", async () => {
  const { space, project, program, cli } = await newProject();
  const app = (value) => set("app", [configMap("edited", { value })]);
  program(app("old") + set("gone", [configMap("gone")]) + set("before", [configMap("moves")]));
  await project.up();
  const renamed = set("after", [configMap("moves")]);
  program(app("new") + set("gone", [configMap("gone")]) + renamed);
  await cli("preview --json-file=plan.json");

  program(app("new") + renamed);
  const { output } = await project.attempt("pulumi", ["up", "--yes"], { KUBESTEADY_APPROVED_PLAN: "plan.json" });
  expect(output).toMatch(/goes beyond the approved plan[^]*ConfigMap \S+\/gone/);
  expect(output).not.toMatch(/moves would be deleted/);
  expect((await space.get(configMap("edited"))).data).toEqual({ value: "old" });
});

test("a large set that fails under gRPC's header limit says why, and the next up resumes", async () => {
  const { space, project, program } = await newProject({ "kubesteady:timeout": 1 });
  const many = Array.from({ length: 30 }, (_, i) => configMap(`c${i}`, { text: incompressible(400) }));
  const env = { GRPC_GO_EXPERIMENTAL_ENABLE_8KB_DEFAULT_HEADER_LIST_SIZE: "true" };
  const up = () => project.attempt("pulumi", ["up", "--yes", "--skip-preview"], env);
  program(set("app", [...many, web({ image: "broken" })]));
  expect((await up()).output).toContain(`Deployment ${space.name}/web: not ready`);
  program(set("app", [...many.slice(1), web()], { timeout: 60 }));
  expect(await up()).toMatchObject({ code: 0 });
  expect([await isAlive(space, many[0]), await isAlive(space, many[1])]).toEqual([false, true]);
});

(destroyHas("--run-program") ? test : test.skip)(
  "destroy --run-program uses the program's newer kubeconfig",
  async () => {
    const expiring = await proxied();
    const { space, project, program } = await newProject();
    program(set("app", [configMap("c")], { kubeconfig: expiring.kubeconfig }));
    await project.up();
    expiring.intercept = (_request, response) => fail(response, 401, "Unauthorized");
    program(set("app", [configMap("c")], { kubeconfig: js(adminConfig()) }));
    await project.run("pulumi", "destroy", "--yes", "--run-program");
    expect(await isAlive(space, configMap("c"))).toBe(false);
  },
);

test("where only ps shows the command line, a message hides no --target, and the variable wins over it", async () => {
  const { space, project, program } = await newProject();
  const [outer, data] = [namespace(`${space.name}-own`), inNamespace(`${space.name}-own`, claim())];
  program(set("outer", [outer]) + set("app", [data]));
  await project.up();
  // The provider believes that it runs on macOS.
  project.write({ "darwin.js": `Object.defineProperty(process, "platform", { value: "darwin" });` });
  const destroy = async (name, env) => {
    const args = ["destroy", "-fy", "-m", "a -- b", "--target", await urnOf(project, name), "--target-dependents"];
    return (await project.attempt("pulumi", args, { NODE_OPTIONS: `--require ${project.folder}/darwin.js`, ...env }))
      .output;
  };
  expect(await destroy("outer")).toContain(`and with it PersistentVolumeClaim ${outer.metadata.name}/data`);
  expect(await destroy("app", { KUBESTEADY_PULUMI_COMMAND: "destory" })).toContain(
    "does not name up, preview, refresh or destroy",
  );
  expect(await isAlive(space, data)).toBe(true);
});

test("a new stack with the former name of a renamed one does not take its objects", async () => {
  const { space, project, program, pulumi } = await newProject();
  program(set("app", [configMap("c")]));
  await project.up();
  await project.run("pulumi", "stack", "rename", "prod");
  await project.run("pulumi", "stack", "init", "dev");
  await project.run("pulumi", "config", "set", "kubesteady:namespace", space.name);
  expect((await pulumi("up", "--yes", "--skip-preview")).output).toContain("belongs to another stack");
});
