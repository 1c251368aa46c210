import { service } from "../../support/manifests";
import { deployed } from "../../support/stack";

/** The server chooses the port, so that it is free. */
async function withNodePort(declare) {
  const { space, stack } = await deployed([]);
  declare(stack, service({ type: "NodePort" }, "old"));
  await stack.up();
  const { nodePort } = (await space.get(service({}, "old"))).spec.ports[0];
  const fixed = (name, more = {}) => service({ type: "NodePort", ports: [{ port: 80, nodePort }], ...more }, name);
  return { space, stack, nodePort, fixed };
}
const inSet = (stack, manifest) => stack.declare(manifest);
const alone = (stack, manifest) => (stack.program = { web: { manifest } });

test.each([
  ["in a set", inSet],
  ["that is a resource of its own", alone],
])("a renamed Service %s takes its node port along", async (_, declare) => {
  const { space, stack, nodePort, fixed } = await withNodePort(declare);
  declare(stack, fixed("new"));
  const plans = await stack.converge();
  expect(plans.map(({ name, action }) => `${action} ${name}`).sort()).toEqual(["create new", "delete old"]);
  expect((await space.get(fixed("new"))).spec.ports[0].nodePort).toBe(nodePort);
  expect(await space.get(fixed("old"))).toBeUndefined();
});

test("the old Service stays if the new one is invalid, or if it is retained", async () => {
  const { space, stack, fixed } = await withNodePort(inSet);
  stack.config.timeout = 0.2;
  await expect(stack.declare(fixed("new", { sessionAffinity: "Sticky" })).up()).rejects.toThrow("sessionAffinity");
  stack.config.rules = [{ match: { name: "old" }, retain: true }];
  await expect(stack.declare(fixed("new")).up()).rejects.toThrow(/already allocated. Choose another/);
  expect(await space.get(fixed("old"))).toBeDefined();
});

test("an existing Service takes over the node port of one that is dropped", async () => {
  const { space, stack, nodePort, fixed } = await withNodePort((into, old) => into.declare(old, service({}, "other")));
  await stack.declare(fixed("other")).converge();
  expect((await space.get(fixed("other"))).spec.ports[0].nodePort).toBe(nodePort);
});
