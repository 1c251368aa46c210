import { unique } from "../../support/cluster";
import { configMap, job, namespace, web } from "../../support/manifests";
import { inNamespace, isAlive } from "../../support/operator";
import { isWrite, proxied } from "../../support/proxy";
import { deployed } from "../../support/stack";

const rules = [{ match: { kind: "Job" }, wave: -1 }];

test.each([true, false])("an earlier wave that fails holds back the next, with wait: %s", async (wait) => {
  const { space, stack } = await deployed([], { rules, wait });
  await expect(stack.declare(web(), job({ image: "crash", spec: { backoffLimit: 0 } })).up()).rejects.toThrow(
    "task: failed",
  );
  expect(await space.get()).toBeUndefined();
  await stack.declare(web(), job()).up();
  expect([(await space.get(job())).status.succeeded, await isAlive(space, web())]).toEqual([1, true]);
});

test("a Namespace comes before the first wave, and waves are deleted in reverse", async () => {
  const [proxy, name] = [await proxied(), unique()];
  const waves = [-2, 0, 3].map((wave) => ({ match: { name: `wave${wave}` }, wave }));
  const objects = [3, -2, 0].map((wave) => inNamespace(name, configMap(`wave${wave}`)));
  const { stack } = await deployed([...objects, namespace(name)], { rules: waves, kubeconfig: proxy.kubeconfig });
  await stack.destroy();
  const order = [name, "wave-2", "wave0", "wave3"];
  expect(proxy.requests.filter(isWrite).map(({ url }) => url.split("?")[0].split("/").at(-1))).toEqual([
    ...order,
    ...order.toReversed(),
  ]);
});

test("an up while the set's Namespace is terminating ends with all its objects there", async () => {
  const name = unique();
  const objects = [namespace(name), inNamespace(name, configMap("c"))];
  const { space, stack } = await deployed(objects);
  await space.delete(namespace(name));
  await stack.up();
  expect(await Promise.all(objects.map((object) => isAlive(space, object)))).toEqual([true, true]);
  await stack.expectEmpty();
});
