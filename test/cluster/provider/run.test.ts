import { createProvider } from "../../../provider/provider";
import { eventually } from "../../support/cluster";
import { configMap, web } from "../../support/manifests";
import { deployed } from "../../support/stack";
import { speltOut } from "../../support/stored";

test("a call that comes out of order is an error, and never an answer", async () => {
  const { stack } = await deployed([configMap("c")]);
  const provider = createProvider(stack.host());
  const [set, pruner] = [stack.state.get("app"), stack.state.get("app pruner")];
  await expect(provider.diff(set.id, set.outputs, set.inputs)).rejects.toThrow("neither checked nor read");
  await expect(provider.update(set.id, set.outputs, set.inputs)).rejects.toThrow("had not asked to check");

  const fresh = createProvider(stack.host());
  await fresh.check(pruner.inputs, pruner.inputs);
  await expect(fresh.diff(pruner.id, pruner.outputs, pruner.inputs)).rejects.toThrow("had not asked to check");
});

test("a removed resource and a destroy name each object that they delete", async () => {
  const { stack } = await deployed([]);
  stack.program = { a: { objects: [configMap("a")] }, b: { manifest: configMap("b") } };
  await stack.up();
  delete stack.program.a;
  expect(await stack.up()).toMatchObject([{ name: "a", action: "delete" }]);
  expect(await stack.destroy()).toMatchObject([{ name: "b", action: "delete" }]);
});

test("a cancelled run stops waiting, and keeps what it wrote in the state", async () => {
  const { space, stack } = await deployed([], { wait: true });
  const up = expect(stack.declare(web({ image: "broken" })).up()).rejects.toThrow(
    "not ready when the run was cancelled",
  );
  await eventually(async () => expect((await space.get()).status.replicas).toBe(1));
  stack.cancellation.abort();
  await up;
  expect(speltOut(stack.state.get("app").outputs.__state)).toContain('"pending":true');
});
