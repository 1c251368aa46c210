// What a record holds beside its object, and whether an up would change that.
import { isSecretKind, quirksOf } from "../kinds/kinds";
import { equal } from "../model/json";
import type { Ref } from "../model/object";
import type { Applied, ObjectRecord } from "../model/state";
import { pooled, shapeOfPath } from "../secrets/secret-paths";
import type { ObjectChange, Scope, Target } from "./scope";

export function restartsOnConfigChange({ rules, settings }: Scope, ref: Ref): boolean {
  if (!quirksOf(ref).rolling) return false;
  return rules.for(ref).option("restartOnConfigChange") ?? settings.restartOnConfigChange;
}

/** What a record holds beside the object. A change to any of it has to reach the state, since a delete reads it there. */
export function recordOptions(
  scope: Scope,
  { ref, desired, normalized, record }: Target,
  { declared, postponed }: Pick<Applied, "declared" | "postponed">,
) {
  // Create-only and postponed fields keep old values, which stay as secret as they were.
  const inherited = !postponed && equal(declared, normalized.manifest) ? [] : (record?.applied.secrets ?? []);
  const secrets = pooled([...inherited, ...normalized.secrets]);
  const own = scope.rules.for(ref);
  return {
    retain: own.option("retain") || undefined,
    wait: own.option("wait"),
    restartsOnConfig: restartsOnConfigChange(scope, ref) || undefined,
    hashed: desired.hashed || undefined,
    secrets: secrets.length > 0 ? secrets : undefined,
    sensitive: desired.sensitive || isSecretKind(ref) || undefined,
  };
}

type Options = Pick<ObjectRecord, "retain" | "wait" | "restartsOnConfig" | "hashed"> &
  Pick<Applied, "secrets" | "sensitive">;

const summarize = ({ retain, wait, restartsOnConfig, hashed, sensitive, secrets }: Options) =>
  JSON.stringify([retain, wait, restartsOnConfig, hashed, sensitive, secrets?.map(shapeOfPath).sort()]);

/** Whether an up would write this object or its record. */
export function changesRecord(scope: Scope, change: ObjectChange): boolean {
  const { target, plan, operations, edited, live, formerRecord } = change;
  const { record } = target;
  if (!record) return !plan.held || formerRecord !== undefined;
  const options = recordOptions(scope, target, record.applied);
  if (plan.held) return record.dropped === true || record.retain !== options.retain;
  if (operations.length > 0 || plan.action !== "none" || edited || record.dropped || record.pending) return true;
  const sameObject = (live?.metadata.uid ?? record.uid) === record.uid;
  return !sameObject || summarize({ ...record, ...record.applied }) !== summarize(options);
}
