import { cluster, unique } from "../../support/cluster";
import { configMap, web } from "../../support/manifests";
import { fail, isWrite, proxied } from "../../support/proxy";
import { deployed } from "../../support/stack";

const many = (count, value = "1") => Array.from({ length: count }, (_, i) => configMap(`c${i}`, { value }));
const remaining = async (space) =>
  (await cluster.list(configMap(""), { namespace: space.name, labelSelector: "kubesteady/stack" })).length;

test.each([
  ["is down", (response) => !!response.destroy(), /^Cannot reach the cluster at https:\/\/127/],
  ["answers 401", (response) => fail(response, 401, "Unauthorized"), /refused the credentials/],
  ["answers 403", (response) => fail(response, 403, "Forbidden"), /403.*permissions/],
  [
    "answers 503",
    (response) => fail(response, 503, "ServiceUnavailable", "later", { "retry-after": "0" }),
    /is unavailable \(503/,
  ],
  [
    "is a web server's 404 page",
    (response) => !!response.writeHead(404).end("<html>"),
    /does not answer like a Kubernetes API server/,
  ],
])("the cluster %s: one error, and no object is taken for deleted", async (_how, answer, message) => {
  const proxy = await proxied();
  const { stack } = await deployed(many(3), { kubeconfig: proxy.kubeconfig });
  proxy.intercept = (_request, response) => answer(response);
  for (const error of await Promise.all([stack.refresh().catch((e) => e), stack.destroy().catch((e) => e)])) {
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain("\n");
  }
  proxy.intercept = undefined;
  expect(await stack.preview()).toEqual([]);
});

test("only NotFound for the object means deleted", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([], { kubeconfig: proxy.kubeconfig });
  stack.program = { one: { manifest: configMap("c") } };
  await stack.up();
  for (const [answer, message] of [
    [(response) => fail(response, 403, "Forbidden"), /ConfigMap \S+\/c: .*Grant that permission/],
    [(response) => !!response.writeHead(404).end("nginx"), /the server answered 404/],
  ]) {
    proxy.intercept = ({ url }, response) => url.includes("configmaps") && answer(response);
    await expect(stack.refresh()).rejects.toThrow(message);
    await expect(stack.destroy()).rejects.toThrow(message);
  }
  proxy.intercept = undefined;
  await space.delete(configMap("c"));
  await stack.refresh();
  // With its record forgotten, it is new and no longer missing.
  const [plan] = await stack.preview();
  expect([plan.action, plan.missing]).toEqual(["create", undefined]);
});

test("throttling, server errors, resets, lost answers and expired list tokens are retried", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([], { kubeconfig: proxy.kubeconfig });
  const faults = [
    (response) => fail(response, 429, "TooManyRequests", "slow down", { "retry-after": "0" }),
    (response) => fail(response, 500, "InternalError", "etcdserver: leader changed"),
    (response) => !!response.writeHead(502).end("bad gateway"),
    (response) => !!response.destroy(),
    (response, forward) => forward().then(() => !!response.destroy()),
  ];
  const seen = new Set();
  proxy.intercept = ({ method, url, body }, response, forward) => {
    if (url.includes("continue=")) return fail(response, 410, "Expired");
    if (url.includes("limit=")) return !!response.end(JSON.stringify({ items: [], metadata: { continue: "old" } }));
    return seen.size < seen.add(method + url + body).size && faults[seen.size % faults.length](response, forward);
  };
  await stack.declare(...many(20)).converge();
  await stack.declare(...many(18, "2")).converge();
  expect((await space.get(configMap("c0"))).data.value).toBe("2");
  await stack.destroy();
  expect(await remaining(space)).toBe(0);
});

test("a request that hangs is given up and made again, and concurrency is bounded", async () => {
  const proxy = await proxied();
  const { stack } = await deployed([], { kubeconfig: proxy.kubeconfig });
  let [open, most, hung] = [0, 0, false];
  proxy.intercept = (request, response) => {
    most = Math.max(most, ++open);
    response.on("close", () => open--);
    return isWrite(request) && !hung && (hung = true);
  };
  process.env.KUBESTEADY_REQUEST_TIMEOUT = "4";
  await stack
    .declare(...many(100))
    .up()
    .finally(() => delete process.env.KUBESTEADY_REQUEST_TIMEOUT);
  await stack.expectEmpty();
  expect(most).toBeLessThanOrEqual(33);
});

test("when every write hangs, 500 objects fail with one error after three rounds of requests at most", async () => {
  const proxy = await proxied();
  const { stack } = await deployed([], { kubeconfig: proxy.kubeconfig });
  let hung = 0;
  proxy.intercept = (request) => isWrite(request) && ++hung > 0;
  process.env.KUBESTEADY_REQUEST_TIMEOUT = "2";
  const error = await stack
    .declare(...many(500))
    .up()
    .catch((error) => error)
    .finally(() => delete process.env.KUBESTEADY_REQUEST_TIMEOUT);
  expect(error.message).toMatch(/^Cannot reach the cluster.*no answer in 2 s.*$/);
  expect(hung).toBeLessThanOrEqual(3 * 32);
});

test("an unavailable aggregated API is not in the way", async () => {
  // While any other API is down, no test could delete a Namespace.
  const group = `${unique()}.metrics.k8s.io`;
  const spec = {
    group,
    version: "v1",
    groupPriorityMinimum: 100,
    versionPriority: 100,
    insecureSkipTLSVerify: true,
    service: { name: "none", namespace: "default" },
  };
  const { space, stack } = await deployed([
    { apiVersion: "apiregistration.k8s.io/v1", kind: "APIService", metadata: { name: `v1.${group}` }, spec },
    web(),
  ]);
  await stack.expectEmpty();
  await stack.destroy();
  expect(await space.get()).toBeUndefined();
});
