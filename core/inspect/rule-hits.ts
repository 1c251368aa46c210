// What each of the user's rules matches in one object.
import { isByHand } from "../kinds/managers";
import { stampWriterAt } from "../kinds/stamps";
import type { Mask } from "../merge/mask";
import type { RuleHit } from "../model/inspection";
import { formatPath, metadataKey } from "../model/path";
import type { Path } from "../model/path";
import type { Kept } from "../model/plan";
import { RULE_OPTIONS } from "../rules/rules";
import type { CompiledRule, RuleSet } from "../rules/rules";
import { maskOf } from "./deployed";
import type { Inspected } from "./deployed";
import { isWithin, managersAt, valueTree } from "./values";
import type { Value } from "./values";

export interface Hit {
  readonly rule: CompiledRule;
  readonly shown: RuleHit;
  /** Absent for an option. */
  readonly path?: Path;
  readonly managers: readonly string[];
  /** The name of an earlier or built-in rule that does the same here. */
  readonly coveredBy?: string;
}

function optionHits(all: readonly CompiledRule[], { target: { ref } }: Inspected): Hit[] {
  return all.flatMap((rule, index) => {
    const options = RULE_OPTIONS.filter((name) => rule.source[name] !== undefined);
    if (!rule.place || options.length === 0) return [];
    const repeated = options.map((name) => {
      const earlier = all.slice(0, index).findLast(({ source }) => source[name] !== undefined);
      return earlier?.source[name] === rule.source[name] ? earlier : undefined;
    });
    return { rule, shown: ref, managers: [], coveredBy: repeated.includes(undefined) ? undefined : repeated[0]?.name };
  });
}

/** Of the rules that apply to one value, in order, one that would do without this one. */
function standIn(rule: CompiledRule, applying: readonly CompiledRule[], kept: Kept | undefined): string | undefined {
  if (rule.source.createOnly) return undefined;
  const other = applying.find(({ place }) => !place) ?? applying.find(({ order }) => order < rule.order);
  // Only the plan knows of the rule for an autoscaler's count.
  return other?.name ?? (kept?.builtin ? kept.rule : undefined);
}

function valueHits(ruleSet: RuleSet, object: Inspected): Hit[] {
  const { target, plan, live = target.normalized.manifest } = object;
  const rules = ruleSet.for(target.ref);
  const ignored = plan.kept.filter(({ reason }) => reason === "rule");
  const hits: Hit[] = [];
  let mask: Mask | undefined;

  function record(rule: CompiledRule, value: Value, applying: readonly CompiledRule[]): void {
    const path = formatPath((mask ??= maskOf(ruleSet, object)).path(value.path));
    const inside = ignored.filter((kept) => isWithin(kept.path, path) || isWithin(path, kept.path));
    const kept = inside.find(({ manager }) => isByHand(manager)) ?? inside[0];
    const coveredBy = standIn(rule, applying, kept);
    const isRoutine = stampWriterAt(value.path) !== undefined || applying.some(({ place }) => !place);
    const shown: RuleHit = {
      ...target.ref,
      path,
      ...(kept && { ignored: true, manager: kept.manager, time: kept.time }),
      ...(isByHand(kept?.manager) && !isRoutine && { byHand: true }),
    };
    hits.push({ rule, shown, path: value.path, managers: managersAt(value), coveredBy });
  }

  /** A rule is listed at the outermost value that it covers. */
  function visit(value: Value, listed: readonly CompiledRule[]): void {
    const { path, children, isDeclared, owners } = value;
    // A Patch is about its own fields alone.
    if (plan.patch && !isDeclared) return;
    // A map or a list may have many writers, so a rule that asks who wrote a value looks further in.
    const isWhole =
      children.length === 0 || (!isDeclared && typeof path.at(-1) === "object" && !owners.itself().unowned);
    const applying = rules
      .findAll(path, isDeclared, managersAt(value))
      .filter(({ writtenBy, source }) => isWhole || !(writtenBy ?? source.undeclaredOnly));
    const fresh = applying.filter((rule) => rule.place && !listed.includes(rule));
    for (const rule of fresh) record(rule, value, applying);
    const postponing = metadataKey(path)?.in === "template" && isDeclared && rules.postponingRule(path);
    if (postponing) record(postponing, value, []);
    for (const child of children) visit(child, [...listed, ...fresh]);
  }
  for (const value of valueTree(live, target.normalized.manifest).children) visit(value, []);

  // The plan also remembers who wrote a value inside a list that we have rewritten since.
  const unlisted = rules.all.flatMap((rule) =>
    ignored
      .filter((kept) => rule.place && kept.rule === rule.name && !hits.some((hit) => hit.rule === rule))
      .map(({ path, manager, time }): Hit => {
        const shown = { ...target.ref, path, manager, time, ignored: true as const };
        return { rule, shown, managers: manager ? [manager] : [] };
      }),
  );
  return [...hits, ...unlisted];
}

export function hitsIn(rules: RuleSet, object: Inspected): Hit[] {
  const { all } = rules.for(object.target.ref);
  return all.some(({ place }) => place) ? [...optionHits(all, object), ...valueHits(rules, object)] : [];
}
