// What a Service has, or asks for, that no other can have at the same time.
import { dig, objectsIn } from "../model/json";
import type { Json } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument, Type } from "../model/object";

export const isService = (type: Type) => groupKind(type) === "Service";

const port = (number: Json | undefined) => `node port ${number}`;
const address = (text: Json | undefined) => `cluster IP ${text}`;

/** Such as `node port 30080`. None for any other kind. */
export function allocationsOf(object: KubeDocument): string[] {
  const spec = isService(object) ? object.spec : undefined;
  const ports = [...objectsIn(dig(spec, "ports")).map(({ nodePort }) => nodePort), dig(spec, "healthCheckNodePort")];
  const addresses = [dig(spec, "clusterIP"), dig(spec, "clusterIPs")].flat().filter((one) => one && one !== "None");
  return [...ports.filter(Boolean).map(port), ...addresses.map(address)];
}

/** The Service without what these others have. */
export function withoutAllocations(service: KubeDocument, holders: readonly KubeDocument[]): KubeDocument {
  const { spec } = service;
  const held = new Set(holders.flatMap(allocationsOf));
  const unlessHeld = (number: Json | undefined) => (held.has(port(number)) ? undefined : number);
  const addresses = [dig(spec, "clusterIP"), dig(spec, "clusterIPs")].flat();
  return {
    ...service,
    spec: {
      ...(spec as object),
      ports: objectsIn(dig(spec, "ports")).map((item) => ({ ...item, nodePort: unlessHeld(item.nodePort) })),
      healthCheckNodePort: unlessHeld(dig(spec, "healthCheckNodePort")),
      ...(addresses.some((one) => held.has(address(one))) && { clusterIP: undefined, clusterIPs: undefined }),
    },
  };
}

/** The server keeps a cluster IP that is left out, so it would never say that this needs a new Service. */
export function leavesHeadless(live: KubeDocument, next: KubeDocument): boolean {
  const wasHeadless = isService(live) && dig(live, "spec", "clusterIP") === "None";
  return wasHeadless && dig(next, "spec", "type") !== "ExternalName" && dig(next, "spec", "clusterIP") === undefined;
}
