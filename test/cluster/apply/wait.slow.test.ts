import { unique } from "../../support/cluster";
import { claim, configMap, job, namespace, service, web, widgets } from "../../support/manifests";
import { fail, isWrite, proxied } from "../../support/proxy";
import { deployed } from "../../support/stack";

describe("order and readiness", () => {
  test("a custom resource, its definition and its namespace, in that order", async () => {
    const name = unique();
    const { crd, widget } = widgets(name);
    const hook = {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "MutatingWebhookConfiguration",
      metadata: { name },
    };
    const proxy = await proxied();
    const { stack } = await deployed([], { kubeconfig: proxy.kubeconfig, wait: true });
    expect(await stack.declare(hook, widget({}, { namespace: name }), crd, namespace(name)).converge()).toHaveLength(4);
    await stack.destroy();
    const order = (method) =>
      proxy.requests
        .filter((request) => isWrite(request) && request.method === method)
        .map(({ url }) => url.split("?")[0].split("/").at(-2));
    expect(order("PATCH").slice(2)).toEqual(["widgets", "mutatingwebhookconfigurations"]);
    expect(order("DELETE").slice(0, 2)).toEqual(["mutatingwebhookconfigurations", "widgets"]);
  });

  test("a definition and a resource that uses its new field change in one up", async () => {
    const name = unique();
    const version = (...fields) =>
      widgets(name, {
        spec: { type: "object", properties: Object.fromEntries(fields.map((key) => [key, { type: "string" }])) },
      });
    const { space, stack } = await deployed([version("a").crd, version("a").widget({ a: "1" })]);
    const { crd, widget } = version("a", "b");
    await stack.declare(crd, widget({ a: "1", b: "2" })).converge();
    expect((await space.get(widget({}))).spec).toEqual({ a: "1", b: "2" });
  });

  test("up waits for workloads, and not for a claim that waits for its first consumer", async () => {
    const pod = {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "p" },
      spec: { containers: [{ name: "app", image: "nginx:1" }] },
    };
    const { space, stack } = await deployed(
      [web({ replicas: 2 }), web({ kind: "DaemonSet" }), web({ kind: "StatefulSet" }), job(), claim()],
      { wait: true },
    );
    expect((await space.get()).status.availableReplicas).toBe(2);
    expect((await space.get(web({ kind: "StatefulSet" }))).status.availableReplicas).toBe(1);
    expect((await space.get(job())).status.succeeded).toBe(1);
    stack.program.pod = { manifest: pod };
    await stack.converge();
    expect((await space.get(pod)).status.phase).toBe("Running");
    stack.program.pod.manifest = { ...pod, spec: { containers: [{ name: "app", image: "nginx:2" }] } };
    expect(await stack.converge()).toMatchObject([{ action: "update", rollout: true }]);
  });

  test("a timeout names the object and the pod's reason, prunes nothing, and the next up waits again", async () => {
    const { space, stack } = await deployed([configMap("old")], { wait: true, timeout: 18 });
    await expect(stack.declare(web({ image: "broken" })).up()).rejects.toThrow(
      /^Deployment .*\/web: not ready after 18 s: .*ImagePullBackOff/,
    );
    const line = /^Waiting for Deployment .*0 of 1 pods are available; pod web-.* cannot pull broken/;
    expect(stack.said).toContainEqual(expect.stringMatching(line));
    expect(stack.said.length).toBeLessThanOrEqual(2);
    expect(await space.get(configMap("old"))).toBeDefined();
    stack.config.timeout = 1;
    await expect(stack.up()).rejects.toThrow("not ready");
    await stack.refresh();
    stack.state.get("app").failed = false;
    await expect(stack.up()).rejects.toThrow("not ready");
    stack.config.rules = [{ match: { name: "web" }, wait: false }];
    await stack.converge();
    expect(await space.get(configMap("old"))).toBeUndefined();
  });

  test("a failed Job fails the up at once, with its exit code", async () => {
    const { stack } = await deployed([], { wait: true });
    await expect(stack.declare(job({ image: "crash", spec: { backoffLimit: 0 } })).up()).rejects.toThrow(
      /Job .*task: failed: BackoffLimitExceeded.*exit code 1/,
    );
  });

  test("up waits for a load balancer's address and for a custom resource's Ready condition", async () => {
    const { crd, widget } = widgets(unique(), { status: true });
    const balancer = service({ type: "LoadBalancer" });
    const { space, stack } = await deployed([crd, widget({ size: 1 })]);
    const report = (status, observedGeneration) =>
      space.patch(
        { status: { conditions: [{ type: "Ready", status, reason: "Busy", observedGeneration }] } },
        "operator",
        widget({}),
        "/status",
      );
    await report("True", 1);
    Object.assign(stack.config, { wait: true, timeout: 1 });
    await expect(stack.declare(crd, widget({ size: 2 }), balancer).up()).rejects.toThrow(
      /has not seen the change[^]*has no address/,
    );
    await space.patch(
      { status: { loadBalancer: { ingress: [{ hostname: "lb.example.com" }] } } },
      "cloud",
      balancer,
      "/status",
    );
    await report("False", 2);
    await expect(stack.up()).rejects.toThrow("Ready is False (Busy)");
    await report("True", 2);
    await stack.converge();
  });

  test("deletion waits, names the finalizer that holds it, and is planned again", async () => {
    const { space, stack } = await deployed([configMap("c")], { wait: true, timeout: 1 });
    await space.patch({ metadata: { finalizers: ["example.com/slow"] } }, "controller", configMap("c"));
    await expect(stack.declare().up()).rejects.toThrow(
      /ConfigMap .*\/c: not gone after 1 s: it is held by the finalizer example.com\/slow/,
    );
    expect(await stack.preview()).toMatchObject([{ action: "delete" }]);
    await expect(stack.destroy()).rejects.toThrow("example.com/slow");
    await space.patch([{ op: "remove", path: "/metadata/finalizers" }], "controller", configMap("c"));
    await stack.destroy();
  });

  test("what a failed first up left behind is pruned by the next", async () => {
    const proxy = await proxied();
    const { space, stack } = await deployed([], { kubeconfig: proxy.kubeconfig });
    proxy.intercept = (request, response) =>
      isWrite(request) && request.url.includes("/bad") && fail(response, 403, "Forbidden", "denied by policy");
    await expect(stack.declare(configMap("good"), configMap("bad")).up()).rejects.toThrow("denied by policy");
    expect(await stack.declare().converge()).toMatchObject([{ name: "good", action: "delete" }]);
    expect(await space.get(configMap("good"))).toBeUndefined();
  });
});

