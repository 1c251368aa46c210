// `check` or `diff` makes a plan, and a later call carries out that very plan.
import type { ChangeSet } from "../../core/model";
import type { PlannedPatch } from "../../core/patch";
import type { Writer } from "../../core/plan";
import type { ProgramPlan, Prune } from "../../core/set";
import type { RunScope } from "./cluster-state";

export type PendingSet = ProgramPlan & { readonly scope: RunScope };

export interface PendingPatch {
  readonly scope: RunScope;
  readonly patch: PlannedPatch;
  readonly writer: Writer;
}

/** What a companion resource has shown, and will remove when Pulumi deletes its old self. */
export interface PendingPrune {
  readonly scope: RunScope;
  readonly prune: Prune;
  readonly shown: ChangeSet;
}

export class PendingPlans {
  /** By URN. calls/objects.ts fills it. */
  readonly sets = new Map<string, PendingSet>();
  /** By URN. calls/patches.ts fills it. */
  readonly patches = new Map<string, PendingPatch>();
  /** By the id of the companion resource. removal/pruner.ts fills it. */
  readonly prunes = new Map<string, PendingPrune>();
  /** Of what a killed run left, the keys of the objects that some companion resource has taken on. */
  readonly claimed = new Set<string>();
}
