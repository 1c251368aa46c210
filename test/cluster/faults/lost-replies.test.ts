import { chartWith, configMapWith, hook, task } from "../../support/charts";
import { configMap, secret } from "../../support/manifests";
import { fail, isWrite, proxied } from "../../support/proxy";
import { deployed } from "../../support/stack";

/** The first write that matches is carried out, and its reply is lost. With `isDownAfter`, so is all that follows. */
function loseReply(proxy, pattern, isDownAfter = false) {
  let isLost = false;
  proxy.intercept = async (request, response, forward) => {
    if (isLost) return isDownAfter && fail(response, 503, "ServiceUnavailable", "later", { "retry-after": "0" });
    if (!isWrite(request) || !request.url.includes(pattern)) return false;
    isLost = true;
    await forward();
    return !!response.destroy();
  };
}

describe.each([
  ["a name", task("migrate")],
  ["generateName", { ...task(""), metadata: { generateName: "migrate-" } }],
])("a hook with %s whose create gets no reply", (_how, job) => {
  test.each([
    ["is found", false],
    ["is found by the next up", true],
  ])("%s, and runs once", async (_when, isDownAfter) => {
    const proxy = await proxied();
    const { space, stack } = await deployed([], { kubeconfig: proxy.kubeconfig });
    const chart = chartWith({ "a.yaml": configMapWith({}), "migrate.yaml": hook(job, "pre-install") });
    stack.program = { app: { helm: { chart } } };
    loseReply(proxy, "/jobs", isDownAfter);
    if (isDownAfter) {
      await expect(stack.up()).rejects.toThrow("is unavailable");
      proxy.intercept = undefined;
    }
    await stack.up();
    expect(proxy.requests.filter((request) => isWrite(request) && request.url.includes("/jobs"))).toHaveLength(1);
    expect((await space.kubectl("get jobs --output=name")).trim().split("\n")).toHaveLength(1);
    await stack.expectEmpty();
  });
});

test.each([
  ["pruned", (stack) => stack.declare(configMap("other")).converge()],
  ["destroyed", (stack) => stack.destroy()],
])("an object whose create got no reply in an up that failed is %s", async (_how, remove) => {
  const proxy = await proxied();
  const { space, stack } = await deployed([configMap("other")], { kubeconfig: proxy.kubeconfig });
  const token = secret("token", { a: "hunter2" });
  loseReply(proxy, "/secrets", true);
  await expect(stack.declare(configMap("other"), token).up()).rejects.toThrow("is unavailable");
  expect(stack.plainState()).not.toContain(btoa("hunter2"));
  proxy.intercept = undefined;
  await remove(stack);
  expect(await space.get(token)).toBeUndefined();
});

test.each([false, true])(
  "a Patch whose reply is lost can still be taken back (the up fails: %s)",
  async (isDownAfter) => {
    const proxy = await proxied();
    const { space, stack } = await deployed([], { kubeconfig: proxy.kubeconfig });
    const theirs = await space.create(configMap("theirs", { color: "red" }));
    stack.program = { color: { patch: configMap("theirs", { color: "blue" }) } };
    loseReply(proxy, "/theirs", isDownAfter);
    if (isDownAfter) await expect(stack.up()).rejects.toThrow("is unavailable");
    else await stack.up();
    proxy.intercept = undefined;
    await stack.converge();
    await stack.destroy();
    expect((await space.get(theirs)).data).toEqual({ color: "red" });
  },
);
