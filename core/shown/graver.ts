// What goes beyond a plan that someone has seen. An approved plan, a confirmed preview, a prune and a retry all ask this.
import { quirksOf } from "../kinds/kinds";
import { groupBy } from "../model/group";
import { describeRef, keyOf } from "../model/object";
import type { Ref } from "../model/object";
import type { ObjectPlan } from "../model/plan";

/** What the comparison needs of a plan. The JSON of every release has it. */
export type ShownPlan = Ref &
  Pick<ObjectPlan, "action" | "rollout" | "restarts" | "dependents" | "cluster" | "held"> &
  Partial<Pick<ObjectPlan, "changes">>;

/** One thing that a plan warns of. It holds no value of any object. */
export interface Effect {
  readonly what: "delete" | "replacement" | "scale to 0" | "rollout" | "create";
  /** `Deployment prod/web` */
  readonly name: string;
  /** Absent where it follows from the write of another object, whose plan only names this one. */
  readonly key?: string;
  readonly cluster?: string;
}

/** An effect that was not shown, and the plan that has it. */
export interface Escalation extends Effect {
  readonly plan: ObjectPlan;
}

/** It scales a workload to 0, which is no rollout: the pods do not come back. */
export function stopsPods(plan: ShownPlan): boolean {
  if (plan.held || plan.action === "create" || !quirksOf(plan).runsPods) return false;
  return (plan.changes ?? []).some(({ path, after }) => path === "spec.replicas" && after === 0);
}

/** The gravest first. Of what goes along with an object, only data counts: controllers add the rest at any time. */
export function effectsOf(plan: ShownPlan): Effect[] {
  const { action, cluster, dependents = [], restarts = [] } = plan;
  const own = [
    action === "delete" && "delete",
    action === "replace" && "replacement",
    stopsPods(plan) && "scale to 0",
    plan.rollout !== false && "rollout",
    action === "create" && "create",
  ] as const;
  const data = dependents.filter((name) => /^PersistentVolume(Claim)? /.test(name));
  return [
    ...own.flatMap((what) => (what ? { what, name: describeRef(plan), key: keyOf(plan), cluster } : [])),
    ...data.map((name) => ({ what: "delete" as const, name, cluster })),
    ...restarts.map((name) => ({ what: "rollout" as const, name, cluster })),
  ];
}

/** A plan names clusters only where its stack has several. */
const agree = (a?: string, b?: string) => !a || !b || a === b;

function covers(shown: Effect, next: Effect): boolean {
  if (!agree(shown.key, next.key) || !agree(shown.cluster, next.cluster)) return false;
  // A workload that this very up creates may be restarted for config that is written after it.
  if (shown.what === "create") return next.what === "rollout" && !next.key;
  return shown.what === next.what || (shown.what === "delete" && next.what !== "replacement");
}

export class Shown {
  private readonly byName = new Map<string, Effect[]>();

  constructor(effects: readonly Effect[]) {
    for (const effect of effects) this.byName.set(effect.name, [...(this.byName.get(effect.name) ?? []), effect]);
  }

  static of(plans: readonly ShownPlan[]): Shown {
    return new Shown(plans.flatMap(effectsOf));
  }

  /** For each object, the gravest thing that these plans do to it and that was not shown. */
  graverIn(plans: readonly ObjectPlan[]): Escalation[] {
    const unshown = plans
      .flatMap((plan) => effectsOf(plan).map((effect) => ({ ...effect, plan })))
      .filter((next) => next.what !== "create" && !this.byName.get(next.name)?.some((shown) => covers(shown, next)));
    // An object's own plan says more than one that only names it.
    const ordered = unshown.toSorted((a, b) => Number(!a.key) - Number(!b.key));
    return groupBy(ordered, ({ name }) => name).map(([gravest]) => gravest);
  }
}

/** "Deployment prod/web now needs a rollout that the preview did not show" */
export function describeEscalation({ name, what, key, plan }: Escalation, shownBy: "plan" | "preview"): string {
  const cause = key ? "" : `, because of ${describeRef(plan)},`;
  return `${name} now needs a ${what}${cause} that the ${shownBy} did not show`;
}
