import { cluster, eventually } from "../support/cluster";
import { describeOperator } from "../support/controller";
import { configMap, podTemplate, service, web } from "../support/manifests";
import { describeWith } from "../support/programs";
import { RELOADER_PROGRAMS, startReloader } from "../support/reloader";
import { deployed } from "../support/stack";

const ARGO = {
  programs: ["rollouts-controller"],
  crds: "ARGO_ROLLOUTS_CRDS",
  start: (run) =>
    run(["rollouts-controller", "--leader-elect=false"], {}, (log) => expect(log).toContain("Started rollout workers")),
};
const WAIT = { wait: true, timeout: 60 };

const argo = (kind, name, spec, metadata = {}) => ({
  apiVersion: "argoproj.io/v1alpha1",
  kind,
  metadata: { name, ...metadata },
  spec,
});
const rollout = ({ spec = {}, metadata = {}, ...template } = {}) =>
  argo(
    "Rollout",
    "web",
    {
      replicas: 2,
      selector: { matchLabels: { app: "web" } },
      template: podTemplate(template),
      strategy: { canary: {} },
      ...spec,
    },
    metadata,
  );
const canary = (...steps) => ({ strategy: { canary: { steps } } });

/** An analysis whose Job succeeds or fails as its image says. */
const analysis = (image) => {
  const template = { spec: { restartPolicy: "Never", containers: [{ name: "check", image }] } };
  const metrics = [{ name: "check", provider: { job: { spec: { backoffLimit: 0, template } } } }];
  return argo("AnalysisTemplate", "check", { metrics });
};
const ANALYSED = canary({ setWeight: 50 }, { analysis: { templates: [{ templateName: "check" }] } });

const podsOf = async (space) =>
  (await cluster.list({ apiVersion: "v1", kind: "Pod" }, { namespace: space.name })).filter(
    ({ metadata }) => metadata.labels["rollouts-pod-template-hash"] && !metadata.deletionTimestamp,
  );
const uidsOf = async (space) => (await podsOf(space)).map(({ metadata }) => metadata.uid).sort();
const imagesOf = async (space) => (await podsOf(space)).map(({ spec }) => spec.containers[0].image).sort();
const statusOf = async (space) => (await space.get(rollout())).status;
const rollouts = (plans) => plans.filter((plan) => plan.rollout).map(({ kind, rollout }) => [kind, rollout]);

/** As `kubectl argo rollouts promote` does. */
async function promote(space) {
  await space.patch([{ op: "remove", path: "/status/pauseConditions" }], "someone", rollout(), "/status");
  await eventually(async () => expect((await statusOf(space)).phase).toBe("Healthy"));
}

