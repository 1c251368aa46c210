// A plan as data. Bodies hold secrets, so a ChangeSet stays in memory; only its `plans` may be shown or stored.
import type { Expectation } from "./expectation";
import type { Json, JsonObject } from "./json";
import type { KubeDocument, ManagedFieldsEntry, Ref } from "./object";
import type { Permit } from "./permit";
import type { ObjectPlan } from "./plan";

interface OnObject {
  /** Ties together the operations on one object, also when it is planned again. */
  readonly key: string;
  readonly ref: Ref;
  /** What the user was shown for this object. */
  readonly plan: ObjectPlan;
  /** Where the manifest came from, for errors. */
  readonly origin?: string;
  /** An earlier wave changes the schema of its kind, which the server takes a moment to load. */
  readonly newSchema?: boolean;
  /** An earlier wave frees a value for it, which a webhook takes a moment to notice. */
  readonly freedValue?: true;
  /** It is a step on the way to the write that `key` stands for, and its result is not recorded. */
  readonly interim?: true;
  /** Goes before the error if it fails. */
  readonly heading?: string;
}

/** Fails if the name is taken. */
export interface CreateOperation extends OnObject {
  readonly verb: "create";
  readonly body: KubeDocument;
  /** The body repeats a list key, which server-side apply would refuse, so it is sent as a plain create. */
  readonly literal?: boolean;
  /** In seconds. It bounds the wait for a Namespace or a ServiceAccount that something else is making. */
  readonly timeout: number;
}

/** The object must be this very one and, if a version is given, unchanged since it was read. */
export interface Preconditions {
  readonly uid?: string;
  readonly resourceVersion?: string;
}

interface Update extends OnObject {
  readonly preconditions: Preconditions;
  /** @default "kubesteady" */
  readonly fieldManager?: string;
  /** What the dry run promised, to compare the result with. */
  readonly expectation?: Expectation;
}

export interface ApplyOperation extends Update {
  readonly verb: "apply";
  readonly body: KubeDocument;
}

export interface PatchOperation extends Update {
  readonly verb: "patch";
  /** A JSON merge patch; or, if it is a list, a JSON patch that carries its own tests. */
  readonly body: Json;
  readonly subresource?: "resize";
}

/** Deletes the object, waits until it is gone, and creates `body`. */
export interface ReplaceOperation extends OnObject {
  readonly verb: "replace";
  readonly permit: Permit;
  readonly body: KubeDocument;
  readonly literal?: boolean;
  /** `body` is a copy of the object at this generation, and is outdated if the object has a later one. */
  readonly generation?: number;
  /** The old object stays until its pods are gone, so that the new ones never run beside them. */
  readonly podsFirst?: boolean;
  /** What is created if the server refuses `body` after all. A dry run does not check everything. */
  readonly fallback?: KubeDocument;
  /** In seconds. */
  readonly timeout: number;
}

export interface DeleteOperation extends OnObject {
  readonly verb: "delete";
  readonly permit: Permit;
}

/** A write makes every field that it changes ours. This gives them back to those who had them. */
export interface RestoreOperation extends OnObject {
  readonly verb: "restore";
  readonly managedFields: ManagedFieldsEntry[];
  /** Whose write it was. @default "kubesteady" */
  readonly fieldManager?: string;
  /** A JSON merge patch of the metadata, for our marks. */
  readonly marks?: JsonObject;
}

/**
 * Stands for operations that are settled when their turn comes, since they rest on what earlier waves do. So is every
 * replacement: the gate's evidence has to be fresh. They are never graver than `plan`.
 */
export interface DeferredOperation extends OnObject {
  readonly verb: "deferred";
  /** It cleans up, and so has its turn after a failure too. */
  readonly always?: true;
}

/** Takes our labels off, so that anyone may adopt the object. */
export interface AbandonOperation extends OnObject {
  readonly verb: "abandon";
  readonly uid: string;
}

