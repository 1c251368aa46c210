import { load } from "js-yaml";
import { renderMarkdown } from "../../../core/report/markdown";
import { renderDiagnostics, renderText } from "../../../core/report/text";
import { change, deployment, object, report, times } from "../../support/reports";

const binding = {
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "ClusterRoleBinding",
  metadata: { name: "ci", annotations: { note: "one\n::error::two\n" } },
  roleRef: { kind: "ClusterRole", name: "cluster-admin" },
  subjects: [{ kind: "ServiceAccount", name: "ci", namespace: "prod" }],
};
const newBinding = object("ci", { ...binding, namespace: undefined, action: "create", manifest: binding });

describe.each([
  ["the text plan", (plans) => renderText(report(plans))],
  ["the comment", (plans) => renderMarkdown(report(plans))],
  ["Pulumi's diagnostics", renderDiagnostics],
])("%s", (_view, render) => {
  test("shows a new object as YAML that reads back as the object", () => {
    const yaml = [...render([newBinding]).matchAll(/^(?: {4})?\+ (?!create)(.*)$/gm)].map(([, text]) => text);
    expect(load(yaml.join("\n"))).toEqual(binding);
  });

  test("shows a replacement's changes and its new body", () => {
    const replaced = { ...newBinding, action: "replace", changes: [change("roleRef.name", "view", "cluster-admin")] };
    expect(render([replaced])).toMatch(/"view"[^]*the new object[^]*name: cluster-admin/);
  });

  test("gives both causes of a rollout, and says whom the ConfigMap restarts", () => {
    const image = change("spec.template.spec.containers[name=app].image", "a", "b", { rollout: true });
    const text = render([
      deployment("web", { rollout: true, reloadedBy: ["ConfigMap prod/settings"], changes: [image] }),
      object("settings", { restarts: ["Deployment prod/web"], changes: [change("data.a", "1", "2")] }),
    ]);
    expect(text).toMatch(/(pod template changes|image).*Reloader.*prod\/settings/);
    expect(text).toMatch(/prod\/settings.*restarts .*Deployment prod\/web/);
    expect(text).not.toContain("no rollout");
  });

  test.each([
    [{ warnings: ["would violate PodSecurity"] }, /the server warns: would violate PodSecurity/],
    [{ action: "none", held: true, hold: "INC-42" }, /kubesteady\/hold: INC-42/],
    [{ action: "delete", dependents: ["3 Pods", "Secret prod/a"] }, /along with it: 3 Pods and Secret prod\/a/],
    [{ rollout: "unknown", rolloutReason: "Flagger decides" }, /prod\/web.*may roll.*Flagger decides/],
    [{ action: "create", hook: "pre-upgrade" }, /Helm hook.*pre-upgrade/],
    [{ patch: true }, /by a Patch/],
    [{ cluster: "https://east.example.com" }, /prod\/web on https:\/\/east.example.com/],
  ])("shows %j", (fields, expected) => expect(render([deployment("web", fields)])).toMatch(expected));

  test("shows the end of a large new container", () => {
    const env = times(30, (index) => ({ name: `VARIABLE_${index}`, value: "x" }));
    const added = change("spec.template.spec.containers[name=b]", undefined, { env, privileged: true });
    expect(render([deployment("web", { changes: [added] })])).toContain("privileged: true");
  });
});

test("the comment's table says what a new binding grants", () => {
  expect(renderMarkdown(report([newBinding]))).toMatch(/^\| create .*grants <code>cluster-admin<.*ServiceAccount ci/m);
});

test("Pulumi's diagnostics count the tail of many new objects, but never RBAC", () => {
  const text = renderDiagnostics([...times(50, (index) => object(`c${index}`, { action: "create" })), newBinding]);
  expect(text).toMatch(/cluster-admin[^]*create 30 more objects/);
});

test("policy violations reach the text plan and the comment, also of a preview that they failed", () => {
  const violation = { pack: "guard", policy: "no-privileged", level: "mandatory", message: "web is\nprivileged" };
  const failed = report([], { policyViolations: [violation], error: "preview failed" });
  for (const text of [renderText(failed), renderMarkdown(failed)]) {
    expect(text).toMatch(/mandatory policy guard\/no-privileged\n +\| web is\n +\| privileged/);
  }
});
