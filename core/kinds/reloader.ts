// Stakater's Reloader restarts a workload when the data of a ConfigMap or Secret that it watches changes.
// This follows its source, with its default flags and annotation names.
import { RE2JS } from "re2js";
import { dig, equal, isObject, objectsIn } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument, Type } from "../model/object";
import { parseDuration } from "./duration";
import { RELOADER_ANNOTATION, RELOADER_ENV_PREFIX } from "./stamps";

const DOMAIN = "reloader.stakater.com";
const PAUSE_PERIOD = `deployment.${DOMAIN}/pause-period`;
const PAUSED_AT = `deployment.${DOMAIN}/paused-at`;

export const RELOADED_TYPES: readonly Type[] = [
  { apiVersion: "apps/v1", kind: "Deployment" },
  { apiVersion: "apps/v1", kind: "StatefulSet" },
  { apiVersion: "apps/v1", kind: "DaemonSet" },
  { apiVersion: "batch/v1", kind: "Job" },
  { apiVersion: "batch/v1", kind: "CronJob" },
  { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout" },
];

function podTemplateOf(workload: KubeDocument): Json | undefined {
  return dig(workload.kind === "CronJob" ? dig(workload, "spec", "jobTemplate") : workload, "spec", "template");
}

function templateAnnotationsOf(workload: KubeDocument): JsonObject {
  const annotations = dig(podTemplateOf(workload), "metadata", "annotations");
  return isObject(annotations) ? annotations : {};
}

export function usesReloader(workload: KubeDocument): boolean {
  if (!RELOADED_TYPES.some((type) => groupKind(type) === groupKind(workload))) return false;
  const annotations = { ...templateAnnotationsOf(workload), ...workload.metadata.annotations };
  return Object.keys(annotations).some((key) => key.includes(`${DOMAIN}/`));
}

/** How long Reloader holds a Deployment's rollout back. `seconds` is NaN if Go cannot parse the period. */
export function pausePeriodOf(workload: KubeDocument): { text: string; seconds: number } | undefined {
  const text = workload.metadata.annotations?.[PAUSE_PERIOD];
  if (text === undefined || workload.kind !== "Deployment") return undefined;
  return { text, seconds: (parseDuration(text) ?? NaN) / 1e9 };
}

/** Reloader resumes such a Deployment itself, so a change of its template does roll. */
export function isPausedByReloader(workload: KubeDocument): boolean {
  return dig(workload, "spec", "paused") === true && Boolean(workload.metadata.annotations?.[PAUSED_AT]);
}

/** What Reloader writes to restart a workload, under any of its strategies. It creates a Job anew. */
function reloadMarksOf(workload: KubeDocument): Json {
  const variables = objectsIn(dig(podTemplateOf(workload), "spec", "containers")).flatMap(({ env }) => objectsIn(env));
  return {
    uid: workload.metadata.uid,
    variables: variables.filter(({ name }) => `${name}`.startsWith(RELOADER_ENV_PREFIX)),
    annotation: templateAnnotationsOf(workload)[RELOADER_ANNOTATION],
    restartAt: dig(workload, "spec", "restartAt"),
  };
}

export const wasReloaded = (before: KubeDocument, now: KubeDocument) =>
  !equal(reloadMarksOf(before), reloadMarksOf(now));

const entriesOf = (list: Json | undefined) =>
  typeof list === "string" ? list.split(",").map((one) => one.trim()) : [];

function matchesName(pattern: string, name: string): boolean {
  try {
    // No group around the pattern, as in Reloader: `a|b` matches what starts with a or ends with b.
    return RE2JS.compile(`^${pattern}$`).matcher(name).find();
  } catch {
    return false;
  }
}

/** By environment, or by a volume that some container mounts. Pull secrets and CSI secrets do not count. */
function consumes(podSpec: Json | undefined, { kind, metadata: { name } }: KubeDocument): boolean {
  const source = kind === "Secret" ? "secret" : "configMap";
  const containers = ["containers", "initContainers"].flatMap((list) => objectsIn(dig(podSpec, list)));
  const inContainers = (list: string) => containers.flatMap((container) => objectsIn(container[list]));
  // Reloader looks only at the first volume that has it.
  const volume = objectsIn(dig(podSpec, "volumes")).find(
    (one) =>
      dig(one, source, kind === "Secret" ? "secretName" : "name") === name ||
      objectsIn(dig(one, "projected", "sources")).some((part) => dig(part, source, "name") === name),
  );
  return (
    (volume !== undefined && inContainers("volumeMounts").some((mount) => mount.name === volume.name)) ||
    inContainers("env").some((variable) => dig(variable, "valueFrom", `${source}KeyRef`, "name") === name) ||
    inContainers("envFrom").some((from) => dig(from, `${source}Ref`, "name") === name)
  );
}

/** Whether Reloader acts on the workload when this ConfigMap or Secret changes. */
export function reloadsFor(workload: KubeDocument, config: KubeDocument): boolean {
  const { name, namespace, annotations: onConfig = {} } = config.metadata;
  const onWorkload = workload.metadata.annotations ?? {};
  const type = config.kind.toLowerCase();
  const podSpec = dig(podTemplateOf(workload), "spec");
  if (namespace !== workload.metadata.namespace || !podSpec || onConfig[`${DOMAIN}/ignore`] === "true") return false;
  // Excludes are plain names, and are read from the workload only.
  if (entriesOf(onWorkload[`${type}s.exclude.${DOMAIN}/reload`]).includes(name)) return false;
  if (Number.isNaN(pausePeriodOf(workload)?.seconds)) return false;

  // Any one of these on the workload hides all of them on its template.
  const keys = [`${type}.${DOMAIN}/reload`, `${DOMAIN}/search`, `${DOMAIN}/auto`, `${type}.${DOMAIN}/auto`];
  const annotations = keys.some((key) => key in onWorkload) ? onWorkload : templateAnnotationsOf(workload);
  const [names, search, ...autos] = keys.map((key) => annotations[key]);
  if (entriesOf(names).some((pattern) => matchesName(pattern, name))) return true;
  const searched = search === "true" && onConfig[`${DOMAIN}/match`] === "true";
  const automatic = autos.some((value) => /^(1|t|T|true|True|TRUE)$/.test(`${value}`));
  return (searched || automatic) && consumes(podSpec, config);
}

/** The kinds that have no pods to roll, and what Reloader does for each instead. */
export const RUNS_ON_RELOAD: Record<string, string> = {
  Job: "Reloader runs it again",
  CronJob: "Reloader starts a Job from it",
};
