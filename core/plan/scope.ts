import { randomBytes } from "node:crypto";
import { UNKNOWN } from "../model/json";
import { skipsAwait } from "../model/legacy";
import { stackId } from "../model/marks";
import type { Marks } from "../model/marks";
import { refOf } from "../model/object";
import type { KubeDocument, Ref } from "../model/object";
import type { ObjectPlan } from "../model/plan";
import type { Desired } from "../model/program";
import type { Access, ObjectRecord, State } from "../model/state";
import type { Draft } from "../merge/draft";
import type { Normalized } from "../merge/normalize";
import { RuleSet } from "../rules/rules";
import type { Effective } from "../rules/combine-settings";
import type { ClusterSession, Run } from "./run";

/** What all the objects of one Pulumi resource share. */
export interface Scope {
  readonly run: Run;
  /** Absent while the kubeconfig is unknown. */
  readonly session?: ClusterSession;
  readonly settings: Effective;
  readonly rules: RuleSet;
  readonly marks: Marks;
  /** The stack's id at the last up, which differs once the stack is renamed. */
  readonly formerStack?: string;
  readonly protect: boolean;
}

/** An object that the program declares. */
export interface Target {
  readonly key: string;
  readonly ref: Ref;
  readonly desired: Omit<Desired, "manifest" | "secrets">;
  readonly normalized: Normalized;
  /** The cluster does not serve its kind yet. */
  readonly unserved?: boolean;
  readonly record?: ObjectRecord;
}

/** A plan, with what it takes to carry it out. */
export interface Step {
  readonly target: Target;
  readonly plan: ObjectPlan;
  readonly write?: "create" | "update" | "replace";
  readonly live?: KubeDocument;
  readonly draft?: Draft;
  /** What the server said it would store. */
  readonly answer?: KubeDocument;
  /** Why it must not be carried out. */
  readonly problem?: string;
}

export function openScope(
  run: Run,
  settings: Effective,
  access: Access,
  stackName: string,
  state?: State,
  protect = false,
): Scope {
  return {
    run,
    session: Object.values(access).includes(UNKNOWN) ? undefined : run.session(access),
    settings,
    rules: new RuleSet(settings),
    marks: { stack: stackId(stackName), stackName, owner: state?.marks.owner ?? randomBytes(8).toString("hex") },
    formerStack: state?.marks.stack,
    protect,
  };
}

/** A rule outranks the object's annotation, which outranks the setting. */
export function decideWait(rule: boolean | undefined, setting: boolean, object: KubeDocument): boolean {
  return rule ?? (setting && !skipsAwait(object));
}

export function waitsFor({ rules, settings }: Scope, object: KubeDocument): boolean {
  return decideWait(rules.for(refOf(object)).option("wait"), settings.wait, object);
}
