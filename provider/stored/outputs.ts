// A state as Pulumi stores it, in the resource's outputs. docs/architecture.md describes the formats.
import { isSecretKind } from "../../core/kinds";
import { describeRef, hasSecrets, hooksOn, UserError, writtenBy } from "../../core/model";
import type {
  Access,
  Applied,
  KubeDocument,
  PatchRecord,
  PublicRecord,
  RecordedState,
  ReleaseRecord,
  State,
} from "../../core/model";
import { pack, packOutput, unpack, unpackOutput } from "./packed";
import type { Packed } from "./packed";

const STATE_VERSION = 3;

/** `__secrets` has the name of a secret input: only then does Pulumi encrypt it after a failed update too. */
export interface Outputs {
  readonly __state: string;
  readonly __secrets: string;
}

/** By index in `records`. Null for an object that is in the other part. */
type AppliedList = Packed<Applied | null>;

interface PublicPart extends Omit<RecordedState, "records"> {
  readonly version: number;
  /** Whether the encrypted part has secret values of objects. Absent in what earlier releases stored. */
  readonly hasSecrets?: boolean;
  /** Earlier releases kept the context here. */
  readonly access?: Pick<Access, "context">;
  /** In format 1, each holds its own `applied`. */
  readonly records: Packed<PublicRecord>;
  readonly applied?: AppliedList;
}

interface SecretPart extends Access {
  readonly live?: KubeDocument;
  readonly patch?: PatchRecord;
  readonly formerSecrets?: State["formerSecrets"];
  readonly releases?: Packed<ReleaseRecord>;
  /** In format 1, a map from the index. */
  readonly applied: AppliedList | Record<number, Applied>;
}

const isEncrypted = (applied: Applied) => hasSecrets(applied) || applied.copiesSecret;

export function encodeState({ access, live, patch, releases, formerSecrets, records, ...rest }: State): Outputs {
  const plain: PublicPart = {
    version: STATE_VERSION,
    ...rest,
    hasDeleteHooks: releases?.some(({ hooks }) => hooksOn(hooks, "delete").length > 0) || undefined,
    hasSecrets:
      writtenBy({ records, patch }).some(({ ref, applied }) => hasSecrets(applied) || isSecretKind(ref)) ||
      (releases ?? []).some(({ secretTexts }) => secretTexts?.length) ||
      formerSecrets !== undefined,
    records: pack(records.map(({ applied, ...record }) => record)),
    applied: pack(records.map(({ applied }) => (isEncrypted(applied) ? null : applied))),
  };
  const secret: SecretPart = {
    kubeconfig: access.kubeconfig,
    context: access.context,
    live,
    patch,
    formerSecrets,
    releases: releases && pack(releases),
    applied: pack(records.map(({ applied }) => (isEncrypted(applied) ? applied : null))),
  };
  return { __state: packOutput(plain, { version: STATE_VERSION }), __secrets: packOutput(secret) };
}

export function parsePublicPart(text: string): PublicPart {
  const part = JSON.parse(text) as PublicPart;
  if (part.version <= STATE_VERSION) return unpackOutput(part);
  throw new UserError(
    `This stack's state has format ${part.version}, and this kubesteady reads formats up to ${STATE_VERSION}. Upgrade kubesteady.`,
  );
}

const parseSecretPart = (text: string) => unpackOutput(JSON.parse(text) as SecretPart);

/** Whether decrypting a state can tell of any secret. */
export function mayHaveSecrets(part: PublicPart): boolean {
  if (part.hasSecrets !== undefined) return part.hasSecrets;
  const { records } = unpacked(part);
  // A Patch has no records, and all that it wrote is encrypted.
  return records.length === 0 || records.some(({ applied }) => !applied);
}

/** The part of the state that can be read without the stack's key. */
export function decodePublicState(text: string): RecordedState {
  return unpacked(parsePublicPart(text));
}

function unpacked({ version, hasSecrets, access, records, applied = [], ...rest }: PublicPart): RecordedState {
  const list = unpack(applied);
  return { ...rest, records: unpack(records).map((record, i) => (list[i] ? { ...record, applied: list[i] } : record)) };
}

export function decodeState(outputs: Outputs): State {
  const publicPart = parsePublicPart(outputs.__state);
  const { hasDeleteHooks, ...plain } = unpacked(publicPart);
  const { kubeconfig, context, live, patch, releases, formerSecrets, applied } = parseSecretPart(outputs.__secrets);
  const secretApplied: Record<number, Applied | null> = "brotli" in applied ? unpack<Applied | null>(applied) : applied;
  return {
    ...plain,
    access: { kubeconfig, context: context ?? publicPart.access?.context },
    live,
    patch,
    formerSecrets,
    releases: releases && unpack(releases),
    records: plain.records.map((record, index) => {
      const last = record.applied ?? secretApplied[index];
      if (!last)
        throw new UserError(`The state of ${describeRef(record.ref)} is damaged. Import a backup of the stack.`);
      return { ...record, applied: last };
    }),
  };
}

/** What a resource's outputs show, without unpacking what was applied. */
export function decodeIdentities(
  outputs: Outputs,
): Pick<SecretPart, "live" | "kubeconfig"> & { records: PublicRecord[] } {
  const { live, kubeconfig } = parseSecretPart(outputs.__secrets);
  return { records: unpack(parsePublicPart(outputs.__state).records), live, kubeconfig };
}
