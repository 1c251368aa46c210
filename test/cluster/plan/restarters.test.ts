import { renderText } from "../../../core/report";
import { eventually } from "../../support/cluster";
import { configMap, podTemplate, web } from "../../support/manifests";
import { report } from "../../support/reports";
import { deployed } from "../../support/stack";

const settings = (PORT, fields = {}) => ({ ...configMap("settings", { PORT, UNREAD: "1" }), ...fields });
const env = (key) => [{ name: key, valueFrom: { configMapKeyRef: { name: "settings", key } } }];
const WAVE = { annotations: { "wave.pusher.com/update-on-config-change": "true" } };
const planOf = (plans, name = "web") => plans.find((plan) => plan.name === name);

test("Wave restarts a workload for the keys that it hashes, and the up waits for that", async () => {
  const workloads = [
    web({ metadata: WAVE, env: env("PORT") }),
    web({ name: "other", metadata: WAVE, env: env("UNREAD") }),
  ];
  const { space, stack } = await deployed([settings("1"), ...workloads], { wait: true });
  const plans = await stack.declare(settings("2"), ...workloads).preview();
  expect(plans.filter(({ rollout }) => rollout)).toMatchObject([{ name: "web", rollout: true, restarter: "Wave" }]);
  expect(renderText(report(plans))).toMatch(/pods will roll: Wave watches ConfigMap.*Wave restarts Deployment/s);

  const up = stack.up();
  await eventually(async () => expect((await space.get(settings(""))).data.PORT).toBe("2"));
  await space.stamp({ "wave.pusher.com/config-hash": "2" }, "wave");
  await up;
  expect((await space.get()).status).toMatchObject({ observedGeneration: 2, replicas: 1, updatedReplicas: 1 });
  expect(stack.said.filter((line) => line.includes("warning"))).toEqual([]);
  await stack.expectEmpty();
});

test("opting in to Wave may roll the pods, since it then stamps them", async () => {
  const { stack } = await deployed([web()]);
  expect(await stack.declare(web({ metadata: WAVE })).preview()).toMatchObject([
    { rollout: "unknown", rolloutReason: expect.stringContaining("Wave") },
  ]);
});

test("a change to what an operator writes a Secret from may restart those who have opted in", async () => {
  const group = "secrets.doppler.com";
  const crd = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `dopplersecrets.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind: "DopplerSecret", plural: "dopplersecrets" },
      versions: [
        {
          name: "v1alpha1",
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
        },
      ],
    },
  };
  const source = (config) => ({
    apiVersion: `${group}/v1alpha1`,
    kind: "DopplerSecret",
    metadata: { name: "source" },
    spec: { config, managedSecret: { name: "synced" } },
  });
  const user = (name, annotations) =>
    web({ name, metadata: { annotations }, container: { envFrom: [{ secretRef: { name: "synced" } }] } });
  const rest = [crd, user("web", { [`${group}/reload`]: "true" }), user("other", {})];
  const { space, stack } = await deployed([source("dev"), ...rest], { adopt: true });
  expect(await stack.declare(source("prod"), ...rest).preview()).toMatchObject([
    {
      name: "source",
      rollout: "unknown",
      rolloutReason: `Doppler restarts Deployment ${space.name}/web if its Secret changes`,
    },
  ]);
  await stack.destroy();
});

test("the plan says twice where both the template and the config that Reloader watches change", async () => {
  const watching = (image) =>
    web({ image, env: env("PORT"), metadata: { annotations: { "reloader.stakater.com/auto": "true" } } });
  const { stack } = await deployed([settings("1"), watching("nginx:1")]);
  expect(planOf(await stack.declare(settings("2"), watching("nginx:1")).preview()).notes).toBeUndefined();
  expect(planOf(await stack.declare(settings("2"), watching("nginx:2")).preview()).notes).toEqual([
    expect.stringContaining("may roll twice"),
  ]);
});

describe("pods that keep what they have", () => {
  const mounting = (name, volume, subPath = undefined) =>
    web({
      name,
      container: { volumeMounts: [{ name: "v", mountPath: "/v", subPath }] },
      pod: { volumes: [{ name: "v", ...volume }] },
    });
  const keeping = async (stack) =>
    planOf(await stack.preview(), "settings")
      .keepOldValues.map((name) => name.replace(/ .*\//, " "))
      .sort();

  test("a projected subPath and a bare Pod's env, and every file of an immutable ConfigMap", async () => {
    const readers = [
      mounting("projected", { projected: { sources: [{ configMap: { name: "settings" } }] } }, "PORT"),
      mounting("folder", { configMap: { name: "settings" } }),
      { apiVersion: "v1", kind: "Pod", metadata: { name: "bare" }, spec: podTemplate({ env: env("PORT") }).spec },
    ];
    const { stack } = await deployed([settings("1"), ...readers]);
    expect(await keeping(stack.declare(settings("2"), ...readers))).toEqual(["Deployment projected", "Pod bare"]);
    await stack.declare(settings("1", { immutable: true }), ...readers).up();
    stack.declare(settings("2", { immutable: true }), ...readers);
    expect(await keeping(stack)).toEqual(["Deployment folder", "Deployment projected", "Pod bare"]);

    stack.config.restartOnConfigChange = true;
    expect(
      (await stack.converge())
        .filter(({ rollout }) => rollout)
        .map(({ name }) => name)
        .sort(),
    ).toEqual(["folder", "projected"]);
  });

  test.each(["StatefulSet", "DaemonSet"])(
    "a %s that updates on delete, with a new image or new config",
    async (kind) => {
      const manual = (image) => web({ kind, image, env: env("PORT"), spec: { updateStrategy: { type: "OnDelete" } } });
      const { stack } = await deployed([settings("1"), manual("nginx:1")], { restartOnConfigChange: true });
      const said = {
        rollout: false,
        notes: [expect.stringContaining("keep the old template until someone deletes them")],
      };
      expect(planOf(await stack.declare(settings("1"), manual("nginx:2")).converge())).toMatchObject(said);
      expect(await keeping(stack.declare(settings("2"), manual("nginx:2")))).toEqual([`${kind} web`]);
    },
  );
});
