import { explanationLines, renderLines, renderText } from "../../../core/report";
import { parseSettings } from "../../../core/rules";
import { READ_ONLY } from "../../support/cluster";
import { explained, rulesOf } from "../../support/inspect";
import { service, web } from "../../support/manifests";
import { report } from "../../support/reports";
import { deployed, paths } from "../../support/stack";

const RULES = [{ labels: ["^version$", "^extra$"], annotations: ["^built$"], withNextRollout: true }];
const VERSION = "spec.template.metadata.labels.version";

function versioned(labels, { annotations = undefined, ...rest } = {}) {
  const workload = web({ metadata: { labels }, annotations, ...rest });
  workload.spec.template.metadata.labels = { app: "web", ...labels };
  return workload;
}
const at = (version, rest = {}) => versioned({ version }, rest);
const podLabels = async (space, manifest = web()) => (await space.template(manifest)).metadata.labels;

test.each(["Deployment", "StatefulSet", "DaemonSet"])("a %s's label waits until its image changes", async (kind) => {
  const { space, stack } = await deployed([at("1", { kind })], { rules: RULES });
  const [plan] = await stack.declare(at("2", { kind })).converge();
  expect(plan).toMatchObject({ rollout: false, postponed: [{ path: VERSION, before: "1", after: "2" }] });
  expect(paths(plan.changes)).toEqual(["metadata.labels.version"]);
  expect(renderText(report([plan]))).toMatch(/left for its next rollout:\n.*labels\.version: "1" -> "2"/);
  expect((await space.get(web({ kind }))).metadata.labels.version).toBe("2");
  expect((await podLabels(space, web({ kind }))).version).toBe("1");
  await stack.expectEmpty();
  expect(await stack.drift()).toEqual([]);

  await stack.declare(at("3", { kind })).converge();
  const [rollout] = await stack.declare(at("3", { kind, image: "nginx:2" })).converge();
  expect(rollout.rollout).toBe(true);
  expect(rollout.changes).toContainEqual(expect.objectContaining({ path: VERSION, before: "1", after: "3" }));
  expect((await podLabels(space, web({ kind }))).version).toBe("3");
});

test("added and removed keys wait too, through a scale and someone's restart", async () => {
  const { space, stack } = await deployed([at("1")], { rules: RULES });
  const next = (rest = {}) => versioned({ extra: "x" }, { annotations: { built: "today" }, ...rest });
  expect(await stack.declare(next()).converge()).toMatchObject([{ rollout: false, postponed: { length: 3 } }]);
  expect(await stack.declare(next({ replicas: 2 })).converge()).toMatchObject([{ rollout: false }]);
  expect(await space.revision()).toBe(1);
  await space.kubectl("rollout restart deployment/web");
  await stack.expectEmpty();
  expect(await podLabels(space)).toEqual({ app: "web", version: "1" });

  await stack.declare(next({ replicas: 2, image: "nginx:2" })).converge();
  expect((await space.template()).metadata).toMatchObject({ annotations: { built: "today" } });
  expect(await podLabels(space)).toEqual({ app: "web", extra: "x" });
});

test("a label that no rule names takes the others along, and so does the end of the rule", async () => {
  const { space, stack } = await deployed([at("1")], { rules: RULES });
  await stack.declare(versioned({ version: "2", team: "a" })).converge();
  expect(await podLabels(space)).toEqual({ app: "web", version: "2", team: "a" });
  await stack.declare(versioned({ version: "3", team: "a" })).converge();
  stack.config.rules = [];
  expect(await stack.converge()).toMatchObject([{ rollout: true, changes: [{ path: VERSION, cause: "program" }] }]);
  expect((await podLabels(space)).version).toBe("3");
});

test("going back to the running value leaves nothing pending", async () => {
  const { space, stack } = await deployed([at("1")], { rules: RULES });
  await stack.declare(at("2")).converge();
  await stack.declare(at("1")).converge();
  stack.config.rules = [];
  await stack.expectEmpty();
  expect(await space.revision()).toBe(1);
});

test("an edit of a waiting label is drift, and a drift report shows only what others did", async () => {
  const { space, stack } = await deployed([at("1")], { rules: RULES });
  await stack.declare(at("2")).converge();
  await space.editContainer({ image: "nginx:hotfix" });
  expect(await stack.drift()).toMatchObject([{ changes: [{ cause: "drift", before: "nginx:hotfix" }] }]);
  await stack.converge();
  expect((await podLabels(space)).version).toBe("2");

  await stack.declare(at("3")).converge();
  await space.patch({ spec: { template: { metadata: { labels: { version: "mine" } } } } }, "kubectl-edit");
  expect(await stack.drift()).toMatchObject([{ changes: [{ path: VERSION, cause: "drift" }] }]);
  await stack.converge();
  expect((await podLabels(space)).version).toBe("3");
});

test("adopting a workload, and a run that was killed, roll nothing either", async () => {
  const { space, stack } = await deployed([], { rules: RULES, adopt: true });
  await space.create(at("1"));
  await stack.declare(at("2")).converge();
  await expect(stack.declare(at("3")).up({ killAt: "app" })).rejects.toThrow("killed");
  await stack.declare(at("4")).converge();
  expect(await space.revision()).toBe(1);
});

