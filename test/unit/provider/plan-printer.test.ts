import { emptyPlan } from "../../../core/model/plan";
import { summarize } from "../../../core/report/summary";
import { PlanPrinter } from "../../../provider/plans/printer";

const plan = (name, action, more = {}) => ({
  ...emptyPlan({ apiVersion: "apps/v1", kind: "Deployment", namespace: "shop", name }, action),
  ...more,
});

test.each([
  [[plan("a", "update", { rollout: true }), plan("b", "create"), plan("c", "create")], "3 objects, 1 rollout"],
  [
    [plan("a", "none", { rollout: true }), plan("b", "update", { restarts: ["Deployment shop/a"] })],
    "1 object, 1 rollout",
  ],
  [[plan("a", "delete"), plan("b", "update", { rollout: "unknown" })], "2 objects, 1 possible rollout, 1 delete"],
  [[plan("a", "create", { missing: true })], "1 object, 1 drifted"],
  [[plan("a", "update"), plan("b", "create", { hook: "pre-upgrade" })], "1 object, 1 hook"],
  [[plan("a", "delete", { held: true })], "No object changes"],
])("the summary counts what changes: %#", (plans, summary) => expect(summarize(plans)).toBe(summary));

test("an up prints a plan again only if it differs from the one that its preview showed", () => {
  const shown = new Set();
  const printed = (after, preview) => {
    const write = jest.fn();
    const changes = [{ path: "metadata.labels.team", after, cause: "program" }];
    new PlanPrinter({ write }, shown).print({ plans: [plan("a", "update", { changes })] }, preview);
    return write.mock.calls[0][0];
  };
  expect(printed("shop", true)).toContain("metadata.labels.team");
  expect(printed("shop", false)).toBe("1 object");
  expect(printed("other", false)).toContain('"other"');
});

test("a plan that was printed before a second cluster turned up is told its own", () => {
  const write = jest.fn();
  const printer = new PlanPrinter({ write }, new Set());
  const print = (urn, uid, more) =>
    printer.print({ urn, cluster: { server: `https://${uid}`, uid }, plans: [plan(urn, "create", more)] }, true);
  print("a", "one");
  print("b", "one");
  expect(write).toHaveBeenCalledTimes(2);
  print("c", "two", { cluster: "https://two" });
  expect(write.mock.calls.slice(2, 4)).toEqual(
    ["a", "b"].map((urn) => ["This is on the cluster at https://one.", { urn }]),
  );
});

test.each([
  [{ GITHUB_ACTIONS: "true" }, "[hidden]"],
  [{ GITLAB_CI: "true", CI_PROJECT_VISIBILITY: "public" }, "[hidden]"],
  [{ GITLAB_CI: "true", CI_PROJECT_VISIBILITY: "private" }, '"hunter2"'],
  [{}, '"hunter2"'],
])("with %j, an env value that someone else wrote is printed as %s", (env, shown) => {
  const replaced = jest.replaceProperty(process, "env", env);
  const write = jest.fn();
  const printer = new PlanPrinter({ write }, new Set());
  replaced.restore();
  const path = "spec.template.spec.containers[name=app].env[name=P].value";
  const changes = [{ path, before: "hunter2", after: "ours", cause: "drift", foreign: true }];
  printer.print({ plans: [plan("a", "update", { changes })] }, true);
  expect(write.mock.calls[0][0]).toContain(`${shown} -> "ours"`);
});
