import type { RuleSetting } from "../model/inspection";
import type { Ref } from "../model/object";
import { metadataKey } from "../model/path";
import type { Path } from "../model/path";
import type { Effective } from "./combine-settings";
import type { Rule } from "../model/settings";
import { BUILTIN_RULES, KUBERNETES_RULES } from "./builtin";
import type { NamedRules } from "./builtin";
import { covers, mayCover, parseFieldPattern } from "./field-pattern";
import { anyKeyPattern } from "./key-pattern";
import type { Test } from "./key-pattern";
import { anyNameGlob } from "./name-glob";
import { RuleIndex } from "./rule-index";
import type { IndexedRule, RuleGroup } from "./rule-index";

/** Where a user's rule stands among the combined settings. */
interface RulePlace {
  readonly setting: RuleSetting;
  readonly index: number;
}

export interface CompiledRule extends IndexedRule {
  readonly name: string;
  /** Absent for a built-in rule. */
  readonly place?: RulePlace;
  readonly selects: (path: Path) => boolean;
  /** Absent if the rule does not ask who wrote a value. */
  readonly writtenBy?: Test;
}

type Unordered = Omit<CompiledRule, "order">;

export function compileRule(name: string, source: Rule, place?: RulePlace): Unordered {
  const keys = { annotations: anyKeyPattern(source.annotations ?? []), labels: anyKeyPattern(source.labels ?? []) };
  // A Secret's stringData is planned as the data it becomes.
  const fields = (source.fields ?? [])
    .flatMap((path) => (/^stringData\b/.test(path) ? [path, path.replace("stringData", "data")] : [path]))
    .map(parseFieldPattern);
  const writtenBy = source.managers?.length ? anyNameGlob(source.managers) : undefined;
  const everything = writtenBy && !source.annotations?.length && !source.labels?.length && fields.length === 0;
  const selectsKey = (path: Path) => {
    const found = metadataKey(path);
    return found !== undefined && [found.in, "both"].includes(source.in ?? "both") && keys[found.type](found.key);
  };
  return {
    name,
    place,
    source,
    writtenBy,
    selects: (path) => everything || fields.some((pattern) => covers(pattern, path)) || selectsKey(path),
    maySelect: (path) => everything || fields.some((pattern) => mayCover(pattern, path)) || selectsKey(path),
  };
}

const compileBuiltin = (rules: Record<string, Rule>) =>
  Object.entries(rules).map(([name, rule]) => compileRule(`built-in: ${name}`, rule));
const builtinRules = compileBuiltin(BUILTIN_RULES);
const kubernetesRules = compileBuiltin(KUBERNETES_RULES);
const indexOf = (rules: Unordered[], first = 0) =>
  new RuleIndex(rules.map((rule, i) => ({ ...rule, order: first + i })));
export const RULE_OPTIONS = [
  "restartOnConfigChange",
  "allowDestroy",
  "dryRun",
  "retain",
  "wait",
  "wave",
  "readyWhen",
  "failedWhen",
  "stableFor",
  "giveUpAfter",
] as const;
type RuleOption = (typeof RULE_OPTIONS)[number];

/** Whether the rule leaves this value to the cluster. */
function applies(rule: Unordered, path: Path, declared: boolean, managers: readonly string[]): boolean {
  if (rule.source.withNextRollout !== undefined || (declared && rule.source.undeclaredOnly)) return false;
  return (!rule.writtenBy || managers.some(rule.writtenBy)) && rule.selects(path);
}

const byOrder = (a: CompiledRule, b: CompiledRule) => a.order - b.order;

/** The rules in force for one object. */
export class ObjectRules {
  private readonly createOnlyGroups: RuleGroup<CompiledRule>[];

  constructor(
    private readonly groups: RuleGroup<CompiledRule>[],
    readonly undeclared: Effective["undeclared"],
    /** Whether a manager's additions are to be removed. */
    readonly reverts: Test,
  ) {
    this.createOnlyGroups = groups.filter((group) => group.lastWith("createOnly"));
  }

