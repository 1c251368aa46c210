import { configFor } from "../../support/cluster";
import { configMap } from "../../support/manifests";
import { deployed } from "../../support/stack";
import { parseOutput } from "../../support/stored";

afterEach(() => delete process.env.KUBESTEADY_CLUSTER_GONE);

test("a refresh reports a hand edit and a deletion every time, until an up reverts them", async () => {
  const { space, stack } = await deployed([configMap("a"), configMap("b")]);
  const changes = [
    () => space.patch({ data: { key: "edited" } }, "kubectl-edit", configMap("a")),
    () => space.delete(configMap("b")),
  ];
  for (const change of changes) {
    await change();
    expect([await stack.refresh(), await stack.refresh(), (await stack.drift()).length]).toEqual([true, true, 1]);
    await stack.converge();
    expect(await stack.refresh()).toBe(false);
  }
});

test("a prune, an undeclared label and an edit that today's rules ignore are no change", async () => {
  const { space, stack } = await deployed([configMap("a"), configMap("b")]);
  await stack.declare(configMap("a")).up();
  await space.patch({ metadata: { labels: { x: "1" } }, data: { key: "edited" } }, "kubectl-edit", configMap("a"));
  stack.config.rules = [{ fields: ["data.key"] }];
  expect(await stack.refresh()).toBe(false);
});

/** As if the stack had been deployed with this kubeconfig, and to its address. */
function pretendDeployedWith(stack, kubeconfig) {
  const { outputs } = stack.state.get("app");
  const state = parseOutput(outputs.__state);
  state.cluster.server = JSON.parse(kubeconfig).clusters[0].cluster.server;
  outputs.__state = JSON.stringify(state);
  outputs.__secrets = JSON.stringify({ ...parseOutput(outputs.__secrets), kubeconfig });
  stack.config.kubeconfig = kubeconfig;
}

test("a cluster that cannot be reached is an error that names it, until KUBESTEADY_CLUSTER_GONE is set", async () => {
  const { stack } = await deployed([configMap("a")]);
  pretendDeployedWith(stack, configFor({ token: "x" }).replace(/https:\/\/127.0.0.1:\d+/, "https://127.0.0.1:1"));
  await expect(stack.destroy()).rejects.toThrow(/127.0.0.1:1 is gone for good.*KUBESTEADY_CLUSTER_GONE=true/);
  process.env.KUBESTEADY_CLUSTER_GONE = "true";
  await stack.refresh();
  expect([stack.state.has("app"), stack.said]).toEqual([false, [expect.stringContaining("its objects are forgotten")]]);
});

test("KUBESTEADY_CLUSTER_GONE forgets nothing on a cluster that answers, even if it refuses the credentials", async () => {
  process.env.KUBESTEADY_CLUSTER_GONE = "true";
  const { space, stack } = await deployed([configMap("a")]);
  pretendDeployedWith(stack, configFor({ token: "expired" }));
  await expect(stack.destroy()).rejects.toThrow("401");
  delete stack.config.kubeconfig;
  await stack.destroy();
  expect(await space.get(configMap("a"))).toBeUndefined();
});