test("a rollback leaves the label waiting again", async () => {
  const { space, stack } = await deployed([at("1")], { rules: RULES, wait: true, onFailure: "rollback" });
  await stack.declare(at("2")).converge();
  stack.config.timeout = 3;
  await expect(stack.declare(at("2", { image: "broken" })).up()).rejects.toThrow(/olled back|Put back/);
  expect((await podLabels(space)).version).toBe("1");
  stack.config.timeout = undefined;
  expect((await stack.declare(at("2")).up()).filter(({ rollout }) => rollout)).toEqual([]);
  await stack.expectEmpty();
});

describe("a label that a selector depends on does not wait", () => {
  const why = (holder) => [expect.stringMatching(`label version cannot wait .* selector of ${holder} `)];
  const selecting = (version) => service({ selector: { app: "web", version } });

  test("a Service of the same resource", async () => {
    const { space, stack } = await deployed([at("1"), selecting("1")], { rules: RULES });
    const plans = await stack.declare(at("2"), selecting("2")).converge();
    expect(plans.find(({ kind }) => kind === "Deployment")).toMatchObject({ rollout: true, notes: why("Service") });
    expect((await podLabels(space)).version).toBe("2");
  });

  test("someone's budget, made while the label waits. One for other pods does not count", async () => {
    const { space, stack } = await deployed([at("1")], { rules: RULES });
    const budget = (name, app) => ({
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata: { name },
      spec: {
        selector: { matchLabels: { app }, matchExpressions: [{ key: "version", operator: "In", values: ["2"] }] },
      },
    });
    await space.create(budget("other", "other"));
    expect(await stack.declare(at("2")).converge()).toMatchObject([{ rollout: false }]);
    await space.create(budget("web", "web"));
    expect(await stack.converge()).toMatchObject([{ rollout: true, notes: why("PodDisruptionBudget") }]);
  });

  test.each(["before", "after"])("a new Service of a resource that comes %s the workload's", async (order) => {
    const { space, stack } = await deployed([at("1")], { rules: RULES });
    const entries = [
      ["service", { manifest: selecting("2") }],
      ["app", { objects: [at("2")] }],
    ];
    stack.program = Object.fromEntries(order === "before" ? entries : entries.reverse());
    const plan = (await stack.converge()).find(({ kind }) => kind === "Deployment");
    expect(plan).toMatchObject({ rollout: true, notes: why("Service") });
    expect(plan.postponed).toBeUndefined();
    expect((await podLabels(space)).version).toBe("2");
    expect(await stack.drift()).toEqual([]);
  });

  test("the workload's own", async () => {
    const own = (version) => at(version, { spec: { selector: { matchLabels: { app: "web", version } } } });
    const { stack } = await deployed([own("1")], { rules: RULES });
    const [plan] = await stack.declare(own("2")).converge();
    expect(plan).toMatchObject({ action: "replace", notes: expect.arrayContaining(why("Deployment")) });
  });

  test("the plan says once which kinds it could not look at", async () => {
    const { space, stack } = await deployed([at("1")], { rules: RULES });
    const verbs = ["get", "list", "patch"];
    stack.config.kubeconfig = await space.account([
      { ...READ_ONLY[0], resources: ["configmaps", "services", "deployments"], verbs },
    ]);
    const [plan] = await stack.declare(at("2")).converge();
    expect(plan).toMatchObject({
      rollout: false,
      notes: [expect.stringMatching(/list PodDisruptionBudgets, NetworkPolic/)],
    });
    await stack.expectEmpty();
  });
});

test("the plan offers the rule where it would spare the rollout, and the offer works", async () => {
  const { stack } = await deployed([at("1")]);
  const offerFor = async (...objects) =>
    (await stack.declare(...objects).preview()).find(({ rollout }) => rollout).offer;
  expect(await offerFor(at("2", { image: "nginx:2" }))).toBeUndefined();
  expect(await offerFor(at("2", { annotations: { "checksum/config": "abc" } }))).toBeUndefined();
  expect(await offerFor(at("2"), service({ selector: { version: "2" } }))).toBeUndefined();
  const { rule } = await offerFor(at("2"));
  expect(renderText(report(stack.plans))).toContain("kubesteady:rules: [{labels: [^version$], withNextRollout: true}]");
  stack.config.rules = [rule];
  expect(await stack.converge()).toMatchObject([{ rollout: false }]);
});

test("explain shows what is pending, and the rule counts as used", async () => {
  const { stack } = await deployed([at("1")], { rules: [{ labels: ["^version$"], withNextRollout: true }] });
  await stack.declare(at("2")).converge();
  const explanation = await explained(stack, "deploy/web");
  expect(explanation).toMatchObject({ action: "none", rollout: false });
  expect(explanation.values[0]).toMatchObject({ path: VERSION, status: "pending", value: "1", deployed: "2" });
  expect(renderLines(explanationLines(explanation))).toContain('pending; the next rollout sets it to "2"');
  expect((await rulesOf(stack)).rules).toMatchObject([{ status: "used", unusedParts: [] }]);
});

test.each([{ fields: ["spec.replicas"] }, { labels: ["a"], in: "object" }, { labels: ["a"], createOnly: true }, {}])(
  "withNextRollout cannot go with %j",
  (rule) =>
    expect(() => parseSettings({ rules: [{ ...rule, withNextRollout: true }] }, "kubesteady:")).toThrow(
      "has withNextRollout, which needs",
    ),
);
