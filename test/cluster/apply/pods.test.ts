// What a wait makes of pods, where no container has to run. test/node has the rest.
import { runInThisContext } from "node:vm";
import { cluster, eventually, Space, unique } from "../../support/cluster";
import { failureOf } from "../../support/failure";
import { configMap, job, web, widgets } from "../../support/manifests";
import { proxied } from "../../support/proxy";
import { deployed } from "../../support/stack";

const WAIT = { wait: true, giveUpAfter: 1, timeout: 3600 };
const warnings = (stack) => stack.said.filter((line) => line.startsWith("warning"));
const podsOf = (space) => cluster.list({ apiVersion: "v1", kind: "Pod" }, { namespace: space.name });

test("a rule's giveUpAfter outranks the setting", async () => {
  const rules = [{ match: { name: "web" }, giveUpAfter: 2 }];
  const { stack } = await deployed([], { ...WAIT, giveUpAfter: 3600, rules });
  expect(await failureOf(stack.declare(web({ image: "crash" })))).toMatch(/no progress for 2 s.*exit code 1/);
});

test("the broken pods of the last revision do not fail the up that mends them", async () => {
  const { stack } = await deployed([], WAIT);
  await failureOf(stack.declare(web({ image: "broken" })));
  stack.said = [];
  await stack.declare(web({ spec: { minReadySeconds: 4 } })).up();
  expect(stack.said.join()).not.toContain("broken");
});

test("a quota that refuses the pods is the cause", async () => {
  const { space, stack } = await deployed([], WAIT);
  const quota = { apiVersion: "v1", kind: "ResourceQuota", metadata: { name: "q" }, spec: { hard: { pods: "0" } } };
  await space.create(quota);
  await eventually(async () => expect((await space.get(quota)).status.used).toBeDefined());
  const error = await failureOf(stack.declare(web(), job()));
  expect(error).toMatch(/Deployment .*a pod cannot be created: .*exceeded quota/);
  expect(error.split("\n").map((line) => line.split("exceeded quota").length - 1)).not.toContain(2);
});

test("the time for which a pod has been ready counts, by the cluster's clock", async () => {
  const { space, stack } = await deployed([], { ...WAIT, stableFor: 3600 });
  const up = stack.declare(web()).up();
  const [pod] = await eventually(async () => {
    expect((await space.get()).status.availableReplicas).toBe(1);
    return podsOf(space);
  });
  const longAgo = "2020-01-01T00:00:00Z";
  const conditions = [{ type: "Ready", status: "True", lastTransitionTime: longAgo }];
  const containerStatuses = [{ ...pod.status.containerStatuses[0], state: { running: { startedAt: longAgo } } }];
  await space.patch({ status: { conditions, containerStatuses } }, "kubelet", pod, "/status");
  await up;
  await stack.expectEmpty();
});

test("an up that changes no pod does not read pods", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([web()], { ...WAIT, kubeconfig: proxy.kubeconfig });
  await space.revision();
  proxy.requests.length = 0;
  await stack.declare(web({ metadata: { labels: { team: "a" } } }), configMap("c")).up();
  expect(proxy.requests.filter(({ url }) => /\/(pods|events)\b/.test(url))).toEqual([]);
});

test("without the right to list pods, the status decides, and the up says so once", async () => {
  const { space, stack } = await deployed([], { ...WAIT, stableFor: 3600 });
  const verbs = ["get", "list", "create", "patch", "delete"];
  stack.config.kubeconfig = await space.account([
    { apiGroups: ["", "apps"], resources: ["deployments", "configmaps"], verbs },
  ]);
  await stack.declare(web(), web({ name: "other" })).up();
  expect(warnings(stack)).toEqual([expect.stringMatching(/pods of namespace \w+ could not be listed.*status alone/)]);
  stack.config.timeout = 3;
  expect(await failureOf(stack.declare(web({ image: "broken" })))).toContain("not ready after 3 s");
});

test("many resources wait side by side with no warning from Node", async () => {
  const { stack } = await deployed([], WAIT);
  const names = Array.from({ length: 12 }, (_, index) => `web-${index}`);
  stack.program = Object.fromEntries(
    names.map((name) => [name, { manifest: web({ name, spec: { minReadySeconds: 5 } }) }]),
  );
  // Jest gives a test a copy of `process`, to which Node reports nothing.
  const realProcess = runInThisContext("process");
  const warned = jest.fn();
  realProcess.on("warning", warned);
  await stack.up({ sideBySide: true }).finally(() => realProcess.off("warning", warned));
  expect(warned).not.toHaveBeenCalled();
});

describe("a custom resource whose status says nothing that is known", () => {
  const { crd, widget } = widgets(unique(), { status: true });
  beforeAll(async () => {
    const space = await Space.create();
    await space.create(crd);
    await eventually(() => space.create(widget({})));
  });

  async function updated(...workloads) {
    const { space, stack } = await deployed([widget({ size: 1 })]);
    const { apiVersion, kind, metadata } = await space.get(widget({}));
    const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
    for (const workload of workloads)
      await space.create({ ...workload, metadata: { ...workload.metadata, ownerReferences } });
    await space.patch({ status: { mood: "curious" } }, "operator", widget({}), "/status");
    Object.assign(stack.config, WAIT);
    return { outcome: await failureOf(stack.declare(widget({ size: 2 }))), warned: warnings(stack) };
  }

  test.concurrent("fails by the workload that it owns", async () => {
    const { outcome } = await updated(web({ kind: "StatefulSet", image: "crash" }));
    expect(outcome).toMatch(/^Widget .*failed: .*pod web-0: container app ended with exit code 1/);
  });

  test.concurrent("passes by it, whatever became of an old Job", async () => {
    const failed = job({ image: "crash", spec: { backoffLimit: 0 } });
    expect(await updated(web(), failed)).toEqual({ outcome: "it succeeded", warned: [] });
  });

  test.concurrent("passes with a warning if it owns none", async () => {
    expect(await updated()).toEqual({
      outcome: "it succeeded",
      warned: [expect.stringContaining("readiness is not known")],
    });
  });
});
