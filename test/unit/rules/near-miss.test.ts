import fc from "fast-check";
import { hasField, missedField, missedKey, MatchCandidates } from "../../../core/rules/near-miss";
import { isCloseTo, isOneSlipFrom } from "../../../core/rules/typos";
import { web } from "../../support/manifests";

test.each([
  ["Deploymnet", "Deployment", true],
  ["Keel", "keel", true],
  ["dta", "data", true],
  ["containers", "container", true],
  ["replikas", "replicas", true],
  ["data-1", "data-2", false],
  ["web-a", "web-b", false],
  ["api", "app", false],
  ["web", "web", false],
])("%s is a slip for %s: %s", (written, actual, expected) => expect(isOneSlipFrom(written, actual)).toBe(expected));

test("any dropped letter is a slip", () => {
  const property = fc.property(fc.stringMatching(/^[a-z]{3,12}$/), fc.nat(), (word, seed) => {
    const at = seed % word.length;
    return isOneSlipFrom(word.slice(0, at) + word.slice(at + 1), word);
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  [{ kind: "deploy" }, "Deployment"],
  [{ kind: "Deployment", namespace: "prdo-*" }, "prod-*"],
  [{ apiVersion: "apps" }, "apps/v1"],
  [{ kind: "Deploymnet", name: "other" }, undefined],
])("the match %j was meant to say %s", (match, meant) => {
  const ref = { apiVersion: "apps/v1", kind: "Deployment", namespace: "prod-eu", name: "web" };
  expect(new MatchCandidates([ref]).missedBy(match, isOneSlipFrom)?.meant).toBe(meant);
});

test("a path with one letter dropped is corrected to a path that exists, or not at all", () => {
  const path = 'spec.template.spec.containers[name=app]["image"]';
  const written = [...path.matchAll(/[a-z]/g)].map(({ index }) => path.slice(0, index) + path.slice(index + 1));
  const corrected = written.flatMap((text) => missedField(text, [web()], isOneSlipFrom)?.meant ?? []);
  // All but the four letters of `name=`.
  expect(corrected).toEqual(Array(written.length - 4).fill(path));
  expect(hasField(path, [web()])).toBe(true);
});

test("core/v1 was meant to say v1, and a path through a list to name its items", () => {
  const ref = { apiVersion: "v1", kind: "PersistentVolumeClaim", name: "data" };
  expect(new MatchCandidates([ref]).missedBy({ apiVersion: "core/v1" }, isOneSlipFrom)?.meant).toBe("v1");
  const meant = (path) => missedField(`spec.template.spec.${path}`, [web()], isOneSlipFrom)?.meant;
  expect(meant("containers.image")).toBe("spec.template.spec.containers[*].image");
  expect(meant("containers.nothing")).toBeUndefined();
});

test("a key pattern is compared as the text that it looks for", () => {
  const meant = (pattern) => missedKey("labels", pattern, ["cost.example.com/team"], isCloseTo)?.meant;
  expect(["^cots\\.example\\.com/", "exmaple.com/.*", "^mesh\\.io/", "^(a|b)"].map(meant)).toEqual([
    "cost.example.com/team",
    "cost.example.com/team",
    undefined,
    undefined,
  ]);
});
