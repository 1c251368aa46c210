// Pods take time to stop. Each test has them write what happens meanwhile to a folder of the host.
import { load } from "js-yaml";
import { eventually } from "../support/cluster";
import { endlessJob, sharedLog, started } from "../support/containers";
import { snippets } from "../support/docs";
import { configMap, service } from "../support/manifests";
import { app, podsIn, SERVE } from "../support/node";
import { js, newProject } from "../support/project";

const DRAINS = 8;

const labelled = (manifest, labels) => {
  manifest.spec.selector = { matchLabels: labels };
  manifest.spec.template.metadata = { labels };
  return manifest;
};

describe("a replacement does not start before the old pods have stopped", () => {
  const writer = ({ container, pod }, version) => ({
    version,
    container,
    pod,
    drains: DRAINS,
    script: `${SERVE} while true; do echo v$VERSION >> /shared/log; sleep 0.2; done`,
  });
  const withSelector = (options, kind, spec = {}) =>
    labelled(app({ ...options, kind, spec }), { app: `v${options.version}` });

  test.concurrent.each([
    ["a Recreate Deployment", (options) => withSelector(options, "Deployment", { strategy: { type: "Recreate" } })],
    ["a DaemonSet", (options) => withSelector(options, "DaemonSet")],
    ["a running Job", endlessJob],
  ])("%s", async (_kind, make) => {
    const { space, stack } = await started([]);
    const log = sharedLog(space);
    await stack.declare(make(writer(log, 1))).up();
    await eventually(() => expect(log.lines()).toContain("v1"));
    expect(await stack.declare(make(writer(log, 2))).converge()).toMatchObject([{ action: "replace", rollout: true }]);
    await eventually(() => expect(log.lines().filter((line) => line === "v2").length).toBeGreaterThan(10));
    expect(log.lines()).toEqual(log.lines().toSorted());
  });
});

describe("a worker that drains can call its Service to the end", () => {
  const backend = labelled(app({ name: "backend" }), { app: "backend" });
  const api = (name) => service({ selector: { app: "backend" }, ports: [{ port: 80, targetPort: 8080 }] }, name);

  /** When it is told to stop, it calls the Service once a second. */
  function worker({ container, pod }, name, options = {}) {
    const call = `timeout 5 wget -q -O - http://$${name.toUpperCase()}_SERVICE_HOST/ 2>&1 || echo failed`;
    const drain = `for i in $(seq ${DRAINS}); do sleep 1; (${call}) >> /shared/log; done`;
    const lifecycle = { preStop: { exec: { command: ["sh", "-c", drain] } } };
    return app({ drains: 60, container: { ...container, lifecycle }, pod, ...options });
  }

  async function world() {
    const { space, stack } = await started([]);
    stack.program = { backend: { objects: [backend] } };
    const log = sharedLog(space);
    const allCallsSucceeded = () => expect(log.lines()).toEqual(Array(DRAINS).fill("v1"));
    return { space, stack, log, allCallsSucceeded };
  }

  test.concurrent.each([
    ["rolled", (log) => worker(log, "new")],
    ["rolled, and keeps no history", (log) => worker(log, "new", { spec: { revisionHistoryLimit: 0 } })],
    ["scaled to 0", (log) => worker(log, "old", { replicas: 0 })],
  ])("when the Service is renamed and the worker is %s", async (_how, next) => {
    const { space, stack, log, allCallsSucceeded } = await world();
    stack.program.app = { objects: [api("old"), worker(log, "old")] };
    await stack.up();
    stack.program.app = { objects: [api("new"), next(log)] };
    await stack.up();
    allCallsSucceeded();
    expect(await space.get(api("old"))).toBeUndefined();
  });

  test.concurrent("when the Service's own resource is removed", async () => {
    const { space, stack, log, allCallsSucceeded } = await world();
    const { backend } = stack.program;
    stack.program = { backend, old: { manifest: api("old") }, worker: { manifest: worker(log, "old") } };
    await stack.up();
    stack.program = { backend, new: { manifest: api("new") }, worker: { manifest: worker(log, "new") } };
    await stack.up();
    allCallsSucceeded();
    expect(await space.get(api("old"))).toBeUndefined();
  });

  test.concurrent("in a destroy", async () => {
    const { space, stack, log, allCallsSucceeded } = await world();
    await space.create(backend);
    await stack.declare(api("old"), worker(log, "old")).up();
    await space.kubectl("rollout status deployment/backend");
    await stack.destroy();
    allCallsSucceeded();
    expect(await space.get(api("old"))).toBeUndefined();
  });

  test.concurrent("in a pulumi destroy of two resources that do not depend on each other", async () => {
    const { space, project, program } = await newProject({ "kubesteady:stableFor": 0 });
    const log = sharedLog(space);
    await space.create(backend);
    const resource = (name, manifest) => `new KubeObject("${name}", { manifest: ${js(manifest)} });`;
    // A pod finds only the Services that were there before it.
    program(resource("api", api("old")));
    await project.up();
    program(resource("api", api("old")) + resource("worker", worker(log, "old")));
    await project.up();
    await space.kubectl("rollout status deployment/backend");
    await project.run("pulumi", "destroy", "--yes", "--skip-preview");
    expect(log.lines()).toEqual(Array(DRAINS).fill("v1"));
    expect(await space.get(api("old"))).toBeUndefined();
  });
});