  /** The first rule that leaves this value to the cluster. */
  find(path: Path, declared: boolean, managers: readonly string[]): CompiledRule | undefined {
    let first: CompiledRule | undefined;
    for (const group of this.groups) {
      const rule = group.candidates(path).find((candidate) => applies(candidate, path, declared, managers));
      if (rule && (!first || rule.order < first.order)) first = rule;
    }
    return first;
  }

  /** All the rules that would, in order. */
  findAll(path: Path, declared: boolean, managers: readonly string[]): CompiledRule[] {
    const candidates = this.groups.flatMap((group) => group.candidates(path));
    return candidates.filter((rule) => applies(rule, path, declared, managers)).sort(byOrder);
  }

  /** Every rule whose `match` fits the object, in order. */
  get all(): CompiledRule[] {
    return this.groups.flatMap(({ rules }) => rules).sort(byOrder);
  }

  createOnly(path: Path): boolean {
    return this.createOnlyGroups.some((group) =>
      group.candidates(path).some((rule) => rule.source.createOnly && rule.selects(path)),
    );
  }

  get postponesAny(): boolean {
    return this.groups.some((group) => group.lastWith("withNextRollout"));
  }

  /** The rule that makes a change of this pod template key wait for the next rollout. The last that names it decides. */
  postponingRule(path: Path): CompiledRule | undefined {
    const candidates = this.groups.flatMap((group) => group.candidates(path));
    const naming = candidates.filter((rule) => rule.source.withNextRollout !== undefined && rule.selects(path));
    const last = naming.sort(byOrder).at(-1);
    return last?.source.withNextRollout ? last : undefined;
  }

  /** The last rule that sets an option wins, so a resource's rules override the stack's. */
  option<Name extends RuleOption>(name: Name): Rule[Name] {
    const setters = this.groups.flatMap((group) => group.lastWith(name) ?? []);
    return setters.sort(byOrder).at(-1)?.source[name];
  }
}

/** All of a resource's rules, compiled once. */
export class RuleSet {
  /** The user's own rules and patterns, in order. */
  readonly written: CompiledRule[];
  private readonly index: RuleIndex<CompiledRule>;
  private readonly reverts: Test;

  constructor(readonly settings: Effective) {
    const keys = (setting: "ignoreAnnotations" | "ignoreLabels", type: "annotations" | "labels") =>
      settings[setting].map((pattern, index) =>
        compileRule(
          settings.secretRules.includes(setting) ? `${setting}[${index}]` : `${setting}: ${pattern}`,
          { [type]: [pattern], undeclaredOnly: true },
          { setting, index },
        ),
      );
    this.index = indexOf([
      ...keys("ignoreAnnotations", "annotations"),
      ...keys("ignoreLabels", "labels"),
      ...settings.rules.map((rule, index) => compileRule(`rules[${index}]`, rule, { setting: "rules", index })),
      ...(settings.builtinRules ? builtinRules : []),
      ...kubernetesRules,
    ]);
    this.written = this.index.groups.flatMap(({ rules }) => rules.filter(({ place }) => place)).sort(byOrder);
    this.reverts = anyNameGlob(settings.revertManagers);
  }

  /** The user's rules, by their `match`, with the items that it fits. */
  matchesAmong<T>(items: readonly T[], refOf: (item: T) => Ref): { rules: CompiledRule[]; items: T[] }[] {
    const found = new Map(
      this.index.groups.map((group) => [group, { rules: group.rules.filter(({ place }) => place), items: [] as T[] }]),
    );
    for (const item of items) for (const group of this.index.groupsFor(refOf(item))) found.get(group)?.items.push(item);
    return [...found.values()].filter(({ rules }) => rules.length > 0);
  }

  /** `ofControllers` are built-in rules that hold for this object only. They come before all others. */
  for(ref: Ref, ofControllers?: NamedRules): ObjectRules {
    const compiled = ofControllers && this.settings.builtinRules && compileBuiltin(ofControllers);
    const extra = compiled ? indexOf(compiled, -compiled.length).groupsFor(ref) : [];
    return new ObjectRules([...extra, ...this.index.groupsFor(ref)], this.settings.undeclared, this.reverts);
  }
}
