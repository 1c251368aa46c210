// The plugin, under the real CLI. test/interop/languages.test.ts runs it from other languages.
import * as fs from "node:fs";
import * as path from "node:path";
import { dump, load } from "js-yaml";
import { Space } from "../support/cluster";
import { snippets } from "../support/docs";
import { folderWith } from "../support/files";
import { configMap, secret, service, web } from "../support/manifests";
import { actions, js } from "../support/project";
import { newPluginProject } from "../support/remote";

const maps = (...names) => js(names.map((name) => configMap(name)));
const NOTHING = { objects: [], other: [], resources: [] };

test("a program that is rewritten to use the plugin has an empty plan, and its rules, drift and destroy work", async () => {
  const { space, project, program, remote, plan, cli, outputs } = await newPluginProject(
    { "kubesteady:ignoreAnnotations": "^stamp$" },
    { "k8s/a.yaml": js(configMap("from-file")) },
  );
  await space.create(configMap("theirs", { old: "1" }));
  const body = (image) => `
    const parent = new pulumi.ComponentResource("test:index:App", "app");
    const set = new Manifests("set", { files: "k8s", objects: [${js(web({ image }))}], wait: false }, { parent });
    const one = new KubeObject("one", { manifest: ${js(service())} }, { dependsOn: [set] });
    const data = { old: null, address: one.spec.apply((spec) => spec.clusterIP) };
    new Patch("patch", { manifest: { ...${js(configMap("theirs"))}, data } });
    exports.result = { names: set.names, name: one.name, uid: one.uid };`;
  program(`const { Patch } = require("kubesteady");${body("nginx:1")}`);
  await project.up();
  const before = await outputs();
  await space.stamp({ stamp: "1" });

  remote(body("nginx:1"));
  expect(await plan("--", "--expect-no-changes")).toMatchObject({ ...NOTHING, objects: expect.any(Array) });
  remote(body("nginx:2"));
  await project.up();
  expect(await outputs()).toEqual(before);
  expect(await space.template()).toMatchObject({
    metadata: { annotations: { stamp: "1" } },
    spec: { containers: [{ image: "nginx:2" }] },
  });

  await space.editContainer({ image: "edited:1" });
  expect(await cli("drift")).toMatchObject({ code: 2, stdout: expect.stringContaining("edited:1") });
  await project.run("pulumi", "destroy", "--yes", "--skip-preview");
  expect(await space.get()).toBeUndefined();
  expect((await space.get(configMap("theirs"))).data).toEqual({ old: "1" });
});

test("secrets and unknown values cross one by one, and each resource has its own destination", async () => {
  const { space, project, remote, plan, outputs, stored } = await newPluginProject();
  const other = await Space.create();
  const kubeconfig = await other.account("admin");
  await project.run("pulumi", "config", "set", "--secret", "kubesteady:context", "sandbox");
  remote(`
    const one = new KubeObject("one", { manifest: ${js(service())} });
    const data = { address: one.spec.apply((spec) => spec.clusterIP), password: pulumi.secret("hunter2"), plain: "shown" };
    new Manifests("set", { objects: [{ ...${js(configMap("mixed"))}, data }] });
    const there = { kubeconfig: pulumi.secret(${js(kubeconfig)}), namespace: ${js(other.name)} };
    exports.login = new KubeObject("login", { ...there, manifest: ${js(secret("login", { key: "hunter3" }))} }).object;
    const hidden = { manifest: ${js(service({ externalIPs: ["192.0.2.77"] }, "hidden"))} };
    exports.hidden = new KubeObject("hidden", hidden, { additionalSecretOutputs: ["spec"] }).spec;`);
  const planned = await plan();
  expect(actions(planned).sort()).toEqual(["create hidden", "create login", "create mixed", "create web"]);
  const mixed = js(planned.objects.find(({ name }) => name === "mixed"));
  for (const part of ["[unknown]", "[secret]", "shown"]) expect(mixed).toContain(part);

  const output = await project.up();
  expect((await space.get(configMap("mixed"))).data).toEqual({
    address: (await space.get(service())).spec.clusterIP,
    password: "hunter2",
    plain: "shown",
  });
  expect(await other.get(secret("login", {}))).toBeDefined();
  expect(await outputs()).toEqual({ login: "[secret]", hidden: "[secret]" });
  const { token } = JSON.parse(kubeconfig).users[0].user;
  for (const text of [js(planned), output, await stored()])
    expect(
      ["hunter2", "hunter3", btoa("hunter3"), "192.0.2.77", token].filter((value) => text.includes(value)),
    ).toEqual([]);
});

