// A plan as data. Bodies hold secrets, so a ChangeSet stays in memory; only its `plans` may be shown or stored.
import type { Expectation } from "./expectation";
import type { Json } from "./json";
import type { KubeDocument, ManagedFieldsEntry, Ref } from "./object";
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
}

/** Fails if the name is taken. */
export interface CreateOperation extends OnObject {
  readonly verb: "create";
  readonly body: KubeDocument;
  /** The body repeats a list key, which server-side apply would refuse, so it is sent as a plain create. */
  readonly literal?: boolean;
  /** It was planned before its kind was served, and must be planned again. */
  readonly provisional?: boolean;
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
}

export interface ClaimExpansion {
  readonly ref: Ref;
  /** A JSON merge patch. */
  readonly patch: Json;
}

/** Deletes the object, waits until it is gone, and creates `body`. */
export interface ReplaceOperation extends OnObject {
  readonly verb: "replace";
  readonly preconditions: Preconditions;
  readonly body: KubeDocument;
  readonly literal?: boolean;
  /** @default "Background" */
  readonly propagation?: "Background" | "Orphan";
  /** `body` is a copy of the object at this generation, and is outdated if the object has a later one. */
  readonly generation?: number;
  /** The PersistentVolumeClaims to enlarge first, so that an interrupted replacement cannot skip them. */
  readonly expansions?: ClaimExpansion[];
  /** The new object is a copy of the old one, and its fields go back to the managers that had them. */
  readonly fieldOwners?: { readonly managedFields: ManagedFieldsEntry[]; readonly applied?: KubeDocument };
  /** In seconds. */
  readonly timeout: number;
}

export interface DeleteOperation extends OnObject {
  readonly verb: "delete";
  readonly preconditions: Preconditions;
}

/** Takes our marks off, so that anyone may adopt the object. */
export interface AbandonOperation extends OnObject {
  readonly verb: "abandon";
  readonly preconditions: Preconditions;
}

export interface ReadinessCriteria {
  readonly readyWhen?: string;
  readonly failedWhen?: string;
  /** The value of the annotation `pulumi.com/waitFor`. */
  readonly waitFor?: string;
}

export interface WaitOperation extends OnObject {
  readonly verb: "wait";
  /** "served" waits for the object's kind, and "exists" for a Namespace that something else may be making. */
  readonly until: "ready" | "gone" | "served" | "exists";
  /** The object that must go. A successor of the same name does not count. */
  readonly uid?: string;
  /** In seconds. */
  readonly timeout: number;
  /** What decides readiness, in place of the usual checks. */
  readonly criteria?: ReadinessCriteria;
  /** Reloader is expected to restart it. This is the workload from before its config changed. */
  readonly beforeReload?: KubeDocument;
}

export type WriteOperation = CreateOperation | ApplyOperation | PatchOperation | ReplaceOperation;
export type Operation = WriteOperation | DeleteOperation | AbandonOperation | WaitOperation;

export interface ChangeSet {
  /** The operations of one wave run together, and a wave starts when the one before it has succeeded. */
  readonly waves: Operation[][];
  /** The masked explanation for every object, also for those with nothing to do. */
  readonly plans: ObjectPlan[];
  /** Why it must not be carried out. */
  readonly problems: string[];
}

/** One after another. */
export function inSequence(...changeSets: readonly ChangeSet[]): ChangeSet {
  return {
    waves: changeSets.flatMap(({ waves }) => waves),
    plans: changeSets.flatMap(({ plans }) => plans),
    problems: changeSets.flatMap(({ problems }) => problems),
  };
}

export function isWrite(operation: Operation): operation is WriteOperation {
  return ["create", "apply", "patch", "replace"].includes(operation.verb);
}

/** What became of a ChangeSet, by the key of each operation. */
export interface Outcome {
  /** Each object as it was last written or seen. */
  readonly objects: Map<string, KubeDocument>;
  /** Each object as its write returned it. */
  readonly written: Map<string, KubeDocument>;
  readonly ready: Set<string>;
  readonly deleted: Set<string>;
  /** It stopped before the end. */
  readonly failure?: string;
}
