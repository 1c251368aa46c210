import fc from "fast-check";
import { minimatch } from "minimatch";
import { combine } from "../../../core/rules/combine-settings";
import { RuleSet } from "../../../core/rules/rules";

const word = fc.constantFrom("a", "ab", "a-b", "b");
const glob = fc.constantFrom("a", "ab", "a*", "*b", "a?", "{a,b}", "a{,b}", "!a", "!*b", "[ab]", "a@(b|-b)", "a+(b)");
const match = fc.record({ kind: glob, namespace: glob, name: glob }, { requiredKeys: ["name"], noNullPrototype: true });

test("the last rule whose globs match wins, however the rules are indexed", () => {
  const ref = fc.record({ apiVersion: fc.constant("v1"), kind: word, namespace: word, name: word });
  fc.assert(
    fc.property(fc.array(match, { minLength: 45, maxLength: 45 }), ref, (matches, object) => {
      const rules = new RuleSet(combine({ rules: matches.map((it, wave) => ({ match: it, wave })) }));
      const applies = (it) => Object.entries(it).every(([part, pattern]) => minimatch(object[part], pattern));
      expect(rules.for(object).option("wave") ?? -1).toBe(matches.findLastIndex(applies));
    }),
    { seed: 1, numRuns: 60 },
  );
});
