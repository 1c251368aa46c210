// Ways of running Pulumi that few stacks use. Autonaming and --exclude need a recent CLI to make a difference.
import { configMap } from "../support/manifests";
import { js, newProject } from "../support/project";

test("under pulumi:autonaming an object that moves is kept, while deleteBeforeReplace deletes first as asked", async () => {
  const { space, project, program, plan } = await newProject({ "pulumi:autonaming": { mode: "verbatim" } });
  const version = (one, first, early, late) =>
    program(`
      const one = new KubeObject("one", { manifest: ${js(configMap(one))} });
      new KubeObject("first", { manifest: ${js(configMap(first))} }, { deleteBeforeReplace: true });
      const early = new Manifests("early", { objects: ${js(early.map((name) => configMap(name)))} });
      new Manifests("late", { objects: ${js(late.map((name) => configMap(name)))} }, { dependsOn: [one, early] });`);
  const uids = () => space.kubectl("get configmaps a b --output=jsonpath={..uid}");
  version("a", "old", ["b", "pruned"], []);
  await project.up();
  const before = await uids();
  version("c", "new", [], ["a", "b"]);
  await project.up();
  expect(await uids()).toBe(before);
  expect(await space.kubectl("get configmaps --selector=kubesteady/stack --output=jsonpath={..name}")).toBe(
    "a b c new",
  );
  expect(await plan()).toMatchObject({ objects: [], resources: [] });
});

test("an up that leaves a new set out leaves a valid state", async () => {
  const { space, project, program } = await newProject();
  program(["in", "out"].map((name) => `new Manifests("${name}", { objects: [${js(configMap(name))}] });`).join("\n"));
  const excludes = (await project.run("pulumi", "up", "--help")).includes("--exclude ");
  await project.up(
    ...(excludes ? ["--exclude", "**:Manifests::out"] : ["--target", "**::in", "--target", "**:Pruner::out"]),
  );
  expect(await space.get(configMap("out"))).toBeUndefined();
  await project.up();
  expect(await space.get(configMap("out"))).toBeDefined();
});

test("an inline program runs after one that failed in the same process", async () => {
  const { space, project } = await newProject();
  project.write({
    "inline.js": `
      const { LocalWorkspace } = require("@pulumi/pulumi/automation");
      const { Manifests } = require("kubesteady");
      const up = async (objects) => {
        const program = async () => void new Manifests("app", { objects });
        const args = { projectName: require("path").basename(__dirname), stackName: "dev", program };
        return (await LocalWorkspace.selectStack(args, { workDir: __dirname })).up();
      };
      up([${js({ ...configMap("a"), dta: {} })}])
        .catch((error) => console.log("first:", /dta/.test(error.message)))
        .then(() => up([${js(configMap("a"))}]))
        .then(({ summary }) => console.log("second:", summary.result));`,
  });
  expect(await project.run("node", "inline.js")).toContain("first: true\nsecond: succeeded");
  expect(await space.get(configMap("a"))).toBeDefined();
});
