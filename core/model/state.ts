// What the provider remembers between runs. Pulumi stores it as the resource's outputs.
import { UserError } from "./errors";
import type { Json } from "./json";
import type { Marks } from "./marks";
import type { KubeDocument, Ref } from "./object";
import type { PatchRecord } from "./patch";
import type { Author } from "./plan";
import { hasSecrets } from "./program";
import { hooksOn } from "./release";
import type { ChartOrigin, ReleaseRecord } from "./release";

const STATE_VERSION = 1;

/**
 * Where a secret is. A list step picks the item of that name, or else every item but those known to be
 * public (`except`); `among` are those known to be secret.
 */
export type SecretPath = (string | { readonly name?: string; readonly except?: Json[]; readonly among?: Json[] })[];

/** What was last applied to an object. */
export interface Applied {
  readonly declared: KubeDocument;
  /** What the server made of the declared fields, where that differs from `declared`. */
  readonly observed?: Json;
  /** Who wrote values that a write of ours has since taken over along with the list around them, by path. */
  readonly authors?: Record<string, Author>;
  /** A custom resource recorded with its nulls and repeated items. Earlier releases dropped those. */
  readonly verbatim?: true;
  readonly secrets?: SecretPath[];
  readonly sensitive?: boolean;
  /** For an object of a Helm release. Absent in what earlier releases of kubesteady recorded. */
  readonly chart?: ChartOrigin;
}

export interface ObjectRecord {
  readonly ref: Ref;
  readonly uid: string;
  readonly applied: Applied;
  readonly retain?: boolean;
  /** Absent where the resource's setting holds. */
  readonly wait?: boolean;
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
}

/** `__secrets` has the name of a secret input: only then does Pulumi encrypt it after a failed update too. */
export interface Outputs {
  readonly __state: string;
  readonly __secrets: string;
}

export type PublicRecord = Omit<ObjectRecord, "applied"> & { readonly applied?: Applied };
/** What can be read of a state without the stack's key. */
export type RecordedState = Omit<State, "records" | "live" | "patch"> & {
  readonly records: PublicRecord[];
  /** Says that its removal can be planned only from the whole state. */
  readonly hasDeleteHooks?: true;
};
type PublicState = RecordedState & { version: number };
interface SecretState {
  kubeconfig?: string;
  live?: KubeDocument;
  patch?: PatchRecord;
  releases?: ReleaseRecord[];
  /** By index in `records`. */
  applied: Record<number, Applied>;
}

export function encodeState({ access, live, patch, releases, records, ...rest }: State): Outputs {
  const secret: SecretState = { kubeconfig: access.kubeconfig, live, patch, releases, applied: {} };
  const visible = records.map((record, index): PublicRecord => {
    if (!hasSecrets(record.applied)) return record;
    secret.applied[index] = record.applied;
    return { ...record, applied: undefined };
  });
  const hasDeleteHooks = releases?.some(({ hooks }) => hooksOn(hooks, "delete").length > 0) || undefined;
  const plain: PublicState = {
    version: STATE_VERSION,
    ...rest,
    hasDeleteHooks,
    access: { context: access.context },
    records: visible,
  };
  return { __state: JSON.stringify(plain), __secrets: JSON.stringify(secret) };
}

/** The part of the state that can be read without the stack's key. */
export function decodePublicState(text: string): PublicState {
  const state = JSON.parse(text) as PublicState;
  if (state.version !== STATE_VERSION) {
    throw new UserError(
      `This stack's state has format ${state.version}, and this kubesteady reads format ${STATE_VERSION}. Upgrade kubesteady.`,
    );
  }
  return state;
}

export function decodeState(outputs: Outputs): State {
  const { version, hasDeleteHooks, ...plain } = decodePublicState(outputs.__state);
  const { kubeconfig, live, patch, releases, applied } = JSON.parse(outputs.__secrets) as SecretState;
  const records = plain.records.map((record, index) => ({ ...record, applied: record.applied ?? applied[index]! }));
  return { ...plain, access: { ...plain.access, kubeconfig }, live, patch, releases, records };
}
