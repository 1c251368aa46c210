// A state as Pulumi stores it, in the resource's outputs.
import { hasSecrets, hooksOn, UserError } from "../../core";
import type { Applied, KubeDocument, PatchRecord, PublicRecord, RecordedState, ReleaseRecord, State } from "../../core";

const STATE_VERSION = 1;

/** `__secrets` has the name of a secret input: only then does Pulumi encrypt it after a failed update too. */
export interface Outputs {
  readonly __state: string;
  readonly __secrets: string;
}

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
