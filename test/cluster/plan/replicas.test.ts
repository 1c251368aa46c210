import { service, web } from "../../support/manifests";
import { createCustom } from "../../support/operator";
import { settledPods } from "../../support/pods";
import { deployed } from "../../support/stack";

test("replicas are left alone while an HPA targets the workload, and are drift without one", async () => {
  const { space, stack } = await deployed([web({ replicas: 2 })]);
  const spec = { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" }, maxReplicas: 40 };
  const autoscaler = await space.create({
    apiVersion: "autoscaling/v2",
    kind: "HorizontalPodAutoscaler",
    metadata: { name: "hpa" },
    spec,
  });
  await space.kubectl("scale deployment/web --replicas=30");
  await stack.expectEmpty();
  await space.delete(autoscaler);
  expect(await stack.converge()).toMatchObject([
    { rollout: false, changes: [{ path: "spec.replicas", before: 30, after: 2, cause: "drift" }] },
  ]);
});

const WEB = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
const KEDA = ["keda.sh/v1alpha1", "ScaledObject", "scaledobjects", { scaleTargetRef: { name: "web" } }];
const FLAGGER = ["flagger.app/v1beta1", "Canary", "canaries", { targetRef: WEB }];

test.each([
  KEDA,
  FLAGGER,
  ["argoproj.io/v1alpha1", "Rollout", "rollouts", { workloadRef: WEB }],
  ["example.com/v1", "NightScaler", "nightscalers", { scaleTargetRef: WEB }],
])("a count that a %s %s holds at 0 stays through a new image", async (...holder) => {
  const { space, stack } = await deployed([web({ replicas: 2 })], { onDrift: "fail" });
  await createCustom(space, ...holder);
  await space.kubectl("scale deployment/web --replicas=0");
  await stack.declare(web({ replicas: 2, image: "nginx:2" })).converge();
  expect((await space.get()).spec.replicas).toBe(0);
});

test("a scaler of another workload holds nothing, and a plan says when it may not look", async () => {
  const { space, stack } = await deployed([web({ replicas: 2 })]);
  await createCustom(space, ...KEDA.slice(0, 3), { scaleTargetRef: { name: "web", kind: "StatefulSet" } });
  await space.kubectl("scale deployment/web --replicas=0");
  const drift = { changes: [{ path: "spec.replicas", cause: "drift" }] };
  expect(await stack.preview()).toMatchObject([drift]);
  stack.config.kubeconfig = await space.account("view");
  expect(await stack.preview()).toMatchObject([
    { ...drift, notes: [expect.stringMatching(/no permission.*ScaledObject/)] },
  ]);
});

test("the selector of a Canary's Service is left to Flagger", async () => {
  const { space, stack } = await deployed([service(), service({}, "other")]);
  await createCustom(space, ...FLAGGER);
  const selector = { app: "web-primary" };
  for (const name of ["web", "other"]) await space.patch({ spec: { selector } }, "flagger", service({}, name));
  expect(await stack.declare(service({ ports: [{ port: 81 }] }), service({}, "other")).converge()).toMatchObject([
    { name: "web", kept: [{ path: "spec.selector.app", reason: "rule" }] },
    { name: "other", changes: [{ path: "spec.selector.app", cause: "drift" }] },
  ]);
  expect((await space.get(service())).spec.selector).toEqual(selector);
});

const hpa = (name = "hpa") => ({
  apiVersion: "autoscaling/v2",
  kind: "HorizontalPodAutoscaler",
  metadata: { name },
  spec: { scaleTargetRef: WEB, maxReplicas: 40 },
});

test("a scale to 0 switches an HPA off, and is reported", async () => {
  const notes = [expect.stringContaining("does nothing while this has 0 replicas")];
  const { space, stack } = await deployed([web({ replicas: 2 }), hpa()]);
  await space.kubectl("scale deployment/web --replicas=0");
  expect(await stack.converge()).toMatchObject([{ changes: [{ before: 0, after: 2, cause: "drift" }], notes }]);
  await stack.declare(web(), hpa()).up();
  await space.kubectl("scale deployment/web --replicas=0");
  expect(await stack.drift()).toMatchObject([{ kept: [{ path: "spec.replicas", reason: "undeclared" }], notes }]);
});

test.each([
  ["pruned", { app: [hpa()] }, {}, 2],
  ["removed with its resource", { scaling: [hpa()] }, {}, 2],
  ["renamed", { app: [hpa()] }, { app: [hpa("next")] }, 5],
])("after an HPA is %s, the next plan is empty", async (_how, before, after, replicas) => {
  const { space, stack } = await deployed([]);
  const declare = ({ app = [], scaling }) =>
    (stack.program = {
      app: { objects: [web({ replicas: 2 }), ...app] },
      ...(scaling && { scaling: { objects: scaling } }),
    });
  declare(before);
  await stack.up();
  await space.kubectl("scale deployment/web --replicas=5");
  declare(after);
  const changes = (await stack.confirmedUp()).flatMap((plan) => plan.changes);
  expect(changes).toMatchObject(replicas === 5 ? [] : [{ path: "spec.replicas", before: 5, after: 2 }]);
  expect((await space.get()).spec.replicas).toBe(replicas);
  await stack.expectEmpty();
});

test.each([
  ["pruned", { app: [hpa()] }],
  ["removed with its resource", { scaling: [hpa()] }],
])("when an HPA is %s, the workload is awaited as its own resource would", async (_how, { app = [], scaling }) => {
  const { space, stack } = await deployed([]);
  const own = (...objects) => ({ objects: [web({ replicas: 3 }), ...objects], wait: true });
  stack.program = { app: own(...app), ...(scaling && { scaling: { objects: scaling, wait: false } }) };
  await stack.up();
  await space.kubectl("scale deployment/web --replicas=1");
  await settledPods(space);
  stack.program = { app: own() };
  await stack.up();
  expect((await space.get()).status).toMatchObject({ availableReplicas: 3 });
});
