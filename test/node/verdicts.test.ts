// How an up ends when its pods are not well. The tests mostly wait, and run side by side as long as no `describe` parts them.
import { setTimeout as sleep } from "node:timers/promises";
import { load } from "js-yaml";
import { eventually, unique } from "../support/cluster";
import { snippets } from "../support/docs";
import { secret, widgets } from "../support/manifests";
import { answerOf, app, appService, containerIds, image, podsIn, probe, running } from "../support/node";
import { SERVE, shell, underRequests } from "../support/node";
import { failureOf } from "../support/failure";

/** With this timeout, only a verdict ends a test in time. */
const LIMITS = { stableFor: 1, giveUpAfter: 10, timeout: 3600 };
const count = (text, part) => text.split(part).length - 1;
const helper = (name, script, more = {}) => ({ name, image: image(), command: shell(script), ...more });
const fromSecret = { env: [{ name: "KEY", valueFrom: { secretKeyRef: { name: "keys", key: "missing" } } }] };

test.concurrent.each([
  ["a bad image", { version: 9 }, /container app cannot pull localhost\/app:9 \(\w+\): failed to do request/],
  ["a crash loop", { script: "echo no database; exit 2" }, /container app ended with exit code 2/, "no database"],
  ["a command that is not there", { container: { command: ["/nope"] } }, /could not start.*\/nope: no such file/],
  ["a missing key", { container: fromSecret }, /CreateContainerConfigError.*couldn't find key missing/],
  [
    "a missing ConfigMap",
    {
      container: { volumeMounts: [{ name: "config", mountPath: "/config" }] },
      pod: { volumes: [{ name: "config", configMap: { name: "absent" } }] },
    },
    /FailedMount.*configmap "absent" not found/,
  ],
  [
    "a low memory limit",
    { script: "sleep 1; exec tail /dev/zero", container: { resources: { limits: { memory: "16Mi" } } } },
    /container app ran out of memory at its limit of 16Mi \(OOMKilled\), exit code 137/,
  ],
  [
    "a failing init container",
    { pod: { initContainers: [helper("migrate", "echo bad schema; exit 4")] } },
    /init container migrate ended with exit code 4/,
    "bad schema",
  ],
  [
    "a failing sidecar",
    {
      script: `echo all is well; ${SERVE} wait`,
      pod: { initContainers: [helper("proxy", "echo no upstream; exit 5", { restartPolicy: "Always" })] },
    },
    /sidecar proxy ended with exit code 5/,
    "no upstream",
  ],
  [
    "a wrong startup probe",
    { container: { startupProbe: { exec: { command: shell("echo not up; exit 1") }, periodSeconds: 1 } } },
    /container app ended with exit code \d+.*, and has failed its startup probe: not up/,
  ],
  [
    "a failing postStart hook",
    { container: { lifecycle: { postStart: { exec: { command: shell("exit 4") } } } } },
    /PostStartHookError|its postStart hook has failed/,
  ],
  ["a missing service account", { pod: { serviceAccountName: "absent" } }, /cannot be created.*"absent" not found/],
])("%s is told at once, and fails the up", async (_name, change, cause, log = undefined) => {
  const { space, stack } = await running([app(), secret("keys", { present: "something" })], LIMITS);
  const before = await containerIds(space);
  const error = await failureOf(stack.declare(app(change), secret("keys", { present: "something" })));
  const [first, ...rest] = error.split("\n");
  expect(first).toMatch(/^Deployment \w+\/web: failed: no progress for 10 s \(giveUpAfter\); /);
  expect(first).toMatch(cause);
  expect(rest.filter((line) => line.startsWith("  | "))).toEqual(log ? [`  | ${log}`] : []);
  expect(stack.said).toContainEqual(expect.stringMatching(cause));
  expect([error, ...stack.said].join()).not.toContain("old pods");
  expect(await containerIds(space)).toEqual(expect.arrayContaining(before));
});

test.concurrent.each(["Deployment", "StatefulSet", "DaemonSet"])(
  "a %s whose pods cannot pull says so once",
  async (kind) => {
    const spec = { Deployment: { replicas: 3 }, StatefulSet: { replicas: 3, podManagementPolicy: "Parallel" } }[kind];
    const { stack } = await running([], LIMITS);
    const error = await failureOf(stack.declare(app({ kind, version: 9, spec })));
    expect(error).toMatch(spec ? /pod web-\S+ and 2 more: container app cannot pull/ : /cannot pull/);
    expect([count(error, "localhost/app:9"), count(error, "connection refused")]).toEqual([1, 1]);
  },
);

test.concurrent("a pod that its node rejects again and again fails the up", async () => {
  const { stack } = await running([], LIMITS);
  const pod = { nodeName: "node", nodeSelector: { disk: "absent" } };
  expect(await failureOf(stack.declare(app({ kind: "StatefulSet", pod })))).toMatch(/giveUpAfter.*NodeAffinity/);
  // It would keep the node busy.
  await stack.destroy();
});

test.concurrent("an evicted pod that lies around is not blamed", async () => {
  const { space, stack } = await running([app({ script: "echo the true cause; exit 3" })], { ...LIMITS, wait: false });
  const { metadata, spec } = await eventually(
    async () => (await podsIn(space))[0] ?? Promise.reject(new Error("no pod")),
  );
  const { labels, ownerReferences } = metadata;
  const evicted = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "evicted" },
    spec: { ...spec, nodeName: undefined, schedulerName: "none" },
  };
  await space.create(evicted);
  await space.patch(
    { status: { phase: "Failed", reason: "Evicted", message: "low on disk" } },
    "kubelet",
    evicted,
    "/status",
  );
  await space.patch({ metadata: { labels, ownerReferences } }, "someone", evicted);
  await sleep(1000);
  await space.kubectl(`delete pod ${metadata.name}`);
  stack.config.wait = true;
  const error = await failureOf(stack.declare(app({ script: "echo the true cause; exit 3", replicas: 2 })));
  expect(error).toMatch(/exit code 3[^]*the true cause/);
  expect(error).not.toMatch(/evicted/i);
});

