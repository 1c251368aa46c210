// What `explain`, `rules` and `history` find. Like a plan, it holds no secret, so any view may show any of it.
import type { Json } from "./json";
import type { Ref } from "./object";
import type { Author, ObjectPlan, Suggestion } from "./plan";
import type { Rule } from "./settings";

export type RuleSetting = "rules" | "ignoreAnnotations" | "ignoreLabels";

export type RuleOrigin =
  | { readonly builtin: string }
  | {
      readonly setting: RuleSetting;
      /** Its place in that list, where it is written. */
      readonly index: number;
      /** The rule or the pattern; `[secret]` if the setting is. */
      readonly written: Rule | string;
      /** The stack's file, if it stands there. */
      readonly file?: string;
      /** The resources that have it from their args, options or Provider. Absent for stack config. */
      readonly resources?: string[];
    };

export interface ExplainedValue extends Author {
  readonly path: string;
  /** The live value. Absent if there is none. */
  readonly value?: Json;
  /** "pending": the program's value, `deployed`, waits for the workload's next rollout. */
  readonly status: "declared" | "ignored" | "undeclared" | "drifted" | "pending";
  /** The rule that ignores it or, for a declared value, that would ignore a change in the cluster. */
  readonly rule?: RuleOrigin;
  /** A pattern that matches its key, and does not apply since the program declares that key. */
  readonly notIgnoredBy?: RuleOrigin;
  /** What the next up does with it. "stop" is `onDrift: fail`. */
  readonly up: "keep" | "revert" | "remove" | "stop";
  /** What a revert writes. */
  readonly deployed?: Json;
  readonly rollout: ObjectPlan["rollout"];
  /** It is undeclared, and plans say so. */
  readonly reported?: true;
  /** It is not there. This is what would happen if someone added it. */
  readonly hypothetical?: true;
  readonly suggestion?: Suggestion;
}

export interface Explanation extends Omit<ObjectPlan, "changes" | "kept"> {
  /** The name of its Pulumi resource. */
  readonly resource: string;
  readonly values: ExplainedValue[];
  /** The next up stops here, because of `onDrift: fail`. */
  readonly stopsUp?: true;
  /** For a key that is not there, one that is and resembles it. */
  readonly similarKey?: string;
}

/** A permission that the credentials lack. */
export interface Denied {
  readonly verb: "get" | "list";
  readonly kind: string;
  readonly namespace?: string;
}

/** An object that a rule sets options for, or with `path`, a value in it that the rule covers. */
export interface RuleHit extends Ref, Author {
  readonly path?: string;
  /** Without a rule, the plan would report or revert it. */
  readonly ignored?: true;
  /** It is ignored, and a person wrote it, as with kubectl. */
  readonly byHand?: true;
}

/** A word or a pattern of a rule that matches nothing. */
export interface UnusedPart {
  readonly part: "apiVersion" | "kind" | "namespace" | "name" | "fields" | "managers" | "annotations" | "labels";
  readonly written: string;
  /** What would match. */
  readonly meant?: string;
  /** It matches this key, which does not count since the program declares it. */
  readonly declaredKey?: string;
  /** It is for labels and matches this annotation, or the other way round. */
  readonly otherKey?: string;
}

export interface RuleUse {
  readonly rule: RuleOrigin;
  /** "unknown" if it matches nothing in what could be read, and is for an object that could not. */
  readonly status: "used" | "needless" | "unused" | "unknown";
  readonly matches: RuleHit[];
  readonly unusedParts: UnusedPart[];
  /** The earlier and built-in rules that cover all that it matches. */
  readonly coveredBy: RuleOrigin[];
}

export interface RulesInUse {
  readonly rules: RuleUse[];
  readonly denied: Denied[];
}

export interface TemplateChange {
  readonly path: string;
  readonly type: "added" | "removed" | "changed";
  /** The values are given only for images, resources and stamps. */
  readonly before?: Json;
  readonly after?: Json;
}

export interface PastRollout {
  readonly revision: number;
  /** When it began. A Deployment keeps no time for a return to an earlier template. */
  readonly time?: string;
  /** It began then or earlier. */
  readonly notAfter?: string;
  readonly cause: "created" | "up" | "restart" | "stamp-removed" | "undo" | "edit" | "unknown";
  /** For a restart, the tools whose stamps it set. */
  readonly tools?: string[];
  /** The config that it was for, such as `ConfigMap settings`. With `restartOnConfigChange`, its keys follow. */
  readonly configs?: string[];
  /** The field managers that wrote it, known as long as one of its values is still live. */
  readonly managers?: string[];
  /** It has the template of this earlier revision. */
  readonly returnsTo?: number;
  /** It only removed a restart stamp. */
  readonly needless?: true;
  /** Absent if the revision before it is not kept. */
  readonly changes?: TemplateChange[];
}

export interface WorkloadHistory extends Ref {
  /** The oldest first. */
  readonly rollouts: PastRollout[];
}

export interface History {
  /** The address of the API server. */
  readonly cluster: string;
  readonly namespace: string;
  readonly workloads: WorkloadHistory[];
  readonly denied: Denied[];
}
