import { rulesInUse } from "../../../core/inspect";
import { Draft, normalize } from "../../../core/merge";
import { refOf } from "../../../core/model";
import { withRuleWarnings } from "../../../core/plan/rule-warnings";
import { combine, parseSettings, RuleSet } from "../../../core/rules";
import { web } from "../../support/manifests";

test("the text of a secret rule is in no plan, warning or list of rules", async () => {
  const raw = { ignoreAnnotations: ["^mesh|hunter2"], rules: [{ fields: ["spec.templat"] }] };
  const settings = combine(parseSettings(raw, "", Object.keys(raw)));
  const rules = new RuleSet(settings);
  const normalized = normalize({ manifest: web() }, "prod");
  const live = normalize({ manifest: web({ annotations: { mesh: "1" } }) }, "prod").manifest;
  const target = { ref: refOf(live), normalized };
  const plan = new Draft(normalized, { declared: normalized.manifest }, live, rules.for(target.ref)).describe();
  const objects = await withRuleWarnings({ settings, rules }, [{ target, live, plan }]);
  expect(objects[0].plan).toMatchObject({
    kept: [{ rule: "ignoreAnnotations[0]" }],
    notes: [expect.stringContaining("rules[0] may be misspelt")],
  });
  const found = rulesInUse([{ rules, sources: { own: {}, files: {} }, objects }]);
  expect(found.rules.map(({ status }) => status)).toEqual(["used", "unused"]);
  expect(JSON.stringify([objects[0].plan, found])).not.toMatch(/hunter2|templat\b/);
});
