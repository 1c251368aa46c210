// `check` or `diff` makes a plan, and a later call carries out that very plan.
import type { WithHooks } from "../../core/helm";
import { keyOf } from "../../core/model";
import type { Access, ChangeSet, PublicRecord } from "../../core/model";
import type { PatchChange, PatchRequest } from "../../core/patch";
import type { SetPlan, UnrecordedObject } from "../../core/plan";
import type { RunScope } from "./cluster-state";

export type PlannedSet = SetPlan & { readonly scope: RunScope };

export interface PlannedPatch {
  readonly scope: RunScope;
  readonly request: PatchRequest;
  readonly change: PatchChange;
  readonly access: Access;
  readonly namespace: string;
}

/** What a companion resource has shown, and will remove when Pulumi deletes its old self. */
export interface PlannedPrune {
  readonly scope: RunScope;
  readonly records: PublicRecord[];
  readonly deletes: Set<string>;
  /** Adds the delete hooks of the Helm releases that go. */
  readonly withHooks: (removal: ChangeSet) => Promise<WithHooks>;
}

export class PendingPlans {
  /** By URN. objects.ts fills it. */
  readonly sets = new Map<string, PlannedSet>();
  /** By URN. patches.ts fills it. */
  readonly patches = new Map<string, PlannedPatch>();
  /** By the id of the companion resource. pruner.ts fills it. */
  readonly prunes = new Map<string, PlannedPrune>();
  private readonly claimed = new Set<string>();

  /** Of what a killed run left, the objects that no other companion resource has taken on. */
  claim(found: readonly UnrecordedObject[]): UnrecordedObject[] {
    return found.filter(({ record }) => !this.claimed.has(keyOf(record.ref)) && this.claimed.add(keyOf(record.ref)));
  }
}
