import { renderText } from "../../../core/report";
import { eventually, unique } from "../../support/cluster";
import { configMap, secret, web, widgets } from "../../support/manifests";
import { installWidgets } from "../../support/operator";
import { report } from "../../support/reports";
import { APP, deployed, paths } from "../../support/stack";

test("an operator's spelling of a duration or a quantity is no drift, and another value is", async () => {
  const { crd, widget } = widgets(unique());
  const declared = widget({
    retention: "240h",
    storage: { size: "2048Mi" },
    steps: [{ pause: "90s" }],
    version: "1.10",
  });
  const { space, stack } = await deployed([crd, declared]);
  const write = (spec) => space.patch({ spec }, "operator", declared);
  const { metadata } = await write({ retention: "240h0m0s", storage: { size: "2Gi" }, steps: [{ pause: "1m30s" }] });
  expect(await stack.drift()).toEqual([]);
  await stack.expectEmpty();
  await stack.up();
  expect((await space.get(declared)).metadata.resourceVersion).toBe(metadata.resourceVersion);

  const edited = widget({ ...declared.spec, extra: 1 });
  expect(paths((await stack.declare(crd, edited).converge())[0].changes)).toEqual(["spec.extra"]);
  await write({ retention: "241h0m0s", version: "1.1" });
  expect(paths((await stack.drift())[0].changes)).toEqual(["spec.retention", "spec.version"]);
  await stack.converge();
  await write({ retention: "240h0m0s" });
  const [{ changes }] = await stack.declare(crd, widget({ ...edited.spec, retention: "48h" })).converge();
  expect(changes).toMatchObject([{ path: "spec.retention", cause: "program" }]);
});

test("istiod may make its webhook fail closed, and anyone else's change of that is drift", async () => {
  const hook = (failurePolicy) => ({ name: "validation.example.com", failurePolicy });
  const webhook = {
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "ValidatingWebhookConfiguration",
    metadata: { name: unique() },
    webhooks: [
      {
        ...hook("Ignore"),
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        clientConfig: { url: "https://127.0.0.1:1" },
      },
    ],
  };
  const { space, stack } = await deployed([webhook]);
  await space.patch({ webhooks: [hook("Fail")] }, "pilot-discovery", webhook);
  await stack.expectEmpty();
  await space.patch({ webhooks: [hook("Ignore")] }, "kubectl-edit", webhook);
  await space.patch({ webhooks: [hook("Fail")] }, "kubectl-edit", webhook);
  expect(await stack.drift()).toMatchObject([{ changes: [{ cause: "drift", manager: "kubectl-edit" }] }]);
  await stack.destroy();
});

test("a field that a controller rewrote comes with a rule that leaves it to that controller", async () => {
  const { space, stack } = await deployed([web()]);
  await space.editContainer({ image: "nginx:hand" }, "kubectl-set");
  expect((await stack.drift())[0].changes[0].suggestion).toBeUndefined();
  await space.editContainer({ image: "nginx:2" }, "image-updater");
  const { rule } = (await stack.drift())[0].changes[0].suggestion;
  expect(rule).toMatchObject({ fields: [`${APP}.image`], managers: ["image-updater"] });
  stack.config.rules = [rule];
  expect(await stack.drift()).toEqual([]);
});