test("an object that moves to a much later set is kept, and a program that fails prunes nothing", async () => {
  const { space, project, remote, plan, pulumi } = await newPluginProject();
  const uids = () => space.kubectl("get configmaps late behind --output=jsonpath={..uid}");
  remote(`new Manifests("first", { objects: ${maps("stays", "late", "behind", "dropped")} });`);
  await project.up();
  const before = await uids();

  const first = `const first = new Manifests("first", { objects: ${maps("stays")} });
    const later = (work) => first.names.apply(() => void setTimeout(work, 1500));`;
  remote(`${first} later(() => { throw new Error("a bug in the program"); });`);
  const failed = await pulumi("up", "--yes", "--skip-preview");
  expect(failed.output).toContain("a bug in the program");
  expect(await space.get(configMap("dropped"))).toBeDefined();

  remote(`${first}
    later(() => new Manifests("late", { objects: ${maps("late")} }));
    new Manifests("behind", { objects: first.names.apply(() => ${maps("behind")}) });`);
  const planned = await plan("--json-file=plan.json");
  expect(actions(planned).filter((action) => action.startsWith("delete"))).toEqual(["delete dropped"]);
  const approved = { KUBESTEADY_APPROVED_PLAN: "plan.json" };
  const applied = await project.attempt("pulumi", ["up", "--yes"], approved);
  expect(applied).toMatchObject({ output: expect.not.stringContaining("error"), code: 0 });
  expect(await uids()).toBe(before);
  expect(await space.get(configMap("dropped"))).toBeUndefined();
  expect(await plan()).toMatchObject(NOTHING);
});

test("protect, retainOnDelete and ignoreChanges reach the objects", async () => {
  const { space, project, remote, pulumi } = await newPluginProject();
  const version = (retained, guarded, value) =>
    remote(`
      const parent = new pulumi.ComponentResource("test:index:App", "app", {}, { protect: true });
      const guarded = new Manifests("guarded", { objects: ${maps(...guarded)} }, { parent });
      new Manifests("retained", { objects: ${maps(...retained)} }, { retainOnDelete: true, deletedWith: guarded });
      new KubeObject("seed", { manifest: ${js(configMap("seed", { value }))} }, { ignoreChanges: ["manifest.data"] });`);
  version(["a", "b"], ["c", "d"], "first");
  await project.up();
  version(["a"], ["c", "d"], "second");
  await project.up();
  expect((await space.get(configMap("b"))).metadata.labels).toBeUndefined();
  expect((await space.get(configMap("seed"))).data).toEqual({ value: "first" });

  version(["a"], ["c"], "second");
  const refused = await pulumi("up", "--yes", "--skip-preview");
  expect(refused.code).not.toBe(0);
  expect(refused.output).toMatch(/ConfigMap \S*\bd\b.*protect/);
  expect(await space.get(configMap("d"))).toBeDefined();
});

test.each([
  [
    "an arg that is code",
    "cdk8s: {}",
    {},
    "cdk8s works only in a Node program that imports kubesteady. Run `cdk8s synth`",
  ],
  ["a misspelt arg", 'fils: "k8s"', {}, "Did you mean files?"],
  ["a misspelt setting", "objects: []", { "kubesteady:wiat": "true" }, "Did you mean wait?"],
])("%s gets a clear error", async (_, arg, config, message) => {
  const { remote, pulumi } = await newPluginProject(config);
  remote(`const set = new Manifests("set", { ${arg} });
    exports.names = new Manifests("dependant", { objects: set.names.apply(() => []) }).names;`);
  const { code, output } = await pulumi("preview");
  expect(code).not.toBe(0);
  expect(output).toContain(message);
  expect(output).not.toMatch(/^\s+at /m);
});

// A Pulumi from PATH finds the launchers beside itself, so only the sandbox's own can be made to lack one.
const bin = path.join(process.env.SANDBOX, "bin");
const LAUNCHER = "pulumi-resource-pulumi-nodejs";
(fs.existsSync(path.join(bin, LAUNCHER)) ? test : test.skip)(
  "where the CLI has no launcher for Node, the manual quotes the error and its remedy works",
  async () => {
    const { space, project, remote } = await newPluginProject();
    const without = folderWith();
    for (const name of fs.readdirSync(bin).filter((name) => name !== LAUNCHER))
      fs.linkSync(path.join(bin, name), path.join(without, name));
    project.env.PATH = project.env.PATH.replace(bin, without);
    remote(`new Manifests("set", { objects: ${maps("a")} });`);
    await expect(project.up()).rejects.toThrow(`no resource plugin '${LAUNCHER}' found`);

    const settings = load(fs.readFileSync(path.join(project.folder, "Pulumi.yaml"), "utf8"));
    const remedy = snippets("docs/languages.md", "yaml").find((text) => text.includes("pulumi-nodejs"));
    settings.plugins.providers.push(...load(remedy).plugins.providers);
    project.write({ "Pulumi.yaml": dump(settings) });
    await project.up();
    expect(await space.get(configMap("a"))).toBeDefined();
  },
);
