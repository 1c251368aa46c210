import { claim, configMap } from "../../support/manifests";
import { deployed } from "../../support/stack";

test("a set that is renamed while it drops a claim needs allowDestroy or retain, as for any pruning", async () => {
  const { space, stack } = await deployed([claim(), configMap("stays")]);
  stack.program = { renamed: { objects: [configMap("stays")] } };
  await expect(stack.up()).rejects.toThrow("the data it holds would be lost");
  stack.config.rules = [{ match: { name: "data" }, retain: true }];
  await stack.up();
  const { labels, deletionTimestamp } = (await space.get(claim())).metadata;
  expect([labels, deletionTimestamp, stack.state.has("app")]).toEqual([undefined, undefined, false]);
});
