// A rollback does not go to what had failed.
import { configMap, web } from "../../support/manifests";
import { deployed } from "../../support/stack";

const reading = (name, image) => web({ name, image, container: { envFrom: [{ configMapRef: { name } }] } });
const WAITS = { wait: true, giveUpAfter: 1 };

test("a workload that had failed stays with its config, and one that was healthy goes back with its own", async () => {
  const version = (n, failing, healthy) => [
    configMap("web", { n }),
    reading("web", failing),
    configMap("other", { n }),
    reading("other", healthy),
  ];
  const { space, stack } = await deployed(version("1", "nginx:1", "nginx:1"), WAITS);
  await expect(stack.declare(...version("1", "broken:1", "nginx:1")).up()).rejects.toThrow("giveUpAfter");

  stack.config.onFailure = "rollback";
  await expect(stack.declare(...version("2", "nginx:2", "broken:2")).up()).rejects.toThrow(
    /Deployment \S+\/web \(what it had before this up had failed too\)/,
  );
  const stateOf = async (name) => [
    (await space.get(configMap(name))).data.n,
    (await space.template(web({ name }))).spec.containers[0].image,
  ];
  expect([await stateOf("web"), await stateOf("other")]).toEqual([
    ["2", "nginx:2"],
    ["1", "nginx:1"],
  ]);
});

test("a workload that someone has repaired since its failure goes back to the repair", async () => {
  const { space, stack } = await deployed([web()], WAITS);
  await expect(stack.declare(web({ image: "broken:1" })).up()).rejects.toThrow("giveUpAfter");
  await space.kubectl("rollout undo deployment/web");
  await space.kubectl("rollout status deployment/web");
  stack.config.onFailure = "rollback";
  await expect(stack.declare(web({ image: "broken:2" })).up()).rejects.toThrow("Put back: Deployment");
  expect((await space.container()).image).toBe("nginx:1");
});

test("a Patch does not put back the value that its last up had failed with", async () => {
  const { space, stack } = await deployed([], WAITS);
  await space.create(web());
  const patching = (image) => {
    stack.program = {
      image: { patch: { ...web(), spec: { template: { spec: { containers: [{ name: "app", image }] } } } } },
    };
    return stack.up();
  };
  await expect(patching("broken:1")).rejects.toThrow("giveUpAfter");
  stack.config.onFailure = "rollback";
  await expect(patching("broken:2")).rejects.toThrow("had failed too");
  expect((await space.container()).image).toBe("broken:2");
});
