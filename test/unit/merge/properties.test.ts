import fc from "fast-check";
import { Draft } from "../../../core/merge/draft";
import { normalize } from "../../../core/merge/normalize";
import { rememberWrite } from "../../../core/merge/observe";
import { RuleSet } from "../../../core/rules/rules";
import { combine } from "../../../core/rules/combine-settings";
import { web } from "../../support/manifests";

const pick = (...values) => fc.constantFrom(...values);
const digit = pick("1", "2", "3");
const map = (...keys) => fc.dictionary(pick(...keys), digit, { noNullPrototype: true });
const env = fc.uniqueArray(fc.record({ name: pick("A", "B", "C", "D"), value: digit }, { noNullPrototype: true }), {
  selector: ({ name }) => name,
});
const manifest = fc
  .record({
    image: digit,
    replicas: pick(1, 2),
    annotations: map("a", "b", "ruled/a"),
    env,
    tolerations: fc.array(map("key", "value"), { maxLength: 3 }),
  })
  .map(({ tolerations, ...rest }) => normalize({ manifest: web({ ...rest, pod: { tolerations } }) }, "default"));
const rules = fc
  .record({
    undeclared: pick("report", "remove", "keep"),
    more: fc.subarray([
      { fields: ["spec.replicas"] },
      { fields: ["*.*.*.containers[*].env[name=B]"] },
      { annotations: ["^b$"], createOnly: true },
    ]),
  })
  .map(({ undeclared, more }) =>
    new RuleSet(
      combine({ undeclared, ignoreAnnotations: ["^listed/"], rules: [{ annotations: ["^ruled/"] }, ...more] }),
    ).for({ ...web(), name: "web" }),
  );
const stamps = map("listed/a", "ruled/b", "kubectl.kubernetes.io/restartedAt");

function stamped(object, annotations) {
  const copy = structuredClone(object);
  copy.spec.template.metadata.annotations = { ...copy.spec.template.metadata.annotations, ...annotations };
  return copy;
}

const holds = (...arbitraries) => fc.assert(fc.property(...arbitraries), { seed: 1, numRuns: 500 });

test("the plan after an apply is empty", () => {
  holds(manifest, manifest, manifest, rules, stamps, (last, desired, edited, objectRules, stamp) => {
    const draft = new Draft(desired, { declared: last.manifest }, stamped(edited.manifest, stamp), objectRules);
    const next = new Draft(desired, rememberWrite(draft.recordDraft, draft.expected), draft.expected, objectRules);
    expect([next.describe().changes, next.edited]).toEqual([[], false]);
  });
});

test("an ignored edit never changes a plan", () => {
  holds(manifest, manifest, manifest, rules, stamps, (last, desired, edited, objectRules, stamp) => {
    const plan = (live) => ({
      ...new Draft(desired, { declared: last.manifest }, live, objectRules).describe(),
      kept: [],
    });
    expect(plan(stamped(edited.manifest, stamp))).toEqual(plan(edited.manifest));
  });
});

test("an apply never changes an ignored value", () => {
  holds(manifest, manifest, rules, stamps, (last, desired, objectRules, stamp) => {
    const same =
      last.manifest.spec.template.metadata.annotations["ruled/a"] ===
      desired.manifest.spec.template.metadata.annotations["ruled/a"];
    const all = same ? { ...stamp, "ruled/a": "theirs" } : stamp;
    const { expected, body } = new Draft(
      desired,
      { declared: last.manifest },
      stamped(last.manifest, all),
      objectRules,
    );
    expect(expected.spec.template.metadata.annotations).toMatchObject(all);
    if (same) expect([undefined, "theirs"]).toContain(body.spec.template.metadata.annotations["ruled/a"]);
  });
});

test("with no rules and no foreign edits, the cluster ends up as the program says", () => {
  const none = new RuleSet(combine()).for({ ...web(), name: "web" });
  holds(manifest, manifest, (last, desired) => {
    expect(new Draft(desired, { declared: last.manifest }, last.manifest, none).expected).toEqual(desired.manifest);
  });
});
