// An object that several resources of one stack write.
import { GATES } from "../../../core/report/report";
import { configMap, web } from "../../support/manifests";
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
