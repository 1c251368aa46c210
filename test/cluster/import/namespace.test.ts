import * as fs from "node:fs";
import * as path from "node:path";
import { cluster, eventually, folderWith, Space, unique } from "../../support/cluster";
import { expectCleanAdoption, imported } from "../../support/import";
import { claim, configMap, cronJob, envOf, job, secret, service, web, widgets } from "../../support/manifests";
import { deployed } from "../../support/stack";
import { claimTemplate } from "../../support/volumes";

const list = (items) => ({ apiVersion: "v1", kind: "List", items });
const inSpace = (space, manifest) =>
  JSON.parse(JSON.stringify({ ...manifest, metadata: { ...manifest.metadata, namespace: space.name } }));
const stem = ({ kind, metadata }) => `${kind}-${metadata.name}`.toLowerCase();
const reasons = ({ leftOut }, reason) =>
  leftOut.filter((one) => one.reason === reason).map(({ kind, name, by }) => `${kind} ${name}${by ? `: ${by}` : ""}`);

async function applied(objects, flags = "") {
  const space = await Space.create();
  await eventually(async () => expect(await space.get(account("default"))).toBeDefined());
  await space.kubectl(`apply -f - ${flags}`.trim(), list(objects));
  return space;
}

const account = (name, fields = {}) => ({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name }, ...fields });
const object = (apiVersion, kind, name, fields) => ({ apiVersion, kind, metadata: { name }, ...fields });
const autoscaler = (name) =>
  object("autoscaling/v2", "HorizontalPodAutoscaler", name, {
    spec: {
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name },
      maxReplicas: 5,
      metrics: [
        { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 70 } } },
      ],
    },
  });
const named = (name, options = {}) => {
  const manifest = web({ name, ...options });
  const labels = { app: name };
  return {
    ...manifest,
    spec: {
      ...manifest.spec,
      selector: { matchLabels: labels },
      template: { ...manifest.spec.template, metadata: { labels } },
    },
  };
};

// No value here is a default, so an import has to give back exactly this.
const WRITTEN = [
  web({
    replicas: 2,
    metadata: { labels: { app: "web" }, annotations: { owner: "shop" } },
    env: [...envOf("ON=yes", "MODE=0644"), { name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }],
    container: {
      ports: [{ containerPort: 53 }, { containerPort: 53, protocol: "UDP" }],
      args: ["", "--", "1e3"],
      readinessProbe: { httpGet: { port: 80 }, periodSeconds: 5 },
      volumeMounts: [{ name: "scratch", mountPath: "/tmp" }],
    },
    pod: {
      serviceAccountName: "web",
      volumes: [
        { name: "scratch", emptyDir: {} },
        { name: "settings", configMap: { name: "settings" } },
      ],
    },
  }),
  named("db", {
    kind: "StatefulSet",
    spec: { serviceName: "db", volumeClaimTemplates: [claimTemplate("data", "1Gi")] },
  }),
  named("agent", { kind: "DaemonSet" }),
  service(),
  service({ clusterIP: "None" }, "db"),
  service({ type: "NodePort" }, "outside"),
  configMap("settings", { "app.conf": "a: 1\n\ttabbed \n", empty: "", number: "010", odd: "\u00e9\u0007" }),
  account("web"),
  {
    ...autoscaler("other"),
    spec: { ...autoscaler("other").spec, behavior: { scaleDown: { stabilizationWindowSeconds: 60 } } },
  },
  claim(),
  cronJob(),
  job({ spec: { parallelism: 2, completions: 1 } }),
  object("v1", "Pod", "bare", { spec: { containers: [{ name: "app", image: "nginx:1" }] } }),
  object("networking.k8s.io/v1", "NetworkPolicy", "open", {
    spec: { podSelector: {}, ingress: [{}, { from: [{ namespaceSelector: {} }] }], policyTypes: ["Ingress"] },
  }),
  object("policy/v1", "PodDisruptionBudget", "all", { spec: { selector: {}, maxUnavailable: 1 } }),
  object("rbac.authorization.k8s.io/v1", "RoleBinding", "view", {
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "view" },
    subjects: [{ kind: "ServiceAccount", name: "web", namespace: "elsewhere" }],
  }),
];

