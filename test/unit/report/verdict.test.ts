import { GATES, hasChanges } from "../../../core/report/report";
import { findings, verdict } from "../../../core/report/verdict";
import { change, changing, deployment, object, report } from "../../support/reports";

const rolling = (name) => deployment(name, { rollout: true });
const held = (more) => deployment("web", { action: "none", held: true, hold: "INC-42", ...more });
const hook = (name, action) => object(name, { action, hook: "pre-upgrade" });
const release = { urn: "urn:pulumi:dev::shop::kubernetes:helm.sh/v3:Release::db", opaque: "it cannot be looked into" };

test.each([
  ["No changes.", report([])],
  [
    "No restarts, no deletes: up updates 1 object and creates 1.",
    report([object("a"), object("b", { action: "create" })]),
  ],
  ["No restarts, no deletes: only Pulumi's state changes.", report([], { resources: [{ urn: "u", op: "update" }] })],
  ["Up restarts Deployment prod/web.", report([rolling("web")])],
  [
    "Up deletes ConfigMap prod/old, restarts 2 workloads and updates 1 other object.",
    report([rolling("a"), rolling("b"), object("old", { action: "delete" }), object("c")]),
  ],
  [
    "Up replaces Deployment prod/web and restarts its pods.",
    report([deployment("web", { action: "replace", rollout: true })]),
  ],
  [
    "Up deletes aws:s3:Bucket::logs.",
    report([], { other: [{ urn: "urn:pulumi:dev::shop::my:Parent$aws:s3:Bucket::logs", op: "delete" }] }),
  ],
  [
    "No restarts, no deletes: up updates 1 object and runs 2 hooks.",
    report([object("a"), hook("before", "create"), hook("after", "update"), hook("finished", "none")]),
  ],
  [
    "Destroy deletes ConfigMap prod/old and runs 1 hook.",
    report([object("old", { action: "delete" }), hook("backup", "create")], { destroy: true }),
  ],
  ["No drift.", report([], { command: "drift" })],
])("the verdict is: %s", (expected, plan) => expect(verdict(plan)).toBe(expected));

test("what may roll is named, with the reason, and never passes for no restarts", () => {
  const custom = object("main", { apiVersion: "db.example.com/v1", kind: "Database", rollout: "unknown" });
  const plans = [custom, deployment("web", { rollout: "unknown", rolloutReason: "Flagger decides" })];
  expect(verdict(report(plans))).toBe(
    "Up updates 2 objects, and the pods of Database prod/main and Deployment prod/web may roll (its operator decides; Flagger decides).",
  );
  expect(verdict(report([object("[unknown]", { action: "create" })]))).toMatch(/^Up creates .* not known yet\.$/);
});

test("workloads of other stacks that Reloader restarts are counted, each once", () => {
  const plan = report([rolling("web"), object("c", { restarts: ["Deployment prod/web", "Deployment prod/theirs"] })]);
  expect([verdict(plan), GATES.rollout(plan)]).toEqual(["Up restarts 2 workloads and updates 1 other object.", 2]);
  expect(verdict(report([object("c", { rollout: "unknown" })]))).toContain(
    "the pods that use ConfigMap prod/c may roll",
  );
});

test("a resource that cannot be looked into may roll pods, unless it is new", () => {
  const [updated, created] = ["update", "create"].map((op) => report([], { other: [{ ...release, op }] }));
  expect(verdict(updated)).toMatch(/^Up updates 1 resource, and the pods of \S+Release::db may roll \(it cannot/);
  expect([updated, created].map((plan) => [GATES.rollout(plan), GATES.unverified(plan)])).toEqual([
    [1, 1],
    [0, 1],
  ]);
});

test("changes that a hold blocks are not called no changes", () => {
  const blocked = held({ changes: [change("spec.replicas", 1, 2)] });
  expect(verdict(report([blocked]))).toBe(
    "Nothing is applied, as the changes to Deployment prod/web are held back by kubesteady/hold (INC-42).",
  );
  expect(verdict(report([blocked, object("a")]))).toMatch(/updates 1 object, while the changes to .*INC-42/);
  expect(verdict(report([held({ notes: ["It will be deleted once the hold is lifted."] })]))).toMatch(/held back/);
  expect([verdict(report([held()])), hasChanges(report([blocked]))]).toEqual(["No changes.", false]);
});

test("drift and what was not checked are told apart from the verdict", () => {
  const plan = report([
    changing("a", "1", { cause: "drift" }),
    ...["b", "c"].map((name) => object(name, { unverified: "why" })),
  ]);
  expect(findings(plan)).toBe("1 object has drifted and 2 were not checked by the server.");
  expect([GATES.unverified(plan), GATES.unverified(report())]).toEqual([2, 0]);
});
