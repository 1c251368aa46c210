// What deleting needs from Pulumi itself: today's config, the command, its pending steps and its Cancel.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { eventually } from "../support/cluster";
import { claim, configMap, namespace, service, web } from "../support/manifests";
import { inNamespace, isAlive } from "../support/operator";
import { FAILED, actions, js, newProject } from "../support/project";
import { proxied } from "../support/proxy";

const set = (name, objects) => `new Manifests("${name}", { objects: ${js(objects)} });\n`;

test("a retain rule that comes with the removal counts, and what is deleted is named", async () => {
  const { space, project, program, plan, pulumi, cli } = await newProject();
  const [outer, data] = [namespace(`${space.name}-own`), inNamespace(`${space.name}-own`, claim())];
  program(set("namespace", [outer]) + set("app", [data, configMap("c")]));
  await project.up();
  await project.run("pulumi", "config", "set", "kubesteady:rules", js([{ match: { name: "data" }, retain: true }]));

  program("");
  const refusal = `would be deleted, and with it PersistentVolumeClaim ${outer.metadata.name}/data, which is retained`;
  expect(await cli("preview")).toMatchObject({ code: 1, stderr: expect.stringContaining(refusal) });
  program(set("namespace", [outer]));
  expect(actions(await plan())).toEqual(["delete c"]);

  program("");
  const up = await pulumi("up", "--yes", "--skip-preview");
  expect(up.output).toContain(refusal);
  const destroy = await pulumi("destroy", "--yes", "--skip-preview");
  expect([destroy.code, destroy.output]).toEqual([0, expect.stringContaining("It is left in place")]);
  expect(up.output + destroy.output).toContain(`- delete ConfigMap ${space.name}/c`);
  expect([await isAlive(space, outer), await isAlive(space, data)]).toEqual([true, true]);
});

test("no delete is planned for an object that moves to a set made later, or left out", async () => {
  const { space, project, program, pulumi } = await newProject();
  program(set("a", [configMap("moves")]));
  await project.up();
  const { uid } = (await space.get(configMap("moves"))).metadata;
  program(`const a = ${set("a", [])} a.urn.apply(() => setTimeout(() => { ${set("b", [configMap("moves")])} }, 500));`);
  expect(await pulumi("preview")).toMatchObject({ code: 0, output: expect.not.stringContaining("delete Config") });
  await project.up("--target=**:Manifests::a", "--target-dependents");
  expect((await space.get(configMap("moves"))).metadata.uid).toBe(uid);
});

test("one Ctrl-C ends a wait and saves the state, and what a killed up wrote is deleted after a revert", async () => {
  const { space, project, program, plan } = await newProject();
  async function interrupt(objects, signal) {
    program(set("app", objects));
    const options = { cwd: project.folder, env: project.env, detached: true, stdio: "ignore" };
    const child = spawn("pulumi", ["up", "--yes", "--skip-preview"], options);
    await eventually(async () => expect((await space.get(objects.at(-1))).status.replicas).toBe(1));
    process.kill(-child.pid, signal);
    await once(child, "exit");
  }
  await interrupt([web({ name: "cancelled", image: "broken" })], "SIGINT");
  const { deployment } = JSON.parse(await project.run("pulumi", "stack", "export"));
  expect(deployment.pending_operations).toBeUndefined();
  expect(js(deployment.resources)).toContain("when the run was cancelled");

  await interrupt([service(), web({ image: "broken" })], "SIGKILL");
  await project.run("pulumi", "cancel", "--yes");
  program(set("app", []));
  expect(actions(await plan())).toEqual(["delete cancelled", "delete web", "delete web"]);
  await project.run("pulumi", "up", "--yes");
  expect([await space.get(), await space.get(service())]).toEqual([undefined, undefined]);
});

test("a hotfix that lands between an up's preview and its update is not rolled back unseen", async () => {
  const proxy = await proxied();
  const { space, project, program, pulumi } = await newProject({ "kubesteady:kubeconfig": proxy.kubeconfig });
  program(set("app", [web()]));
  await project.up();
  program(set("app", [web({ metadata: { labels: { team: "a" } } })]));
  // Each phase begins with discovery.
  let phases = 0;
  proxy.intercept = async ({ url }) =>
    void (url === "/apis/apps/v1" && ++phases === 2 && (await space.kubectl("set image deployment/web app=nginx:hot")));
  expect((await pulumi("up", "--yes")).output).toContain("now needs a rollout that the preview did not show");
  expect((await space.container()).image).toBe("nginx:hot");
});

test("Pulumi's own preview shows the plan of a removed resource, and fails where the up would refuse", async () => {
  const { space, project, program, pulumi, plan } = await newProject();
  const staying = `new KubeObject("stays", { manifest: ${js(configMap("stays"))} });\n`;
  program(staying + set("old", [configMap("goes")]));
  await project.up();
  const { steps } = JSON.parse(await project.run("pulumi", "preview", "--json", "--show-reads"));
  expect(steps.filter(({ op }) => op !== "same")).toEqual([]);

  program(`${staying} setTimeout(() => { throw new Error("broken program"); }, 2000);`);
  expect((await pulumi("preview")).output).not.toContain("delete ConfigMap");

  program(staying);
  await space.patch({ metadata: { annotations: { "kubesteady/hold": "true" } } }, "someone", configMap("goes"));
  const refused = await pulumi("up", "--yes");
  expect(refused).toMatchObject({ code: FAILED, output: expect.stringContaining("is annotated kubesteady/hold") });
  expect(refused.output).not.toMatch(/Updating \(|\n\s+at .*:\d+/);

  await space.patch({ metadata: { annotations: { "kubesteady/hold": null } } }, "someone", configMap("goes"));
  expect(await plan()).toMatchObject({ objects: [{ name: "goes", action: "delete" }], resources: [{ op: "delete" }] });
  const { output } = await pulumi("up", "--yes");
  expect(output.split("Updating (")[0]).toContain(`- delete ConfigMap ${space.name}/goes`);
  expect(await isAlive(space, configMap("goes"))).toBe(false);
});