test("drift in a declared key says why a pattern did not apply, and gives the rule that would", async () => {
  const key = "mesh.example.com/mode";
  const { space, stack } = await deployed([web({ annotations: { [key]: "a" } })], { ignoreAnnotations: ["^mesh"] });
  await space.stamp({ [key]: "b" }, "kubectl-edit");
  const plans = await stack.drift();
  expect(renderText(report(plans, { command: "drift" }))).toMatch(
    /the program declares it, so this does not apply: ignoreAnnotations: \^mesh\n.*kubesteady:rules: \[\{annotations/,
  );
  stack.config.rules = [plans[0].changes[0].suggestion.rule];
  await stack.expectEmpty();
});

test("a deleted CRD and its resource are missing, beside the other drift and with no word of dry runs", async () => {
  const { crd, widget } = widgets(unique());
  const { space, stack } = await deployed([crd, widget({ a: 1 }), configMap("c")]);
  await space.patch({ data: { key: "edited" } }, "kubectl-edit", configMap("c"));
  await space.delete(crd);
  await eventually(async () => expect(await space.get(crd)).toBeUndefined());
  const plans = await stack.drift();
  expect(plans.map(({ kind, missing, unverified }) => [kind, missing, unverified]).sort()).toEqual([
    ["ConfigMap", undefined, undefined],
    ["CustomResourceDefinition", true, undefined],
    ["Widget", true, undefined],
  ]);
});

test("an autoscaler that moves to another API version and another metric ends with an empty plan", async () => {
  const autoscaler = (version, spec) => ({
    apiVersion: `autoscaling/${version}`,
    kind: "HorizontalPodAutoscaler",
    metadata: { name: "web" },
    spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" }, maxReplicas: 3, ...spec },
  });
  const metric = (averageValue) => ({
    type: "Object",
    object: {
      describedObject: { apiVersion: "v1", kind: "Service", name: "web" },
      metric: { name: "requests" },
      target: { type: "AverageValue", averageValue },
    },
  });
  const { space, stack } = await deployed([autoscaler("v1", { targetCPUUtilizationPercentage: 50 })]);
  for (const value of ["10", "20"]) {
    const next = autoscaler("v2", { metrics: [metric(value)] });
    await stack.declare(next).converge();
    expect((await space.get(next)).spec.metrics).toEqual([metric(value)]);
  }
});

test("the plan names the workloads that keep a changed value until they restart", async () => {
  const mounted = (subPath) => ({
    container: { volumeMounts: [{ name: "v", mountPath: "/etc/app", subPath }] },
    pod: { volumes: [{ name: "v", configMap: { name: "c" } }] },
  });
  const fromKey = (key) => ({ env: [{ name: "A", valueFrom: { secretKeyRef: { name: "s", key } } }] });
  const version = (value, image = "nginx:1") => [
    configMap("c", { key: value }),
    secret("s", { a: value, b: "same" }),
    web({ image, container: { envFrom: [{ configMapRef: { name: "c" } }] } }),
    web({ name: "file", ...mounted("key") }),
    web({ name: "folder", ...mounted(undefined) }),
    web({ name: "a", ...fromKey("a") }),
    web({ name: "b", ...fromKey("b") }),
  ];
  const { space, stack } = await deployed(version("1"));
  const readers = (plans) =>
    plans.flatMap(({ keepOldValues = [] }) => keepOldValues.map((name) => name.split("/")[1])).sort();
  const plans = await stack.declare(...version("2")).preview();
  expect(readers(plans)).toEqual(["a", "file", "web"]);
  const text = renderText(report(plans));
  expect(text).toContain(`(no rollout; Deployment ${space.name}/a keeps the old values until it restarts)`);
  expect(text).toMatch(/3 workloads keep the old values until they restart\.\n.*No restarts/);
  expect(readers(await stack.declare(...version("2", "nginx:2")).preview())).toEqual(["a", "file"]);
});

test("a DaemonSet's own count of its templates is no drift", async () => {
  const { space, stack } = await deployed([web({ kind: "DaemonSet" })]);
  await space.kubectl("set image daemonset/web app=nginx:hot");
  for (const [{ changes }] of [await stack.drift(), await stack.converge()])
    expect(changes).toMatchObject([{ before: "nginx:hot" }]);
  expect(stack.said.filter((line) => line.includes("warning"))).toEqual([]);
});

test("a number that an operator writes back as text is no drift, and another version is", async () => {
  const { space, stack } = await deployed([]);
  const { widget } = await installWidgets(space);
  await stack.declare(widget({ cpu: 2, share: "0.5", version: 1.1, chart: "1.10" })).up();
  await space.patch({ spec: { cpu: "2", share: 0.5, version: "1.10", chart: 1.1 } }, "operator", widget({}));
  expect((await stack.drift())[0].changes.map(({ path }) => path).sort()).toEqual(["spec.chart", "spec.version"]);
});
