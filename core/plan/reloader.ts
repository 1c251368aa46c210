// Reloader restarts a workload when a ConfigMap or Secret that it watches changes.
import { referencesIn } from "../kinds/references";
import { dig, isObject } from "../model/json";
import { describeRef, groupKind, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { ObjectPlan } from "../model/plan";
import { keyPattern } from "../rules/key-pattern";

const DOMAIN = "reloader.stakater.com";

function annotationsOf(workload: KubeDocument): Record<string, string | undefined> {
  const template = dig(workload, "spec", "template", "metadata", "annotations");
  return { ...(isObject(template) ? (template as Record<string, string>) : {}), ...workload.metadata.annotations };
}

export function usesReloader(workload: KubeDocument): boolean {
  return Object.keys(annotationsOf(workload)).some((key) => key.includes(`${DOMAIN}/`));
}

/** Whether this plan changes content that Reloader hashes. */
export function changesConfig(plan: ObjectPlan): boolean {
  const content = plan.changes.some(({ path }) => /^(data|binaryData)\b/.test(path));
  return ["ConfigMap", "Secret"].includes(groupKind(plan)) && content && ["update", "adopt"].includes(plan.action);
}

function namedBy(list: string | undefined, name: string): boolean {
  return (list?.split(",") ?? []).some((entry) => {
    try {
      return keyPattern(`^${entry.trim()}$`)(name);
    } catch {
      return false;
    }
  });
}

function watches(workload: KubeDocument, config: KubeDocument): boolean {
  const { name, namespace, annotations: own = {} } = config.metadata;
  const annotations = annotationsOf(workload);
  const type = config.kind.toLowerCase();
  if (namespace !== workload.metadata.namespace || own[`${DOMAIN}/ignore`] === "true") return false;
  if (namedBy(annotations[`${type}s.exclude.${DOMAIN}/reload`], name)) return false;
  if (namedBy(annotations[`${type}.${DOMAIN}/reload`], name)) return true;
  const automatic =
    [`${DOMAIN}/auto`, `${type}.${DOMAIN}/auto`].some((key) => /^(1|t|true)$/i.test(annotations[key] ?? "")) ||
    (annotations[`${DOMAIN}/search`] === "true" && own[`${DOMAIN}/match`] === "true");
  return (
    automatic &&
    referencesIn(workload).some(
      (used) => used.kind === config.kind && used.name === name && !used.pointer.includes("imagePullSecrets"),
    )
  );
}

export interface ChangedConfig {
  readonly object: KubeDocument;
  /** False if its only changes are to values that are not known yet. */
  readonly certain: boolean;
}

/** The workload's plan, with the restart that these changes bring about, if they do. */
export function withReloads(plan: ObjectPlan, workload: KubeDocument, configs: readonly ChangedConfig[]): ObjectPlan {
  const watched = configs.filter(({ object }) => watches(workload, object));
  if (watched.length === 0) return plan;
  const rollout = plan.rollout === true || watched.some(({ certain }) => certain) || "unknown";
  return { ...plan, rollout, reloadedBy: watched.map(({ object }) => describeRef(refOf(object))) };
}
