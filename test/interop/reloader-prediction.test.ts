import { reloadsFor } from "../../core/kinds/reloader";
import { cluster, eventually, Space } from "../support/cluster";
import { configMap, cronJob, job, web } from "../support/manifests";
import { describeWith } from "../support/programs";
import { RELOADER_PROGRAMS, startReloader } from "../support/reloader";
import { reloaderCases } from "../support/reloader-cases";
import { deployed } from "../support/stack";

describeWith(RELOADER_PROGRAMS, "the Reloader prediction", () => {
  const settings = (key) => configMap("settings", { key });
  const annotations = { "configmap.reloader.stakater.com/reload": "settings" };

  // A bad pause period ends Reloader's pass over all the workloads, so it gets a namespace of its own.
  test.each([
    ["every way to annotate a Deployment", reloaderCases.filter(({ name }) => name !== "bad-pause-period")],
    ["a pause period that Go cannot parse", reloaderCases.filter(({ name }) => /^(auto|bad-pause-period)$/.test(name))],
  ])("holds for %s", async (_, cases) => {
    const space = await Space.create();
    await space.create(settings("1"));
    for (const { workload } of cases) await space.create({ ...workload, spec: { ...workload.spec, replicas: 0 } });
    await startReloader(space);
    await space.patch(settings("2"), "someone", settings("2"));

    const predicted = cases.filter(({ workload }) => reloadsFor(workload, settings("2"))).map(({ name }) => name);
    await eventually(async () => {
      const live = await cluster.list(cases[0].workload, { namespace: space.name });
      const reloaded = live.filter(({ spec }) => JSON.stringify(spec.template).includes("STAKATER_"));
      expect(reloaded.map(({ metadata }) => metadata.name).sort()).toEqual(predicted.sort());
    });
  });

  test("up returns when the restarts that it predicted are over, and the next plan is empty", async () => {
    const paused = { ...annotations, "deployment.reloader.stakater.com/pause-period": "2s" };
    const task = { ...job(), metadata: { name: "task", annotations } };
    const workloads = [
      web({ metadata: { annotations: paused } }),
      web({ kind: "StatefulSet", metadata: { annotations } }),
      task,
    ];
    const { space, stack } = await deployed([settings("1"), ...workloads], { wait: true });
    const first = await space.get(task);
    await startReloader(space);

    const [config] = await stack.declare(settings("2"), ...workloads).up();
    expect(config.restarts).toHaveLength(3);
    const [deployment, statefulSet, rerun] = await Promise.all(workloads.map((workload) => space.get(workload)));
    expect(deployment.metadata.annotations["deployment.kubernetes.io/revision"]).toBe("2");
    expect(statefulSet.status).toMatchObject({ observedGeneration: 2, updatedReplicas: 1, availableReplicas: 1 });
    expect(rerun.metadata.uid).not.toBe(first.metadata.uid);
    expect(rerun.status.succeeded).toBe(1);
    expect(stack.said).toEqual([]);
    await stack.expectEmpty();
  });

  test("a watched Job runs again, and a watched CronJob starts one", async () => {
    const space = await Space.create();
    await space.create(settings("1"));
    const first = await space.create({ ...job(), metadata: { name: "task", annotations } });
    await space.create({ ...cronJob(), metadata: { name: "nightly", annotations } });
    await startReloader(space);
    await space.patch(settings("2"), "someone", settings("2"));
    await eventually(async () => {
      const jobs = await cluster.list(job(), { namespace: space.name });
      const started = jobs.filter(({ metadata }) => metadata.uid !== first.metadata.uid);
      expect(started.map(({ metadata }) => metadata.name)).toEqual([expect.stringMatching(/^nightly-/), "task"]);
    });
  });
});
