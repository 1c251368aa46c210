import { Graph } from "../../../core/graph/graph";
import { workloadsOf } from "../../../core/graph/revisions";
import { steadySince } from "../../../core/health/stability";
import { causesOf } from "../../../core/health/trouble";
import { troublesOf } from "../../../core/health/workload-troubles";

const at = (seconds) => new Date(seconds * 1000).toISOString();
const object = (apiVersion, kind, name, owner = undefined, { metadata = {}, ...fields } = {}) => ({
  apiVersion,
  kind,
  metadata: {
    name,
    uid: name,
    creationTimestamp: at(100),
    ownerReferences: owner && [{ apiVersion: owner.apiVersion, kind: owner.kind, ...owner.metadata }],
    ...metadata,
  },
  ...fields,
});
const set = object("apps/v1", "ReplicaSet", "web");
const pod = (name, status = {}, { owner = set, spec = {}, metadata = {} } = {}) =>
  object("v1", "Pod", name, owner, {
    metadata,
    spec: { containers: [{ name: "app", image: "app:1" }], ...spec },
    status: { phase: "Pending", ...status },
  });
const withApp = (status) => ({ containerStatuses: [{ name: "app", ...status }] });
const event = (reason, message, seconds) => ({ reason, message, at: seconds * 1000, container: "app", count: 1 });

function troubles(pods, events = [], owner = set) {
  const [workload] = workloadsOf(new Graph(pods), owner);
  return troublesOf(workload, { eventsOf: ({ kind }) => (kind === "Pod" ? events : []), now: 200_000 }, () => false);
}
const kinds = (...args) => troubles(...args).map(({ kind }) => kind);

test("a volume that could not be mounted is no trouble once the pull has begun", () => {
  const failure = event("FailedMount", 'MountVolume.SetUp failed for volume "v" : secret "tls" not found', 101);
  expect(kinds([pod("a")], [failure])).toEqual(["config"]);
  expect(kinds([pod("a")], [failure, event("Pulling", "Pulling image", 101)])).toEqual(["slow"]);
  expect(kinds([pod("a")], [event("FailedAttachVolume", "Multi-Attach error", 101)])).toEqual(["slow"]);
});

test("a long pull after a failed one is slow, though the status still has the error", () => {
  const pods = [pod("a", withApp({ state: { waiting: { reason: "ImagePullBackOff" } } }))];
  const failure = event("Failed", 'Failed to pull image "app:1": rpc error: code = Unknown desc = timeout', 110);
  expect(troubles(pods, [failure])).toMatchObject([
    { kind: "image", text: "container app cannot pull app:1 (ImagePullBackOff): timeout" },
  ]);
  expect(kinds(pods, [failure, event("Pulling", "Pulling image", 120)])).toEqual(["slow"]);
});

test("one restart is not a crash loop, and the log to read is that of the run that failed", () => {
  const restarted = (restartCount) =>
    troubles([pod("a", withApp({ restartCount, state: { running: {} }, lastState: { terminated: { exitCode: 1 } } }))]);
  expect(restarted(1)).toMatchObject([{ kind: "slow", log: { previous: true } }]);
  expect(restarted(2)).toMatchObject([{ kind: "crash", recovering: true }]);
});

test("a container that the kubelet stopped during its start is blamed on the probe or the hook", () => {
  const textOf = (exitCode, failure) => {
    const status = withApp({ state: { terminated: { exitCode } } });
    return troubles([pod("a", status)], [failure])[0].text;
  };
  const probe = { ...event("Unhealthy", "Startup probe failed: connection refused", 110), count: 3 };
  expect(textOf(143, probe)).toMatch(/exit code 143, and has failed its startup probe: connection refused$/);
  expect(textOf(137, event("FailedPostStartHook", "PostStartHook failed", 110))).toMatch(/postStart hook has failed$/);
  expect(textOf(1, probe)).toBe("container app ended with exit code 1");
  expect(textOf(143, { ...probe, count: 2 })).toBe("container app ended with exit code 143");
});