test("an object annotated pulumi.com/skipAwait is not waited for", async () => {
  const metadata = { annotations: { "pulumi.com/skipAwait": "true" } };
  const { stack } = await deployed([web({ image: "broken", metadata })], { wait: true, timeout: 1 });
  await stack.expectEmpty();
  await expect(stack.declare(web({ image: "broken" })).up()).rejects.toThrow("not ready after 1 s");
});

test("a new object waits a moment for a namespace that something else is making", async () => {
  const proxy = await proxied();
  const name = unique();
  const { space, stack } = await deployed([], { kubeconfig: proxy.kubeconfig, namespace: name, timeout: 1 });
  await expect(stack.declare(configMap("c")).up()).rejects.toThrow(`Namespace ${name} does not exist`);
  stack.config.timeout = 60;
  let looks = 0;
  proxy.intercept = async ({ url }) =>
    void (url.endsWith(`/namespaces/${name}`) && ++looks === 3 && (await space.create(namespace(name))));
  await stack.up();
  expect(await space.get(configMap("c", {}, { namespace: name }))).toBeDefined();
});

test("a rule's wait: false holds for a destroy too", async () => {
  const stuck = configMap("stuck", {}, { finalizers: ["example.com/never"] });
  const { space, stack } = await deployed([stuck], { wait: true, timeout: 1 });
  stack.config.rules = [{ match: { name: "stuck" }, wait: false }];
  await stack.converge();
  await stack.destroy();
  expect((await space.get(stuck)).metadata.deletionTimestamp).toBeDefined();
});
