import { createHash } from "node:crypto";
import type { JsonObject } from "./json";
import type { KubeDocument } from "./object";

export const FIELD_MANAGER = "kubesteady";
/** Label: which stack manages the object. It keeps lists small. */
export const STACK_LABEL = "kubesteady/stack";
/** Label: which resource of that stack. Not an annotation, since `kubectl rollout undo` brings old ones back. */
export const OWNER_LABEL = "kubesteady/owner";
/** Annotation: the stack's name, for people. */
const STACK_NAME_ANNOTATION = "kubesteady/stack-name";
export const HOLD_ANNOTATION = "kubesteady/hold";
/** Annotation: a StatefulSet was created again around its pods, and its fields are yet to go back to their managers. */
export const RECREATED_ANNOTATION = "kubesteady/recreated";

/** Annotation: which run of a Helm hook has made the object. */
export const HOOK_RUN_ANNOTATION = "kubesteady/hook-run";

/** Annotation of a pod template: the changed config for which `restartOnConfigChange` last restarted the pods. */
export const RESTART_STAMP = "kubesteady/restarted-for";
/** Annotation of a ConfigMap or a Secret, followed by the uid of a workload that has yet to restart for its change. */
export const RESTART_DUE_PREFIX = "kubesteady/restart-";

/** No program declares these, and they stay through every write, whoever is their field manager by now. */
export const isRestartMark = (key: string | undefined) =>
  key === RESTART_STAMP || !!key?.startsWith(RESTART_DUE_PREFIX);

export interface Marks {
  readonly stack: string;
  readonly owner: string;
  readonly stackName: string;
}

/** Whether this stack made an owner label. One of release 0.1.0 names a user's login, which may be a colleague's. */
export type MadeHere = "yes" | "no" | "not by this user" | undefined;

export function stackId(stackName: string): string {
  return createHash("sha256").update(stackName).digest("hex").slice(0, 16);
}

export function isMarkKey(key: string): boolean {
  return [STACK_LABEL, OWNER_LABEL, STACK_NAME_ANNOTATION, HOLD_ANNOTATION, RECREATED_ANNOTATION].includes(key);
}

export function withMarks(object: KubeDocument, marks: Marks): KubeDocument {
  const { labels, annotations } = object.metadata;
  return {
    ...object,
    metadata: {
      ...object.metadata,
      labels: { ...labels, [STACK_LABEL]: marks.stack, [OWNER_LABEL]: marks.owner },
      annotations: { ...annotations, [STACK_NAME_ANNOTATION]: marks.stackName },
    },
  };
}

/** The merge patch of the metadata that gives an object these marks, and takes off those that are absent. */
export function marksPatch({ stack, owner, stackName }: Partial<Marks>): JsonObject {
  const labels = { [STACK_LABEL]: stack ?? null, [OWNER_LABEL]: owner ?? null };
  return { labels, annotations: { [STACK_NAME_ANNOTATION]: stackName ?? null } };
}

/** The merge patch that takes our labels off this very object. The stack's name stays, so that it may take it back. */
export function abandonPatch(uid: string | undefined): JsonObject {
  return { metadata: { uid, labels: { [STACK_LABEL]: null, [OWNER_LABEL]: null } } };
}

export function marksOf({ metadata }: KubeDocument): Partial<Marks> {
  return {
    stack: metadata.labels?.[STACK_LABEL],
    owner: metadata.labels?.[OWNER_LABEL],
    stackName: metadata.annotations?.[STACK_NAME_ANNOTATION],
  };
}

/** Marks alone prove nothing: controllers copy a Service's labels to its Endpoints. */
export function writtenByUs({ metadata }: KubeDocument): boolean {
  return metadata.managedFields?.some(({ manager }) => manager === FIELD_MANAGER) ?? false;
}

export function isHeld(live: KubeDocument): boolean {
  const value = live.metadata.annotations?.[HOLD_ANNOTATION];
  return value !== undefined && value !== "false";
}
