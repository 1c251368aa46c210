// What depends on the order and the options of Pulumi's engine.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { cluster } from "../support/cluster";
import { configMap, envOf, web } from "../support/manifests";
import { actions, js, newProject } from "../support/project";
import { isWrite, proxied } from "../support/proxy";

const set = (name, objects, opts = "{}") =>
  `const ${name} = new Manifests("${name}", { objects: ${js(objects)} }, ${opts});\n`;
const one = (name, manifest, opts = "{}") => `new KubeObject("${name}", { manifest: ${js(manifest)} }, ${opts});\n`;

test("renames, --replace and moves keep the object, and a real drop is pruned", async () => {
  const { space, project, program, plan, pulumi } = await newProject();
  program(one("old", web()) + set("a", [configMap("moves"), configMap("goes")]) + set("b", [], "{ dependsOn: [a] }"));
  await project.up();
  const uids = () =>
    Promise.all([web(), configMap("moves")].map(async (manifest) => (await space.get(manifest))?.metadata.uid));
  const before = await uids();

  program(one("renamed", web()) + set("a", []) + set("b", [configMap("moves")], "{ dependsOn: [a] }"));
  expect(actions(await plan())).toEqual(["delete goes"]);
  const { output } = await pulumi("up", "--yes");
  expect([...new Set(output.match(/- delete ConfigMap \S+/g))]).toEqual([`- delete ConfigMap ${space.name}/goes`]);
  expect(await space.get(configMap("goes"))).toBeUndefined();

  const replace = ["--replace=**::renamed", "--replace=**:Manifests::b"];
  expect(await plan(...replace)).toMatchObject({ objects: [], resources: [{ op: "replace" }, { op: "replace" }] });
  await project.up(...replace);
  expect([await uids(), await space.revision()]).toEqual([before, 1]);
  expect(await plan()).toMatchObject({ objects: [], resources: [] });

  program(set("a", []));
  expect(actions(await plan())).toEqual(["delete moves", "delete web"]);
  await project.up();
  expect(await uids()).toEqual([undefined, undefined]);
});

test("edits land in the up that moves an adopted object, though its old tool still owns the fields", async () => {
  const config = { "kubesteady:adopt": true, "kubesteady:rules": [{ annotations: ["^ruled/"] }] };
  const { space, project, program, plan } = await newProject(config);
  const before = web({ env: envOf("A=1"), annotations: { "ruled/a": "1" } });
  await space.create(before, "helm");
  program(set("a", [before]) + set("b", [], "{ dependsOn: [a] }"));
  await project.up();
  program(set("a", []) + set("b", [web({ annotations: { "ruled/a": "2" } })], "{ dependsOn: [a] }"));
  const { objects } = await plan();
  expect(objects).toMatchObject([{ rollout: true, changes: [{ cause: "program" }, { cause: "program" }] }]);
  await project.up();
  const { metadata, spec } = await space.template();
  expect([metadata.annotations, spec.containers[0].env]).toEqual([{ "ruled/a": "2" }, undefined]);
});

test("an object that moves under --target is not destroyed with the set that it left", async () => {
  const { space, project, program } = await newProject();
  program(set("a", [configMap("moves")]) + set("b", []));
  await project.up();
  program(set("a", []) + set("b", [configMap("moves")]));
  await project.up("--target=**:Manifests::b");
  await project.run("pulumi", "destroy", "--yes", "--skip-preview", "--target=**:Manifests::a", "--target-dependents");
  expect(await space.get(configMap("moves"))).toBeDefined();
});

