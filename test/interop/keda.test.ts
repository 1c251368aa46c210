import { certificate } from "../support/certificates";
import { cluster, eventually, folderWith } from "../support/cluster";
import { describeOperator } from "../support/controller";
import { job, podTemplate, web } from "../support/manifests";
import { settledPods } from "../support/pods";
import { deployed } from "../support/stack";

const KEDA = {
  programs: ["keda"],
  crds: "KEDA_CRDS",
  start(run) {
    const { cert, key } = certificate("keda");
    const certificates = folderWith({ "ca.crt": cert, "tls.crt": cert, "tls.key": key });
    const env = { WATCH_NAMESPACE: "", KEDA_CLUSTER_OBJECT_NAMESPACE: "default" };
    const expectWorking = (log) => expect(log).toMatch(/Starting workers.*"scaledobject"/);
    return run(["keda", `--cert-dir=${certificates}`], env, expectWorking);
  },
};
const WAIT = { wait: true, timeout: 60 };

/** It is active while a pod with the label `demand` runs. */
const triggers = [{ type: "kubernetes-workload", metadata: { podSelector: "demand", value: "1" } }];
const demand = {
  apiVersion: "v1",
  kind: "Pod",
  ...podTemplate(),
  metadata: { name: "demand", labels: { demand: "" } },
};

const keda = (kind, spec, metadata = {}) => ({
  apiVersion: "keda.sh/v1alpha1",
  kind,
  metadata: { name: "web", ...metadata },
  spec: { pollingInterval: 1, triggers, ...spec },
});
const scaledObject = (spec = {}, metadata = {}) =>
  keda("ScaledObject", { scaleTargetRef: { name: "web" }, cooldownPeriod: 0, ...spec }, metadata);
