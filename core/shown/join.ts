// One plan for each object. A set, its Patches, a removed Patch and a prune each plan only their own write to it, and
// the resource of a ConfigMap tells of the workloads that restart for it. Pulumi plans them in any order.
import { describeRef, keyOf } from "../model/object";
import type { Action, Change, ObjectPlan } from "../model/plan";
import { UNKNOWN_TEXT } from "../secrets/redact";

const BY_GRAVITY: readonly Action[] = ["none", "update", "adopt", "create", "replace", "delete"];

/** It stands for objects whose names are not known yet. */
export const isUnnamed = (plan: ObjectPlan) => describeRef(plan).includes(UNKNOWN_TEXT);

/** Undefined if there is nothing. */
function union<T>(a: readonly T[] = [], b: readonly T[] = [], identify = (item: T): unknown => item): T[] | undefined {
  const seen = new Set(a.map(identify));
  return a.length + b.length > 0 ? [...a, ...b.filter((item) => !seen.has(identify(item)))] : undefined;
}

const editsTemplate = ({ path }: Change) => /^spec\.template\b/.test(path);
const letsPodsRoll = ({ path, before }: Change) =>
  path === "spec.replicas" ? before === 0 : /^spec\.(paused|updateStrategy)\b/.test(path);

/** Each write was judged against the live object, where an edit of the template may roll nothing until the other lands. */
function rollsAfter(edit: ObjectPlan, other: ObjectPlan): boolean {
  const isOnlyIn = (change: Change) => !other.changes.some(({ path }) => path === change.path);
  return !edit.held && other.changes.some(letsPodsRoll) && edit.changes.filter(editsTemplate).some(isOnlyIn);
}

function joinRollouts(a: ObjectPlan, b: ObjectPlan): Pick<ObjectPlan, "rollout" | "rolloutReason"> {
  const rollout = a.rollout === true || b.rollout === true || a.rollout || b.rollout;
  if (!rollout && (rollsAfter(a, b) || rollsAfter(b, a)))
    return { rollout: "unknown", rolloutReason: "one resource changes its pod template, and another lets it roll" };
  return {
    rollout,
    rolloutReason: [a, b].find((plan) => plan.rollout === rollout && plan.rolloutReason)?.rolloutReason,
  };
}

function join(first: ObjectPlan, second: ObjectPlan): ObjectPlan {
  // The graver leads, or else the object's own resource.
  const weight = ({ action, patch }: ObjectPlan) => 2 * BY_GRAVITY.indexOf(action) + Number(!patch);
  const [a, b] = weight(second) > weight(first) ? [second, first] : [first, second];
  const restarts = union(a.restarts, b.restarts);
  if (a.action === "delete") return { ...a, restarts, dependents: union(a.dependents, b.dependents) };
  const changes = union(a.changes, b.changes, ({ path, after }) => JSON.stringify([path, after])) ?? [];
  const changed = new Set(changes.map(({ path }) => path));
  return {
    ...b,
    // What the leading plan leaves undefined must not erase what the other says.
    ...(Object.fromEntries(Object.entries(a).filter(([, value]) => value !== undefined)) as unknown as ObjectPlan),
    ...joinRollouts(a, b),
    patch: a.patch,
    changes,
    kept: union(a.kept, b.kept, ({ path }) => path)?.filter(({ path }) => !changed.has(path)) ?? [],
    restarts,
    reloadedBy: union(a.reloadedBy, b.reloadedBy),
    keepOldValues: union(a.keepOldValues, b.keepOldValues),
    dependents: union(a.dependents, b.dependents),
    warnings: union(a.warnings, b.warnings),
    notes: union(a.notes, b.notes),
  };
}

/** Adding a plan twice, or one that is already joined, changes nothing. */
export class JoinedPlans {
  private readonly byId = new Map<unknown, ObjectPlan>();

  /** Returns the object's plan so far. A hook has one for each of its events. */
  add(plan: ObjectPlan): ObjectPlan {
    const id = isUnnamed(plan) ? plan : `${plan.cluster} ${keyOf(plan)} ${plan.hook}`;
    const earlier = this.byId.get(id);
    const joined = earlier ? join(earlier, plan) : plan;
    this.byId.set(id, joined);
    return joined;
  }

  static of(plans: readonly ObjectPlan[]): ObjectPlan[] {
    const joined = new JoinedPlans();
    for (const plan of plans) joined.add(plan);
    return [...joined.byId.values()];
  }
}