describe("pods that stop only when the test lets them", () => {
  const [OLD, NEW] = [configMap("old"), configMap("new")];

  async function world(make = (slow) => [slow(), OLD]) {
    const { space, stack } = await started([]);
    const { container, pod, touch } = sharedLog(space);
    const lifecycle = { preStop: { exec: { command: ["sh", "-c", "until [ -e /shared/stop ]; do sleep 1; done"] } } };
    const slow = (options = {}) => app({ drains: 300, container: { ...container, lifecycle }, pod, ...options });
    await stack.declare(...make(slow)).up();
    return { space, stack, slow, stop: () => touch("stop") };
  }

  test.concurrent("hold up a prune, under the documented role and with no warning", async () => {
    const { space, stack, slow, stop } = await world();
    const role = load(snippets("docs/rbac.md", "yaml")[0]);
    await space.apply(role, "test");
    stack.config.kubeconfig = await space.account(role.metadata.name);
    const up = stack.declare(slow({ version: 2 }), NEW).up();
    await eventually(() => expect(stack.said.join()).toMatch(/Waiting for Pod \S+ to stop before deleting ConfigMap/));
    expect(await space.get(OLD)).toBeDefined();
    stop();
    await up;
    expect(await space.get(OLD)).toBeUndefined();
    expect(stack.said.filter((line) => line.startsWith("warning"))).toEqual([]);
  });

  test.concurrent("fail a prune at the timeout, which then deletes nothing", async () => {
    const { space, stack, slow, stop } = await world();
    const metadata = { annotations: { "pulumi.com/timeoutSeconds": "600" } };
    stack.config.timeout = 1;
    await expect(stack.declare(slow({ version: 2, metadata })).up()).rejects.toThrow(
      /ConfigMap \S+old was not deleted, since pods that may need it had not stopped after 1 s: Pod /,
    );
    expect(await space.get(OLD)).toBeDefined();
    stop();
    await stack.up();
    expect(await space.get(OLD)).toBeUndefined();
  });

  test.concurrent("hold up nothing if others have ended them, or their workload is not awaited", async () => {
    const { space, stack, slow, stop } = await world((slow) => [slow(), OLD, NEW]);
    await space.kubectl("delete pods --all --wait=false");
    await stack.declare(slow(), NEW).up();
    stack.config.rules = [{ match: { kind: "Deployment" }, wait: false }];
    await stack.declare(slow({ version: 2 })).up();
    expect([await space.get(OLD), await space.get(NEW)]).toEqual([undefined, undefined]);
    expect((await podsIn(space)).some(({ metadata }) => metadata.deletionTimestamp)).toBe(true);
    stop();
  });

  test.concurrent("keep a Recreate Deployment's successor from starting, also in the next up", async () => {
    const version = (slow, name) => labelled(slow({ spec: { strategy: { type: "Recreate" } } }), { app: name });
    const { space, stack, slow, stop } = await world((slow) => [version(slow, "a")]);
    stack.declare(version(slow, "b")).config.timeout = 2;
    await expect(stack.up()).rejects.toThrow("not gone after 2 s: its pods have not stopped");
    await expect(stack.up()).rejects.toThrow("not gone after 2 s: its pods have not stopped");
    expect(await podsIn(space, "app=b")).toEqual([]);
    stop();
    stack.config.timeout = 600;
    await stack.up();
    await stack.expectEmpty();
  });
});
