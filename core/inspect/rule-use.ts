// `kubesteady rules`: what each of the user's rules matches in the whole stack.
import { groupBy } from "../model/group";
import type { Group } from "../model/group";
import type { Denied, RuleOrigin, RulesInUse, RuleUse } from "../model/inspection";
import { literalOf } from "../rules/key-pattern";
import { MatchCandidates, matchTest } from "../rules/near-miss";
import type { CompiledRule } from "../rules/rules";
import { isCloseTo } from "../rules/typos";
import { SECRET } from "../secrets/redact";
import { originByName, originOf } from "./deployed";
import type { Deployed } from "./deployed";
import { hitsIn } from "./rule-hits";
import type { Hit } from "./rule-hits";
import { MatchedObjects } from "./unused-parts";

/** One rule as one resource has it. */
interface Use {
  readonly deployed: Deployed;
  readonly rule: CompiledRule;
  readonly origin: RuleOrigin;
  readonly hits: readonly Hit[];
}

const resourcesOf = (origin: RuleOrigin) => ("builtin" in origin ? undefined : origin.resources);
const distinct = <T>(items: readonly T[]) => groupBy(items, (item) => JSON.stringify(item)).map(([first]) => first);

function usesIn(deployed: Deployed): Use[] {
  const hits = deployed.objects.flatMap((object) => hitsIn(deployed.rules, object));
  const byRule = new Map(groupBy(hits, ({ rule }) => `${rule.order}`).map((group) => [group[0].rule, group]));
  return deployed.rules.written.map((rule) => ({
    deployed,
    rule,
    origin: originOf(deployed, rule),
    hits: byRule.get(rule) ?? [],
  }));
}

/** The stack's rules are in every resource, and a Provider's are in each of its own. */
function identityOf({ origin, rule }: Use): string {
  return JSON.stringify([{ ...origin, resources: resourcesOf(origin) !== undefined }, rule.source]);
}

/** For a pattern that matches nothing yet: the built-in rule that has its key already. */
function builtinFor({ deployed, rule: { source, place } }: Use): RuleOrigin[] {
  const type = source.labels ? "labels" : "annotations";
  const key = place?.setting === "rules" ? undefined : literalOf(source[type]?.[0] ?? "");
  if (key === undefined) return [];
  const rules = deployed.rules.for({ apiVersion: "apps/v1", kind: "Deployment", name: "" });
  const found = [[], ["spec", "template"]].flatMap((start) =>
    rules.findAll([...start, "metadata", type, key], false, []),
  );
  return found
    .filter((rule) => !rule.place)
    .slice(0, 1)
    .map((rule) => originOf(deployed, rule));
}

function summarize(uses: Group<Use>, matchedBy: (uses: Group<Use>) => MatchedObjects): RuleUse {
  const [first] = uses;
  const { source } = first.rule;
  const hits = uses.flatMap((use) => use.hits);
  const resources = uses.flatMap(({ origin }) => resourcesOf(origin) ?? []);
  const rule = resources.length > 0 ? { ...first.origin, resources } : first.origin;

  const matched = matchedBy(uses);
  const isUncertain = matched.objects.some(({ plan }) => plan.unreadable);
  const missedObjects = () => {
    const refs = uses.flatMap(({ deployed }) => deployed.objects.map(({ target }) => target.ref));
    return new MatchCandidates(refs).missedBy(source.match ?? {}, isCloseTo) ?? [];
  };
  const parts = isUncertain
    ? []
    : matched.objects.length > 0
      ? matched.unusedParts(source, hits)
      : [missedObjects()].flat();
  const isSecret = "written" in rule && rule.written === SECRET;
  const unusedParts = isSecret ? parts.map(({ part }) => ({ part, written: SECRET })) : parts;

  const common = { rule, matches: hits.map(({ shown }) => shown), unusedParts };
  if (hits.length === 0) return { ...common, status: isUncertain ? "unknown" : "unused", coveredBy: builtinFor(first) };
  if (isUncertain || hits.some(({ coveredBy }) => coveredBy === undefined))
    return { ...common, status: "used", coveredBy: [] };
  const coveredBy = uses.flatMap(({ deployed, hits }) =>
    distinct(hits.flatMap((hit) => hit.coveredBy ?? [])).map((name) => originByName(deployed, name)),
  );
  return { ...common, status: "needless", coveredBy: distinct(coveredBy) };
}

export function rulesInUse(resources: readonly Deployed[]): RulesInUse {
  const matches = new Map<string, MatchedObjects>();
  const matchedBy = (uses: Group<Use>) => {
    const { match = {} } = uses[0].rule.source;
    const id = JSON.stringify([match, uses.map(({ deployed }) => resources.indexOf(deployed))]);
    const fits = matchTest(match);
    const matched =
      matches.get(id) ??
      new MatchedObjects(uses.flatMap(({ deployed }) => deployed.objects.filter(({ target }) => fits(target.ref))));
    matches.set(id, matched);
    return matched;
  };
  const unreadable = resources.flatMap(({ objects }) => objects.filter(({ plan }) => plan.unreadable));
  return {
    rules: groupBy(resources.flatMap(usesIn), identityOf).map((uses) => summarize(uses, matchedBy)),
    denied: distinct(unreadable.map(({ plan: { kind, namespace } }): Denied => ({ verb: "get", kind, namespace }))),
  };
}
