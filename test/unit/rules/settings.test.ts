import { combine } from "../../../core/rules/combine-settings";
import { parseSettings, parseStackConfig } from "../../../core/rules/parse-settings";
import { ignoreChangesRules } from "../../../sdk/ignore-changes";

const parse = (raw) => parseSettings(raw, "kubesteady:");

describe("settings", () => {
  test.each([
    [
      ["^a", "b"],
      ["^a", "b"],
    ],
    ['["^a\\\\.b", "c"]', ["^a\\.b", "c"]],
    ["^a\\.b,c", ["^a\\.b,c"]],
    ["[a-z]+/x", ["[a-z]+/x"]],
    ["[]", []],
  ])("a list may be given as %j", (given, expected) => {
    expect(parse({ ignoreAnnotations: given }).ignoreAnnotations).toEqual(expected);
  });

  test("stack config is all text, and other namespaces are not ours", () => {
    const config = {
      "kubesteady:wait": "false",
      "kubesteady:timeout": "30",
      "kubesteady:rules": '[{"fields":"spec.replicas","createOnly":"true"}]',
      "aws:region": "x",
    };
    expect(parseStackConfig(config, [])).toEqual({
      wait: false,
      timeout: 30,
      rules: [{ fields: ["spec.replicas"], createOnly: true }],
    });
  });

  test.each([
    [
      { ignore_annotations: ["a"] },
      /^kubesteady:ignore_annotations: is not a known key. Did you mean ignoreAnnotations\?$/,
    ],
    [{ colour: 1 }, /Use one of: ignoreAnnotations/],
    [
      { ignoreAnnotations: ["ok", "*.example.com"] },
      /^kubesteady:ignoreAnnotations\[1\]: '\*\.example\.com' is not a Go \(RE2\) regular expression .*Write \.\* for any text/,
    ],
    [{ ignoreLabels: "^(?!keep)" }, /no lookaround/],
    [{ ignoreLabels: '["^a\\.b"]' }, /is not valid JSON.*backslash twice/],
    [{ ignoreLabels: "['a']" }, /is not valid JSON/],
    [{ ignoreLabels: [""] }, /is empty/],
    [{ ignoreLabels: [1] }, /ignoreLabels\[0\]: 1 must be a string/],
    [{ undeclared: "ignore" }, /undeclared: 'ignore' must be one of: report, remove, keep/],
    [{ wait: "yes" }, /wait: 'yes' must be true or false/],
    [{ timeout: "10m" }, /timeout: "10m" must be a number of seconds/],
    [{ rules: [{ field: ["a"] }] }, /rules\[0\]\.field: .*Did you mean fields/],
    [{ rules: [{ match: { knd: "A" }, fields: ["a"] }] }, /rules\[0\]\.match\.knd: .*Did you mean kind/],
    [{ rules: [{ match: { kind: "A" } }] }, /does nothing/],
    [{ rules: [{ createOnly: true }] }, /createOnly, which needs/],
    [{ rules: [{ fields: ["spec..a"] }] }, /fields\[0\]: 'spec\.\.a' is not a field path/],
    [{ rules: [{ fields: ["metadata.annotations.a.b/c"] }] }, /a key with dots needs quotes/],
    [{ rules: "spec.replicas" }, /must be a map/],
  ])("%j is refused", (raw, message) => {
    expect(() => parse(raw)).toThrow(message);
  });

  test("secret values are not repeated in errors", () => {
    for (const config of [{ "kubesteady:ignoreLabels": "(hunter2" }, { "kubesteady:kubeConfig": "hunter2" }]) {
      expect(() => parseStackConfig(config, ["kubesteady:ignoreLabels"])).toThrow(/^(?!.*hunter2)/s);
    }
  });

  test("lists add to the stack's, and other values override it", () => {
    expect(
      combine({ ignoreLabels: ["a"], wait: false, adopt: true }, { ignoreLabels: ["b"], wait: true }),
    ).toMatchObject({ ignoreLabels: ["a", "b"], wait: true, adopt: true });
  });

  test("ignoreChanges paths become create-only rules, or are rejected", () => {
    expect(
      ignoreChangesRules(['manifest.metadata.annotations["a.b"]', "*"], "manifest").map(({ fields }) => fields[0]),
    ).toEqual(['metadata.annotations["a.b"]', "*"]);
    for (const path of ["spec.replicas", "manifests.spec", "manifest.metadata.name", "manifest.a["])
      expect(() => ignoreChangesRules([path], "manifest")).toThrow(`ignoreChanges: "${path}"`);
  });
});
