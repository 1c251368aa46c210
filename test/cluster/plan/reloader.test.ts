import { eventually, READ_ONLY } from "../../support/cluster";
import { configMap, cronJob, job, secret, web } from "../../support/manifests";
import { deployed } from "../../support/stack";

describe("Reloader", () => {
  const watching = (name, annotations, more = {}) =>
    web({ name, metadata: { annotations }, container: { envFrom: [{ configMapRef: { name: "settings" } }] }, ...more });
  const rolling = (plans) =>
    plans
      .filter(({ rollout }) => rollout)
      .map(({ name }) => name)
      .sort();

  test("marks the workloads that watch what changes, and no other", async () => {
    const workloads = [
      watching("auto", { "reloader.stakater.com/auto": "true" }),
      watching("named", { "secret.reloader.stakater.com/reload": "other, pass.*" }),
      watching("paused", { "reloader.stakater.com/auto": "true" }, { spec: { paused: true } }),
      watching("search", { "reloader.stakater.com/search": "true" }),
      watching("plain", {}),
    ];
    const { stack } = await deployed([configMap("settings"), secret("password", { a: "first-one" }), ...workloads]);
    expect(
      rolling(
        await stack
          .declare(configMap("settings", { key: "2" }), secret("password", { a: "first-one" }), ...workloads)
          .converge(),
      ),
    ).toEqual(["auto"]);
    expect(
      rolling(
        await stack
          .declare(configMap("settings", { key: "2" }), secret("password", { a: "second-one" }), ...workloads)
          .converge(),
      ),
    ).toEqual(["named"]);
  });

  test.each(["before", "after"])("works when the workload is another resource, planned %s", async (order) => {
    const { stack } = await deployed([]);
    const declare = (key) => {
      const entries = [
        ["web", { manifest: watching("web", { "reloader.stakater.com/auto": "true" }) }],
        ["config", { manifest: configMap("settings", { key }) }],
      ];
      stack.program = Object.fromEntries(order === "before" ? entries : entries.reverse());
    };
    declare("1");
    await stack.up();
    declare("2");
    expect(await stack.preview()).toContainEqual(
      expect.objectContaining({
        name: "web",
        action: "none",
        rollout: true,
        reloadedBy: [expect.stringContaining("settings")],
      }),
    );
  });

  const AUTO = { "reloader.stakater.com/auto": "true" };
  const NAMED = { "configmap.reloader.stakater.com/reload": "settings" };

  test("the ConfigMap names all that it restarts, whoever deployed it, and a workload has both its causes", async () => {
    const { space, stack } = await deployed([configMap("settings"), watching("web", AUTO)]);
    await space.create({ ...cronJob(), metadata: { name: "nightly", annotations: NAMED } });
    await space.create({ ...job(), metadata: { name: "task", annotations: NAMED } });
    stack.declare(configMap("settings", { key: "2" }), watching("web", AUTO, { image: "nginx:2" }));
    const [config, workload] = await stack.preview();
    expect(config.restarts.sort()).toEqual(
      ["CronJob ~/nightly", "Deployment ~/web", "Job ~/task"].map((name) => name.replace("~", space.name)),
    );
    expect(workload).toMatchObject({ reloadedBy: [`ConfigMap ${space.name}/settings`], changes: [{ rollout: true }] });
  });

  test("a kind that has pods and may not be listed leaves it unknown", async () => {
    const { space, stack } = await deployed([configMap("settings")]);
    stack.config.kubeconfig = await space.account([{ ...READ_ONLY[0], resources: ["configmaps", "pods"] }]);
    expect(await stack.declare(configMap("settings", { key: "2" })).preview()).toMatchObject([{ rollout: false }]);
    await space.create(web({ kind: "StatefulSet" }));
    await eventually(async () =>
      expect(await stack.preview()).toMatchObject([
        { rollout: "unknown", rolloutReason: "no permission to list StatefulSets, which Reloader may restart" },
      ]),
    );
  });

  test.each(["before", "after"])(
    "up awaits the restart of a workload planned %s its config, if one starts",
    async (order) => {
      const { space, stack } = await deployed([], { wait: true });
      const declare = (key) => {
        const entries = [
          ["web", { manifest: watching("web", AUTO) }],
          ["config", { manifest: configMap("settings", { key }) }],
        ];
        stack.program = Object.fromEntries(order === "before" ? entries : entries.reverse());
        return stack;
      };
      await declare("1").up();

      const up = declare("2").up();
      await eventually(async () => expect((await space.get(configMap("settings"))).data.key).toBe("2"));
      await space.editContainer({ env: [{ name: "STAKATER_SETTINGS_CONFIGMAP", value: "2" }] }, "Reloader");
      await up;
      expect((await space.get()).status).toMatchObject({ observedGeneration: 2, replicas: 1, updatedReplicas: 1 });
      await stack.expectEmpty();

      stack.config.timeout = 0.3;
      await declare("3").up();
      expect(stack.said).toContainEqual(expect.stringMatching(/^warning: Deployment .* did not restart/));
    },
  );
});
