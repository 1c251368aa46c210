// A rollback never goes to what had failed. It would take away the fix that the update may have brought.
import { usesOf } from "../graph/uses";
import { isConfig } from "../kinds/kinds";
import { keyOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { waitOptions } from "../plan/object/operations";
import type { ObjectChange, Scope, Target } from "../plan/scope";
import { readinessCheck } from "../rules/readiness-check";

export const HAD_FAILED = "what it had before this up had failed too";

export function wasUnready(scope: Scope, { ref }: Target, before: KubeDocument): boolean {
  const { state } = readinessCheck(waitOptions(scope, ref, before).criteria)(before);
  return state === "waiting" || state === "failed";
}

/**
 * The keys of the objects that the last up left unready and that had not recovered, and of the config that only those
 * use. `changes` are as they were first planned.
 */
export function findFailedBefore(scope: Scope, changes: readonly ObjectChange[]): Set<string> {
  const [failed, healthy] = [new Set<string>(), new Set<string>()];
  for (const { target, live } of changes) {
    if (!live) continue;
    const hadFailed = target.record?.pending === true && wasUnready(scope, target, live);
    if (hadFailed) failed.add(target.key);
    for (const { ref } of usesOf(live)) if (isConfig(ref)) (hadFailed ? failed : healthy).add(keyOf(ref));
  }
  return new Set([...failed].filter((key) => !healthy.has(key)));
}
