import { change, deployment, unapproved, object } from "../../support/reports";

const image = change("spec.template.spec.containers[name=app].image", "hot", "v1", {
  cause: "drift",
  manager: "kubectl-set",
  rollout: true,
});
const rollout = deployment("web", { rollout: true, changes: [image] });
const [deletion, replacement] = ["delete", "replace"].map((action) => object("a", { action }));

test("a rollout, a replacement or a delete that the plan lacks is named, with what the plan has", () => {
  expect(unapproved([deployment("web"), deletion], [rollout, replacement, object("b", { action: "delete" })])).toEqual([
    expect.stringMatching(
      /^The pods of Deployment prod\/web would roll \(.*image, drift by kubectl-set\), but .* update with no rollout\.$/,
    ),
    expect.stringMatching(/^ConfigMap prod\/a would be replaced, but the approved plan has delete/),
    "ConfigMap prod/b would be deleted, but the approved plan leaves it alone.",
  ]);
});

test("an up may do less, and may create and update what the plan lacks", () => {
  expect(
    unapproved([rollout, deletion], [deployment("web"), object("new", { action: "create" }), object("c")]),
  ).toEqual([]);
});

test("a possible rollout counts as one, on either side", () => {
  const possible = { ...rollout, rollout: "unknown" };
  expect([unapproved([possible], [rollout]).length, unapproved([], [possible]).length]).toEqual([0, 1]);
});

test("an approved replacement does not cover a rollout that it did not have", () => {
  expect(unapproved([replacement], [{ ...replacement, rollout: true }])).toHaveLength(1);
});

test.each([
  [{ namespace: "test" }, 1],
  [{ kind: "StatefulSet" }, 1],
  [{ apiVersion: "example.com/v1" }, 1],
  [{ cluster: "https://west" }, 1],
  [{ apiVersion: "apps/v2" }, 0],
  [{ cluster: undefined }, 0],
])("an approval with %j leaves %d differences", (other, count) => {
  const east = { ...rollout, cluster: "https://east" };
  expect(unapproved([{ ...east, ...other }], [east])).toHaveLength(count);
});

test("a ConfigMap may restart only the workloads that the plan rolls", () => {
  const config = object("settings", { restarts: ["Deployment prod/web", "Deployment prod/api"] });
  expect(unapproved([rollout], [config])).toEqual([expect.stringContaining("Reloader restart Deployment prod/api")]);
  expect(unapproved([config], [config, rollout])).toEqual([]);
});

test("a claim that goes along with an object has to be in the plan, in either form", () => {
  const claim = object("data", { kind: "PersistentVolumeClaim", action: "delete" });
  const withClaim = { ...deletion, dependents: ["PersistentVolumeClaim prod/data", "ConfigMap prod/lock"] };
  expect(unapproved([deletion], [withClaim])).toEqual([
    "PersistentVolumeClaim prod/data would be deleted along with ConfigMap prod/a, but the approved plan does not list it.",
  ]);
  expect([unapproved([deletion, claim], [withClaim]), unapproved([withClaim], [claim])]).toEqual([[], []]);
});

test("an approved create covers a restart for config of the same up, and no other rollout", () => {
  const created = deployment("web", { action: "create" });
  expect(unapproved([created], [object("settings", { restarts: ["Deployment prod/web"] })])).toEqual([]);
  expect(unapproved([created], [rollout])).toHaveLength(1);
});
