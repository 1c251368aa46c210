// What the provider remembers between runs.
import type { Json } from "./json";
import type { Marks } from "./marks";
import type { KubeDocument, Ref } from "./object";
import type { PatchRecord } from "./patch";
import type { SecretPath } from "./path";
import type { Author } from "./plan";
import type { ChartOrigin, ReleaseRecord } from "./release";

/** A label or an annotation of a workload's pod template. */
export interface TemplateKey {
  readonly type: "labels" | "annotations";
  readonly key: string;
}

/**
 * When the values of a ConfigMap or a Secret were written, in milliseconds. `managedFields` has only the time of a
 * manager's last write, which may have changed no more than a label.
 */
export interface ContentTimes {
  /** The time of our last write. They say nothing about a later one. */
  readonly asOf: number;
  /** The last time that any value changed, came or went. */
  readonly any: number;
  /** The time of each key that is not in `later`. */
  readonly since: number;
  readonly later: [key: string, time: number][];
}

/** What was last applied to an object. */
export interface Applied {
  readonly declared: KubeDocument;
  /** What the server made of the declared fields, where that differs from `declared`. */
  readonly observed?: Json;
  /** Their declared values wait for the workload's next rollout. `observed` has those that stand meanwhile. */
  readonly postponed?: TemplateKey[];
  /** Absent unless our last write left some value as it was. */
  readonly contentTimes?: ContentTimes;
  /** Who wrote values that a write of ours has since taken over along with the list around them, by path. */
  readonly authors?: Record<string, Author>;
  /** A custom resource recorded with its nulls and repeated items. Earlier releases dropped those. */
  readonly verbatim?: true;
  readonly secrets?: SecretPath[];
  readonly sensitive?: boolean;
  /** It holds a value that is secret elsewhere in the stack, and so is stored encrypted too. */
  readonly copiesSecret?: true;
  /** For an object of a Helm release. Absent in what earlier releases of kubesteady recorded. */
  readonly chart?: ChartOrigin;
}

/** The uid of a record whose last write may or may not have happened. The object is ours if it has our marks. */
export const UNCONFIRMED = "";

export interface ObjectRecord {
  readonly ref: Ref;
  readonly uid: string;
  readonly applied: Applied;
  readonly retain?: boolean;
  /** Absent where the resource's setting holds. */
  readonly wait?: boolean;
  /** The workload has `restartOnConfigChange`. Resources that are planned before its own go by this. */
  readonly restartsOnConfig?: boolean;
  readonly hashed?: boolean;
  /** For a CRD: whether it came from a chart's `crds/`. Absent in what earlier releases recorded. */
  readonly keep?: boolean;
  /** It existed before the stack took it over. */
  readonly adopted?: boolean;
  /** The owner label that it still has, where the record was taken over from another resource with no write. */
  readonly owner?: string;
  /** Written, and not yet seen ready. */
  readonly pending?: boolean;
  /** No longer in the program, and not yet seen gone. */
  readonly dropped?: boolean;
}

export interface ClusterId {
  readonly server: string;
  /** A digest of the certificate authority. */
  readonly ca?: string;
  /** The uid of kube-system, where that may be read. */
  readonly uid?: string;
}

/** Where the uid of either is unknown, a new address or a new authority alone does not make another cluster. */
export function isSameCluster(a: ClusterId, b: ClusterId): boolean {
  if (a.uid && b.uid) return a.uid === b.uid;
  return a.server === b.server || (a.ca !== undefined && a.ca === b.ca);
}

/** Without a uid, two addresses might be two clusters: those behind one Rancher server share its authority. */
export function isCertainlySameCluster(a: ClusterId, b: ClusterId): boolean {
  return a.uid && b.uid ? a.uid === b.uid : a.server === b.server && a.ca === b.ca;
}

export interface Access {
  readonly kubeconfig?: string;
  readonly context?: string;
}

export interface State {
  readonly marks: Marks;
  readonly cluster: ClusterId;
  readonly access: Access;
  /** The default namespace in force, for plans that cannot reach the cluster. */
  readonly namespace: string;
  readonly wait: boolean;
  readonly timeout: number;
  readonly records: ObjectRecord[];
  /** The live object of a `KubeObject`. */
  readonly live?: KubeDocument;
  /** For a `Patch`, which has no records, since it owns no object. */
  readonly patch?: PatchRecord;
  readonly releases?: ReleaseRecord[];
  /** The keys of the program's `skippedHooks`, which a plan has told of. */
  readonly skippedHooks?: string[];
  /** By object, the secret values that it had at earlier ups, newest first. `kubectl rollout undo` brings them back. */
  readonly formerSecrets?: Record<string, string[]>;
}

export type PublicRecord = Omit<ObjectRecord, "applied"> & { readonly applied?: Applied };
/** What can be read of a state without the stack's key. */
export type RecordedState = Omit<State, "records" | "access" | "live" | "patch" | "formerSecrets"> & {
  /** Absent unless the state was decrypted. */
  readonly access?: Access;
  readonly records: PublicRecord[];
  /** Says that its removal can be planned only from the whole state. */
  readonly hasDeleteHooks?: true;
};

/** What a resource last wrote to each object, be it the whole object or a patch. */
export function writtenBy({
  records,
  patch,
}: Pick<State, "records" | "patch">): Pick<ObjectRecord, "ref" | "applied">[] {
  return patch ? [{ ref: patch.ref, applied: patch }] : [...records];
}