const rollingBack = { ...LIMITS, stableFor: 10, onFailure: "rollback" };

test.concurrent.each([
  ["exits", { script: `${SERVE} sleep 3; echo lost the lock; exit 1` }, /exit code 1[^]*\| lost the lock/],
  [
    "fails its liveness probe",
    { container: { livenessProbe: { httpGet: { path: "/wrong", port: 8080 } } } },
    /fails its liveness probe.*statuscode: 404/,
  ],
])(
  "a release that is ready and then %s is rolled back, and the old version answers again",
  async (_name, change, cause) => {
    const version = (more) => [app({ replicas: 2, drains: 3, ...more }), appService()];
    const { space, stack } = await running(version(), rollingBack);
    let error;
    const { answers } = await underRequests(space, async () => {
      error = await failureOf(stack.declare(...version({ version: 2, ...change })));
    });
    expect(error).toMatch(cause);
    expect(error).toMatch(/Rolled back[^]*The old state is ready/);
    expect(answers).toContain("v2");
    expect(answers.slice(-20)).toEqual(Array(20).fill("v1"));
  },
);

test.concurrent("a release that is ready only at first does not pass at the next up either", async () => {
  const { stack } = await running([], { ...LIMITS, stableFor: 10, giveUpAfter: 1 });
  stack.declare(app({ script: `${SERVE} sleep 4; exit 1` }));
  expect(await failureOf(stack)).toContain("exit code 1");
  expect(await failureOf(stack)).toContain("exit code 1");
});

test.concurrent("no request fails while a release that never becomes ready is rolled back", async () => {
  const version = (more) => [app({ replicas: 2, ...more }), appService()];
  const { space, stack } = await running(version(), { ...LIMITS, onFailure: "rollback" });
  const before = await containerIds(space);
  const { answers } = await underRequests(space, async () => {
    expect(await failureOf(stack.declare(...version({ version: 2, script: "exit 1" })))).toContain("Rolled back");
  });
  expect([...new Set(answers)]).toEqual(["v1"]);
  expect(await containerIds(space)).toEqual(before);
});

const SLOW = `sleep 25; ${SERVE} wait`;
const impatient = { ...LIMITS, giveUpAfter: 5 };

test.concurrent("a slow start keeps the whole timeout", async () => {
  const { space, stack } = await running([app({ script: SLOW }), appService()], impatient);
  await eventually(async () => expect(await answerOf(space)).toBe("v1"));
  expect(stack.said).toContainEqual(expect.stringMatching(/container app is not ready: Readiness probe failed/));
});

test.concurrent("a pod that has no node keeps the whole timeout", async () => {
  const { stack } = await running([], { ...impatient, timeout: 15 });
  const error = await failureOf(stack.declare(app({ pod: { nodeSelector: { disk: "absent" } } })));
  expect(error).toMatch(/not ready after 15 s.*it has no node: 0\/1 nodes are available/);
});

