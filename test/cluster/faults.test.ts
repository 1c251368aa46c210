import { readFileSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { UNKNOWN } from "../../core/model/json";
import { adminConfig, cluster, configFor, READ_ONLY, unique } from "../support/cluster";
import { configMap, envOf, job, secret, web } from "../support/manifests";
import { fail, isWrite, proxied } from "../support/proxy";
import { APP, deployed, paths } from "../support/stack";

const many = (count, value = "1") => Array.from({ length: count }, (_, i) => configMap(`c${i}`, { value }));
const unknown = () => pulumi.output(pulumi.unknown);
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
])("C1: the cluster %s: one error, and the state stays", async (_how, answer, message) => {
  const proxy = await proxied();
  const { stack } = await deployed(many(3), { kubeconfig: proxy.kubeconfig });
  const before = structuredClone(stack.state.get("app"));
  proxy.intercept = (_request, response) => answer(response);
  for (const error of await Promise.all([stack.refresh().catch((e) => e), stack.destroy().catch((e) => e)])) {
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain("\n");
  }
  expect(stack.state.get("app")).toEqual(before);
});

test("C1: only NotFound for the object means deleted", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([], { kubeconfig: proxy.kubeconfig });
  stack.program = { one: { manifest: configMap("c") } };
  await stack.up();
  for (const answer of [
    (response) => fail(response, 403, "Forbidden"),
    (response) => !!response.writeHead(404).end("nginx"),
  ]) {
    proxy.intercept = ({ url }, response) => url.includes("configmaps") && answer(response);
    await expect(stack.refresh()).rejects.toThrow();
    await expect(stack.destroy()).rejects.toThrow();
  }
  proxy.intercept = undefined;
  await space.delete(configMap("c"));
  await stack.refresh();
  expect(stack.state.size).toBe(0);
});