test("a termination message is never quoted", () => {
  const terminated = { exitCode: 1, reason: "Error", message: "hunter2" };
  expect(troubles([pod("a", withApp({ state: { terminated } }))])[0].text).toBe("container app ended with exit code 1");
});

test("an evicted pod counts only until it has a successor", () => {
  const evicted = pod("a", { phase: "Failed", reason: "Evicted" });
  expect(kinds([evicted])).toEqual(["admission"]);
  expect(kinds([evicted, pod("b", {}, { metadata: { creationTimestamp: at(101) } })])).toEqual(["slow"]);
});

test("a container that a signal stopped is not blamed beside one that failed", () => {
  const job = object("batch/v1", "Job", "task");
  const ended = (name, exitCode) => ({ name, state: { terminated: { exitCode } } });
  const status = { phase: "Failed", containerStatuses: [ended("proxy", 143), ended("app", 2)] };
  const found = troubles([pod("a", status, { owner: job, spec: { restartPolicy: "Never" } })], [], job);
  expect(causesOf(found).map(({ text }) => text)).toEqual(["pod a: container app ended with exit code 2"]);
});

describe("a liveness probe that has failed", () => {
  const probed = (startedAt, livenessProbe) =>
    pod(
      "a",
      {
        conditions: [{ type: "Ready", status: "True", lastTransitionTime: at(100) }],
        ...withApp({ state: { running: { startedAt: at(startedAt) } } }),
      },
      { spec: { containers: [{ name: "app", livenessProbe }] } },
    );
  const events = [event("Unhealthy", "Liveness probe failed: 404", 130)];

  test("is failing until its next turn has passed, however long its period", () => {
    expect(steadySince(probed(100, { periodSeconds: 60 }), events, 185_000)).toBeUndefined();
    expect(steadySince(probed(100, { periodSeconds: 60 }), events, 200_000)).toBe(130_000);
  });

  test("has to have its first turn after a restart", () => {
    expect(steadySince(probed(132, { initialDelaySeconds: 30 }), events, 165_000)).toBeUndefined();
    expect(steadySince(probed(132, { initialDelaySeconds: 30 }), events, 180_000)).toBe(132_000);
  });
});

describe("the pods of the latest revision", () => {
  const latest = (owner, objects) =>
    workloadsOf(new Graph(objects), owner).flatMap(({ pods }) => pods.map(({ metadata }) => metadata.name));
  const labelled = (name, owner, labels) => pod(name, {}, { owner, metadata: { labels } });

  test("of a StatefulSet include those that its partition holds back", () => {
    const spec = { updateStrategy: { rollingUpdate: { partition: 1 } } };
    const owner = object("apps/v1", "StatefulSet", "db", undefined, { spec, status: { updateRevision: "new" } });
    const pods = ["old", "old", "new"].map((hash, i) =>
      labelled(`db-${i}`, owner, { "controller-revision-hash": hash }),
    );
    expect(latest(owner, pods)).toEqual(["db-0", "db-2"]);
  });

  test("of an Argo Rollout are those of the ReplicaSet that its status names", () => {
    const owner = object("argoproj.io/v1alpha1", "Rollout", "r", undefined, { status: { currentPodHash: "new" } });
    const sets = ["old", "new"].map((hash) =>
      object("apps/v1", "ReplicaSet", hash, owner, { metadata: { labels: { "rollouts-pod-template-hash": hash } } }),
    );
    expect(latest(owner, [...sets, ...sets.map((one) => labelled(`of-${one.metadata.name}`, one, {}))])).toEqual([
      "of-new",
    ]);
  });

  test("of a custom resource are at any depth, but not under a CronJob", () => {
    const owner = object("example.com/v1", "Cluster", "c");
    const [pool, backup] = [object("example.com/v1", "Pool", "p", owner), object("batch/v1", "CronJob", "b", owner)];
    const job = object("batch/v1", "Job", "j", backup);
    expect(latest(owner, [pool, backup, job, labelled("member", pool, {}), labelled("copy", job, {})])).toEqual([
      "member",
    ]);
  });
});
