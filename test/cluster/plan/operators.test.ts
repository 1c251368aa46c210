// The tests play Argo Rollouts, cert-manager and KEDA. test/interop runs the real ones.
import { podTemplate, web } from "../../support/manifests";
import { createCustom, defineKind } from "../../support/operator";
import { deployed, paths } from "../../support/stack";

const rollouts = (plans) => plans.filter((plan) => plan.rollout).map((plan) => [plan.rollout, plan.rolloutReason]);

test("a Deployment without pods is awaited until the Rollout that runs its template is done", async () => {
  const { space, stack } = await deployed([web({ replicas: 0 })], { wait: true, timeout: 1 });
  const workloadRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
  const rollout = await createCustom(space, "argoproj.io/v1alpha1", "Rollout", "rollouts", { workloadRef });
  const report = (workloadObservedGeneration, phase, message = undefined) => {
    const value = { observedGeneration: "1", workloadObservedGeneration, phase, message };
    return space.patch([{ op: "add", path: "/status", value }], "rollouts-controller", rollout, "/status");
  };
  await report("1", "Healthy");
  await expect(stack.declare(web({ replicas: 0, image: "nginx:2" })).up()).rejects.toThrow(
    `not ready after 1 s: Rollout ${space.name}/holder runs its pod template: its controller has not seen the change yet`,
  );
  stack.config.timeout = 60;
  const generation = `${(await space.get()).metadata.generation}`;
  await report(generation, "Degraded", 'ProgressDeadlineExceeded: ReplicaSet "web-5c7d9f" has timed out progressing.');
  await expect(stack.up()).rejects.toThrow(/failed: Rollout \S+ runs its pod template: .*ProgressDeadlineExceeded/);
  await report(generation, "Healthy");
  await stack.up();
  await stack.expectEmpty();
});

test("a Rollout that its controller wrote back without empty values, and that was restarted, has no drift", async () => {
  await defineKind("argoproj.io/v1alpha1", "Rollout", "rollouts");
  const rollout = (spec, metadata = {}) => ({
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Rollout",
    metadata: { name: "web", ...metadata },
    spec,
  });
  const template = podTemplate({
    container: { args: [], env: [{ name: "EMPTY", value: "" }] },
    pod: { hostNetwork: false, nodeSelector: {}, automountServiceAccountToken: false },
  });
  const declared = { paused: false, minReadySeconds: 0, template };
  const { space, stack } = await deployed([rollout(declared)]);
  const writeBack = (pod) => {
    const value = { restartAt: "2026-01-01T00:00:00Z", template: podTemplate({ env: [{ name: "EMPTY" }], pod }) };
    return space.patch([{ op: "replace", path: "/spec", value }], "rollouts-controller", rollout({}));
  };
  const { spec } = await writeBack({ automountServiceAccountToken: false });
  await stack.expectEmpty();
  expect(rollouts(await stack.declare(rollout(declared, { labels: { team: "shop" } })).converge())).toEqual([]);
  expect((await space.get(rollout({}))).spec).toEqual(spec);

  // This one defaults to true, so the controller keeps it, and its loss is drift.
  await writeBack({});
  const [{ changes }] = await stack.preview();
  expect(paths(changes)).toEqual(["spec.template.spec.automountServiceAccountToken"]);
});

test("a certificate in a declared Secret is no drift and survives an update, unless someone else wrote it", async () => {
  const secret = (data, metadata = {}) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "tls", ...metadata },
    type: "kubernetes.io/tls",
    data,
  });
  const empty = { "tls.crt": "", "tls.key": "" };
  const { space, stack } = await deployed([secret(empty)]);
  const data = { "ca.crt": btoa("authority"), "tls.crt": btoa("certificate"), "tls.key": btoa("private key") };
  const annotations = { "cert-manager.io/alt-names": "a.example.com", "cert-manager.io/ip-sans": "" };
  const labels = { "controller.cert-manager.io/fao": "true" };
  await space.apply(secret(data, { annotations, labels }), "cert-manager-certificates-issuing");
  await stack.expectEmpty();
  await stack.declare(secret(empty, { labels: { team: "shop" } })).converge();
  expect(await space.get(secret())).toMatchObject({ data, metadata: { annotations, labels } });

  await space.patch({ data: { "tls.crt": btoa("by hand") } }, "kubectl-edit", secret());
  expect(await stack.preview()).toMatchObject([{ changes: [{ path: 'data["tls.crt"]', cause: "drift" }] }]);
});

test("a changed Certificate may restart what Reloader watches its Secret for", async () => {
  await defineKind("cert-manager.io/v1", "Certificate", "certificates");
  const certificate = (secretName, host, labels = {}) => ({
    apiVersion: "cert-manager.io/v1",
    kind: "Certificate",
    metadata: { name: secretName, labels },
    spec: { secretName, dnsNames: [host] },
  });
  const objects = (...args) => [certificate("watched", ...args), certificate("other", ...args)];
  const { space, stack } = await deployed(objects("a.example.com"));
  await space.create(web({ metadata: { annotations: { "secret.reloader.stakater.com/reload": "watched" } } }));
  expect(rollouts(await stack.declare(...objects("a.example.com", { team: "shop" })).preview())).toEqual([]);
  expect(rollouts(await stack.declare(...objects("b.example.com")).converge())).toEqual([
    ["unknown", `Reloader restarts Deployment ${space.name}/web if cert-manager issues it again`],
  ]);
});

test("any change of a ScaledJob's spec may end its Jobs, unless its rollout is gradual", async () => {
  await defineKind("keda.sh/v1alpha1", "ScaledJob", "scaledjobs");
  const scaledJob = (spec) => ({ apiVersion: "keda.sh/v1alpha1", kind: "ScaledJob", metadata: { name: "web" }, spec });
  const { stack } = await deployed([scaledJob({ pollingInterval: 1 })]);
  const predicted = async (spec) => rollouts(await stack.declare(scaledJob({ pollingInterval: 2, ...spec })).preview());
  expect(await predicted({})).toEqual([["unknown", expect.stringContaining("KEDA deletes the Jobs")]]);
  expect(await predicted({ rollout: { strategy: "gradual" } })).toEqual([]);
  expect(await predicted({ rolloutStrategy: "gradual" })).toEqual([]);
});
