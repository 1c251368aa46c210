// Each example runs as it is. test/package checks their types.
import * as fs from "node:fs";
import * as path from "node:path";
import { Project } from "../../dist/sandbox/project";
import { configMap, envOf, service, web } from "../support/manifests";
import { actions, js, ROOT, withStack } from "../support/project";

function open(name) {
  const project = Project.create(process.env.SANDBOX, { ...process.env, PULUMI_NODEJS_TRANSPILE_ONLY: "true" });
  fs.cpSync(path.join(ROOT, "examples", name), project.folder, {
    recursive: true,
    filter: (file) => !file.endsWith("node_modules"),
  });
  return withStack(project);
}

async function deploy(name) {
  const example = await open(name);
  await example.project.up();
  return example;
}

const NOTHING = { other: [], resources: [] };

test("reloader: stamps are ignored, and a config change is a rollout", async () => {
  const { space, plan } = await deploy("reloader");
  await space.stamp({ "mesh.example.com/id": "1" });
  await space.editContainer({ env: envOf("STAKATER_SETTINGS_CONFIGMAP=1") }, "Reloader");
  expect((await plan("--config=greeting=hi")).objects).toMatchObject([
    { name: "web", action: "none", rollout: true, kept: [{ reason: "rule" }, { reason: "rule" }] },
    { name: "settings", action: "update" },
  ]);
});

test("cdk8s: the token's secret lands, and stays secret", async () => {
  const { space, plan, stored } = await deploy("cdk8s");
  expect(await space.kubectl("get secrets --output=jsonpath={..password}")).toBe(
    Buffer.from("change-me-please").toString("base64"),
  );
  expect(await plan()).toMatchObject(NOTHING);
  expect(await stored()).not.toMatch(/change-me|Y2hhbmdlLW1l/);
});

test("hashed-config: a change is one rollout, which the plan explains", async () => {
  const { project, plan, outputs } = await deploy("hashed-config");
  const { settings } = await outputs();
  project.write({
    "k8s/shop.yaml": fs.readFileSync(path.join(project.folder, "k8s/shop.yaml"), "utf8").replace("hello", "hi"),
  });
  expect((await plan()).objects).toMatchObject([
    {
      name: "web",
      rollout: true,
      changes: [{ path: expect.stringContaining("configMapRef.name"), before: settings, rollout: true }],
    },
    { action: "create", name: expect.stringMatching(/^settings-\w{10}$/) },
  ]);
});

test("helm: the generated key stays until a new one is asked for, which is one rollout", async () => {
  const { space, plan } = await deploy("helm");
  expect((await space.get()).metadata.labels.team).toBe("shop");
  expect(await plan()).toMatchObject({ ...NOTHING, objects: [] });
  expect((await plan("--config=sessionKeyVersion=2")).objects).toMatchObject([
    { kind: "Deployment", rollout: true },
    { kind: "Secret", changes: [{ path: "data.sessionKey", after: "[secret]" }] },
  ]);
});

test("restart-on-config: only the reader of the changed key restarts", async () => {
  const { space, project, plan } = await deploy("restart-on-config");
  expect((await plan("--config=greeting=hi")).objects).toMatchObject([
    { name: "web", rollout: true, restartedFor: ["GREETING in ConfigMap settings"] },
    { name: "settings", action: "update" },
  ]);
  await project.up("--config=greeting=hi");
  expect(await space.revision()).toBe(2);
  expect(await plan()).toMatchObject({ ...NOTHING, objects: [] });
});

test("next-rollout: the chart's new version restarts nothing, and is pending", async () => {
  const { space, project, plan, cli } = await deploy("next-rollout");
  project.write({ "chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.1.0\n" });
  await project.up();
  expect(await space.revision()).toBe(1);
  expect(await plan()).toMatchObject({ ...NOTHING, objects: [] });
  expect((await cli("explain deploy/web")).stdout).toContain('pending; the next rollout sets it to "web-1.1.0"');
  expect((await plan("--config=image=nginx:1.28")).objects).toMatchObject([{ rollout: true, changes: { length: 2 } }]);
});

test("migration-job: a failed migration holds back the new pods", async () => {
  const { space, project } = await deploy("migration-job");
  await expect(project.up("--config=image=crash:2")).rejects.toThrow(/Job .*migrate: failed/);
  expect((await space.container()).image).toBe("nginx:1.27");
});