test("--refresh keeps no object from being pruned, deleted or renamed, and is not stopped by drift", async () => {
  const { space, project, program, pulumi } = await newProject({ "kubesteady:onDrift": "fail" });
  const names = async () => space.kubectl("get configmaps --selector=kubesteady/stack --output=jsonpath={..name}");
  program(
    set(
      "a",
      ["lost", "pruned", "stays"].map((name) => configMap(name)),
    ) +
      one("b", configMap("deleted")) +
      one("old", configMap("renamed")),
  );
  await project.up();
  await space.delete(configMap("lost"));
  await space.patch({ data: { key: "edited" } }, "kubectl-edit", configMap("pruned"));
  expect(await pulumi("refresh", "--yes", "--skip-preview")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("1 updated"),
  });

  program(set("a", [configMap("stays")]) + one("new", configMap("renamed")));
  await project.up("--refresh");
  expect(await names()).toBe("renamed stays");
  await project.run("pulumi", "destroy", "--yes", "--skip-preview", "--refresh");
  expect(await names()).toBe("");
});

test("aliases, ignoreChanges, retainOnDelete and protect", async () => {
  const { space, project, program, plan, pulumi } = await newProject();
  const ignoring = (prefix) => `ignoreChanges: ["${prefix}.data.key"]`;
  const guarded = (objects) =>
    `const parent = new pulumi.ComponentResource("t:i:C", "c", {}, { protect: true });\n${set("guarded", objects, "{ parent }")}`;
  program(
    one("one", configMap("one")) +
      set("many", [configMap("many")]) +
      guarded([configMap("guarded")]) +
      set("kept", [configMap("dropped"), configMap("left")], "{ retainOnDelete: true }"),
  );
  await project.up();

  const rest =
    one("uno", configMap("one", { key: "new" }), `{ aliases: [{ name: "one" }], ${ignoring("manifest")} }`) +
    set("muchos", [configMap("many", { key: "new" })], `{ aliases: [{ name: "many" }], ${ignoring("objects[*]")} }`);
  program(rest + guarded([configMap("guarded")]) + set("kept", [configMap("left")], "{ retainOnDelete: true }"));
  const planned = await plan();
  expect([actions(planned), planned.resources]).toEqual([
    [],
    [{ op: "update", urn: expect.stringContaining("::kept") }],
  ]);
  await project.up();
  expect((await space.get(configMap("dropped"))).metadata.labels).toBeUndefined();

  program(rest + guarded([]));
  expect((await pulumi("up", "--yes", "--skip-preview")).output).toContain(
    "would be deleted, and its resource is protected",
  );
  program(rest + guarded([configMap("guarded")]));
  await project.up();
  for (const name of ["one", "many", "guarded", "left"])
    expect((await space.get(configMap(name))).data).toEqual({ key: "value" });
});

test("a run that is killed halfway is finished by the next, and destroy leaves no orphan", async () => {
  const proxy = await proxied();
  const { space, project, program, plan } = await newProject({ "kubesteady:kubeconfig": proxy.kubeconfig });
  const count = async () =>
    (await cluster.list(configMap(""), { namespace: space.name, labelSelector: "kubesteady/stack" })).length;
  program(
    set(
      "app",
      Array.from({ length: 50 }, (_, i) => configMap(`c${i}`)),
    ),
  );
  const child = spawn("pulumi", ["up", "--yes", "--skip-preview"], {
    cwd: project.folder,
    env: project.env,
    detached: true,
    stdio: "ignore",
  });
  let writes = 0;
  const held = [];
  proxy.intercept = async (request, response, forward) => {
    if (!isWrite(request)) return false;
    if (++writes > 25) return Boolean(held.push(once(response, "close")));
    if (writes === 25) await forward().then(() => process.kill(-child.pid, "SIGKILL"));
    return false;
  };
  await once(child, "exit");
  // The provider is in a process group of its own. Were it alive, it would drop these requests only to retry them.
  await Promise.all(held);
  proxy.intercept = undefined;
  const seen = proxy.requests.length;
  await sleep(2000);
  expect(proxy.requests).toHaveLength(seen);
  expect(await count()).toBeLessThan(50);
  await project.run("pulumi", "cancel", "--yes");
  await project.up();
  expect([await count(), actions(await plan())]).toEqual([50, []]);
  await project.run("pulumi", "destroy", "--yes", "--skip-preview");
  expect(await count()).toBe(0);
});