test.each(["", "--server-side"])(
  "gives back what was written, after kubectl apply %s, a restart and a scale",
  async (flags) => {
    const space = await applied(WRITTEN, flags);
    await space.kubectl("rollout restart deploy/web sts/db ds/agent");
    await space.kubectl("scale deploy/web --replicas=3");
    expect(await space.revision()).toBe(2);
    await space.kubectl("wait --for=condition=Complete job/task");

    const result = await imported(space);
    const expected = WRITTEN.map((manifest) => inSpace(space, manifest));
    expected[0].spec.replicas = 3;
    expect(result.manifests).toEqual(Object.fromEntries(expected.map((manifest) => [stem(manifest), manifest])));
    expect(result.args).toEqual({ files: expect.any(String), adopt: true });
    expect(reasons(result, "controller")).toEqual(
      expect.arrayContaining([
        "ServiceAccount default: Kubernetes",
        "ConfigMap kube-root-ca.crt: Kubernetes",
        "PersistentVolumeClaim data-db-0: StatefulSet db",
        expect.stringMatching(/^ReplicaSet web-.*: Deployment web$/),
      ]),
    );
    await expectCleanAdoption(result);
    expect(await space.revision()).toBe(2);
  },
);

test("keeps a port that a person chose, and what was written under another API version or as stringData", async () => {
  const space = await applied(
    [service({ type: "NodePort" }), secret("db", { password: "hunter2" }), web()],
    "--server-side",
  );
  const [{ nodePort }] = (await space.get(service())).spec.ports;
  await space.delete(service());
  await eventually(() =>
    space.create(service({ type: "NodePort", ports: [{ port: 80, nodePort }] }), "kubectl-create"),
  );
  const { scaleTargetRef, maxReplicas } = autoscaler("web").spec;
  const old = { spec: { scaleTargetRef, maxReplicas, targetCPUUtilizationPercentage: 70 } };
  await space.create(object("autoscaling/v1", "HorizontalPodAutoscaler", "web", old), "kubectl-autoscale");

  const result = await imported(space, { withSecrets: true });
  expect(result.manifests["service-web"].spec.ports).toEqual([{ port: 80, nodePort }]);
  expect(result.manifests["horizontalpodautoscaler-web"].spec).toEqual(autoscaler("web").spec);
  expect(result.manifests["secret-db"].data).toEqual({ password: btoa("hunter2") });
  expect(fs.statSync(path.join(result.args.files, "secret-db.yaml")).mode & 0o777).toBe(0o600);
  await expectCleanAdoption(result);
});

test("leaves the count to an autoscaler, also one that the selector leaves out", async () => {
  const space = await applied([web({ replicas: 2, metadata: { labels: { app: "web" } } }), autoscaler("web")]);
  const result = await imported(space, { selector: "app=web" });
  expect(result.manifests).toEqual({ "deployment-web": inSpace(space, web({ metadata: { labels: { app: "web" } } })) });
  await expectCleanAdoption(result);
});

test("leaves out the stamps of a controller that no rule knows, and ignores them in the program", async () => {
  const space = await applied([web()]);
  await space.stamp({ "mesh.example.com/id": "7" }, "mesh");
  await space.patch({ metadata: { labels: { "cost.example.com/centre": "a" } } }, "cost");
  await space.editContainer({ env: envOf("STAKATER_SETTINGS_CONFIGMAP=1") }, "Reloader");
  await space.kubectl("label deploy/web team=shop");
  await space.create({ ...account("robot"), metadata: { name: "robot", annotations: { role: "admin" } } }, "eksctl");
  const revision = await space.revision();

  const result = await imported(space);
  expect(result.manifests["deployment-web"]).toEqual(inSpace(space, web({ metadata: { labels: { team: "shop" } } })));
  expect(result.manifests["serviceaccount-robot"].metadata.annotations).toEqual({ role: "admin" });
  expect(result.args).toMatchObject({
    ignoreAnnotations: ["^mesh\\.example\\.com/id$"],
    ignoreLabels: ["^cost\\.example\\.com/centre$"],
  });
  const stack = await expectCleanAdoption(result);
  expect(await space.revision()).toBe(revision);
  await space.stamp({ "mesh.example.com/id": "8" }, "mesh");
  await stack.expectEmpty();
});

