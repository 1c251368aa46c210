// The last word on a state, before Pulumi stores it.
import { isSecretKind } from "../kinds/kinds";
import type { Json } from "../model/json";
import { leavesOf } from "../model/leaves";
import { keyOf } from "../model/object";
import { hasSecrets } from "../model/program";
import { writtenBy } from "../model/state";
import type { ObjectRecord, State } from "../model/state";
import { Redactor } from "./redact";
import type { SecretSet } from "./secret-set";

/** How many characters of former secrets are remembered for one object. */
const REMEMBERED = 4096;

function newest(values: readonly string[]): string[] {
  let room = REMEMBERED;
  return values.filter(({ length }) => length <= room && (room -= length) >= 0);
}

/** A Secret's data is masked by its position, whatever it is, so only other kinds need this. */
function formerSecretsOf(state: State, previous: State | undefined): State["formerSecrets"] {
  const before = new Map((previous ? writtenBy(previous) : []).map(({ ref, applied }) => [keyOf(ref), applied]));
  const entries = writtenBy(state).flatMap(({ ref, applied }) => {
    const [last, earlier = []] = [before.get(keyOf(ref)), previous?.formerSecrets?.[keyOf(ref)]];
    const wasSecret =
      last?.secrets?.length && !isSecretKind(ref)
        ? new Redactor(ref, last.secrets).secretsIn(last.declared).values
        : [];
    if (wasSecret.length + earlier.length === 0) return [];
    const current = new Set(leavesOf(applied.declared).map(({ value }) => `${value as string}`));
    const gone = [...new Set([...wasSecret, ...earlier])].filter((value) => !current.has(value));
    return gone.length > 0 ? [[keyOf(ref), newest(gone)] as const] : [];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/**
 * The state with all that holds a secret marked to be encrypted, and with the secrets that its objects had in the
 * `previous` one. It is the same object if nothing has to change.
 */
export function withSecretsNoted(secrets: SecretSet, state: State, previous: State | undefined): State {
  // The resource that holds the original may not have been read in this run.
  const copiedBefore = new Set(
    previous?.records.flatMap(({ ref, applied }) => (applied.copiesSecret ? keyOf(ref) : [])),
  );
  const copies = ({ ref, applied }: ObjectRecord) =>
    !hasSecrets(applied) &&
    !applied.copiesSecret &&
    (copiedBefore.has(keyOf(ref)) || secrets.isIn(applied as unknown as Json));
  const records = state.records.map((record) =>
    copies(record) ? { ...record, applied: { ...record.applied, copiesSecret: true as const } } : record,
  );
  const formerSecrets = formerSecretsOf(state, previous);
  const isSame = !formerSecrets && !state.formerSecrets && records.every((record, i) => record === state.records[i]);
  return isSame ? state : { ...state, records, formerSecrets };
}
