// An object that several resources of one stack write.
import { GATES } from "../../../core/report/report";
import { eventually } from "../../support/cluster";
import { claim, configMap, web } from "../../support/manifests";
import { report } from "../../support/reports";
import { APP, deployed, paths } from "../../support/stack";

const ofWeb = (fields) => ({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" }, ...fields });
const note = (value) => ofWeb({ metadata: { name: "web", annotations: { note: value } } });
const stamp = (value) => ofWeb({ spec: { template: { metadata: { annotations: { stamp: value } } } } });

describe.each(["set first", "patch first"])("a set and a Patch of its object, %s", (order) => {
  async function both(object, patch) {
    const { space, stack } = await deployed([object]);
    const declare = (object, patch) => {
      const [app, extra] = [{ objects: [object] }, { patch }];
      stack.program = order === "set first" ? { app, extra } : { extra, app };
      return stack;
    };
    await declare(object, patch).up();
    return { space, stack, declare };
  }

  test("have one plan, with the changes of both", async () => {
    const { declare } = await both(web(), note("1"));
    const plans = await declare(web({ image: "nginx:2" }), note("2")).converge();
    expect(plans).toMatchObject([{ name: "web", action: "update", rollout: true }]);
    expect(paths(plans[0].changes)).toEqual([`${APP}.image`, "metadata.annotations.note"]);
    expect([plans[0].patch, GATES.rollout(report(plans))]).toEqual([undefined, 1]);
  });

  test("do not hide each other's drift", async () => {
    const { space, stack } = await both(web(), note("1"));
    await space.editContainer({ image: "nginx:hot" });
    await space.patch(note("hand"));
    for (const plans of [await stack.preview(), await stack.drift()])
      expect(plans.map(({ changes }) => changes.map(({ cause }) => cause))).toEqual([["drift", "drift"]]);
  });

  test("roll for either after a confirmed preview", async () => {
    const { space, declare } = await both(web(), stamp("1"));
    const revision = await space.revision();
    await declare(web({ image: "nginx:2" }), stamp("1")).confirmedUp();
    expect(await space.revision()).toBe(revision + 1);
    await declare(web({ image: "nginx:2" }), stamp("2")).confirmedUp();
    expect(await space.revision()).toBe(revision + 2);
  });

  test.each([
    ["scales it up from 0", { replicas: 0 }, { replicas: 1 }],
    ["resumes it", { spec: { paused: true } }, { spec: { paused: false } }],
  ])("may roll where the set %s and the Patch edits its template", async (_what, before, after) => {
    const { space, stack, declare } = await both(web(before), stamp("1"));
    const [plan] = await declare(web(after), stamp("2")).confirmedUp();
    expect(plan.rollout).not.toBe(false);
    expect((await space.template()).metadata.annotations).toEqual({ stamp: "2" });
    await stack.expectEmpty();
  });
});

test("a restart by Reloader is joined with a Patch of that workload", async () => {
  const watcher = web({ metadata: { annotations: { "configmap.reloader.stakater.com/reload": "settings" } } });
  const { stack } = await deployed([watcher]);
  const declare = (value) =>
    (stack.program = {
      config: { objects: [configMap("settings", { value })] },
      app: { objects: [watcher] },
      extra: { patch: note(value) },
    });
  declare("1");
  await stack.up();
  declare("2");
  expect((await stack.preview()).filter(({ name }) => name === "web")).toMatchObject([
    { rollout: true, reloadedBy: [expect.stringContaining("settings")], changes: [{ after: "2" }] },
  ]);
});

test("a hotfix at the prompt is not reverted unseen, though a Patch of the object was confirmed", async () => {
  const { space, stack } = await deployed([web()]);
  stack.program.extra = { patch: note("1") };
  await expect(stack.confirmedUp(() => space.editContainer({ image: "nginx:hot" }))).rejects.toThrow(
    "now needs a rollout that the preview did not show",
  );
  expect((await space.container()).image).toBe("nginx:hot");
});

describe("a removed Patch", () => {
  async function patched() {
    const { space, stack } = await deployed([web()]);
    stack.program.extra = { patch: stamp("1") };
    await stack.up();
    return { space, stack, revision: await space.revision() };
  }

  test("is in the one plan, and rolls after a confirmed preview", async () => {
    const { space, stack, revision } = await patched();
    const plans = await stack.declare(web({ metadata: { labels: { team: "a" } } })).confirmedUp();
    expect(plans).toMatchObject([{ rollout: true, changes: [{ after: "a" }, { before: "1" }] }]);
    expect(await space.revision()).toBe(revision + 1);
  });

  test.each([
    ["the set", { app: { objects: [web({ annotations: { stamp: "1" } })] } }],
    ["a Patch of another name", { app: { objects: [web()] }, renamed: { patch: stamp("1") } }],
  ])("leaves a field that %s now declares", async (_who, program) => {
    const { space, stack, revision } = await patched();
    stack.program = program;
    expect(await stack.confirmedUp()).toMatchObject([{ action: "none", rollout: false }]);
    expect(await space.revision()).toBe(revision);
    await stack.expectEmpty();
  });
});

describe("claims that appear at the prompt", () => {
  const database = (replicas) =>
    web({
      kind: "StatefulSet",
      replicas,
      spec: {
        volumeClaimTemplates: [claim()],
        persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete", whenDeleted: "Delete" },
      },
    });

  test.each([
    ["a scale down", (stack) => stack.declare(database(1), configMap("c"))],
    ["a prune", (stack) => stack.declare(configMap("c"))],
    ["a removed resource", (stack) => (stack.program = { other: { objects: [configMap("c")] } })],
  ])("do not go with %s", async (_what, edit) => {
    const { space, stack } = await deployed([database(1)], { rules: [{ allowDestroy: true }] });
    const claimOf = (ordinal) => space.get({ ...claim(), metadata: { name: `data-web-${ordinal}` } });
    await eventually(async () => expect(await claimOf(0)).toBeDefined());
    edit(stack);
    const scaleUp = async () => {
      await space.patch({ spec: { replicas: 2 } }, "someone", database(1));
      const { name, uid } = (await space.get(database(1))).metadata;
      const ownerReferences = [{ apiVersion: "apps/v1", kind: "StatefulSet", name, uid }];
      await space.apply({ ...claim(), metadata: { name: "data-web-1", ownerReferences } }, "kube-controller-manager");
    };
    await expect(stack.confirmedUp(scaleUp)).rejects.toThrow(
      /data-web-1 now needs a delete.* the preview did not show/,
    );
    expect((await claimOf(1)).metadata.deletionTimestamp).toBeUndefined();
  });
});
