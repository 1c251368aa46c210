// What the planners are given, and what they make of one object.
import type { PlannedUse } from "../graph/needs";
import type { ClusterSession } from "../kube/session";
import type { Normalized } from "../merge/normalize";
import type { RecordDraft } from "../merge/observe";
import type { Operation } from "../model/change-set";
import type { InventoryResource, StackInventory } from "../model/inventory";
import type { Known, Unknown } from "../model/known";
import type { MadeHere, Marks } from "../model/marks";
import type { KubeDocument, Ref } from "../model/object";
import type { ObjectPlan } from "../model/plan";
import type { Desired } from "../model/program";
import type { ReleaseRecord } from "../model/release";
import type { Applied, ObjectRecord } from "../model/state";
import type { Effective } from "../rules/combine-settings";
import type { RuleSet } from "../rules/rules";
import type { SecretSet } from "../secrets/secret-set";

/** An object that some resource of the running program declares. */
export interface Declaration {
  readonly ref: Ref;
  /** The name of that resource. */
  readonly resource: string;
  readonly rules?: RuleSet;
  readonly settings?: Scope["settings"];
  /** Absent where the resource was planned by another process, or not at all. */
  readonly target?: Target;
}

/** A custom kind that the program defines. */
export interface KindDefinition {
  readonly namespaced: boolean;
  /** This up changes its schema, so the server cannot judge its objects yet. */
  readonly changing: boolean;
}

/** What a planner may ask about the rest of the stack, as far as it is on the same cluster. */
export interface StackView {
  declarationOf(ref: Ref): Declaration | undefined;
  declarations(): Declaration[];
  /** Whether `declarations` has all that the program declares, also in resources that this run leaves out. */
  seesWholeProgram(): Promise<Known<true>>;
  /** What the writes that have been planned so far do to what workloads use. */
  plannedUses(): PlannedUse[];
  /** Whether a chart of the program has it in its `crds/`. Such a chart does not declare a CRD that exists. */
  isChartCrd(ref: Ref): boolean;
  definitionOf(groupKind: string): KindDefinition | undefined;
  /** Undefined if the stack's state cannot be read. */
  inventory(): Promise<StackInventory | undefined>;
  /** What another resource last applied to an object, if that can be read. */
  lastApplied(owner: string, uid: string): Promise<Applied | undefined>;
  /** What another resource remembers of its Helm releases, if that can be read. */
  lastReleases(owner: string): Promise<ReleaseRecord[] | undefined>;
  /** The names of the CRDs that a resource last took from a chart's `crds/`, if that can be read. */
  chartCrds(owner: string): Promise<string[] | undefined>;
  /** Undefined if there is no telling. */
  madeHere(owner: string): Promise<MadeHere>;
  /** What the resources that were planned so far do to each object. */
  readonly plans: { all(): ObjectPlan[] };
  /** Whether a resource may keep all that it has: it is not known that this run plans it or deletes it. */
  leavesOut(owner: string): Promise<boolean>;
  /** Takes the stack's secrets out of text about the object with this key. */
  mask(text: string, key?: string): string;
}

/** The stack while it is being planned. Each resource tells it what the plans of the others need to know. */
export interface RunningStack extends StackView {
  /** Custom kinds that the program defines, by group and kind. */
  readonly definitions: Map<string, KindDefinition>;
  readonly secrets: SecretSet;
  /** The name of the resource with this URN. */
  nameOf(urn: string): string;
  /** Throws if another resource declares one of them. */
  declare(urn: string, objects: readonly (Ref | Target)[], by: Pick<Declaration, "rules" | "settings">): void;
  /** Takes the place of what this resource had planned. */
  notePlanned(urn: string, planned: readonly PlannedUse[]): void;
  noteChartCrds(names: readonly string[]): void;
}

/** What all the objects of one Pulumi resource share. */
export interface Scope {
  /** Nothing will be written. */
  readonly preview: boolean;
  /** What is planned is carried out next, so nothing that an earlier wave does can be waited for any longer. */
  readonly aboutToApply?: boolean;
  /** Absent while the kubeconfig is unknown. */
  readonly session?: ClusterSession;
  readonly stack: StackView;
  readonly settings: Effective;
  readonly rules: RuleSet;
  /** Why `rules` may lack what the stack's config says today. */
  readonly rulesUnknown?: Unknown;
  readonly marks: Marks;
  /** The stack's id at the last up, which differs once the stack is renamed. */
  readonly formerStack?: string;
  readonly protect: boolean;
  /** In seconds, from Pulumi's option. `write` is that of the create or the update, whichever this is. */
  readonly customTimeouts?: { readonly write?: number; readonly delete?: number };
  /** For a resource that Pulumi presents as new: its old self, if it is in fact being replaced. */
  readonly previousResource?: () => Promise<InventoryResource | undefined>;
  /** Such a replacement is the user's request, as with `--replace`, and follows from no change. */
  readonly replacedOnRequest?: boolean;
}

export interface OnlineScope extends Scope {
  readonly session: ClusterSession;
}

export const isOnline = (scope: Scope): scope is OnlineScope => scope.session !== undefined;

/** For a plan in which drift is no reason to stop. */
export const revertingDrift = <S extends Scope>(scope: S): S => ({
  ...scope,
  settings: { ...scope.settings, onDrift: "revert" },
});

/** An object that the program declares, with its full identity. */
export interface Target {
  readonly key: string;
  readonly ref: Ref;
  readonly desired: Desired;
  readonly normalized: Normalized;
  /** The cluster does not serve its kind yet. */
  readonly unserved?: boolean;
  /** This up changes the schema of its kind. */
  readonly schemaChanges?: boolean;
  readonly record?: ObjectRecord;
}

/** The plan for one declared object. Plain data. */
export interface ObjectChange {
  readonly target: Target;
  readonly plan: ObjectPlan;
  /** What brings it about, in order. Waiting for readiness is added with the waves. */
  readonly operations: Operation[];
  /** Why it must not be carried out. */
  readonly problem?: string;
  /** `problem` is only that another Service has its node port or its address. */
  readonly portTaken?: boolean;
  /** `problem` is only that a webhook has denied the dry run, in these words. */
  readonly denial?: string;
  /** Among the objects that are written together, a later turn comes after an earlier one. @default 0 */
  readonly turn?: number;
  /** The plans of objects that `operations` delete to make way for this one. */
  readonly removals?: ObjectPlan[];
  readonly live?: KubeDocument;
  /** What `live` should become. */
  readonly expected?: KubeDocument;
  /** What to record. Absent where the record stays as it is. */
  readonly recordDraft?: RecordDraft;
  /** The program says something else than at the last up. */
  readonly edited?: boolean;
  /** It comes from another resource of the stack, whose owner label this is. */
  readonly formerOwner?: string;
  /** That resource's record, where it is taken over with no write. */
  readonly formerRecord?: ObjectRecord;
}

/** The object's own plan, and those of what goes because of it. */
export const plansOf = ({ plan, removals = [] }: ObjectChange): ObjectPlan[] => [plan, ...removals];