export interface ReadinessCriteria {
  readonly readyWhen?: string;
  readonly failedWhen?: string;
  /** The value of the annotation `pulumi.com/waitFor`. */
  readonly waitFor?: string;
}

/** What is asked of the pods of an object that is awaited. In seconds. */
export interface PodCriteria {
  readonly stableFor: number;
  readonly giveUpAfter: number;
}

export interface WaitOperation extends OnObject {
  readonly verb: "wait";
  /**
   * "served" waits for the object's kind, "exists" for a Namespace that something else may be making, "observed" for
   * its controller to see its last change, and "drained" for the pods that the run has ended, before it is deleted.
   */
  readonly until: "ready" | "gone" | "served" | "exists" | "observed" | "drained";
  /** The object that must go. A successor of the same name does not count. */
  readonly uid?: string;
  /** In seconds. */
  readonly timeout: number;
  /** What decides readiness, in place of the usual checks. */
  readonly criteria?: ReadinessCriteria;
  /** Absent where the status alone decides. */
  readonly pods?: PodCriteria;
  /** The last up did not see it ready, so the pods that it started have yet to prove stable too. */
  readonly resumed?: boolean;
  /** The Helm hooks that run only after this wait. */
  readonly hooksAfter?: string[];
  /** Pods that wait in an init container may need those hooks, and do not hold them back. */
  readonly yieldsToHooks?: boolean;
  /** It repeats such a wait after the hooks, and is skipped if that one saw the object ready. */
  readonly repeated?: boolean;
  /** For a Job or a Pod: it is not enough that it runs. */
  readonly toCompletion?: boolean;
  /** Reloader is expected to restart it. This is the workload from before its config changed. */
  readonly beforeReload?: KubeDocument;
}

export type WriteOperation = CreateOperation | ApplyOperation | PatchOperation | ReplaceOperation;
export type Operation =
  WriteOperation | DeleteOperation | AbandonOperation | RestoreOperation | DeferredOperation | WaitOperation;

export interface ChangeSet {
  /** The operations of one wave run together, and a wave starts when the one before it has succeeded. */
  readonly waves: Operation[][];
  /** The masked explanation for every object, also for those with nothing to do. */
  readonly plans: ObjectPlan[];
  /** Why it must not be carried out. */
  readonly problems: string[];
}

/** The ChangeSet that carries out these operations one by one. */
export function oneByOne(operations: readonly Operation[], plans: ObjectPlan[] = [], problem?: string): ChangeSet {
  return { waves: operations.map((operation) => [operation]), plans, problems: problem ? [problem] : [] };
}

/** One after another. */
export function inSequence(...changeSets: readonly ChangeSet[]): ChangeSet {
  return {
    waves: changeSets.flatMap(({ waves }) => waves),
    plans: changeSets.flatMap(({ plans }) => plans),
    problems: changeSets.flatMap(({ problems }) => problems),
  };
}

function isWrite(operation: Operation): operation is WriteOperation {
  return ["create", "apply", "patch", "replace"].includes(operation.verb);
}

/** Whether these operations write their object, or may when their turn comes. */
export const mayWrite = (operations: readonly Operation[]) =>
  operations.some((operation) => isWrite(operation) || operation.verb === "deferred");

/** What became of a ChangeSet, by the key of each operation. */
export interface Outcome {
  /** Each object as it was last written or seen. */
  readonly objects: Map<string, KubeDocument>;
  /** Each object as its write returned it. */
  readonly written: Map<string, KubeDocument>;
  /** A write was begun, and it is not known what the cluster has now. */
  readonly unconfirmed: Set<string>;
  readonly ready: Set<string>;
  /** It was seen to fail, or to run out of time. */
  readonly unready: Set<string>;
  /** The keys of the objects themselves, as `keyOf` gives them. */
  readonly deleted: Set<string>;
  /** It stopped before the end. */
  readonly failure?: string;
}
