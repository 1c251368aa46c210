import { readFileSync } from "node:fs";
import { adminConfig, configFor, Space } from "../../support/cluster";
import { configMap } from "../../support/manifests";
import { fail, proxied } from "../../support/proxy";
import { deployed } from "../../support/stack";
import { parseOutput } from "../../support/stored";

test("a new token or context name replaces nothing and is used from then on", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([configMap("c")], { kubeconfig: JSON.stringify(adminConfig()) });
  const { token } = JSON.parse(await space.account([{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }])).users[0]
    .user;
  const renamed = JSON.parse(configFor({ token }));
  renamed.contexts[0].name = renamed["current-context"] = "renamed";
  renamed.clusters = JSON.parse(readFileSync(proxy.kubeconfig, "utf8")).clusters;
  stack.config.kubeconfig = JSON.stringify(renamed);
  expect(await stack.converge()).toEqual([]);
  await stack.destroy();
  expect(proxy.requests.at(-1)).toMatchObject({ method: "DELETE", authorization: `Bearer ${token}` });
});

test("a context that names another namespace moves nothing until the namespace setting decides", async () => {
  const { space, stack } = await deployed([]);
  const inContext = (namespace) => {
    const config = adminConfig();
    config.contexts[0].context.namespace = namespace;
    return JSON.stringify(config);
  };
  stack.config = { kubeconfig: inContext(space.name) };
  await stack.declare(configMap("c")).up();
  const other = await Space.create();
  stack.config.kubeconfig = inContext(other.name);
  await expect(stack.up()).rejects.toThrow(`would move from the namespace ${space.name} to ${other.name}`);
  stack.config.namespace = space.name;
  expect(await stack.converge()).toEqual([]);
  stack.config.namespace = other.name;
  expect(await stack.converge()).toMatchObject([{ action: "create" }, { action: "delete" }]);
});

test("two addresses of one cluster are one cluster", async () => {
  const { kubeconfig } = await proxied();
  const { stack } = await deployed([]);
  stack.program = { direct: { manifest: configMap("c") }, proxied: { manifest: configMap("c"), kubeconfig } };
  await expect(stack.preview()).rejects.toThrow("declared twice");
});

test.each([
  ["a refresh", (stack) => stack.refresh()],
  ["a removed resource", (stack) => Object.assign(stack, { program: {} }).up()],
  ["a destroy", (stack) => stack.destroy()],
])("%s uses today's kubeconfig setting, though the stored one is dead", async (_what, run) => {
  const proxy = await proxied();
  const { stack } = await deployed([configMap("c")], { kubeconfig: proxy.kubeconfig });
  proxy.intercept = (_request, response) => fail(response, 401, "Unauthorized");
  const seen = proxy.requests.length;
  stack.config.kubeconfig = JSON.stringify(adminConfig());
  await run(stack);
  expect(proxy.requests).toHaveLength(seen);
});

test("a destroy stops if it finds nothing at another address, and only the authority says that it is the same cluster", async () => {
  const proxy = await proxied();
  const { stack } = await deployed([configMap("c")]);
  stack.config.kubeconfig = proxy.kubeconfig;
  // Nor do the credentials of the last up lead anywhere.
  const { outputs } = stack.state.get("app");
  outputs.__secrets = JSON.stringify({ ...parseOutput(outputs.__secrets), kubeconfig: proxy.kubeconfig });
  proxy.intercept = ({ url }, response) => {
    if (url.endsWith("/kube-system")) return fail(response, 403, "Forbidden");
    const status = { kind: "Status", reason: "NotFound", details: { name: "c" } };
    return url.endsWith("/configmaps/c") && !!response.writeHead(404).end(JSON.stringify(status));
  };
  await expect(stack.destroy()).rejects.toThrow(/may be another cluster.*KUBESTEADY_NEW_CLUSTER/);
});