test("autoscaler: its count is left alone", async () => {
  const { space, plan } = await deploy("autoscaler");
  await space.kubectl("scale deployment/web --replicas=5");
  expect(await plan()).toMatchObject(NOTHING);
});

test("from-pulumi-kubernetes: refused until the handover, then adopted under its generated names", async () => {
  const { space, project, plan, pulumi, cli, outputs } = await open("from-pulumi-kubernetes");
  const old = [web({ name: "web-0a1b2c3d", image: "nginx:1.27" }), service({}, "web-4e5f6a7b"), configMap("named")];
  const live = await Promise.all(old.map((manifest) => space.apply(manifest, "pulumi-kubernetes-1a2b3c4d")));

  // The state as pulumi-kubernetes leaves it. Its plugin is not installed, and must not be needed.
  const state = JSON.parse(await project.run("pulumi", "stack", "export"));
  const urn = (type, name) => `urn:pulumi:dev::from-pulumi-kubernetes::${type}::${name}`;
  const resource = (type, name, more) => ({ urn: urn(type, name), type, custom: true, ...more });
  const root = resource("pulumi:pulumi:Stack", "from-pulumi-kubernetes-dev", { custom: false });
  const provider = resource("pulumi:providers:kubernetes", "default_4_18_0", { id: "1" });
  const objects = old.map(({ apiVersion, kind, metadata: { name } }) =>
    resource(`kubernetes:${apiVersion.replace(/^v1/, "core/v1")}:${kind}`, name.split("-")[0], {
      id: `${space.name}/${name}`,
      parent: root.urn,
      provider: `${provider.urn}::1`,
    }),
  );
  const dependant = resource("example:index:Component", "app", {
    custom: false,
    parent: root.urn,
    dependencies: [objects[0].urn],
  });
  state.deployment = { ...state.deployment, resources: [root, provider, ...objects, dependant] };
  project.write({ "state.json": js(state) });
  await project.run("pulumi", "stack", "import", "--file=state.json");

  const example = fs.readFileSync(path.join(project.folder, "index.ts"), "utf8");
  const named = `\nnew (require("kubesteady").KubeObject)("named", { adopt: true, manifest: ${js(configMap("named"))} });`;
  for (const source of [example, named]) {
    project.write({ "index.ts": source });
    expect((await pulumi("preview")).output).toMatch(
      /is still managed by the pulumi-kubernetes resource.*Run `npx kubesteady handover` first/,
    );
  }
  project.write({ "index.ts": example });
  await project.run("pulumi", "config", "set", "kubernetes:context", "sandbox");
  expect((await pulumi("preview")).output).toContain("Set kubesteady:context too");
  project.write({ "index.ts": example + named });
  expect(await cli("handover")).toMatchObject({ code: 1, stderr: expect.stringContaining("Nothing was changed") });
  expect((await cli("handover --yes")).stdout).toContain("Handed over 3 objects");
  expect(await project.run("pulumi", "config", "get", "kubesteady:context")).toBe("sandbox\n");
  const backup = fs.readdirSync(project.folder).find((name) => name.startsWith("kubesteady-backup-dev"));
  expect(JSON.parse(fs.readFileSync(path.join(project.folder, backup), "utf8")).deployment.resources).toHaveLength(6);

  const planned = await plan();
  expect(actions(planned)).toEqual(["adopt named", "adopt web-0a1b2c3d", "adopt web-4e5f6a7b"]);
  expect(planned.objects.some(({ rollout }) => rollout)).toBe(false);
  await project.up();
  expect(await outputs()).toEqual({ name: "web-0a1b2c3d", address: live[1].spec.clusterIP });
  expect(await space.get(old[0])).toMatchObject({ metadata: { uid: live[0].metadata.uid }, spec: live[0].spec });

  // Without the config entry and under an alias, the name still stands.
  await project.run("pulumi", "config", "rm", "kubesteady:handedOver");
  project.write({
    "index.ts":
      example
        .replace('Deployment("web"', 'Deployment("api"')
        .replace("  },\n});", '  },\n}, { aliases: [{ name: "web" }] });') + named,
  });
  expect(await plan()).toMatchObject({ ...NOTHING, objects: [] });
});