// The fields and the manager are those of a kubernetes_deployment_v1 of the provider 3.1.0.
test("keeps what Terraform spells out where it has a meaning, and says that Terraform must let go", async () => {
  const space = await Space.create();
  const securityContext = { runAsNonRoot: false, privileged: false, allowPrivilegeEscalation: true };
  const mount = { name: "scratch", mountPath: "/tmp" };
  const pod = { automountServiceAccountToken: true, volumes: [{ name: "scratch", emptyDir: {} }] };
  const made = web({
    container: { securityContext, volumeMounts: [{ ...mount, mountPropagation: "None" }] },
    pod: { ...pod, enableServiceLinks: true, shareProcessNamespace: false },
  });
  await space.create(made, "HashiCorp");
  await space.revision();

  const result = await imported(space);
  const expected = web({ container: { securityContext, volumeMounts: [mount] }, pod });
  expect(result.manifests).toEqual({ "deployment-web": inSpace(space, expected) });
  expect(result.objects).toMatchObject([{ deployer: "Terraform" }]);
  await expectCleanAdoption(result);
  expect(await space.revision()).toBe(1);
});

test("imports objects that a restore left without field managers", async () => {
  const written = [web({ replicas: 2 }), service(), job()];
  const space = await applied(written);
  await space.kubectl("wait --for=condition=Complete job/task");
  await space.kubectl("rollout status deploy/web");
  for (const manifest of written)
    await space.patch([{ op: "replace", path: "/metadata/managedFields", value: [{}] }], "someone", manifest);

  const result = await imported(space);
  expect(result.manifests).toEqual(Object.fromEntries(written.map((one) => [stem(one), inSpace(space, one)])));
  await expectCleanAdoption(result);
});

test("drops a custom resource's defaults, keeps its empty values, and names what it needs of the cluster", async () => {
  const group = unique();
  const properties = {
    size: { type: "integer", default: 1 },
    monitoring: { type: "object", properties: { port: { type: "integer", default: 90 } } },
    tags: { type: "array", items: { type: "string" } },
    users: {
      type: "array",
      items: { type: "object", properties: { name: { type: "string" }, admin: { type: "boolean", default: false } } },
    },
  };
  const { crd, widget } = widgets(group, { spec: { type: "object", properties } });
  await cluster.create(crd, false);
  const written = widget({ monitoring: {}, tags: [], users: [{ name: "a" }] }, { finalizers: ["example.com/cascade"] });
  const space = await applied([account("web"), claim({ storageClassName: "fast" })]);
  await eventually(() => space.create(written, "kubectl-create"));
  await space.patch(
    [{ op: "add", path: "/metadata/finalizers/-", value: "example.com/operator" }],
    "operator",
    written,
  );
  await space.create(
    object("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", space.name, {
      roleRef: { kind: "ClusterRole", name: "view" },
      subjects: [{ kind: "ServiceAccount", name: "web", namespace: space.name }],
    }),
  );

  const result = await eventually(async () => {
    const attempt = await imported(space);
    expect(attempt.manifests["widget-web"]).toEqual(inSpace(space, written));
    return attempt;
  }, 20);
  expect(reasons(result, "cluster-scoped").sort()).toEqual([
    `ClusterRole view: ServiceAccount ${space.name}/web`,
    `ClusterRoleBinding ${space.name}: ServiceAccount ${space.name}/web`,
    `CustomResourceDefinition widgets.${group}.example.com: Widget ${space.name}/web`,
    `Namespace ${space.name}`,
    `StorageClass fast: PersistentVolumeClaim ${space.name}/data`,
  ]);
  await expectCleanAdoption(result);
});

