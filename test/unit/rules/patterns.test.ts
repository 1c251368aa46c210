import fc from "fast-check";
import { formatKey, formatPath } from "../../../core/model/path";
import { covers, glob, parseFieldPattern } from "../../../core/rules/field-pattern";
import { exactKeyPattern, keyPattern } from "../../../core/rules/key-pattern";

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
