// The table in docs/rollouts.md: what the plan says, and what the containers then do.
import { UNKNOWN } from "../../core/model/json";
import { podsText } from "../../core/report/pods";
import { eventually } from "../support/cluster";
import { barePod, change, endlessJob, started } from "../support/containers";
import { configMap, cronJob } from "../support/manifests";
import { answerOf, app, appService, containerIds, image, podsIn, underRequests } from "../support/node";

const ROLLED = { plan: { action: "update", rollout: true }, survivors: 0, running: 1 };
const UNTOUCHED = { plan: { action: "update", rollout: false }, survivors: 1, running: 1 };

const untilRunning = (space, count = 1) =>
  eventually(async () => expect(await containerIds(space)).toHaveLength(count));

describe("a pod template", () => {
  test.concurrent.each(["Deployment", "StatefulSet", "DaemonSet"])("of a %s rolls its pods", async (kind) => {
    const world = await started([app({ kind })]);
    const result = await change(world, app({ kind, version: 2 }));
    expect(result).toMatchObject(ROLLED);
    expect(result.plan.changes.filter(({ rollout }) => rollout)).toMatchObject([
      { path: expect.stringMatching(/image$/) },
    ]);
  });

  test.concurrent.each([
    ["Deployment", { paused: true }, { paused: false }],
    ["StatefulSet", { updateStrategy: { type: "OnDelete" } }, { updateStrategy: { type: "RollingUpdate" } }],
    ["DaemonSet", { updateStrategy: { type: "OnDelete" } }, { updateStrategy: { type: "RollingUpdate" } }],
  ])("of a %s with %j rolls them only when it is resumed", async (kind, stopped, resumed) => {
    const world = await started([app({ kind })]);
    expect(await change(world, app({ kind, version: 2, spec: stopped }))).toMatchObject(UNTOUCHED);
    expect(await change(world, app({ kind, version: 2, spec: resumed }))).toMatchObject(ROLLED);
  });

  test.concurrent("of a workload with no replicas starts nothing", async () => {
    const world = await started([app({ replicas: 0 })]);
    expect(await change(world, app({ replicas: 0, version: 2 }))).toMatchObject({
      plan: { rollout: false },
      running: 0,
    });
  });

  test.concurrent("of a CronJob leaves its running Job alone", async () => {
    const schedule = (version) => ({
      ...cronJob(),
      spec: { ...cronJob().spec, jobTemplate: { spec: endlessJob({ version }).spec } },
    });
    const world = await started([schedule(1)]);
    await world.space.kubectl("create job now --from=cronjob/web");
    await untilRunning(world.space);
    expect(await change(world, schedule(2))).toMatchObject(UNTOUCHED);
  });

  test.concurrent("with a value that is not known yet may roll, and does if the value is new", async () => {
    const world = await started([app()]);
    const unknown = app({ container: { image: UNKNOWN } });
    expect(await world.stack.declare(unknown).preview()).toMatchObject([{ rollout: "unknown" }]);
    expect(await change(world, app())).toMatchObject({ plans: [], survivors: 1 });
    expect(await change(world, app({ version: 2 }))).toMatchObject(ROLLED);
  });
});

test.concurrent("another first ordinal gives a StatefulSet other pods", async () => {
  const world = await started([app({ kind: "StatefulSet" })]);
  const { plan } = await change(world, app({ kind: "StatefulSet", spec: { ordinals: { start: 5 } } }));
  expect(plan).toMatchObject(ROLLED.plan);
  await eventually(async () => expect(await podsIn(world.space)).toMatchObject([{ metadata: { name: "web-5" } }]));
});

test.concurrent("an immutable field replaces the pods, and the plan warns of the downtime", async () => {
  const selecting = (labels) => {
    const manifest = app({ spec: { selector: { matchLabels: labels } } });
    manifest.spec.template.metadata = { labels };
    return manifest;
  };
  const world = await started([selecting({ app: "web" }), appService()]);
  let result;
  const { failed } = await underRequests(world.space, async () => {
    result = await change(world, selecting({ app: "web", tier: "front" }), appService());
  });
  expect(result).toMatchObject({ plan: { action: "replace", rollout: true }, survivors: 0, running: 1 });
  expect(result.plan.notes).toEqual([expect.stringContaining("downtime")]);
  expect(failed).toBeGreaterThan(0);
});

test.concurrent("a StatefulSet's podManagementPolicy replaces it around its pods", async () => {
  const world = await started([app({ kind: "StatefulSet" }), appService()]);
  let result;
  const { failed } = await underRequests(world.space, async () => {
    result = await change(world, app({ kind: "StatefulSet", spec: { podManagementPolicy: "Parallel" } }), appService());
  });
  expect(result).toMatchObject({ plan: { action: "replace", rollout: false }, survivors: 1, running: 1 });
  expect([failed, result.plan.notes.join()]).toEqual([0, expect.not.stringContaining("downtime")]);
});

