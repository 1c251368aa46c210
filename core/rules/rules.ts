import { Minimatch } from "minimatch";
import type { Ref } from "../model/object";
import { metadataKey } from "../model/path";
import type { Path } from "../model/path";
import type { Effective } from "./combine-settings";
import type { Rule, RuleMatch } from "../model/settings";
import { BUILTIN_RULES, HELD_RULES, KUBERNETES_RULES } from "./builtin";
import { covers, parseFieldPattern } from "./field-pattern";
import { anyKeyPattern } from "./key-pattern";
import type { Test } from "./key-pattern";
import { RuleIndex } from "./rule-index";

export interface CompiledRule {
  readonly name: string;
  readonly builtin: boolean;
  readonly source: Rule;
  appliesTo(ref: Ref): boolean;
  selects(path: Path): boolean;
  /** Absent if the rule does not ask who wrote a value. */
  readonly writtenBy?: Test;
}

function anyGlob(patterns: readonly string[]): Test {
  // Names are not paths: `*` has to match the slash in `apps/v1` too.
  const flat = (text: string) => text.replaceAll("/", "\u2215");
  const globs = patterns.map((pattern) => new Minimatch(flat(pattern), { dot: true, nocomment: true }));
  // The regular expression is far quicker than `match`, and differs from it only on empty text.
  const expressions = globs.map((glob) => glob.makeRe());
  const matchesEmpty = globs.some((glob) => glob.match("") || glob.pattern === "*");
  return (text) => (text === "" ? matchesEmpty : expressions.some((glob) => glob && glob.test(flat(text))));
}

function compile(name: string, source: Rule, builtin = false): CompiledRule {
  const match = (Object.entries(source.match ?? {}) as [keyof RuleMatch, string | undefined][]).flatMap(
    ([part, pattern]) => (pattern === undefined ? [] : [{ part, test: anyGlob([pattern]) }]),
  );
  const keys = { annotations: anyKeyPattern(source.annotations ?? []), labels: anyKeyPattern(source.labels ?? []) };
  // A Secret's stringData is planned as the data it becomes.
  const fields = (source.fields ?? [])
    .flatMap((path) => (/^stringData\b/.test(path) ? [path, path.replace("stringData", "data")] : [path]))
    .map(parseFieldPattern);
  const writtenBy = source.managers?.length ? anyGlob(source.managers) : undefined;
  const everything = writtenBy && !source.annotations?.length && !source.labels?.length && fields.length === 0;
  return {
    name,
    builtin,
    source,
    writtenBy,
    appliesTo: (ref) => match.every(({ part, test }) => test(ref[part] ?? "")),
    selects(path) {
      if (everything || fields.some((pattern) => covers(pattern, path))) return true;
      const found = metadataKey(path);
      return found !== undefined && [found.in, "both"].includes(source.in ?? "both") && keys[found.type](found.key);
    },
  };
}

const compileBuiltin = (rules: Record<string, Rule>) =>
  Object.entries(rules).map(([name, rule]) => compile(`built-in: ${name}`, rule, true));
const builtinRules = compileBuiltin(BUILTIN_RULES);
const kubernetesRules = compileBuiltin(KUBERNETES_RULES);
const heldRules = { replicas: compileBuiltin(HELD_RULES.replicas), selector: compileBuiltin(HELD_RULES.selector) };

/** What another object of the cluster sets in place of the program. */
export type Held = keyof typeof heldRules;

type RuleOption = "allowDestroy" | "retain" | "wait" | "wave" | "readyWhen" | "failedWhen";

/** The rules in force for one object. */
export class ObjectRules {
  private readonly createOnlyRules: CompiledRule[];

  constructor(
    private readonly rules: CompiledRule[],
    readonly undeclared: Effective["undeclared"],
    /** Whether a manager's additions are to be removed. */
    readonly reverts: Test,
  ) {
    this.createOnlyRules = rules.filter(({ source }) => source.createOnly);
  }

  /** The first rule that leaves this value to the cluster. */
  find(path: Path, declared: boolean, managers: readonly string[]): CompiledRule | undefined {
    return this.rules.find(
      (rule) =>
        !(declared && rule.source.undeclaredOnly) &&
        (!rule.writtenBy || managers.some(rule.writtenBy)) &&
        rule.selects(path),
    );
  }

  createOnly(path: Path): boolean {
    return this.createOnlyRules.some((rule) => rule.selects(path));
  }

  /** The last rule that sets an option wins, so a resource's rules override the stack's. */
  option<Name extends RuleOption>(name: Name): Rule[Name] {
    return this.rules.findLast(({ source }) => source[name] !== undefined)?.source[name];
  }
}

/** All of a resource's rules, compiled once. */
export class RuleSet {
  private readonly index: RuleIndex<CompiledRule>;
  private readonly reverts: Test;

  constructor(private readonly settings: Effective) {
    const keys = (name: string, type: "annotations" | "labels", patterns: readonly string[]) =>
      patterns.map((pattern) => compile(`${name}: ${pattern}`, { [type]: [pattern], undeclaredOnly: true }));
    this.index = new RuleIndex([
      ...keys("ignoreAnnotations", "annotations", settings.ignoreAnnotations),
      ...keys("ignoreLabels", "labels", settings.ignoreLabels),
      ...settings.rules.map((rule, index) => compile(`rules[${index}]`, rule)),
      ...(settings.builtinRules ? builtinRules : []),
      ...kubernetesRules,
    ]);
    this.reverts = anyGlob(settings.revertManagers);
  }

  for(ref: Ref, held?: Held): ObjectRules {
    const extra = held && this.settings.builtinRules ? heldRules[held] : [];
    const rules = [...extra, ...this.index.candidates(ref)].filter((rule) => rule.appliesTo(ref));
    return new ObjectRules(rules, this.settings.undeclared, this.reverts);
  }
}
