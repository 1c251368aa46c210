// One plan for each object. A set, its Patches, a removed Patch and a prune each plan only their own write to it, and
// the resource of a ConfigMap tells of the workloads that restart for it. Pulumi plans them in any order.
import { describeRef, keyOf } from "../model/object";
import type { Action, Change, ObjectPlan } from "../model/plan";
import { UNKNOWN_TEXT } from "../secrets/redact";

const BY_GRAVITY: readonly Action[] = ["none", "update", "adopt", "create", "replace", "delete"];

/** It stands for objects whose names are not known yet. */
export const isUnnamed = (plan: ObjectPlan) => describeRef(plan).includes(UNKNOWN_TEXT);

function union<T>(a: readonly T[], b: readonly T[], identify: (item: T) => string = JSON.stringify): T[] {
  const seen = new Set(a.map((item) => identify(item)));
  return [...a, ...b.filter((item) => !seen.has(identify(item)))];
}

/** Lists are united. Of any other field, the first that is given counts. */
function merge(a: ObjectPlan, b: Partial<ObjectPlan>): ObjectPlan {
  const merged: Record<string, unknown> = { ...a };
  for (const [field, theirs] of Object.entries(b)) {
    const ours = merged[field];
    merged[field] = Array.isArray(ours) && Array.isArray(theirs) ? union(ours, theirs) : (ours ?? theirs);
  }
  return merged as unknown as ObjectPlan;
}

const editsTemplate = ({ path }: Change) => /^spec\.template\b/.test(path);
const letsPodsRoll = ({ path, before }: Change) =>
  path === "spec.replicas" ? before === 0 : /^spec\.(paused|updateStrategy)\b/.test(path);

const editsMoreThan = (edit: ObjectPlan, other: ObjectPlan) =>
  edit.changes.filter(editsTemplate).some((change) => !other.changes.some(({ path }) => path === change.path));

/** Each write was judged against the live object, where an edit of the template may roll nothing until the other lands. */
function rollsAfter(edit: ObjectPlan, other: ObjectPlan): boolean {
  return !edit.held && other.changes.some(letsPodsRoll) && editsMoreThan(edit, other);
}

/** A Patch makes a write of its own, and each write of the template starts a rollout. */
function rollsTwice(a: ObjectPlan, b: ObjectPlan): boolean {
  const bothRoll = a.rollout === true && b.rollout === true;
  return bothRoll && (a.patch === true || b.patch === true) && editsMoreThan(a, b) && editsMoreThan(b, a);
}

const ROLLS_TWICE = "It may roll twice: a Patch and another resource each write its pod template.";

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
  if (a.action === "delete") return merge(a, { restarts: b.restarts, dependents: b.dependents });
  const changes = union(a.changes, b.changes, ({ path, after }) => JSON.stringify([path, after]));
  const changed = new Set(changes.map(({ path }) => path));
  const kept = union(a.kept, b.kept, ({ path }) => path).filter(({ path }) => !changed.has(path));
  // Another resource's restart takes along what the workload's own would leave for later.
  const waiting = (a.postponed ?? b.postponed)?.filter(({ path }) => !changed.has(path));
  const postponed = waiting?.length ? waiting : undefined;
  const merged = rollsTwice(a, b) ? merge(merge(a, b), { notes: [ROLLS_TWICE] }) : merge(a, b);
  return { ...merged, ...joinRollouts(a, b), patch: a.patch, postponed, changes, kept };
}

/** A hook has a plan for each of its events. */
const idOf = (plan: ObjectPlan) => (isUnnamed(plan) ? plan : `${plan.cluster} ${keyOf(plan)} ${plan.hook}`);

/** Adding a plan twice, or one that is already joined, changes nothing. */
export class JoinedPlans {
  private readonly byId = new Map<unknown, ObjectPlan>();

  /** Returns the object's plan so far. */
  add(plan: ObjectPlan): ObjectPlan {
    const earlier = this.byId.get(idOf(plan));
    const joined = earlier ? join(earlier, plan) : plan;
    this.byId.set(idOf(plan), joined);
    return joined;
  }

  get(plan: ObjectPlan): ObjectPlan {
    return this.byId.get(idOf(plan)) ?? plan;
  }

  all(): ObjectPlan[] {
    return [...this.byId.values()];
  }

  static of(plans: readonly ObjectPlan[]): ObjectPlan[] {
    const joined = new JoinedPlans();
    for (const plan of plans) joined.add(plan);
    return joined.all();
  }
}
