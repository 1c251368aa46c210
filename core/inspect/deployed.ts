// What `explain` and `rules` look at: each object of a resource, with the planner's own plan for it.
import { Draft } from "../merge/draft";
import type { Mask } from "../merge/mask";
import { stillPostponed } from "../merge/template-keys";
import type { RuleOrigin, RuleSetting } from "../model/inspection";
import type { KubeDocument } from "../model/object";
import type { Change, ObjectPlan } from "../model/plan";
import type { Settings } from "../model/settings";
import type { Target } from "../plan/scope";
import type { CompiledRule, RuleSet } from "../rules/rules";
import { SECRET } from "../secrets/redact";

export interface Inspected {
  readonly target: Pick<Target, "ref" | "normalized" | "record">;
  /** For a program that declares exactly what was last applied. */
  readonly plan: ObjectPlan;
  /** Absent if it is missing or cannot be read. */
  readonly live?: KubeDocument;
}

/** Where a resource's rules come from. */
export interface RuleSources {
  /** The resource's name, and the settings that it adds to the stack's. */
  readonly resource: string;
  readonly own: Settings;
  /** The stack's file, for the settings that stand in it. */
  readonly files: Partial<Record<RuleSetting, string>>;
}

export interface Deployed {
  readonly rules: RuleSet;
  readonly sources: RuleSources;
  readonly objects: readonly Inspected[];
}

function draftOf(rules: RuleSet, { target: { ref, normalized, record }, live }: Omit<Inspected, "plan">): Draft {
  return new Draft(normalized, record?.applied, live ?? normalized.manifest, rules.for(ref));
}

export const maskOf = (rules: RuleSet, object: Inspected): Mask => draftOf(rules, object).mask;

/** The changes of pod template labels and annotations that wait for the workload's next rollout, masked. */
export function pendingChanges(rules: RuleSet, object: Omit<Inspected, "plan">): Change[] {
  const keys = object.live ? stillPostponed(object.target.record?.applied, object.live) : [];
  return keys.length > 0 ? draftOf(rules, object).describePostponed(keys) : [];
}

const builtinOrigin = (name: string): RuleOrigin => ({ builtin: name.replace(/^built-in: /, "") });

export function originOf(
  { rules, sources }: Omit<Deployed, "objects">,
  { name, place, source }: CompiledRule,
): RuleOrigin {
  if (!place) return builtinOrigin(name);
  const { setting, index } = place;
  const pattern = setting === "rules" ? undefined : (source.annotations ?? source.labels)?.[0];
  const written = rules.settings.secretRules.includes(setting) ? SECRET : (pattern ?? source);
  // A resource's own rules come after the stack's.
  const fromStack = rules.settings[setting].length - (sources.own[setting]?.length ?? 0);
  return index < fromStack
    ? { setting, index, written, file: sources.files[setting] }
    : { setting, index: index - fromStack, written, resources: [sources.resource] };
}

/** For a rule as a plan names it. */
export function originByName(deployed: Omit<Deployed, "objects">, name: string): RuleOrigin {
  const rule = deployed.rules.written.find((candidate) => candidate.name === name);
  return rule ? originOf(deployed, rule) : builtinOrigin(name);
}
