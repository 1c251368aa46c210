import { emptyPlan } from "../../../core";
import { PlanPrinter, summarize } from "../../../provider/plan-printer";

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
  [[plan("a", "delete", { held: true })], "No object changes"],
])("the summary counts what changes: %#", (plans, summary) => expect(summarize(plans)).toBe(summary));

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