test("says what others manage, and takes it only by its name", async () => {
  const { space, stack } = await deployed([configMap("ours")]);
  await space.create(configMap("charted", {}, { annotations: { "meta.helm.sh/release-name": "cache" } }), "helm");
  await space.create(configMap("synced", { a: "b" }, { labels: { "kustomize.toolkit.fluxcd.io/name": "apps" } }));
  await space.create(job({ image: "crash:1", spec: { backoffLimit: 0 } }), "kubectl-create");
  await eventually(async () => expect((await space.get(job())).status.conditions.at(-1).type).toBe("Failed"));

  const result = await imported(space);
  expect(result.objects).toEqual([]);
  expect(fs.existsSync(result.args.files)).toBe(false);
  expect(reasons(result, "deployer")).toEqual(["ConfigMap charted: Helm (cache)", "ConfigMap synced: Flux (apps)"]);
  expect(reasons(result, "stack")).toEqual([`ConfigMap ours: ${stack.name}`]);
  expect(reasons(result, "would-run-again")).toEqual(["Job task"]);
  expect((await imported(space, { names: ["cm"] })).objects).toEqual([]);

  const byName = await imported(space, { names: ["cm/synced", "ours"] });
  expect(byName.objects).toMatchObject([{ name: "synced", deployer: "Flux (apps)" }]);
  await expectCleanAdoption(byName);
});

test("writes no Secret unless asked, and goes as far as the view role does", async () => {
  const space = await applied([web(), secret("db", { password: "hunter2" })]);
  const result = await imported(space);
  expect(Object.keys(result.manifests)).toEqual(["deployment-web"]);
  expect(reasons(result, "secret")).toEqual(["Secret db"]);
  expect(JSON.stringify(result)).not.toMatch(new RegExp(`hunter2|${btoa("hunter2")}`));

  const kubeconfig = await space.account("view");
  const viewed = await imported(space, { kubeconfig, withSecrets: true });
  expect(viewed.manifests["deployment-web"]).toEqual(result.manifests["deployment-web"]);
  expect(viewed.unread).toContainEqual({ kind: "Secret", because: "no permission to list them" });
  await expect(imported(space, { kubeconfig, names: ["secret/db"] })).rejects.toThrow("Secret objects cannot be read");
  await expect(imported({ name: "default" }, { kubeconfig })).rejects.toThrow("may list nothing");
});

test("overwrites no file, and gives each object a file of its own", async () => {
  const role = (name) => object("rbac.authorization.k8s.io/v1", "Role", name, {});
  const space = await applied([web(), role("app:Reader"), role("app:reader")]);
  const out = folderWith({ "deployment-web.yaml": "mine" });
  await expect(imported(space, { out })).rejects.toThrow(/Nothing was written, since .*deployment-web.yaml exists/);
  expect(fs.readdirSync(out)).toEqual(["deployment-web.yaml"]);
  expect(fs.readFileSync(path.join(out, "deployment-web.yaml"), "utf8")).toBe("mine");
  await expect(imported(space, { out: path.join(out, "deployment-web.yaml") })).rejects.toThrow("Check --out");

  expect(Object.keys((await imported(space, { out, names: ["roles"] })).manifests)).toEqual([
    "role-app-reader",
    "role-app-reader-2",
  ]);
});

test("names the cause of bad input", async () => {
  const space = await applied([web()]);
  await expect(imported({ name: unique() })).rejects.toThrow(/The namespace .* does not exist/);
  await expect(imported(space, { names: ["deploy/wbe"] })).rejects.toThrow(/Did you mean Deployment\/web/);
  await expect(imported(space, { selector: "a b c" })).rejects.toThrow("The selector is not valid");
});
