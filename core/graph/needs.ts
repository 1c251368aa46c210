// Which workloads need an object, once the writes that the run has planned are done.
import { groupKind, keyOf, refOf } from "../model/object";
import type { KubeDocument, Ref } from "../model/object";
import { isActive } from "./graph";
import type { Graph, Write } from "./graph";
import { usesOf } from "./uses";
import type { Use } from "./uses";

/** What one writer's plan changes about what a workload uses. Several may write one object, so it has only differences. */
export interface PlannedUse {
  readonly ref: Ref;
  /** The keys of the objects that it begins to use, and of those that it lets go of. */
  readonly starts: string[];
  readonly stops: string[];
  /** None of the pods that it has now will be left. */
  readonly replacesPods: boolean;
}

/** A workload that needs an object. */
export interface Need {
  readonly workload: Ref;
  /** What names the object, and all that owns that. Empty for a workload that is only planned to. */
  readonly chain: KubeDocument[];
  /** Pods would start without it. */
  readonly optional: boolean;
  /** Only an old revision or a pod that has ended names it. */
  readonly past: boolean;
}

/** An Ingress or a Role may name a Secret too, but has no pods. */
function usesOfPods(object: KubeDocument | undefined): Use[] {
  return object && groupKind(object) !== "ServiceAccount" ? usesOf(object).filter(({ via }) => via !== "other") : [];
}

export function plannedUse(ref: Ref, { before, after }: Partial<Write>, replacesPods: boolean): PlannedUse {
  const [had, has] = [usesOfPods(before), usesOfPods(after)];
  const keys = (uses: Use[]) => uses.map((use) => keyOf(use.ref));
  const required = (uses: Use[]) => keys(uses.filter(({ optional }) => !optional));
  const without = (all: string[], others: string[]) => all.filter((key) => !others.includes(key));
  const starts = without(required(has), required(had));
  const stops = [...without(keys(had), keys(has)), ...without(required(had), required(has))];
  return { ref, starts, stops, replacesPods };
}

export function needsOf(graph: Graph, ref: Ref, planned: readonly PlannedUse[]): Need[] {
  const key = keyOf(ref);
  const live = graph.usersOf(ref).flatMap(({ object, use }): Need[] => {
    if (use.via === "other" || groupKind(object) === "ServiceAccount" || graph.isOnItsWayOut(object)) return [];
    const chain = [object, ...graph.ownersOf(object)];
    const plansFor = (one: KubeDocument) => planned.filter((plan) => keyOf(plan.ref) === keyOf(refOf(one)));
    const letsGo =
      plansFor(object).some(({ stops }) => stops.includes(key)) ||
      chain.slice(1).some((owner) => plansFor(owner).some(({ replacesPods }) => replacesPods));
    const workload = refOf(chain.at(-1) ?? object);
    return [{ workload, chain, optional: use.optional, past: letsGo || !isActive(object) }];
  });
  const starting = planned.filter(({ starts }) => starts.includes(key));
  return [...live, ...starting.map((plan) => ({ workload: plan.ref, chain: [], optional: false, past: false }))];
}
