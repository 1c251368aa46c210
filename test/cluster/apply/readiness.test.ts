import { eventually, Space, unique } from "../../support/cluster";
import { configMap, widgets } from "../../support/manifests";
import { deployed } from "../../support/stack";
import { speltOut } from "../../support/stored";

const { crd, widget } = widgets(unique(), { status: true });
const report = (space, status) => eventually(() => space.patch({ status }, "operator", widget({}), "/status"));

beforeAll(async () => {
  const space = await Space.create();
  await space.create(crd);
  await eventually(() => space.create(widget({})));
});

test("a stalled resource fails the up at once", async () => {
  const { space, stack } = await deployed([], { wait: true });
  const up = expect(stack.declare(widget({})).up()).rejects.toThrow(/web: failed: Stalled is True \(NoQuota\)/);
  await report(space, { observedGeneration: 1, conditions: [{ type: "Stalled", status: "True", reason: "NoQuota" }] });
  await up;
});

test("a status from before the write is not taken for its result", async () => {
  const { space, stack } = await deployed([widget({ size: 1 })]);
  stack.config.wait = true;
  const upWhileReporting = async (size, phase) => {
    const up = stack
      .declare(widget({ size }))
      .up()
      .then(
        () => "succeeded",
        ({ message }) => message,
      );
    await eventually(async () => expect((await space.get(widget({}))).spec.size).toBe(size));
    await report(space, { phase });
    return up;
  };
  await report(space, { phase: "Running" });
  expect(await upWhileReporting(2, "Failed")).toContain("status.phase is Failed");
  expect(await upWhileReporting(3, "Running")).toBe("succeeded");
});

test("a resource with no status passes with a warning, unless a rule insists", async () => {
  const { space, stack } = await deployed([widget({ size: 1 })], { wait: true, timeout: 0.3 });
  expect(stack.said).toEqual([expect.stringMatching(/^warning: Widget .* reported no status/)]);
  stack.config.rules = [
    { match: { kind: "Widget" }, readyWhen: "status.size == spec.size", failedWhen: "status.size < 0" },
  ];
  await expect(stack.declare(widget({ size: 2 })).up()).rejects.toThrow(/not ready .* readyWhen .* has no answer/);
  await report(space, { size: -1 });
  await expect(stack.up()).rejects.toThrow("failed: failedWhen 'status.size < 0' is true");
  await report(space, { size: 2 });
  await stack.converge();
});

test("pulumi-kubernetes' annotations set the condition and the timeout, and a bad one stops before any write", async () => {
  const waitingFor = (value) =>
    configMap("c", {}, { annotations: { "pulumi.com/waitFor": value, "pulumi.com/timeoutSeconds": "1" } });
  const { space, stack } = await deployed([], { wait: true });
  await expect(stack.declare(waitingFor("Ready")).up()).rejects.toThrow("starts with neither condition= nor jsonpath=");
  expect(await space.get(configMap("c"))).toBeUndefined();
  await expect(stack.declare(waitingFor("jsonpath={.data.done}")).up()).rejects.toThrow(
    "not ready after 1 s: {.data.done} selects nothing",
  );
  await space.patch({ data: { done: "yes" } }, "controller", configMap("c"));
  await stack.up();
});

describe("an Ingress's address", () => {
  const ingress = {
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: { name: "web" },
    spec: { defaultBackend: { service: { name: "web", port: { number: 80 } } } },
  };
  const status = { loadBalancer: { ingress: [{ hostname: "lb.example.com" }] } };
  const assign = (space) => eventually(() => space.patch({ status }, "controller", ingress, "/status"));
  const outputs = (stack) => speltOut(JSON.stringify(stack.state.get("web").outputs));

  test("is awaited for a moment", async () => {
    const { space, stack } = await deployed([], { wait: true });
    stack.program = { web: { manifest: ingress } };
    await Promise.all([stack.up(), assign(space)]);
    expect(outputs(stack)).toContain("lb.example.com");
  });

  test("that comes late is a warning long before the timeout, and a later up picks it up", async () => {
    const { space, stack } = await deployed([], { wait: true, timeout: 3600 });
    stack.program = { web: { manifest: ingress } };
    await stack.converge();
    const besidesProgress = stack.said.filter((line) => !line.startsWith("Waiting for "));
    expect(besidesProgress).toEqual([expect.stringMatching(/^warning: Ingress .* got no address yet/)]);
    await assign(space);
    await stack.converge();
    expect(outputs(stack)).toContain("lb.example.com");
  });
});
