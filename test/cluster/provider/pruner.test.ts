import { configMap, job, service, web } from "../../support/manifests";
import { isAlive } from "../../support/operator";
import { deployed } from "../../support/stack";

const deletes = (plans) =>
  plans
    .filter(({ action }) => action === "delete")
    .map(({ kind, name }) => `${kind} ${name}`)
    .sort();

test("an object that moves to a set which --target leaves out is neither planned for deletion nor deleted", async () => {
  const { space, stack } = await deployed([configMap("moves"), configMap("goes")]);
  const { uid } = (await space.get(configMap("moves"))).metadata;
  stack.program = { app: { objects: [] }, other: { objects: [configMap("moves")] } };
  expect(deletes(await stack.preview({ target: ["app"] }))).toEqual(["ConfigMap goes"]);
  await stack.up({ target: ["app"] });
  await stack.converge();
  expect((await space.get(configMap("moves"))).metadata.uid).toBe(uid);
});

test("under --continue-on-error, nothing is pruned or removed while another set fails", async () => {
  const { space, stack } = await deployed([], { wait: true, timeout: 1 });
  stack.program = { app: { objects: [configMap("pruned")] }, old: { objects: [configMap("removed")] } };
  await stack.up();
  for (const [failing, message] of [
    [web({ image: "broken" }), /Deployment \S+web: not ready after 1 s/],
    [{ ...configMap("invalid"), dta: {} }, /ConfigMap \S+invalid: .*dta/],
  ]) {
    stack.program = { app: { objects: [] }, failing: { objects: [failing] } };
    await expect(stack.up({ continueOnError: true })).rejects.toThrow(message);
    expect([await isAlive(space, configMap("pruned")), await isAlive(space, configMap("removed"))]).toEqual([
      true,
      true,
    ]);
  }
  expect(stack.said).toContain('Nothing is pruned from "app" until an up has no failure.');
  stack.config.timeout = 60;
  expect(deletes(await stack.declare().up())).toEqual(
    expect.arrayContaining(["ConfigMap pruned", "ConfigMap removed"]),
  );
});

test.each(["app", "added"])("what a killed up of %s wrote is deleted once the program is reverted", async (name) => {
  const { space, stack } = await deployed([configMap("c")]);
  const before = structuredClone(stack.program);
  stack.program[name] = { objects: [...(before[name]?.objects ?? []), web({ replicas: 0 }), service()] };
  await expect(stack.up({ killAt: name })).rejects.toThrow("killed");
  stack.program = before;
  expect(deletes(await stack.converge())).toEqual(["Deployment web", "Service web"]);
  expect([await space.get(), await space.get(service())]).toEqual([undefined, undefined]);
});

test("an object that a killed up was moving is deleted by the first up that drops it", async () => {
  const { space, stack } = await deployed([configMap("c")]);
  stack.program = { renamed: { objects: [configMap("c")] } };
  await expect(stack.up({ killAt: "renamed" })).rejects.toThrow("killed");
  stack.program = { other: { objects: [] } };
  expect(deletes(await stack.up())).toEqual(["ConfigMap c"]);
  expect(await space.get(configMap("c"))).toBeUndefined();
});

describe("a renamed set", () => {
  const rename = (stack, objects) => (stack.program = { renamed: { objects } });

  test("does not run a finished Job again", async () => {
    const once = job({ spec: { ttlSecondsAfterFinished: 0 } });
    const { space, stack } = await deployed([once], { wait: true });
    await space.kubectl("wait --for=delete job/task");
    rename(stack, [once]);
    expect(await stack.converge()).toEqual([]);
  });

  test("keeps hashed config while a revision uses it, and prunes it later", async () => {
    const annotations = { "kustomize.config.k8s.io/needs-hash": "true" };
    const user = web({ container: { envFrom: [{ configMapRef: { name: "foo" } }] } });
    const version = (foo) => [configMap("foo", { foo }, { annotations }), user];
    const { space, stack } = await deployed(version("1"), { wait: true });
    await stack.declare(...version("2")).up();
    rename(stack, version("3"));
    expect(deletes(await stack.up())).toEqual([]);
    await stack.expectEmpty();

    await space.kubectl("delete deployment/web --cascade=foreground");
    expect(deletes(await stack.converge())).toHaveLength(2);
  });
});