test.concurrent.each([
  ["env", { container: { envFrom: [{ configMapRef: { name: "config" } }] } }, "exec deployment/web -- env"],
  [
    "a subPath file",
    {
      container: { volumeMounts: [{ name: "config", mountPath: "/key", subPath: "key" }] },
      pod: { volumes: [{ name: "config", configMap: { name: "config" } }] },
    },
    "exec deployment/web -- cat /key",
  ],
])("config that a container has as %s keeps its old value", async (_how, options, command) => {
  const world = await started([configMap("config", { key: "old" }), app(options)]);
  const result = await change(world, configMap("config", { key: "new" }), app(options));
  expect(result).toMatchObject(UNTOUCHED);
  expect(result.plan.keepOldValues).toEqual([`Deployment ${world.space.name}/web`]);
  expect(await world.space.kubectl(command)).toMatch(/^(key=)?old$/m);
});

describe("a bare Pod", () => {
  const sized = (cpu, container = {}, options = {}) =>
    barePod({ container: { resources: { requests: { cpu: "10m" }, limits: { cpu } }, ...container }, ...options });
  const appliedCpu = async (space) => (await space.get(barePod())).status.containerStatuses[0].resources.limits.cpu;

  test.concurrent("is ready when its new image runs", async () => {
    const { space, stack } = await started([barePod({ drains: 3 }), appService()], { stableFor: 2 });
    const before = await containerIds(space);
    const plans = await stack.declare(barePod({ drains: 3, version: 2 }), appService()).up();
    expect((await space.get(barePod())).status.containerStatuses).toMatchObject([{ image: image(2), ready: true }]);
    expect(plans).toMatchObject([ROLLED.plan]);
    expect(await containerIds(space)).not.toEqual(before);
    await eventually(async () => expect(await answerOf(space)).toBe("v2"));
  });

  test.concurrent("fails with an image that cannot be pulled, and is rolled back", async () => {
    const { space, stack } = await started([barePod()], { giveUpAfter: 20, onFailure: "rollback" });
    await expect(stack.declare(barePod({ version: 9 })).up()).rejects.toThrow(/ErrImage|ImagePullBackOff/);
    expect((await space.get(barePod())).status.containerStatuses).toMatchObject([{ image: image(1), ready: true }]);
  });

  test.concurrent("keeps running when the image of an init container changes", async () => {
    const withInit = (version) =>
      barePod({ pod: { initContainers: [{ name: "init", image: image(version), command: ["true"] }] } });
    expect(await change(await started([withInit(1)]), withInit(2))).toMatchObject(UNTOUCHED);
  });

  test.concurrent("is resized in place", async () => {
    const world = await started([sized("500m")]);
    const before = await containerIds(world.space);
    expect(await world.stack.declare(sized("700m")).up()).toMatchObject([UNTOUCHED.plan]);
    expect([await appliedCpu(world.space), await containerIds(world.space)]).toEqual(["700m", before]);
    await world.stack.expectEmpty();

    expect(await change(world, sized("600m", {}, { version: 2 }))).toMatchObject(ROLLED);
    expect((await world.space.get(barePod())).status.containerStatuses).toMatchObject([{ image: image(2) }]);
    expect(await appliedCpu(world.space)).toBe("600m");
  });

  test.concurrent("restarts for a resize if its resizePolicy says so", async () => {
    const policy = { resizePolicy: [{ resourceName: "cpu", restartPolicy: "RestartContainer" }] };
    expect(await change(await started([sized("500m", policy)]), sized("700m", policy))).toMatchObject(ROLLED);
  });

  test.concurrent("fails with a size that its node does not have, and is rolled back", async () => {
    const { space, stack } = await started([sized("500m")], { onFailure: "rollback" });
    const before = await containerIds(space);
    const huge = barePod({ container: { resources: { requests: { cpu: "900" }, limits: { cpu: "900" } } } });
    await expect(stack.declare(huge).up()).rejects.toThrow(/Infeasible[^]*Put back: Pod/);
    expect((await space.get(barePod())).spec.containers[0].resources.limits.cpu).toBe("500m");
    expect(await containerIds(space)).toEqual(before);
  });

  test.concurrent("is replaced for resources that put it in another QoS class", async () => {
    const result = await change(await started([barePod()]), sized("500m"));
    expect(result).toMatchObject({ plan: { action: "replace", rollout: true }, survivors: 0, running: 1 });
  });
});

describe("a running Job", () => {
  test.concurrent("loses its pods when it is suspended, and the up waits for that", async () => {
    const { space, stack } = await started([endlessJob({ drains: 3 })]);
    await untilRunning(space);
    stack.config.rules = [{ match: { kind: "Job" }, wait: true }];
    const [plan] = await stack.declare(endlessJob({ drains: 3, spec: { suspend: true } })).up();
    expect([plan.rollout, podsText(plan)]).toEqual([true, "pods will stop: suspended"]);
    expect((await podsIn(space)).filter(({ status }) => status.phase === "Running")).toEqual([]);
  });

  test.concurrent("loses some to a lower parallelism, and none to another backoffLimit", async () => {
    const parallel = (parallelism, more = {}) => endlessJob({ spec: { completions: 2, parallelism, ...more } });
    const world = await started([parallel(2)]);
    await untilRunning(world.space, 2);
    expect(await change(world, parallel(2, { backoffLimit: 3 }))).toMatchObject({
      plan: { rollout: false },
      survivors: 2,
    });
    expect(await change(world, parallel(1, { backoffLimit: 3 }))).toMatchObject({ plan: { rollout: true } });
    await untilRunning(world.space, 1);
  });
});
