// A stack on @pulumi/kubernetes, and what kubesteady should say about it. The interop test runs it on the real plugin, and
// `npm test` replays a recording of that run.
import * as path from "node:path";
import { configMap, web } from "./manifests";

export const RECORDING = path.join(__dirname, "../fixtures/pulumi-kubernetes.json");

export const RULES = [{ match: { kind: "Deployment" }, fields: ["spec.replicas"] }];

export const CHART = {
  "chart/Chart.yaml": "apiVersion: v2\nname: chart\nversion: 1.0.0",
  "chart/templates/a.yaml":
    "{ apiVersion: v1, kind: ConfigMap, metadata: { name: helm }, data: { a: v{{ .Values.a }} } }",
};

export const programAt = (version, namespace) => `
const k8s = require("@pulumi/kubernetes");
const { secret } = require("@pulumi/pulumi");
const version = ${version};
const metadata = (name, more) => ({ name, namespace: "${namespace}", ...more });
const deployment = (name, { annotations, labels, container, options }) =>
  new k8s.apps.v1.Deployment(name, {
    metadata: metadata(name, { labels, annotations: { "pulumi.com/skipAwait": "true", ...annotations } }),
    spec: {
      replicas: 1,
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { hostNetwork: false, containers: [{ name: "app", image: "nginx:1", ...container }] },
      },
    },
  }, options);

deployment("web", {
  annotations: { "pulumi.com/patchForce": "true" },
  container: { image: "nginx:" + version, resources: { requests: { cpu: "0.01" } } },
});
deployment("api", { container: { env: [{ name: "TOKEN", value: secret("hunter2-" + version) }] } });
deployment("steady", { labels: { version: "v" + version }, options: { ignoreChanges: ["spec.replicas"] } });
deployment("watcher", { annotations: { "configmap.reloader.stakater.com/reload": "settings" } });
new k8s.core.v1.ConfigMap("settings", { metadata: metadata("settings"), data: { mode: "v" + version } });
new k8s.core.v1.Secret("token", { metadata: metadata("token"), stringData: { same: "hunter2", next: "hunter2-" + version } });
new k8s.helm.v3.Release("release", { chart: "./chart", namespace: "${namespace}", values: { a: version }, skipAwait: true });
if (version === 1) {
  new k8s.core.v1.ConfigMap("old", { metadata: metadata("old"), data: { a: "1" } });
  new k8s.core.v1.ConfigMap("retained", { metadata: metadata("retained") }, { retainOnDelete: true });
} else {
  new k8s.core.v1.ConfigMapPatch("patch", { metadata: metadata("theirs"), data: { extra: "1" } });
  new k8s.rbac.v1.RoleBinding("admin", {
    metadata: metadata("admin"),
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "ServiceAccount", name: "default" }],
  });
}
`;

/** What people and controllers do after the first up. */
export async function meddle(space) {
  for (const name of ["web", "steady"]) await space.patch({ spec: { replicas: 2 } }, "scaler", web({ name }));
  await space.patch({ metadata: { labels: { team: "a" } } }, "kubectl-label");
  await space.editContainer({ image: "nginx:hotfix" });
  await space.create(configMap("theirs"));
  await space.delete(configMap("retained"));
  await space.revision();
}

const IMAGE = "spec.template.spec.containers[name=app].image";
const byName = ({ objects }) => Object.fromEntries(objects.map((plan) => [plan.name, plan]));

export function expectDrift(report) {
  const { web, retained, ...rest } = byName(report);
  expect(web).toMatchObject({
    changes: [
      { path: IMAGE, before: "nginx:hotfix", after: "nginx:1", manager: "kubectl-edit", time: expect.any(String) },
    ],
    kept: [{ path: "metadata.labels.team", reason: "undeclared", manager: "kubectl-label" }],
  });
  expect([retained.missing, rest]).toEqual([true, {}]);
  expect(report.other).toMatchObject([{ urn: expect.stringMatching(/::release$/), opaque: expect.any(String) }]);
}

export function expectPreview(report) {
  const plans = byName(report);
  const changes = (name) => plans[name].changes.map(({ path, before, after }) => [path, before, after]).sort();
  expect(Object.fromEntries(report.objects.map(({ name, action, rollout }) => [name, [action, rollout]]))).toEqual({
    web: ["update", true],
    api: ["update", true],
    steady: ["update", false],
    watcher: ["none", "unknown"],
    settings: ["replace", false],
    token: ["replace", false],
    old: ["delete", false],
    retained: ["none", false],
    theirs: ["update", false],
    admin: ["create", false],
  });
  expect(changes("web")).toEqual([
    ["spec.replicas", 2, 1],
    [IMAGE, "nginx:hotfix", "nginx:2"],
  ]);
  expect(plans.web.notes).toEqual([
    expect.stringMatching(/^spec.replicas was set by scaler.*rules\[0\].*will undo it/),
  ]);
  expect([changes("steady"), plans.steady.notes]).toEqual([[["metadata.labels.version", "v1", "v2"]], undefined]);
  expect(changes("api")).toEqual([[expect.stringContaining("env[name=TOKEN]"), "[secret]", "[secret]"]]);
  expect(changes("token")).toEqual([[expect.stringMatching(/^data/), "[secret]", "[secret]"]]);
  expect([changes("theirs"), plans.theirs.patch]).toEqual([[["data.extra", undefined, "1"]], true]);
  expect(plans.admin.manifest.roleRef.name).toBe("cluster-admin");
  expect(JSON.stringify(report)).not.toMatch(/hunter2|aHVudGVyM/);
}
