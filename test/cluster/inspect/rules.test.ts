import { renderLines, RULE_GATES, ruleUseLines } from "../../../core/report";
import { READ_ONLY } from "../../support/cluster";
import { rulesOf } from "../../support/inspect";
import { configMap, secret, web } from "../../support/manifests";
import { APP, deployed, RESTARTED_AT } from "../../support/stack";

test("each rule has its matches, and those that are unused, needless or hide a hand edit stand out", async () => {
  const { space, stack } = await deployed([web({ replicas: 1 }), configMap("data")]);
  await space.stamp({ [RESTARTED_AT]: "now" }, "kubectl-rollout");
  await space.stamp({ "mesh.example.com/id": "7" }, "mesh");
  await space.editContainer({ image: "nginx:keel" }, "keel");
  await space.patch({ data: { key: "edited" } }, "kubectl-edit", configMap("data"));
  const image = `${APP}.image`;
  Object.assign(stack.config, {
    kubeconfig: await space.account(READ_ONLY),
    ignoreAnnotations: ["^mesh\\.", "/id$", "restartedAt", "^mesh\\.exmaple\\.com/", "^keel\\.sh/update-time$"],
    ignoreLabels: ["^app$"],
    rules: [
      { fields: [image], managers: ["keel"] },
      { fields: [image], managers: ["Keel"] },
      { match: { kind: "Deploymnet" }, fields: [image] },
      { fields: ["spec.replicas", "spec.replica"] },
      { match: { kind: "ConfigMap" }, fields: ["data"] },
      { match: { name: "data" }, retain: true },
      { match: { kind: "ConfigMap" }, retain: true },
      { match: { name: "dta" }, retain: true },
    ],
  });
  const found = await rulesOf(stack);
  const unused = (part) => ({ status: "unused", matches: [], unusedParts: [part] });
  expect(found.rules).toMatchObject([
    { status: "used", matches: [{ name: "web", ignored: true, manager: "mesh" }], unusedParts: [] },
    { status: "needless", coveredBy: [{ setting: "ignoreAnnotations", index: 0 }] },
    { status: "needless", coveredBy: [{ builtin: "restart stamps" }] },
    unused({ meant: "mesh.example.com/id" }),
    { status: "unused", coveredBy: [{ builtin: "restart stamps" }] },
    unused({ declaredKey: "app" }),
    { status: "used", matches: [{ path: image, manager: "keel" }], unusedParts: [] },
    unused({ part: "managers", meant: "keel" }),
    unused({ part: "kind", meant: "Deployment" }),
    { status: "used", matches: [{ path: "spec.replicas" }], unusedParts: [{ meant: "spec.replicas" }] },
    { status: "used", matches: [{ path: "data", byHand: true, manager: "kubectl-edit" }] },
    { status: "used", matches: [{ kind: "ConfigMap", name: "data" }] },
    { status: "needless", coveredBy: [{ setting: "rules", index: 5 }] },
    unused({ part: "name", meant: "data" }),
  ]);
  const text = renderLines(ruleUseLines(found));
  expect(text).toContain("* kubesteady:rules[2] in Pulumi.dev.yaml: {match: {kind: Deploymnet}");
  expect(text).toContain(
    "14 rules: 6 match nothing, 1 has a part that matches nothing, 3 are needless and 1 hides a hand edit.",
  );
});

test("a label's pattern that matches only an annotation says so", async () => {
  const { space, stack } = await deployed([web()], { ignoreLabels: ["^mesh"] });
  await space.stamp({ "mesh.io/id": "7" }, "mesh");
  expect(renderLines(ruleUseLines(await rulesOf(stack)))).toContain("matches nothing. mesh.io/id is an annotation");
});

test("a rule is used if any resource uses it, and one for an unreadable object is not called unused", async () => {
  const { space, stack } = await deployed([], { rules: [{ match: { name: "a" }, fields: ["data.key"] }] });
  const shared = [{ match: { name: "b" }, wave: 1 }];
  stack.program = {
    one: { objects: [configMap("a")], rules: shared },
    two: {
      objects: [configMap("b"), secret("s", { k: "v" })],
      rules: [...shared, { match: { kind: "Secret" }, labels: ["x"] }],
    },
  };
  await stack.up();
  stack.config.kubeconfig = await space.account([
    { apiGroups: [""], resources: ["configmaps"], verbs: ["get", "list"] },
  ]);
  const found = await rulesOf(stack);
  expect(found).toMatchObject({
    rules: [
      { status: "used" },
      { status: "used", rule: { index: 0, resources: ["one", "two"] } },
      { status: "unknown" },
    ],
    denied: [{ verb: "get", kind: "Secret", namespace: space.name }],
  });
  expect(found.rules.some(RULE_GATES.unused)).toBe(false);
});
