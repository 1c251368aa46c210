import { reloadsFor } from "../../core/kinds/reloader";
import { cluster, eventually, Space } from "../support/cluster";
import { configMap, cronJob, job } from "../support/manifests";
import { describeWith } from "../support/programs";
import { RELOADER_PROGRAMS, startReloader } from "../support/reloader";
import { reloaderCases } from "../support/reloader-cases";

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