const hpa = { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler", metadata: { name: "keda-hpa-web" } };

const scaledTo = (space, count) => eventually(async () => expect((await space.get()).spec.replicas).toBe(count));
const rollouts = (plans) => plans.filter((plan) => plan.rollout).map(({ kind, rollout }) => [kind, rollout]);

describeOperator("the real KEDA", KEDA, () => {
  test("its replica count, label and finalizer survive updates, and only a new template replaces pods", async () => {
    const { space, stack } = await deployed([web({ replicas: 1 }), scaledObject({ minReplicaCount: 3 })], WAIT);
    expect((await space.get(hpa)).spec.minReplicas).toBe(3);
    await scaledTo(space, 3);
    const first = await settledPods(space);
    expect(await stack.drift()).toEqual([]);
    await stack.expectEmpty();

    const labels = { team: "shop" };
    const scaler = scaledObject({ minReplicaCount: 3, maxReplicaCount: 7 }, { labels });
    expect(rollouts(await stack.declare(web({ replicas: 1, metadata: { labels } }), scaler).converge())).toEqual([]);
    expect((await space.get(hpa)).spec.maxReplicas).toBe(7);
    expect(await settledPods(space)).toEqual(first);
    expect((await space.get(scaler)).metadata).toMatchObject({
      labels: { ...labels, "scaledobject.keda.sh/name": "web" },
      finalizers: ["finalizer.keda.sh"],
    });

    stack.declare(web({ replicas: 1, image: "nginx:2" }), scaler);
    expect(rollouts(await stack.converge())).toEqual([["Deployment", true]]);
    expect((await space.get()).status).toMatchObject({ updatedReplicas: 3, availableReplicas: 3 });

    await stack.destroy();
    expect([await space.get(scaler), await space.get()]).toEqual([undefined, undefined]);
    expect(stack.said.filter((line) => line.startsWith("warning"))).toEqual([]);
  });

  test("a workload that it scaled to zero stays there, and rolls only once it has pods again", async () => {
    const objects = (image) => [web({ replicas: 2, image }), scaledObject()];
    const { space, stack } = await deployed(objects("nginx:1"), WAIT);
    await scaledTo(space, 0);
    await stack.expectEmpty();
    expect(rollouts(await stack.declare(...objects("nginx:2")).converge())).toEqual([]);
    expect((await space.get()).spec.replicas).toBe(0);

    await space.create(demand);
    await scaledTo(space, 1);
    expect(rollouts(await stack.declare(...objects("nginx:3")).converge())).toEqual([["Deployment", true]]);
  });

  test("a pause holds the count although there is no HorizontalPodAutoscaler", async () => {
    const annotations = { "autoscaling.keda.sh/paused-replicas": "2" };
    const objects = (image) => [web({ replicas: 1, image }), scaledObject({}, { annotations })];
    const { space, stack } = await deployed(objects("nginx:1"), WAIT);
    await scaledTo(space, 2);
    expect(await space.get(hpa)).toBeUndefined();
    await stack.expectEmpty();
    await stack.declare(...objects("nginx:2")).converge();
    expect((await space.get()).spec.replicas).toBe(2);
  });

  test("the program's count returns in the up that prunes the ScaledObject", async () => {
    const { space, stack } = await deployed([web({ replicas: 2 }), scaledObject()], WAIT);
    await scaledTo(space, 0);
    expect(await stack.declare(web({ replicas: 2 })).converge()).toMatchObject([
      { kind: "Deployment", changes: [{ path: "spec.replicas", before: 0, after: 2 }] },
      { kind: "ScaledObject", action: "delete" },
    ]);
    expect(await space.get(scaledObject())).toBeUndefined();
    expect(await space.get()).toMatchObject({ spec: { replicas: 2 }, status: { availableReplicas: 2 } });
  });

  test("the controller's own spelling of the spec is no drift", async () => {
    const spec = {
      minReplicaCount: 1,
      advanced: { restoreToOriginalReplicaCount: false },
      triggers: [{ ...triggers[0], name: "", useCachedMetrics: false }],
    };
    const { stack } = await deployed([web(), scaledObject(spec)], WAIT);
    expect(await stack.drift()).toEqual([]);
    await stack.expectEmpty();
  });

  test("a change that KEDA refuses fails the up with its reason, and a correction recovers", async () => {
    const objects = (spec) => [web(), scaledObject({ minReplicaCount: 1, ...spec })];
    const { stack } = await deployed(objects({}), { wait: true, timeout: 15 });
    await expect(stack.declare(...objects({ scaleTargetRef: { name: "wbe" } })).up()).rejects.toThrow(
      /ScaledObject.*web: not ready after 15 s: Ready is False .*"wbe" not found/,
    );
    await stack.declare(...objects({})).converge();
  });

  describe("a ScaledJob", () => {
    // A pod that cannot pull its image keeps its Job running.
    const scaledJob = (spec) =>
      keda("ScaledJob", { jobTargetRef: job({ image: "broken:1" }).spec, maxReplicaCount: 1, ...spec });
    const jobsOf = async (space) =>
      (await cluster.list(job(), { namespace: space.name })).map(({ metadata }) => metadata.uid);

    test.each([
      ["default", [["ScaledJob", "unknown"]]],
      ["gradual", []],
    ])("with the %s strategy, the plan says whether a change ends running Jobs", async (strategy, predicted) => {
      const rollout = strategy === "gradual" ? { strategy } : undefined;
      const { space, stack } = await deployed([demand, scaledJob({ rollout })], WAIT);
      const [running] = await eventually(async () => (expect(await jobsOf(space)).toHaveLength(1), jobsOf(space)));
      await stack.expectEmpty();

      const plans = await stack.declare(demand, scaledJob({ rollout, successfulJobsHistoryLimit: 3 })).converge();
      await eventually(async () => expect((await jobsOf(space)).includes(running)).toBe(strategy === "gradual"));
      expect(rollouts(plans)).toEqual(predicted);
    });
  });
});
