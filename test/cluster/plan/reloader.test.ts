import { configMap, secret, web } from "../../support/manifests";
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
});