test("C2: throttling, server errors, resets, lost answers and expired list tokens are retried", async () => {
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

test("C2: a request that hangs is given up and made again, and concurrency is bounded", async () => {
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

test("C2: an unavailable aggregated API is not in the way", async () => {
  const group = `${unique()}.example.com`;
  const spec = {
    group,
    version: "v1",
    groupPriorityMinimum: 100,
    versionPriority: 100,
    insecureSkipTLSVerify: true,
    service: { name: "none", namespace: "default" },
  };
  const { stack } = await deployed([
    { apiVersion: "apiregistration.k8s.io/v1", kind: "APIService", metadata: { name: `v1.${group}` }, spec },
    web(),
  ]);
  await stack.expectEmpty();
  await stack.destroy();
  expect(stack.state.size).toBe(0);
});

test("C3: one object in 50 is refused; the next up finishes, and destroy leaves no orphan", async () => {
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

test("C3: what an update wrote without its state being saved is undone by the next up, or destroyed", async () => {
  const { space, stack } = await deployed([web(), configMap("a")]);
  const saved = structuredClone(stack.state);
  await stack.declare(web({ env: envOf("NEW=1") }), configMap("a"), configMap("stray")).up();
  stack.state = saved;
  await stack.declare(web(), configMap("a")).converge();
  expect((await space.container()).env).toBeUndefined();
  await stack.destroy();
  expect(await remaining(space)).toBe(0);
});

test("C4: a new token or context name replaces nothing and is used from then on; another cluster is refused", async () => {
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

test.each([
  ["get and list", READ_ONLY, "no permission for a dry run"],
  ["the view role in one namespace", "view", "no permission to read it, so it was compared with the last up"],
])("C5: a preview with %s", async (_grant, grant, secretMark) => {
  const objects = (n) => [
    web({ image: `nginx:${n}` }),
    secret("s", { a: `password-${n}` }),
    job({ image: `busybox:${n}` }),
    ...many(20),
  ];
  const { space, stack } = await deployed(objects(1));
  await space.patch({ data: { value: "hand" } }, "kubectl-edit", configMap("c1"));
  stack.config.kubeconfig = await space.account(grant);
  const unverified = "no permission for a dry run";
  expect(await stack.declare(...objects(2), configMap("new")).preview()).toMatchObject([
    { name: "web", action: "update", rollout: true, changes: [{ path: `${APP}.image` }], unverified },
    { name: "task", action: "replace", unverified },
    { name: "c1", changes: [{ cause: "drift", manager: "kubectl-edit" }], unverified },
    { name: "new", action: "create", unverified },
    { name: "s", action: "update", changes: [{ path: "data.a" }], unverified: secretMark },
  ]);
  await expect(stack.up()).rejects.toThrow("Grant that permission");
});

describe("C6: secrets", () => {
  const VALUES = ["hunter2-first", "hunter2-second", "hunter2-by-hand", "hunter2 <bad>\nvalue"];
  const expectNoLeak = (...things) => {
    const text = JSON.stringify(things);
    for (const value of VALUES) expect(text).not.toContain(Buffer.from(value).toString("base64"));
    expect(text).not.toContain("hunter2");
  };
  const plainState = (stack) =>
    [...stack.state.values()].flatMap(({ inputs, outputs }) => [inputs, outputs].map(({ __secrets, ...rest }) => rest));
  const objects = (value, other = "1") => [
    secret("s", { password: value }),
    web({
      env: [
        { name: "PASSWORD", value: pulumi.secret(value) },
        { name: "OTHER", value: other },
      ],
      container: { args: [`--other=${other}`, pulumi.secret(value)] },
    }),
  ];

  test("changed, drifted and removed values are masked, and their neighbours are not", async () => {
    const { space, stack } = await deployed(objects(VALUES[0]));
    const changed = await stack.declare(...objects(VALUES[1], "2")).converge();
    expect(changed[1].changes).toMatchObject([
      { path: `${APP}.args`, before: ["--other=1", "[secret]"], after: ["--other=2", "[secret]"] },
      { path: `${APP}.env[name=PASSWORD].value`, before: "[secret]", after: "[secret]" },
      { path: `${APP}.env[name=OTHER].value`, before: "1", after: "2" },
    ]);
    await space.editContainer({ env: envOf(`PASSWORD=${VALUES[2]}`) });
    await space.patch(
      { stringData: { password: VALUES[2], extra: VALUES[2] }, metadata: { annotations: { copy: `is ${VALUES[1]}` } } },
      "kubectl-edit",
      secret("s", {}),
    );
    const [drift, reverted] = [await stack.drift(), await stack.converge()];
    expect(drift.flatMap(({ changes }) => paths(changes))).toEqual([
      "data.password",
      `${APP}.env[name=PASSWORD].value`,
    ]);
    const state = plainState(stack);
    expectNoLeak(changed, drift, reverted, state, await stack.declare(web()).converge(), plainState(stack));
  });

  test("the server's complaints and a last-applied annotation do not carry them", async () => {
    const { space, stack } = await deployed([], { adopt: true, builtinRules: false });
    await space.kubectl("apply -f -", secret("s", { password: VALUES[0] }));
    const plans = await stack.declare(...objects(VALUES[1])).converge();
    expect(plans[0].kept).toMatchObject([{ path: expect.stringContaining("last-applied"), value: "[secret]" }]);
    const invalid = [
      web({ metadata: { labels: { a: pulumi.secret(VALUES[3]) } } }),
      web({ pod: { dnsPolicy: pulumi.secret(VALUES[0]) } }),
      web({ replicas: pulumi.secret(VALUES[0]) }),
      web({ env: [{ name: "A", value: pulumi.secret(VALUES[0]), typo: 1 }, ...envOf("A=$(A)")] }),
      { ...secret("s", undefined), data: { password: VALUES[3] } },
      secret("s", { password: [VALUES[0]] }),
    ];
    for (const manifest of invalid) {
      const error = await stack
        .declare(manifest)
        .up()
        .catch((e) => e);
      expect(error.message).toMatch(/^(Deployment|Secret) /);
      expectNoLeak(error.message);
    }
    expectNoLeak(plans, plainState(stack));
  });
});

describe("C7: unknowns", () => {
  test("an unknown value is shown as unknown and never sent", async () => {
    const proxy = await proxied();
    const { stack } = await deployed([web(), configMap("same")], { kubeconfig: proxy.kubeconfig });
    const plans = await stack
      .declare(web({ image: unknown() }), configMap("same"), secret("new", { key: unknown() }))
      .preview();
    expect(plans).toMatchObject([
      { action: "update", rollout: "unknown", changes: [{ path: `${APP}.image`, after: "[unknown]" }] },
      { action: "create", changes: [{ path: "data.key", after: "[unknown]" }] },
    ]);
    expect(JSON.stringify([plans, proxy.requests])).not.toContain(UNKNOWN);
    await expect(stack.up()).rejects.toThrow("not known");
  });

  test("an unknown name predicts no delete", async () => {
    const { stack } = await deployed([configMap("a")]);
    expect(await stack.declare(configMap(unknown())).preview()).toMatchObject([
      { kind: "ConfigMap", name: "[unknown]" },
    ]);
  });

  test("with an unknown kubeconfig, the plan is made from the state", async () => {
    const { stack } = await deployed([web()]);
    stack.program.app = { kubeconfig: unknown(), objects: [web({ image: "nginx:2" })] };
    expect(await stack.preview()).toMatchObject([
      { action: "update", rollout: true, unverified: "the cluster is not known yet" },
    ]);
  });
});

describe("who changed it", () => {
  test.each(["no", "a stale"])(
    "D1: an edit is named with manager and time, with %s last-applied annotation",
    async (annotation) => {
      const { space, stack } = await deployed([], { adopt: true });
      if (annotation !== "no") await space.kubectl("apply -f -", configMap("c", { a: "stale" }));
      await stack.declare(configMap("c", { a: "1" })).up();
      await space.patch({ data: { a: "2", b: "3" } }, "kubectl-edit", configMap("c"));
      const author = { manager: "kubectl-edit", time: expect.stringMatching(/^\d{4}-/) };
      expect(await stack.drift()).toMatchObject([
        {
          changes: [{ path: "data.a", before: "2", after: "1", ...author }],
          kept: expect.arrayContaining([expect.objectContaining({ path: "data.b", value: "3", ...author })]),
        },
      ]);
    },
  );

  test("D2: the manager that changed a field is named, not one that agrees with it; no time is made up", async () => {
    const { space, stack } = await deployed([configMap("c", { a: "1" })]);
    await space.apply(configMap("c", { a: "1" }), "co-owner");
    await space.patch({ data: { a: "2" } }, "changer", configMap("c"));
    const { metadata } = await space.apply(configMap("c", { a: "2" }), "agrees");
    const index = metadata.managedFields.findIndex(({ manager }) => manager === "changer");
    await space.patch(
      [
        { op: "remove", path: `/metadata/managedFields/${index}/time` },
        { op: "add", path: "/data/more", value: "1" },
      ],
      "tidy",
      configMap("c"),
    );
    const [{ changes }] = await stack.drift();
    expect([changes[0].manager, changes[0].time]).toEqual(["changer", undefined]);
  });
});

test("a write that ends otherwise than its dry run gets a warning", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([web()], { kubeconfig: proxy.kubeconfig });
  // As a webhook would that acts on real writes only.
  proxy.intercept = async (request, response) => {
    if (!isWrite(request)) return false;
    const mutated = JSON.parse(request.body.replace("nginx:2", "mirror/nginx:2"));
    delete mutated.metadata.resourceVersion;
    const stored = await space.apply(mutated, "kubesteady");
    return !!response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(stored));
  };
  await stack.declare(web({ image: "nginx:2" })).up();
  expect(stack.said).toEqual([expect.stringContaining(`did not end up as planned at ${APP}.image`)]);
  await stack.expectEmpty();
});
