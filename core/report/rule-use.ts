// The text of `kubesteady rules`.
import type { RuleHit, RulesInUse, RuleUse, UnusedPart } from "../model/inspection";
import { describeRef } from "../model/object";
import { deniedLines, describeOrigin, describeRule } from "./inspection";
import { indented, line } from "./line";
import type { Line } from "./line";
import { byWhom } from "./values";
import { listed, plural } from "./words";

const MAX_MATCHES = 5;

const isUnused = ({ status, unusedParts }: RuleUse) => status === "unused" || unusedParts.length > 0;
const hidesHandEdit = ({ matches }: RuleUse) => matches.some(({ byHand }) => byHand);

/** What `rules --fail-on` can name. */
export const RULE_GATES = {
  unused: isUnused,
  needless: ({ status }: RuleUse) => status === "needless",
  "by-hand": hidesHandEdit,
};
export type RuleGate = keyof typeof RULE_GATES;

function partText({ part, written, meant, declaredKey, otherKey }: UnusedPart): string {
  if (otherKey)
    return `${part}: ${written} matches nothing. ${otherKey} is ${part === "labels" ? "an annotation" : "a label"}`;
  if (declaredKey)
    return `${written} matches only keys that the program declares, such as ${declaredKey}, and those need a rule`;
  return `${part}: ${written} matches nothing${meant ? `. Did you mean ${meant}?` : ""}`;
}

function matchLine(hit: RuleHit): Line {
  const what = `${describeRef(hit)}${hit.path ? ` ${hit.path}` : ""}`;
  if (hit.byHand) return line("warn", `! ${what}  (hides a hand edit${byWhom(hit)})`);
  return line("quiet", `| ${what}${hit.ignored ? `  (ignored${hit.manager ? `; written${byWhom(hit)}` : ""})` : ""}`);
}

function ruleLines(use: RuleUse, full: boolean): Line[] {
  const { rule, status, matches, unusedParts, coveredBy } = use;
  const others = listed(coveredBy.map(describeOrigin), 3);
  const remarks = [
    status === "unused" && unusedParts.length === 0 && "matches nothing",
    status === "unknown" && "matches nothing in the objects that could be read",
    ...unusedParts.map(partText),
    others &&
      (status === "needless"
        ? `needless: all that it matches is covered by ${others}`
        : `needless: its key is covered by ${others}`),
  ].flatMap((text) => (text ? line("warn", `! ${text}`) : []));
  const weight = ({ byHand, ignored }: RuleHit) => Number(byHand ?? 0) + Number(ignored ?? 0);
  const shown = matches.toSorted((a, b) => weight(b) - weight(a)).slice(0, full ? undefined : MAX_MATCHES);
  const more = matches.length - shown.length;
  return [
    line(remarks.length > 0 || hidesHandEdit(use) ? "warn" : "plain", `* ${describeRule(rule)}`),
    ...indented([
      ...remarks,
      ...shown.map(matchLine),
      ...(more > 0 ? [line("quiet", `| and ${more} more, which --full lists`)] : []),
    ]),
  ];
}

export function ruleUseLines({ rules, denied }: RulesInUse, full = false): Line[] {
  if (rules.length === 0)
    return [
      line(
        "plain",
        "This stack has no rules of its own. `kubesteady drift --show-ignored` shows the built-in ones at work.",
      ),
    ];
  const counts: [(use: RuleUse) => boolean, string, string][] = [
    [({ status }) => status === "unused", "matches nothing", "match nothing"],
    [
      (use) => use.status !== "unused" && isUnused(use),
      "has a part that matches nothing",
      "have parts that match nothing",
    ],
    [RULE_GATES.needless, "is needless", "are needless"],
    [hidesHandEdit, "hides a hand edit", "hide hand edits"],
    [({ status }) => status === "unknown", "could not be checked", "could not be checked"],
  ];
  const findings = counts.flatMap(([test, one, many]) => {
    const count = rules.filter(test).length;
    return count === 0 ? [] : `${count} ${count === 1 ? one : many}`;
  });
  return [
    ...rules.flatMap((use) => ruleLines(use, full)),
    ...deniedLines(denied),
    line("plain", `${plural(rules.length, "rule")}: ${listed(findings) || "all in use"}.`),
  ];
}
