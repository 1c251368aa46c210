// The last word on a plan. The planner masks by position within one object; this finds a secret wherever else it is.
import type { Explanation } from "../model/inspection";
import { isObject } from "../model/json";
import type { Json } from "../model/json";
import { leavesOf } from "../model/leaves";
import { keyOf } from "../model/object";
import type { Ref } from "../model/object";
import { isNoteworthy } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import { SECRET } from "./redact";
import type { SecretSet } from "./secret-set";

/** A value that holds a secret is masked whole, as one that is built from a secret is. */
function maskWhere(isSecret: (text: string) => boolean, secrets: SecretSet, value: Json | undefined): Json | undefined {
  if (Array.isArray(value)) return value.map((item) => maskWhere(isSecret, secrets, item) ?? null);
  if (!isObject(value)) return typeof value === "string" && value !== SECRET && isSecret(value) ? SECRET : value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [secrets.mask(key), maskWhere(isSecret, secrets, item)]),
  );
}

/** For a value that was read from the cluster. */
export const maskLiveValue = (secrets: SecretSet, holder: Ref, value: Json | undefined) =>
  maskWhere((text) => secrets.isInLiveValue(text, keyOf(holder)), secrets, value);

export function maskPlan<Plan extends ObjectPlan>(secrets: SecretSet, plan: Plan): Plan {
  if (secrets.isEmpty || (!isNoteworthy(plan) && plan.kept.length === 0)) return plan;
  const declared = (value: Json | undefined) => maskWhere((text) => secrets.isIn(text), secrets, value);
  const { apiVersion, kind, namespace, name, changes, kept, manifest, ...rest } = plan;
  return {
    ...plan,
    ...secrets.maskData(rest),
    ...(manifest !== undefined && { manifest: declared(manifest) }),
    changes: changes.map(({ before, after, ...change }) => ({
      ...secrets.maskData(change),
      before: maskLiveValue(secrets, plan, before),
      after: declared(after),
    })),
    kept: kept.map(({ value, ...entry }) => ({
      ...secrets.maskData(entry),
      value: maskLiveValue(secrets, plan, value),
    })),
  };
}

/** Whether a plan shows text that someone else wrote, which may thus be the secret of any resource. */
export function quotesOthers({ changes, kept, unready }: ObjectPlan): boolean {
  const values = [
    ...changes.flatMap(({ foreign, reorder, before }) => (foreign && !reorder ? [before] : [])),
    ...kept.flatMap(({ reason, value }) => (reason === "undeclared" ? [value] : [])),
  ];
  return unready !== undefined || values.some(mayHoldSecret);
}

const TIME = /^\d{4}-\d\d-\d\dT[\d:.+Z-]+$/;

/** Numbers, times and short words are not worth decrypting anything for. */
function mayHoldSecret(value: Json | undefined): boolean {
  return leavesOf(value).some(
    ({ value: leaf }) => typeof leaf === "string" && leaf !== SECRET && leaf.length > 5 && !TIME.test(leaf),
  );
}

/** The texts that rules keep. Only some views show them, and they are in nearly every plan, so nothing is decrypted for them. */
export function ignoredTexts({ kept }: ObjectPlan): string[] {
  const values = kept.flatMap(({ reason, value }) => (reason === "rule" ? leavesOf(value) : []));
  return values.flatMap(({ value }) => (mayHoldSecret(value) ? (value as string) : []));
}

export function maskExplanation(secrets: SecretSet, object: Explanation): Explanation {
  const values = object.values.map((entry) => ({ ...entry, value: maskLiveValue(secrets, object, entry.value) }));
  return { ...object, values };
}
