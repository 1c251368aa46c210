import { eventually } from "../support/cluster";
import { configMap, secret, web } from "../support/manifests";
import { settledPods } from "../support/pods";
import { describeWith } from "../support/programs";
import { actions, js, newProject } from "../support/project";
import { RELOADER_PROGRAMS, startReloader } from "../support/reloader";

const workload = (labels) =>
  web({
    metadata: { labels, annotations: { "reloader.stakater.com/auto": "true" } },
    container: { envFrom: [{ configMapRef: { name: "settings" } }, { secretRef: { name: "password" } }] },
  });

describeWith(RELOADER_PROGRAMS, "the real Reloader", () => {
  test.each([
    ["env-vars", "STAKATER_PASSWORD_SECRET"],
    ["annotations", "reloader.stakater.com/last-reloaded-from"],
  ])("with the %s strategy, pods restart once for each change, and never for its mark", async (strategy, mark) => {
    const { space, project, program, plan, cli } = await newProject();
    const declare = (greeting, labels = undefined) =>
      program(`new Manifests("app", { objects: ${js([configMap("settings", { greeting }), workload(labels)])} });`);
    await space.create(secret("password", { password: "old" }));
    declare("hello");
    await project.up();
    await startReloader(space, `--reload-strategy=${strategy}`);
    const first = await settledPods(space);

    // Someone else rotates a Secret.
    await space.patch({ stringData: { password: "new" } }, "rotator", secret("password"));
    await eventually(async () => expect(js(await space.template())).toContain(mark));
    const reloaded = await settledPods(space);
    expect(reloaded).not.toEqual(first);
    expect(actions(await plan())).toEqual([]);
    expect((await cli("drift")).code).toBe(0);
    await project.up("--expect-no-changes");

    // A write to the Deployment keeps the mark.
    declare("hello", { team: "shop" });
    expect((await cli("preview --fail-on rollout")).code).toBe(0);
    await project.up();
    expect((await space.get()).metadata.labels.team).toBe("shop");
    expect([await settledPods(space), await space.revision()]).toEqual([reloaded, 2]);

    // The program changes a ConfigMap, and the plan foresees the restart.
    declare("goodbye", { team: "shop" });
    expect(await cli("preview --fail-on rollout")).toMatchObject({
      code: 3,
      stdout: expect.stringContaining("Reloader"),
    });
    await project.up();
    await eventually(async () => expect(await space.revision()).toBe(3));
    const last = await settledPods(space);
    expect(actions(await plan())).toEqual([]);
    await project.up("--refresh");
    expect([await settledPods(space), await space.revision()]).toEqual([last, 3]);
  });
});
