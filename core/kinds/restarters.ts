// The controllers that restart a workload when a ConfigMap or a Secret changes, and how a workload asks them to.
import { dig, equal, objectsIn } from "../model/json";
import type { Json } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument } from "../model/object";
import { referencesIn } from "./references";
import { reloadsFor, usesReloader, wasReloaded } from "./reloader";

/** A write that changes the data of a ConfigMap or a Secret. */
export interface DataChange {
  readonly object: KubeDocument;
  /** Absent if any key may change. */
  readonly keys?: readonly string[];
  /** It is a new object, which may take the place of another. */
  readonly isNew?: boolean;
  /** The resource from which an operator writes it. */
  readonly source?: KubeDocument;
}

interface Restarter {
  readonly name: string;
  readonly optsIn: (workload: KubeDocument) => boolean;
  /** For a workload that has opted in. */
  readonly watches: (workload: KubeDocument, change: DataChange) => boolean;
  /** It stamps the pod template as soon as a workload opts in, with an annotation whose key starts so. */
  readonly firstStamp?: string;
}

const isSetOn = (object: KubeDocument | undefined, key: string) => object?.metadata.annotations?.[key] === "true";
const isInApps = (workload: KubeDocument) => /^(Deployment|StatefulSet|DaemonSet)\.apps$/.test(groupKind(workload));
const templateAnnotationsOf = (workload: KubeDocument) => dig(workload, "spec", "template", "metadata", "annotations");

const namesIt = (workload: KubeDocument, { kind, metadata }: KubeDocument) =>
  workload.metadata.namespace === metadata.namespace &&
  referencesIn(workload).some((reference) => reference.kind === kind && reference.name === metadata.name);

const WAVE = "wave.pusher.com";

/** The keys that Wave hashes, for each place that names the object. Undefined stands for all of them. */
function keysHashedByWave(workload: KubeDocument, { kind, metadata }: KubeDocument): (Json[] | undefined)[] {
  const extras = workload.metadata.annotations?.[`${WAVE}/extra-${kind.toLowerCase()}s`]?.split(",") ?? [];
  const isLocal = workload.metadata.namespace === metadata.namespace;
  if (extras.includes(`${metadata.namespace}/${metadata.name}`) || (isLocal && extras.includes(metadata.name)))
    return [undefined];
  const source = kind === "Secret" ? "secret" : "configMap";
  const isIt = (reference: Json | undefined) =>
    isLocal && (dig(reference, "name") ?? dig(reference, "secretName")) === metadata.name;
  const podSpec = dig(workload, "spec", "template", "spec");
  const volumes = objectsIn(dig(podSpec, "volumes"));
  // It does not look at init containers, nor at the items of a volume that is not projected.
  const inContainers = (list: string) => objectsIn(dig(podSpec, "containers")).flatMap((one) => objectsIn(one[list]));
  const whole = [...volumes.map((one) => one[source]), ...inContainers("envFrom").map((one) => one[`${source}Ref`])];
  const projected = volumes.flatMap((one) => objectsIn(dig(one, "projected", "sources"))).map((one) => one[source]);
  const variables = inContainers("env").map((one) => dig(one, "valueFrom", `${source}KeyRef`));
  const keyOf = (holder: Json | undefined) => dig(holder, "key") ?? null;
  return [
    ...whole.filter(isIt).map(() => undefined),
    ...projected.filter(isIt).map((one) => (dig(one, "items") ? objectsIn(dig(one, "items")).map(keyOf) : undefined)),
    ...variables.filter(isIt).map((one) => [keyOf(one)]),
  ];
}

/** An operator that writes a Secret from a resource of this group, and then restarts those who use it. */
const secretOperator = (name: string, group: string, optIn: string, firstStamp: string): Restarter => ({
  name,
  firstStamp,
  optsIn: (workload) => isInApps(workload) && isSetOn(workload, optIn),
  watches: (workload, { object, source }) => !!source?.apiVersion.startsWith(`${group}/`) && namesIt(workload, object),
});

export const RELOADER = "Reloader";

const RESTARTERS: readonly Restarter[] = [
  // With its default flags, it ignores a create.
  {
    name: RELOADER,
    optsIn: usesReloader,
    watches: (workload, { object, isNew }) => !isNew && reloadsFor(workload, object),
  },
  {
    name: "Wave",
    firstStamp: `${WAVE}/config-hash`,
    optsIn: (workload) => isInApps(workload) && isSetOn(workload, `${WAVE}/update-on-config-change`),
    watches: (workload, { object, keys }) =>
      keysHashedByWave(workload, object).some((hashed) => !hashed || !keys || keys.some((key) => hashed.includes(key))),
  },
  secretOperator("Doppler", "secrets.doppler.com", "secrets.doppler.com/reload", "secrets.doppler.com/secretsupdate."),
  secretOperator(
    "Infisical",
    "secrets.infisical.com",
    "secrets.infisical.com/auto-reload",
    "secrets.infisical.com/managed-secret.",
  ),
];

/** These take the opt-in from the operator's own resource too. */
function askedBySource(workload: KubeDocument, { object, source }: DataChange): string | undefined {
  if (!source || workload.metadata.namespace !== object.metadata.namespace) return undefined;
  const isTarget = ({ kind, name }: { kind?: Json; name?: Json }) =>
    `${kind}`.replace(/^argo\./, "") === workload.kind && name === workload.metadata.name;
  if (objectsIn(dig(source, "spec", "rolloutRestartTargets")).some(isTarget)) return "Vault Secrets Operator";
  if (groupKind(source) !== "OnePasswordItem.onepassword.com" || !namesIt(workload, object)) return undefined;
  const key = "operator.1password.io/auto-restart";
  return isSetOn(workload.metadata.annotations?.[key] === undefined ? source : workload, key) ? "1Password" : undefined;
}

export const hasRestarter = (workload: KubeDocument) => RESTARTERS.some(({ optsIn }) => optsIn(workload));

/** The name of the controller that restarts this workload for this change, if one does. */
export function restarterOf(workload: KubeDocument, change: DataChange): string | undefined {
  const found = RESTARTERS.find(({ optsIn, watches }) => optsIn(workload) && watches(workload, change));
  return found?.name ?? askedBySource(workload, change);
}

/** The controller that is about to stamp this workload for the first time, since it opts in with this write. */
export function newRestarterOf(live: KubeDocument, next: KubeDocument): string | undefined {
  const keys = Object.keys(templateAnnotationsOf(live) ?? {});
  const isUnstamped = ({ firstStamp }: Restarter) => firstStamp && !keys.some((key) => key.startsWith(firstStamp));
  return RESTARTERS.find((one) => one.optsIn(next) && !one.optsIn(live) && isUnstamped(one))?.name;
}

export function wasRestarted(before: KubeDocument, now: KubeDocument): boolean {
  const hashOf = (workload: KubeDocument) => dig(templateAnnotationsOf(workload), `${WAVE}/config-hash`);
  return wasReloaded(before, now) || !equal(hashOf(before), hashOf(now));
}
