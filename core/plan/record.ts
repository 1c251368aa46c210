import { isSecretKind } from "../kinds/kinds";
import { equal } from "../model/json";
import type { KubeDocument } from "../model/object";
import type { Applied, ObjectRecord } from "../model/state";
import { pooled, shapeOfPath } from "../secrets/secret-paths";
import type { Scope, Target } from "./scope";

/** What a record holds beside the object. A change to any of it has to reach the state, since destroy reads it there. */
function recordOptions({ rules }: Scope, { ref, desired, normalized, record }: Target, declared: KubeDocument) {
  // Create-only fields keep old values, which stay as secret as they were.
  const inherited = equal(declared, normalized.manifest) ? [] : (record?.applied.secrets ?? []);
  const secrets = pooled([...inherited, ...normalized.secrets]);
  const own = rules.for(ref);
  return {
    retain: own.option("retain") || undefined,
    wait: own.option("wait"),
    hashed: desired.hashed || undefined,
    secrets: secrets.length > 0 ? secrets : undefined,
    sensitive: desired.sensitive || isSecretKind(ref) || undefined,
  };
}

export function toRecord(scope: Scope, target: Target, uid: string, applied: Applied, pending: boolean): ObjectRecord {
  const { secrets, sensitive, ...options } = recordOptions(scope, target, applied.declared);
  return {
    ref: target.ref,
    uid,
    ...options,
    pending: pending || undefined,
    applied: { ...applied, secrets, sensitive },
  };
}

type Options = Pick<ObjectRecord, "retain" | "wait" | "hashed"> & Pick<Applied, "secrets" | "sensitive">;

/** Whether a record of an unchanged object would be written differently now. */
export function optionsChanged(scope: Scope, target: Target, record: ObjectRecord): boolean {
  const summary = ({ retain, wait, hashed, sensitive, secrets }: Options) =>
    JSON.stringify([retain, wait, hashed, sensitive, secrets?.map(shapeOfPath).sort()]);
  return summary({ ...record, ...record.applied }) !== summary(recordOptions(scope, target, record.applied.declared));
}
