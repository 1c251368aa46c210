import { emptyPlan } from "../../../core";
import { summarize } from "../../../provider/plan-printer";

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