describeOperator("the real Argo Rollouts", ARGO, () => {
  test("up waits through a timed pause and an analysis, and only a new template replaces pods", async () => {
    const spec = canary({ setWeight: 50 }, { pause: { duration: 2 } }, ANALYSED.strategy.canary.steps[1]);
    const { space, stack } = await deployed([analysis("check:1"), rollout({ spec })], WAIT);
    expect(await statusOf(space)).toMatchObject({ phase: "Healthy", availableReplicas: 2 });
    await stack.expectEmpty();

    const first = await uidsOf(space);
    const relabelled = rollout({ spec: { ...spec, revisionHistoryLimit: 3 }, metadata: { labels: { team: "shop" } } });
    expect(rollouts(await stack.declare(analysis("check:1"), relabelled).converge())).toEqual([]);
    expect(await uidsOf(space)).toEqual(first);
    expect((await space.get(rollout())).metadata.annotations["rollout.argoproj.io/revision"]).toBe("1");

    stack.declare(analysis("check:1"), rollout({ spec, image: "nginx:2" }));
    expect(rollouts(await stack.up())).toEqual([["Rollout", true]]);
    expect(await imagesOf(space)).toEqual(["nginx:2", "nginx:2"]);
    expect(await statusOf(space)).toMatchObject({ phase: "Healthy", currentStepIndex: 3 });
    await stack.expectEmpty();
    expect(stack.said.filter((line) => line.startsWith("warning"))).toEqual([]);
  });

  test("the controller's own spelling of the spec is no drift, and writing ours again restarts nothing", async () => {
    const container = {
      resources: { requests: { cpu: "0.5", memory: "1024Mi" }, limits: { cpu: 1 } },
      env: [{ name: "EMPTY", value: "" }],
      args: [],
      ports: [{ containerPort: 80 }],
      volumeMounts: [{ name: "cache", mountPath: "/cache", readOnly: false }],
    };
    const pod = { hostNetwork: false, nodeSelector: {}, volumes: [{ name: "cache", emptyDir: {} }] };
    const declared = (labels) =>
      rollout({
        container,
        pod,
        metadata: { labels },
        spec: { replicas: undefined, paused: false, minReadySeconds: 0 },
      });
    const { space, stack } = await deployed([declared({})], WAIT);
    const first = await uidsOf(space);
    expect((await space.template(rollout())).spec.containers[0].resources.requests.cpu).toBe("500m");
    expect(await stack.drift()).toEqual([]);
    await stack.expectEmpty();

    for (const team of ["shop", "store"])
      expect(rollouts(await stack.declare(declared({ team })).converge())).toEqual([]);
    expect(await uidsOf(space)).toEqual(first);
  });

  test("up returns at a pause that needs a person, and an update keeps the Services on their pods", async () => {
    const steps = [{ setWeight: 50 }, { pause: {} }];
    const spec = { strategy: { canary: { stableService: "web", canaryService: "canary", steps } } };
    const objects = (image, port = 80) => [
      ...["web", "canary"].map((name) => service({ ports: [{ port }] }, name)),
      rollout({ spec, image }),
    ];
    const { space, stack } = await deployed(objects("nginx:1"), WAIT);
    await stack.declare(...objects("nginx:2")).converge();
    const { phase, stableRS, currentPodHash } = await statusOf(space);
    expect([phase, await imagesOf(space)]).toEqual(["Paused", ["nginx:1", "nginx:2"]]);

    expect(rollouts(await stack.declare(...objects("nginx:2", 8080)).converge())).toEqual([]);
    const hashOf = async (name) => (await space.get(service({}, name))).spec.selector["rollouts-pod-template-hash"];
    expect([await hashOf("web"), await hashOf("canary")]).toEqual([stableRS, currentPodHash]);

    await promote(space);
    await stack.expectEmpty();
  });

  test.each([
    [true, "Healthy"],
    [false, "Paused"],
  ])("blue-green with autoPromotionEnabled: %s is awaited until it is %s", async (autoPromotionEnabled, phase) => {
    const spec = { strategy: { blueGreen: { activeService: "web", autoPromotionEnabled } } };
    const { space, stack } = await deployed([service(), rollout({ spec })], WAIT);
    await stack.declare(service(), rollout({ spec, image: "nginx:2" })).up();
    const status = await statusOf(space);
    expect(status).toMatchObject({ phase, updatedReplicas: 2 });
    const active = (await space.get(service())).spec.selector["rollouts-pod-template-hash"];
    expect(active === status.currentPodHash).toBe(autoPromotionEnabled);
    await stack.expectEmpty();
  });

  test("a failed analysis fails the up, and going back to the stable template works", async () => {
    const objects = (image) => [analysis("crash:1"), rollout({ spec: ANALYSED, image })];
    const { space, stack } = await deployed(objects("nginx:1"), WAIT);
    const aborted = /Rollout.*web: failed: status.phase is Degraded \(RolloutAborted: .*Metric "check" assessed Failed/;
    await expect(stack.declare(...objects("nginx:2")).up()).rejects.toThrow(aborted);
    await expect(stack.up()).rejects.toThrow(aborted);
    await stack.declare(...objects("nginx:1")).up();
    expect([(await statusOf(space)).phase, await imagesOf(space)]).toEqual(["Healthy", ["nginx:1", "nginx:1"]]);
    await stack.expectEmpty();
  });

  test("pods that never start fail the up at the progress deadline, and a fixed image recovers", async () => {
    const spec = { progressDeadlineSeconds: 5 };
    const { space, stack } = await deployed([], WAIT);
    await expect(stack.declare(rollout({ spec, image: "broken:1" })).up()).rejects.toThrow(
      /failed: status.phase is Degraded \(ProgressDeadlineExceeded.*ImagePullBackOff/,
    );
    await stack.declare(rollout({ image: "nginx:2" })).up();
    expect(await imagesOf(space)).toEqual(["nginx:2", "nginx:2"]);
  });

  test("an invalid spec fails the up at once", async () => {
    const { stack } = await deployed([], WAIT);
    await expect(stack.declare(rollout({ spec: canary({ setWeight: 200 }) })).up()).rejects.toThrow(
      /failed: .*InvalidSpec.*SetWeight needs to be between 0 and 100/,
    );
  });

  test("a Rollout is awaited while something that it refers to is still to come", async () => {
    const { space, stack } = await deployed([], WAIT);
    const createLate = async () => {
      await eventually(async () => expect((await statusOf(space)).message).toMatch(/InvalidSpec.*not found/));
      await space.create(analysis("check:1"));
    };
    await Promise.all([stack.declare(rollout({ spec: ANALYSED })).up(), createLate()]);
    expect((await statusOf(space)).phase).toBe("Healthy");
  });

  test("someone's restart survives an update, and one in the program is predicted and awaited", async () => {
    const now = () => new Date().toISOString().replace(/\.\d+/, "");
    const { space, stack } = await deployed([rollout()], WAIT);
    const expectAllNew = async (before) => {
      expect(await statusOf(space)).toMatchObject({ phase: "Healthy", availableReplicas: 2 });
      expect((await uidsOf(space)).filter((uid) => before.includes(uid))).toEqual([]);
    };
    /** Only pods from an earlier second are restarted. */
    const nextSecond = (since = now()) => eventually(() => (expect(now()).not.toBe(since), now()));

    const first = await uidsOf(space);
    const restartAt = await nextSecond();
    await space.patch([{ op: "add", path: "/spec/restartAt", value: restartAt }], "kubectl-argo-rollouts", rollout());
    await eventually(() => expectAllNew(first));
    await stack.expectEmpty();
    const second = await uidsOf(space);
    expect(rollouts(await stack.declare(rollout({ metadata: { labels: { team: "shop" } } })).converge())).toEqual([]);
    expect([await uidsOf(space), (await space.get(rollout())).spec.restartAt]).toEqual([second, restartAt]);

    stack.declare(rollout({ spec: { restartAt: await nextSecond() } }));
    expect(rollouts(await stack.up())).toEqual([["Rollout", true]]);
    await expectAllNew(second);
    await stack.expectEmpty();
  });

  describe("with the template of a Deployment", () => {
    const workloadRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web", scaleDown: "onsuccess" };
    const objects = (image, spec = {}) => [
      web({ replicas: 1, image }),
      rollout({ spec: { template: undefined, workloadRef, ...spec } }),
    ];

    test("the Deployment stays scaled down, and up waits for the Rollout that a new image starts", async () => {
      const spec = canary({ setWeight: 50 }, { pause: { duration: 3 } });
      const { space, stack } = await deployed(objects("nginx:1", spec), WAIT);
      await eventually(async () => expect((await space.get()).spec.replicas).toBe(0));
      await stack.expectEmpty();

      expect(rollouts(await stack.declare(...objects("nginx:2", spec)).up())).toEqual([["Deployment", true]]);
      expect([await imagesOf(space), (await space.get()).spec.replicas]).toEqual([["nginx:2", "nginx:2"], 0]);
      await stack.expectEmpty();
    });

    test("an image that never starts fails the up", async () => {
      const spec = { progressDeadlineSeconds: 10 };
      const { space, stack } = await deployed(objects("nginx:1", spec), WAIT);
      await eventually(async () => expect((await space.get()).spec.replicas).toBe(0));
      await expect(stack.declare(...objects("broken:1", spec)).up()).rejects.toThrow("ProgressDeadlineExceeded");
      await expect(stack.up()).rejects.toThrow("ProgressDeadlineExceeded");
      await stack.declare(...objects("nginx:2", spec)).up();
      expect(await imagesOf(space)).toEqual(["nginx:2", "nginx:2"]);
    });
  });

  describeWith(RELOADER_PROGRAMS, "and the real Reloader", () => {
    test.each(["rollout", "restart"])("a restart by the %s strategy is predicted and awaited", async (strategy) => {
      const annotations = {
        "configmap.reloader.stakater.com/reload": "settings",
        "reloader.stakater.com/rollout-strategy": strategy,
      };
      const objects = (key) => [configMap("settings", { key }), rollout({ metadata: { annotations } })];
      const { space, stack } = await deployed(objects("1"), WAIT);
      const first = await uidsOf(space);
      await startReloader(space, "--is-Argo-Rollouts=true");

      expect(rollouts(await stack.declare(...objects("2")).up())).toEqual([["Rollout", true]]);
      expect((await uidsOf(space)).filter((uid) => first.includes(uid))).toEqual([]);
      expect(await statusOf(space)).toMatchObject({ phase: "Healthy", availableReplicas: 2 });
      await stack.expectEmpty();
    });
  });
});
