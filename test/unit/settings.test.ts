import fc from "fast-check";
import { formatKey, formatPath } from "../../core/model/path";
import { covers, glob, parseFieldPattern } from "../../core/rules/field-pattern";
import { exactKeyPattern, keyPattern } from "../../core/rules/key-pattern";
import { RuleSet } from "../../core/rules/rules";
import { combine } from "../../core/rules/combine-settings";
import { parseSettings, parseStackConfig } from "../../core/rules/parse-settings";
import { ignoreChangesRules } from "../../sdk/ignore-changes";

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

describe("patterns", () => {
  test("keys use Go's syntax, unanchored, and no pattern backtracks", () => {
    expect(
      ["(?i)STAMP", "[[:alpha:]]+\\z", "(?P<name>m)p", "\\Qa.b\\E"].map((source) => keyPattern(source)("a.b/stamp")),
    ).toEqual([true, true, true, true]);
    expect(keyPattern("^(a+)+$")(`${"a".repeat(5000)}!`)).toBe(false);
  });

  test("a suggested pattern matches its key and no longer one", () => {
    fc.assert(
      fc.property(
        fc.string(),
        (key) => keyPattern(exactKeyPattern(key))(key) && !keyPattern(exactKeyPattern(key))(`${key}x`),
      ),
      { seed: 1 },
    );
  });

  test("a glob agrees with the regular expression for it", () => {
    const text = (unit) => fc.string({ unit: fc.constantFrom(...unit), maxLength: 7 });
    fc.assert(
      fc.property(
        text("ab*"),
        text("ab"),
        (pattern, value) => glob(pattern)(value) === new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(value),
      ),
      { seed: 1, numRuns: 2000 },
    );
  });

  test("any path that a plan prints is a pattern for itself and all below it", () => {
    const word = fc.string({ minLength: 1 }).filter((text) => !text.includes("*"));
    const item = fc
      .dictionary(fc.constantFrom("name", "port"), fc.oneof(word, fc.nat()), { minKeys: 1 })
      .map((key) => ({ id: formatKey(key), index: 0, item: key, key }));
    fc.assert(
      fc.property(word, fc.array(fc.oneof(word, item), { maxLength: 4 }), (first, rest) => {
        const pattern = parseFieldPattern(formatPath([first, ...rest]));
        return covers(pattern, [first, ...rest, "below"]) && !covers(pattern, [`${first}x`, ...rest]);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  test("any text is a pattern or gets a clear error", () => {
    fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(..."a.[]=*\"'\\, 0") }), (source) => {
        try {
          parseFieldPattern(source);
        } catch (error) {
          expect(error.message).toMatch(/^is not a field path/);
        }
      }),
      { seed: 1, numRuns: 2000 },
    );
  });

  test.each([
    ["ports[name=http].port", true],
    ["ports[port=80]", true],
    ["ports[*].p*", true],
    ["ports[1]", true],
    ["ports.*.port", true],
    ["ports[0]", false],
    ["ports[port=80,name=other]", false],
    ["port", false],
  ])("%s", (source, expected) => {
    const step = {
      id: "port=80,protocol=TCP",
      index: 1,
      item: { name: "http", port: 80 },
      key: { port: 80, protocol: "TCP" },
    };
    expect(covers(parseFieldPattern(source), ["ports", step, "port"])).toBe(expected);
  });
});

describe("built-in rules", () => {
  const rules = new RuleSet(combine()).for({ apiVersion: "apps/v1", kind: "Deployment", namespace: "a", name: "web" });
  const template = (key) => ["spec", "template", "metadata", "annotations", key];
  const object = (key) => ["metadata", "annotations", key];

  test.each([
    [template("kubectl.kubernetes.io/restartedAt"), true, true],
    [template("vso.secrets.hashicorp.com/restartedAt"), true, true],
    [template("reloader.stakater.com/last-reloaded-from"), true, true],
    [object("secrets.doppler.com/secretsupdate.db"), true, true],
    [object("cloud.google.com/neg"), true, false],
    [object("kubernetes.io/change-cause"), true, false],
    [["metadata", "labels", "velero.io/backup-name"], true, false],
    [object("reloader.stakater.com/auto"), false, false],
    [object("kubectl.kubernetes.io/restartedAt"), false, false],
    [["data", "x/restartedAt"], false, false],
  ])("%j: undeclared %s, declared %s", (path, undeclared, declared) => {
    expect([false, true].map((isDeclared) => rules.find(path, isDeclared, []) !== undefined)).toEqual([
      undeclared,
      declared,
    ]);
  });

  test("match takes globs across slashes, and a namespace glob spares cluster-scoped objects", () => {
    const applies = (match, ref) =>
      new RuleSet(combine({ rules: [{ match, retain: true }] }))
        .for({ apiVersion: "apps/v1", kind: "K", name: "n", ...ref })
        .option("retain") === true;
    expect([
      applies({ apiVersion: "*" }),
      applies({ kind: "{J,K}" }),
      applies({ namespace: "prod-*" }, { namespace: "prod-a" }),
      applies({ namespace: "prod-*" }),
    ]).toEqual([true, true, true, false]);
  });
});
