import type { Json } from "./json";
import type { Ref } from "./object";
import type { Rule } from "./settings";

/** Who wrote a value, as far as `managedFields` knows. The time is that of the manager's last write to the object. */
export interface Author {
  readonly manager?: string;
  readonly time?: string;
}

export interface Change extends Author {
  readonly path: string;
  /** Absent when the field is added. */
  readonly before?: Json;
  /** Absent when the field is removed. */
  readonly after?: Json;
  readonly cause: "program" | "drift";
  /** It removes something that the program never declared. */
  readonly undeclared?: true;
  /** `before` and `after` are the keys of a list, in their old and new order. */
  readonly reorder?: true;
  /** `before` was not written by this stack. */
  readonly foreign?: true;
  /** Running pods are replaced because of it. */
  readonly rollout?: true;
  /** A pattern that matches its key, and does not apply since the program declares that key. */
  readonly notIgnoredBy?: string;
  readonly suggestion?: Suggestion;
}

/** Stack config that would ignore a value. */
export type Suggestion =
  { readonly ignoreAnnotations: string } | { readonly ignoreLabels: string } | { readonly rule: Rule };

export type Offer = { readonly rule: Rule } | { readonly restartOnConfigChange: true };

export interface Kept extends Author {
  readonly path: string;
  /** Absent when a declared field was deleted in the cluster. */
  readonly value?: Json;
  readonly reason: "undeclared" | "rule";
  /** The rule that matched. */
  readonly rule?: string;
  /** The rule is one of kubesteady's own. */
  readonly builtin?: true;
  readonly suggestion?: Suggestion;
}

export type Action = "create" | "adopt" | "update" | "replace" | "delete" | "none";

/** What will happen to one object. It holds no secret, so any view may show any of it. */
export interface ObjectPlan extends Ref {
  readonly action: Action;
  /** Running pods will be replaced; "unknown" if that rests on a value that is not known yet. */
  readonly rollout: boolean | "unknown";
  /** The changed keys for which `restartOnConfigChange` restarts it, such as `PORT in ConfigMap prod/settings`. */
  readonly restartedFor?: string[];
  /** The changed ConfigMaps and Secrets for which a controller, such as Reloader, will restart it. */
  readonly reloadedBy?: string[];
  /** Why its pods roll or may roll, where no change of its own pod template says so. */
  readonly rolloutReason?: string;
  /** The workloads that a controller will restart because of this ConfigMap or Secret. */
  readonly restarts?: string[];
  /** The controller that `reloadedBy` or `restarts` is about. Absent for Reloader. */
  readonly restarter?: string;
  /** The workloads that read this ConfigMap or Secret only when their pods start, and that do not restart. */
  readonly keepOldValues?: string[];
  /** The workloads that read what changes in this ConfigMap or Secret, and have `restartOnConfigChange`. */
  readonly restartingReaders?: string[];
  /** Why its next pod cannot start after this up. */
  readonly cannotStart?: string[];
  /** Changes of its pod template that this up leaves for the next rollout, by a `withNextRollout` rule. */
  readonly postponed?: Change[];
  /** Stack config that would spare its pods this rollout, or restart those that keep old values. */
  readonly offer?: Offer;
  /** It stays in the cluster, and is no longer managed. */
  readonly abandoned?: true;
  /** It is no longer declared, and stays because this workload needs it. */
  readonly neededBy?: string;
  /** The Helm release that it is adopted from. */
  readonly adoptedFromRelease?: string;
  /** What a created or replaced object will hold. */
  readonly manifest?: Json;
  /** The ConfigMap or Secret whose place it takes under a new name, and how it differs from what that was deployed as. */
  readonly predecessor?: { readonly name: string; readonly changes: Change[] };
  /** What Kubernetes deletes along with it. */
  readonly dependents?: string[];
  /** It is a Helm hook that runs on this event. */
  readonly hook?: string;
  /** The object is someone else's, and a `Patch` changes it. */
  readonly patch?: true;
  /** The address of its API server. Given only where a stack has more than one cluster. */
  readonly cluster?: string;
  readonly changes: Change[];
  readonly kept: Kept[];
  /** It was deployed, and someone deleted it. */
  readonly missing?: true;
  /** It is annotated `kubesteady/hold`: `changes` are what up leaves undone. */
  readonly held?: true;
  /** The value of that annotation. */
  readonly hold?: string;
  /** Why a rollback could not undo this change. Given only with `onFailure: rollback`. */
  readonly irreversible?: string;
  /** Why it is still not ready after the last up, where this one changes nothing about that. */
  readonly unready?: string;
  /** It is a workload that lacks ready pods before this change: `0 of 2 pods are ready`. */
  readonly unhealthy?: string;
  /** What the server warned of, such as a deprecated API. */
  readonly warnings?: string[];
  /** Why the server has not checked this plan. */
  readonly unverified?: string;
  /** There is no permission to read it, so what others did to it is not known. */
  readonly unreadable?: true;
  readonly notes?: string[];
}

export function emptyPlan({ apiVersion, kind, namespace, name }: Ref, action: Action = "none"): ObjectPlan {
  return { apiVersion, kind, namespace, name, action, rollout: false, changes: [], kept: [] };
}

export function withNote(plan: ObjectPlan, ...notes: string[]): ObjectPlan {
  return notes.length === 0 ? plan : { ...plan, notes: [...(plan.notes ?? []), ...notes] };
}

export const deployerNote = (deployer: string) => `It was deployed by ${deployer}, which must let go of it too.`;

/** A declared field was changed in the cluster, or the object was deleted. */
export function hasDrift(plan: ObjectPlan): boolean {
  return plan.missing === true || plan.changes.some((change) => change.cause === "drift" && !change.undeclared);
}

/** Whether more than the object's metadata changes, so that its controller has something to act on. */
export function changesSpec({ changes }: ObjectPlan): boolean {
  return changes.some(({ path }) => !/^metadata\b/.test(path));
}

export const editsTemplate = ({ changes }: ObjectPlan) => changes.some(({ path }) => /^spec\.template\b/.test(path));

/** `spec.replicas by kubectl-scale, spec.paused` */
export function describeDrift(changes: readonly Change[]): string {
  const drifted = changes.filter(({ cause, undeclared }) => cause === "drift" && !undeclared);
  return drifted.map(({ path, manager }) => (manager ? `${path} by ${manager}` : path)).join(", ");
}

export function hasUndeclared(plan: ObjectPlan): boolean {
  return plan.kept.some(({ reason }) => reason === "undeclared") || plan.changes.some((change) => change.undeclared);
}

/** Whether a reader needs to see it. What rules keep is not news. */
export function isNoteworthy(plan: ObjectPlan): boolean {
  const marked =
    plan.held ??
    plan.predecessor ??
    plan.unready ??
    plan.abandoned ??
    plan.missing ??
    plan.unverified ??
    plan.postponed ??
    plan.cannotStart ??
    plan.notes ??
    plan.warnings;
  return plan.action !== "none" || plan.rollout !== false || marked !== undefined || hasUndeclared(plan);
}

/** A drift report is about what is in the cluster, so it does not say what the server thinks of putting that back. */
export function withoutDryRun({ manifest, warnings, unverified, ...plan }: ObjectPlan): ObjectPlan {
  return plan.unreadable ? { ...plan, unverified } : plan;
}