test.concurrent("an app may crash until its database, in another resource, is up", async () => {
  const { space, stack } = await running([appService()], impatient);
  const client = app({ name: "client", script: `nc -w 2 $WEB_SERVICE_HOST 80 </dev/null || exit 1; ${SERVE} wait` });
  client.spec.selector = { matchLabels: { app: "client" } };
  client.spec.template.metadata = { labels: { app: "client" } };
  Object.assign(stack.program, { client: { manifest: client }, database: { manifest: app({ script: SLOW }) } });
  await stack.up({ sideBySide: true });
  const [{ status }] = await podsIn(space, "app=client");
  expect(status.containerStatuses[0].restartCount).toBeGreaterThan(1);
});

test.concurrent("a bad image is not kept waiting by a pod that never becomes ready", async () => {
  const { stack } = await running([], LIMITS);
  const waiting = app({ name: "front", container: { readinessProbe: probe("/backend") } });
  expect(await failureOf(stack.declare(waiting, app({ version: 9 })))).toMatch(
    /^Deployment \w+\/web: failed: .*cannot pull/,
  );
});

test.concurrent("two broken workloads do not keep each other waiting, and both are named", async () => {
  const { stack } = await running([], LIMITS);
  const error = await failureOf(
    stack.declare(app({ name: "a", script: "exit 6" }), app({ name: "b", script: "exit 7" })),
  );
  expect([count(error, "exit code 6"), count(error, "exit code 7")]).toEqual([1, 1]);
});

test.concurrent("new pods stay ready for stableFor before the up ends, even past the timeout", async () => {
  const rules = [{ match: { name: "web" }, stableFor: 40 }];
  const { space } = await running([app()], { ...LIMITS, timeout: 35, rules });
  const [{ status }] = await podsIn(space);
  const ready = status.conditions.find(({ type }) => type === "Ready");
  expect(Date.now() - Date.parse(ready.lastTransitionTime)).toBeGreaterThanOrEqual(40_000);
});

test.concurrent("an up that starts no pod waits for nothing", async () => {
  const { stack } = await running([app({ replicas: 2 })], { ...LIMITS, stableFor: 2 });
  stack.config.stableFor = 3600;
  await stack.declare(app({ replicas: 2, metadata: { annotations: { note: "1" } } })).converge();
  await stack.declare(app({ replicas: 1 })).converge();
  expect(stack.said.join()).not.toContain("stayed ready");
});

test.concurrent("a custom resource that says Ready fails when the pods that it has started crash", async () => {
  const { crd, widget } = widgets(unique(), { status: true });
  const { space, stack } = await running([crd], { ...LIMITS, stableFor: 10 });
  const error = failureOf(stack.declare(crd, widget({})));
  const { apiVersion, kind, metadata } = await eventually(
    async () => (await space.get(widget({}))) ?? Promise.reject(new Error("absent")),
  );
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
  await space.create(app({ script: `${SERVE} sleep 3; echo bad flag; exit 8`, metadata: { ownerReferences } }));
  await space.patch({ status: { conditions: [{ type: "Ready", status: "True" }] } }, "operator", widget({}), "/status");
  expect(await error).toMatch(/^Widget \w+\/web: failed: .*exit code 8[^]*\| bad flag/);
});

test.concurrent("the documented role is enough for the cause and the masked log", async () => {
  const { space, stack } = await running([], LIMITS);
  const role = load(snippets("docs/rbac.md", "yaml")[0]);
  await space.create({ ...role, metadata: { name: space.name } });
  await space.create(secret("theirs", { PASSWORD: "correct-horse" }));
  stack.config.kubeconfig = await space.account(space.name);
  await stack.declare(app({ container: { livenessProbe: probe() } })).converge();
  const failing = app({
    script: "echo refused $PASSWORD; exit 1",
    container: { envFrom: [{ secretRef: { name: "theirs" } }] },
  });
  expect(await failureOf(stack.declare(failing))).toMatch(/giveUpAfter.*exit code 1[^]*\| refused \[secret\]$/);
  expect(stack.said.filter((line) => line.startsWith("warning"))).toEqual([]);
});

test.concurrent("what a probe prints is masked", async () => {
  const { space, stack } = await running([], { ...LIMITS, timeout: 40 });
  await space.create(secret("theirs", { PASSWORD: "correct-horse" }));
  const readinessProbe = {
    exec: { command: shell("echo denied $PASSWORD; exit 1") },
    periodSeconds: 1,
    timeoutSeconds: 10,
  };
  const error = await failureOf(
    stack.declare(app({ container: { readinessProbe, envFrom: [{ secretRef: { name: "theirs" } }] } })),
  );
  expect(error).toContain("Readiness probe failed: denied [secret]");
  expect([error, ...stack.said].join()).not.toContain("correct-horse");
});
