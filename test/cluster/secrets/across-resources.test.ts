// A secret of one resource, where another resource meets it.
import * as pulumi from "@pulumi/pulumi";
import { configMap, envOf, job, secret, web } from "../../support/manifests";
import { proxied } from "../../support/proxy";
import { APP, deployed } from "../../support/stack";

const withPassword = (value) => web({ env: [{ name: "PASSWORD", value: pulumi.secret(value) }] });
const fromSecret = web({ env: [{ name: "OTHER", valueFrom: { secretKeyRef: { name: "db", key: "password" } } }] });

test.each([
  ["as it is", "hunter2-old", "hunter2-old"],
  ["and is changed", "hunter2-old", "hunter2-new"],
  ["and is short", "4711", "4711"],
])("a password that moves to a Secret %s is masked when a rollout is undone", async (_how, old, now) => {
  const { space, stack } = await deployed([withPassword(old)]);
  await space.revision();
  stack.program = { app: { objects: [fromSecret] }, vault: { manifest: secret("db", { password: now }) } };
  await stack.converge();
  await space.revision();
  await space.kubectl("rollout undo deployment/web");

  const shown = (await stack.preview()).flatMap(({ changes, kept }) => [...changes, ...kept]);
  const { before, value = before } = shown.find(({ path }) => path.startsWith(`${APP}.env[name=PASSWORD]`));
  expect(value).toEqual({ name: "PASSWORD", value: "[secret]" });
  expect(stack.plainState()).not.toContain(`"${old}"`);
});

test("the stack is decrypted for a plan only if it shows someone's text and another resource has secrets", async () => {
  const { space, stack } = await deployed([], { ignoreAnnotations: ["ignored"] });
  stack.program = { app: { objects: [web()] }, vault: { manifest: secret("db", { password: "correct-horse" }) } };
  await stack.up();
  await space.stamp({ ignored: "a controller's text" });
  await stack.expectEmpty();
  stack.program.app = { objects: [web({ image: "nginx:2" })] };
  await stack.converge();
  expect(stack.decryptions).toBe(0);

  await space.editContainer({ env: envOf("PASSWORD=correct-horse", "MODE=maintenance") });
  const shown = JSON.stringify(await stack.preview());
  expect(shown).toContain("maintenance");
  expect(shown).not.toContain("correct-horse");
  expect(stack.decryptions).toBe(1);
});

test("a Patch without secrets is not decrypted for that", async () => {
  const { space, stack } = await deployed([]);
  await space.create(configMap("theirs"));
  stack.program = { app: { objects: [web()] }, note: { patch: configMap("theirs", { note: "plain" }) } };
  await stack.up();
  stack.decryptions = 0;
  await space.editContainer({ env: envOf("MODE=maintenance") });
  expect(JSON.stringify(await stack.preview())).toContain("maintenance");
  expect(stack.decryptions).toBe(0);
});

test("a plain copy of a secret is stored encrypted, also once the original is left out of a run", async () => {
  const { stack } = await deployed([]);
  const copy = (color) => ({ objects: [configMap("copy", { color, url: "db://shop:Zk4qT8vLw2Xp@db" })] });
  stack.program = { vault: { manifest: secret("db", { password: "Zk4qT8vLw2Xp" }) }, app: copy("red") };
  await stack.converge();
  expect(JSON.stringify(stack.reported) + stack.plainState()).not.toContain("Zk4qT8vLw2Xp");
  stack.program.app = copy("blue");
  await stack.up({ target: ["app"] });
  await stack.refresh();
  expect(stack.plainState()).not.toContain("Zk4qT8vLw2Xp");
  await stack.expectEmpty();
});

describe("the reason that Pulumi stores for a failure", () => {
  async function fail(others, options = {}) {
    const proxy = await proxied();
    const { stack } = await deployed([], { kubeconfig: proxy.kubeconfig, wait: true });
    stack.program = others;
    await stack.up();
    Object.assign(stack, options);
    proxy.intercept = ({ url }, response) => url.includes("/log?") && !!response.end("refused for esroh-tcerroc\n");
    stack.program = { app: { objects: [job({ image: "crash:1", spec: { backoffLimit: 0 } })] }, ...others };
    const { reasons } = await stack.up().catch((error) => error);
    return { stored: reasons.join(), said: stack.said.join("\n") };
  }
  const vault = { vault: { manifest: secret("db", { password: "correct-horse" }) } };

  test("has the log in a stack without secrets", async () => {
    expect((await fail({})).stored).toContain("| refused for");
  });

  test("has no log in a stack with secrets, which is shown apart", async () => {
    const { stored, said } = await fail(vault);
    expect(stored).toMatch(/^Job .*task: failed/);
    expect(stored).not.toContain("refused for");
    expect(said).toContain("| refused for");
  });

  test("has nothing from the cluster if the stack's secrets cannot be read", async () => {
    const { stored, said } = await fail(vault, { decryptable: false });
    expect(stored).toMatch(/^The update failed\. .* could not be read/);
    expect(said).toMatch(/Job .*task: failed[^]*\| refused for/);
  });
});
