// What differs on Pulumi Cloud: a URL for each user, ESC environments, and an audit log of decryptions.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as path from "node:path";
import { dump } from "js-yaml";
import { Project } from "../../dist/sandbox/project";
import { eventually, Space } from "../support/cluster";
import { claim, configMap, secret, web } from "../support/manifests";
import { actions, js } from "../support/project";
import { PulumiCloud } from "../support/pulumi-cloud";

const STACK = "--stack=organization/shop/dev";
const [token, password] = ["token", "password"].map((name) => secret(name, { key: "hunter2" }));

let cloud;
beforeEach(async () => void (cloud = await PulumiCloud.start()));
afterEach(() => cloud.stop());

/** One checkout of a project, whose stack alice has made. */
async function shop(stackFile = {}) {
  const space = await Space.create();
  const { folder } = Project.create(process.env.SANDBOX, process.env, {
    "Pulumi.yaml": dump({ name: "shop", runtime: { name: "nodejs", options: { typescript: false } } }),
    "Pulumi.dev.yaml": dump({ ...stackFile, config: { ...stackFile.config, "kubesteady:namespace": space.name } }),
  });
  const as = (env) => new Project(folder, { ...process.env, ...env });
  const [alice, bob] = [as(cloud.login("alice")), as(cloud.login("bob"))];
  await alice.run("pulumi", "stack", "init", "organization/shop/dev", "--secrets-provider=passphrase");
  const declare = (sets) =>
    alice.write({
      "index.js": `for (const [name, objects] of Object.entries(${js(sets)}))
        new (require("kubesteady").Manifests)(name, { objects });`,
    });
  return { space, alice, bob, as, declare };
}

async function killUpAt(space, user, object) {
  const options = { cwd: user.folder, env: user.env, detached: true, stdio: "ignore" };
  const child = spawn("pulumi", ["up", "--yes", "--skip-preview", STACK], options);
  await eventually(async () => expect(await space.get(object)).toBeDefined(), 120);
  process.kill(-child.pid, "SIGKILL");
  await once(child, "exit");
}

test("a killed up is resumed by a colleague, or on another backend, and by no other stack of that name", async () => {
  const { space, alice, bob, as, declare } = await shop();
  const urlOf = async (user) => JSON.parse(await user.run("pulumi", "whoami", "--json")).url;
  expect([await urlOf(alice), await urlOf(bob)]).toEqual([`${cloud.url}/alice`, `${cloud.url}/bob`]);
  declare({ app: [web({ image: "broken" })] });
  await killUpAt(space, alice, web());
  const { uid } = (await space.get()).metadata;
  await bob.run("pulumi", "cancel", "--yes", STACK);
  declare({ app: [web()] });
  await bob.up(STACK);
  expect((await space.get()).metadata.uid).toBe(uid);

  declare({ app: [web()], late: [web({ name: "late", image: "broken" })] });
  await killUpAt(space, bob, web({ name: "late" }));
  const backend = fs.mkdtempSync(path.join(process.env.SANDBOX, "backend-"));
  const elsewhere = as({ PULUMI_BACKEND_URL: `file://${backend}` });
  await elsewhere.run("pulumi", "stack", "init", "dev", "--secrets-provider=passphrase");
  declare({ app: [web()], late: [web({ name: "late" })] });
  const unrelated = await elsewhere.attempt("pulumi", ["preview"]);
  expect([unrelated.code === 0, unrelated.output]).toEqual([false, expect.stringContaining("on a different backend")]);

  // An import drops the pending operations, so only the owner label says whose the object is.
  await alice.run("pulumi", "stack", "export", "--file=state.json", STACK);
  await elsewhere.run("pulumi", "stack", "import", "--file=state.json");
  await elsewhere.up();
  expect((await space.get(web({ name: "late" }))).status.readyReplicas).toBe(1);
  expect(cloud.auditLog).toEqual([]);
});

test("removals are planned with an environment's credentials, and nothing is decrypted for them", async () => {
  cloud.environment = { environmentVariables: { KUBECONFIG: process.env.KUBECONFIG } };
  const config = { "kubesteady:rules": [{ match: { kind: "PersistentVolumeClaim" }, allowDestroy: true }] };
  const { space, alice, bob, declare } = await shop({ environment: ["platform/cluster"], config });
  alice.env.KUBECONFIG = bob.env.KUBECONFIG = path.join(alice.folder, "no-kubeconfig");
  declare({ app: [configMap("settings"), token], data: [claim(), password] });
  await alice.up(STACK);

  declare({ app: [configMap("settings"), token] });
  expect(await bob.run("pulumi", "preview", "--diff", STACK)).toMatch(/delete[^]*PersistentVolumeClaim data/);
  const plan = async (...args) => JSON.parse(await bob.run("kubesteady", "preview", "--format=json", STACK, ...args));
  const removal = await plan();
  expect(actions(removal).sort()).toEqual(["delete data", "delete password"]);
  expect(removal.objects.filter(({ unverified }) => unverified)).toEqual([]);
  const destruction = await plan("--destroy");
  expect([removal.destroy, destruction.destroy]).toEqual([undefined, true]);
  expect(actions(destruction).sort()).toEqual(
    ["data", "password", "settings", "token"].map((name) => `delete ${name}`),
  );

  await bob.up(STACK);
  expect([await space.get(claim()), await space.get(token)]).toEqual([undefined, expect.anything()]);
  expect(cloud.auditLog).toEqual([]);
  await bob.run("pulumi", "stack", "export", "--show-secrets", STACK);
  expect(cloud.auditLog).toEqual([{ user: "bob", commandName: "pulumi stack export" }]);
});
