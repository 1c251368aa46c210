import { eventually, unique } from "../../support/cluster";
import { envOf, secret, web } from "../../support/manifests";
import { deployed, paths, RESTARTED_AT } from "../../support/stack";

test.each([[undefined], [[]], [envOf("A=1")]])("Reloader's env entry is kept, silently, beside %j", async (env) => {
  const { space, stack } = await deployed([web({ env })]);
  await space.editContainer({ env: envOf("STAKATER_X_CONFIGMAP=abc") }, "Reloader");
  const before = await space.template();
  await stack.expectEmpty();
  expect(await stack.declare(web({ env, replicas: 2 })).converge()).toMatchObject([{ rollout: false }]);
  expect(await space.template()).toEqual(before);
  await stack.declare(web({ replicas: 2 })).converge();
  expect((await space.container()).env).toEqual(envOf("STAKATER_X_CONFIGMAP=abc"));
});

test("builtinRules: false reports a restart, and still does not fight Kubernetes", async () => {
  const { space, stack } = await deployed([web()], { builtinRules: false, undeclared: "remove" });
  await space.stamp({ [RESTARTED_AT]: "now" });
  await space.revision();
  const [{ changes }] = await stack.converge();
  expect(paths(changes)).toEqual([`spec.template.metadata.annotations["${RESTARTED_AT}"]`]);
});

test("fields that Kubernetes' controllers fill in cause no diff and no noise", async () => {
  const name = unique();
  const role = (fields) => ({ apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", ...fields });
  const aggregate = (labels) =>
    role({
      metadata: { name, labels },
      aggregationRule: { clusterRoleSelectors: [{ matchLabels: { [name]: "true" } }] },
      rules: [],
    });
  const token = {
    ...secret("token", undefined, { annotations: { "kubernetes.io/service-account.name": "default" } }),
    type: "kubernetes.io/service-account-token",
  };
  const storage = { accessModes: ["ReadWriteOnce"], storageClassName: name };
  const pvc = {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name },
    spec: { ...storage, volumeName: "", resources: { requests: { storage: "1Gi" } } },
  };
  const rest = [
    role({
      metadata: { name: `${name}-part`, labels: { [name]: "true" } },
      rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }],
    }),
    {
      apiVersion: "v1",
      kind: "PersistentVolume",
      metadata: { name },
      spec: { ...storage, capacity: { storage: "1Gi" }, hostPath: { path: "/data" } },
    },
    pvc,
    token,
  ];
  const { space, stack } = await deployed([], { undeclared: "remove" });
  await eventually(async () =>
    expect(await space.get({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default" } })).toBeDefined(),
  );
  await stack.declare(aggregate({}), ...rest).up();
  await eventually(async () => {
    expect((await space.get(aggregate({}))).rules).toHaveLength(1);
    expect((await space.get(pvc)).spec.volumeName).toBe(name);
    expect((await space.get(token)).data.token).toBeDefined();
  });
  await stack.expectEmpty();
  expect(await stack.drift()).toEqual([]);
  const plans = await stack
    .declare(
      aggregate({ a: "1" }),
      ...rest.map((item) => ({ ...item, metadata: { ...item.metadata, labels: { ...item.metadata.labels, a: "1" } } })),
    )
    .converge();
  expect(plans.flatMap(({ changes }) => paths(changes))).toEqual(Array(5).fill("metadata.labels.a"));
});

test("an injected caBundle is kept", async () => {
  const name = unique();
  const hook = (timeoutSeconds) => ({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "ValidatingWebhookConfiguration",
    metadata: { name },
    webhooks: [
      {
        name: "a.example.com",
        timeoutSeconds,
        sideEffects: "None",
        admissionReviewVersions: ["v1"],
        clientConfig: { caBundle: "Cg==", service: { name: "none", namespace: "none" } },
      },
    ],
  });
  const { space, stack } = await deployed([hook(5)]);
  await space.patch(
    { webhooks: [{ name: "a.example.com", clientConfig: { caBundle: "YWJj" } }] },
    "cainjector",
    hook(5),
  );
  await stack.declare(hook(6)).converge();
  expect((await space.get(hook(6))).webhooks[0].clientConfig.caBundle).toBe("YWJj");
});
