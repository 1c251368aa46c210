import { isSecretKind } from "../kinds/kinds";
import { equal } from "../model/json";
import type { KubeDocument } from "../model/object";
import type { Applied, ObjectRecord } from "../model/state";
import { pooled, shapeOfPath } from "../plan/secret-paths";
import type { Scope, Target } from "./scope";

/** What a record holds beside the object. A change to any of it has to reach the state, since destroy reads it there. */
function recordOptions({ rules }: Scope, { ref, desired, normalized, record }: Target, declared: KubeDocument) {
  // Create-only fields keep old values, which stay as secret as they were.
  const inherited = equal(declared, normalized.manifest) ? [] : (record?.applied.secrets ?? []);
  const secrets = pooled([...inherited, ...normalized.secrets]);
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

/** Whether a record of an unchanged object would be written differently now. */
export function optionsChanged(scope: Scope, target: Target, { retain, hashed, applied }: ObjectRecord): boolean {
  const summary = (options: ReturnType<typeof recordOptions>) =>
    JSON.stringify([options.retain, options.hashed, options.sensitive, options.secrets?.map(shapeOfPath).sort()]);
  const recorded = { retain, hashed, secrets: applied.secrets, sensitive: applied.sensitive };
  return (
    summary(recorded as ReturnType<typeof recordOptions>) !== summary(recordOptions(scope, target, applied.declared))
  );
}
