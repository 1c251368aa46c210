import { cluster } from "../../support/cluster";
import { configMap, envOf, web } from "../../support/manifests";
import { fail, isWrite, proxied } from "../../support/proxy";
import { deployed } from "../../support/stack";

const many = (count, value = "1") => Array.from({ length: count }, (_, i) => configMap(`c${i}`, { value }));
const remaining = async (space) =>
  (await cluster.list(configMap(""), { namespace: space.name, labelSelector: "kubesteady/stack" })).length;

test("one object in 50 is refused; the next up finishes, and destroy leaves no orphan", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([], { kubeconfig: proxy.kubeconfig });
  proxy.intercept = (request, response) =>
    isWrite(request) && request.url.includes("/c25?") && fail(response, 403, "Forbidden", "over quota");
  await expect(stack.declare(...many(50)).up()).rejects.toThrow(`ConfigMap ${space.name}/c25: over quota.`);
  proxy.intercept = undefined;
  expect(await stack.converge()).toMatchObject([{ name: "c25", action: "create" }]);
  await stack.destroy();
  expect(await remaining(space)).toBe(0);
});

test("what an update wrote without its state being saved is undone by the next up, or destroyed", async () => {
  const { space, stack } = await deployed([web(), configMap("a")]);
  const saved = structuredClone(stack.state);
  await stack.declare(web({ env: envOf("NEW=1") }), configMap("a"), configMap("stray")).up();
  stack.state = saved;
  await stack.declare(web(), configMap("a")).converge();
  expect((await space.container()).env).toBeUndefined();
  await stack.destroy();
  expect(await remaining(space)).toBe(0);
});
