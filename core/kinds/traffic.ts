// What Argo Rollouts writes into the routes that a Rollout names, while it shifts traffic to a canary.
import { dig, objectsIn } from "../model/json";
import type { Json } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { Path } from "../model/path";

const ALB = "alb.ingress.kubernetes.io";

const listOf = (value: Json | undefined) => (Array.isArray(value) ? value : []);
const quoted = (name: Json | undefined) => JSON.stringify(`${name}`);
/** A Rollout names one object, or a list of them. */
const oneOrMany = (parent: Json | undefined, one: string, many: string) => [
  ...listOf(dig(parent, many)),
  ...[dig(parent, one)].filter((value) => value !== undefined),
];

/** Gives the field patterns, from the Rollout's `canary` and the name of the route. */
type Router = (canary: Json | undefined, isNamed: (name: Json | undefined) => boolean) => string[];

/** The routes that the steps `setHeaderRoute` and `setMirrorRoute` add. */
const addedRoutes = (canary: Json | undefined) =>
  objectsIn(dig(canary, "trafficRouting", "managedRoutes")).map(({ name }) => name);

const istio: Router = (canary, isNamed) =>
  oneOrMany(dig(canary, "trafficRouting", "istio"), "virtualService", "virtualServices")
    .filter((service) => isNamed(dig(service, "name")))
    .flatMap((service) => {
      const names = listOf(dig(service, "routes"));
      const routes = names.length > 0 ? names.map((name) => `http[name=${quoted(name)}]`) : ["http[*]"];
      return [
        ...[...routes, "tls[*]", "tcp[*]"].map((route) => `spec.${route}.route[*].weight`),
        ...addedRoutes(canary).map((name) => `spec.http[name=${quoted(name)}]`),
      ];
    });

const alb: Router = (canary, isNamed) => {
  const config = dig(canary, "trafficRouting", "alb");
  if (!oneOrMany(config, "ingress", "ingresses").some(isNamed)) return [];
  const prefix = dig(config, "annotationPrefix") ?? ALB;
  const service = dig(config, "rootService") ?? dig(canary, "stableService");
  return [
    ...[service, ...addedRoutes(canary)].map((name) => `metadata.annotations[${quoted(`${prefix}/actions.${name}`)}]`),
    ...addedRoutes(canary).flatMap((name) => [
      `metadata.annotations[${quoted(`${prefix}/conditions.${name}`)}]`,
      `spec.rules[*].http.paths[backend.service.name=${quoted(name)}]`,
    ]),
  ];
};

const gateway =
  (key: string): Router =>
  (canary, isNamed) => {
    const routes = oneOrMany(dig(canary, "trafficRouting", "plugins", "argoproj-labs/gatewayAPI"), key, `${key}s`);
    return routes.some((route) => isNamed(dig(route, "name") ?? route)) ? ["spec.rules[*].backendRefs[*].weight"] : [];
  };

const traefik: Router = (canary, isNamed) =>
  isNamed(dig(canary, "trafficRouting", "traefik", "weightedTraefikServiceName"))
    ? ["spec.weighted.services[*].weight"]
    : [];

const ROUTERS: Record<string, Router | undefined> = {
  "VirtualService.networking.istio.io": istio,
  "Ingress.networking.k8s.io": alb,
  "HTTPRoute.gateway.networking.k8s.io": gateway("httpRoute"),
  "GRPCRoute.gateway.networking.k8s.io": gateway("grpcRoute"),
  "TraefikService.traefik.io": traefik,
};

/** Whether it is worth looking for a Rollout, since someone else has written this value. */
export function mayRouteTraffic(object: KubeDocument, path: Path): boolean {
  if (!ROUTERS[groupKind(object)]) return false;
  return path[0] === "spec" || /\/(actions|conditions)\./.test(`${path[2]}`);
}

/** The patterns of the fields of `route` that this Rollout writes. Istio's may be named as `name.namespace`. */
export function trafficFieldsOf(rollout: KubeDocument, route: KubeDocument): string[] {
  const { name, namespace } = route.metadata;
  const isNamed = (given: Json | undefined) =>
    given === `${name}.${namespace}` || (given === name && rollout.metadata.namespace === namespace);
  return ROUTERS[groupKind(route)]?.(dig(rollout, "spec", "strategy", "canary"), isNamed) ?? [];
}
