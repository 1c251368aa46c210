// What `kubesteady status` found. This is also its JSON, and it holds no secret.
import type { Ref } from "./object";
import type { Change } from "./plan";

/** A ConfigMap or a Secret that has changed since some pods started. */
export interface NewerConfig extends Ref {
  readonly changedAt: string;
  /** How many pods are older. */
  readonly pods: number;
}

export interface ObjectStatus extends Ref {
  /** `running` is a Job or a Pod that has yet to end. An object of a kind that reports nothing is `healthy` if it exists. */
  readonly health: "healthy" | "unhealthy" | "running" | "unknown";
  /** Why it is not `healthy`, as a wait for it would say. */
  readonly reason?: string;
  /** There is no permission to read it. */
  readonly unreadable?: true;
  /** What is wrong with its pods. */
  readonly causes?: string[];
  readonly pods?: { readonly ready: number; readonly wanted: number };
  readonly images?: string[];
  /** Its pods read this config when they started, and still have the old values. */
  readonly stale?: NewerConfig[];
  /** Its pods have this config mounted as files, which Kubernetes keeps up to date. The application may not read them again. */
  readonly newerFiles?: NewerConfig[];
  /** The kinds that could not be listed, so that `causes` or `stale` may be incomplete. */
  readonly unread?: string[];
  /** The value of its `kubesteady/hold` annotation. */
  readonly hold?: string;
  /** Template labels and annotations that wait for its next rollout. */
  readonly postponed?: Change[];
}

export interface ChartStatus {
  /** `namespace/name` */
  readonly release: string;
  /** Absent if an earlier kubesteady deployed it, and its objects have no `helm.sh/chart` label. */
  readonly chart?: string;
  readonly version?: string;
  /** It was begun and not finished, so objects may still be those of the version before. */
  readonly pending?: "install" | "upgrade" | "delete";
}

export interface ResourceStatus {
  /** The Pulumi resource's name. */
  readonly name: string;
  /** It is a `Patch`, and its object is not its own. */
  readonly patch?: true;
  /** The address of its API server. Given only where a stack has more than one cluster. */
  readonly cluster?: string;
  readonly charts: ChartStatus[];
  readonly objects: ObjectStatus[];
}

export interface StackStatus {
  readonly project: string;
  readonly stack: string;
  readonly resources: ResourceStatus[];
}
