// Fields that Argo Rollouts and GKE write into routes. Their controllers are played by the test.
import { Space } from "../../support/cluster";
import { createCustom, defineKind } from "../../support/operator";
import { deployed, paths } from "../../support/stack";

const ISTIO = "networking.istio.io/v1";
const custom = (apiVersion, kind, spec) => ({ apiVersion, kind, metadata: { name: "web" }, spec });
const route = (name, stable, more = {}) => ({
  name,
  route: [stable, 100 - stable].map((weight, index) => ({
    destination: { host: ["stable", "canary"][index] },
    weight,
  })),
  ...more,
});
const virtualService = (...http) => custom(ISTIO, "VirtualService", { hosts: ["web"], http });
const rollout = (space, trafficRouting) =>
  createCustom(space, "argoproj.io/v1alpha1", "Rollout", "rollouts", {
    strategy: { canary: { stableService: "stable", trafficRouting } },
  });
const write = (space, object, manager = "rollouts-controller") =>
  space.patch([{ op: "replace", path: "/spec", value: object.spec }], manager, object);

beforeAll(async () => {
  await defineKind(ISTIO, "VirtualService", "virtualservices");
  await defineKind(ISTIO, "DestinationRule", "destinationrules");
});

test("a canary's weights and header route outlive an edit, and other routes are still the program's", async () => {
  const { space, stack } = await deployed([virtualService(route("primary", 100), route("other", 100))]);
  const shifted = [route("by-header", 0), route("primary", 80)];
  await write(space, virtualService(...shifted, route("other", 50)));
  expect(paths((await stack.drift())[0].changes)).toContain("spec.http[name=primary].route[0].weight");

  const istio = { virtualService: { name: "web", routes: ["primary"] } };
  await rollout(space, { istio, managedRoutes: [{ name: "by-header" }] });
  await stack.declare(virtualService(route("primary", 100, { timeout: "5s" }), route("other", 100))).converge();
  expect((await space.get(virtualService())).spec.http).toEqual([
    shifted[0],
    { ...shifted[1], timeout: "5s" },
    route("other", 100),
  ]);
  expect(await stack.drift()).toEqual([]);
});

test("a Rollout may name a VirtualService from another namespace", async () => {
  const { space, stack } = await deployed([virtualService(route("primary", 100))]);
  await rollout(await Space.create(), { istio: { virtualServices: [{ name: `web.${space.name}` }] } });
  await write(space, virtualService(route("primary", 80)));
  await stack.expectEmpty();
});

test("without permission to list Rollouts, the field manager decides", async () => {
  const { space, stack } = await deployed([virtualService(route("primary", 100))]);
  await rollout(space, {});
  const readable = { apiGroups: ["", "networking.istio.io"], resources: ["*"], verbs: ["get", "list"] };
  stack.config.kubeconfig = await space.account([readable]);
  await write(space, virtualService(route("primary", 80)));
  expect(await stack.drift()).toEqual([]);
  await write(space, virtualService(route("primary", 70)), "kubectl-edit");
  expect(await stack.drift()).toHaveLength(1);
});

test("the hashes in a DestinationRule's subsets stay", async () => {
  const rule = (labels, host = "web") =>
    custom(ISTIO, "DestinationRule", { host, subsets: [{ name: "canary", labels: { app: "web", ...labels } }] });
  const { space, stack } = await deployed([rule()]);
  const hash = { "rollouts-pod-template-hash": "abc" };
  await write(space, rule(hash));
  expect(await stack.drift()).toEqual([]);
  await stack.declare(rule({}, "other")).converge();
  expect((await space.get(rule())).spec).toEqual(rule(hash, "other").spec);
});

describe("an Ingress", () => {
  const ingress = (annotations) => ({
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: { name: "web", annotations },
    spec: { rules: [{ host: "example.com" }] },
  });
  const ACTION = "alb.ingress.kubernetes.io/actions.";
  const CERT = "ingress.gcp.kubernetes.io/pre-shared-cert";
  const annotate = (space, annotations) => space.patch({ metadata: { annotations } }, "controller", ingress());
  const reported = async (stack) =>
    (await stack.drift()).flatMap(({ changes, kept }) => paths([...changes, ...kept.filter(({ rule }) => !rule)]));

  test.each([{}, { [`${ACTION}stable`]: "100" }])(
    "keeps the action of a Rollout's service, given %j",
    async (declared) => {
      const { space, stack } = await deployed([ingress(declared)]);
      await rollout(space, { alb: { ingress: "web" } });
      await annotate(space, { [`${ACTION}stable`]: "80/20", [`${ACTION}other`]: "x" });
      expect(await reported(stack)).toEqual([`metadata.annotations["${ACTION}other"]`]);
    },
  );

  test.each([
    [{ "networking.gke.io/managed-certificates": "web" }, 0],
    [{ "networking.gke.io/managed-certificates": "web", [CERT]: "own" }, 0],
    [{ [CERT]: "own" }, 1],
  ])("with %j has %d findings about its pre-shared certificates", async (declared, count) => {
    const { space, stack } = await deployed([ingress(declared)]);
    await annotate(space, { [CERT]: "mcrt-1" });
    expect(await reported(stack)).toHaveLength(count);
  });
});
