import { isSecretKind } from "../kinds/kinds";
import { equal } from "../model/json";
import type { KubeDocument } from "../model/object";
import type { Applied, ObjectRecord } from "../model/state";
import type { Scope, Target } from "./scope";

/** What a record holds beside the object. A change to any of it has to reach the state, since destroy reads it there. */
export function recordOptions({ rules }: Scope, { ref, desired, normalized, record }: Target, declared: KubeDocument) {
  // Create-only fields keep old values, which stay as secret as they were.
  const inherited = equal(declared, normalized.manifest) ? [] : (record?.applied.secrets ?? []);
  const secrets = [
    ...new Map([...inherited, ...normalized.secrets].map((path) => [JSON.stringify(path), path])).values(),
  ];
  return {
    retain: rules.for(ref).option("retain") || undefined,
    hashed: desired.hashed || undefined,
    secrets: secrets.length > 0 ? secrets : undefined,
    sensitive: desired.sensitive || isSecretKind(ref) || undefined,
  };
}

export function toRecord(scope: Scope, target: Target, uid: string, applied: Applied, pending: boolean): ObjectRecord {
  const { retain, hashed, ...secrecy } = recordOptions(scope, target, applied.declared);
  return { ref: target.ref, uid, retain, hashed, pending: pending || undefined, applied: { ...applied, ...secrecy } };
}
