import * as path from "node:path";
import fc from "fast-check";
import { readFiles } from "../../../core/sources/files";
import { parseDocuments, parseManifests } from "../../../core/sources/yaml";
import { folderWith } from "../../support/files";

const read = (...entries) => readFiles(entries, () => undefined).map(({ manifest }) => manifest);
const fileWith = (content, name = "a.yaml") => path.join(folderWith({ [name]: content }), name);
const HEAD = "apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: a\n";

test("any text either parses or is refused with its line", () => {
  const pieces = fc.constantFrom(
    "a",
    ": ",
    "- ",
    "\n",
    "  ",
    "[",
    "]",
    "{",
    "}",
    '"',
    "'",
    "&a ",
    "*a",
    "<<",
    "---\n",
    "|",
    "#",
    "!x ",
    ",",
    "\t",
    "?",
    "%",
  );
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 25 }), (parts) => {
      try {
        parseDocuments(parts.join(""), "text");
      } catch (error) {
        expect(error.message).toMatch(/^text:\d+: /);
      }
    }),
    { seed: 3, numRuns: 3000 },
  );
});

test.each([
  ["broken YAML", `${HEAD}---\n${HEAD}data:\n  a: "secret\n b: [`, /a\.yaml:1[23]: this is not valid YAML/],
  ["a tab", `${HEAD}data:\n\ta: 1`, /a\.yaml:6: this is not valid YAML/],
  ["no kind", `${HEAD}---\n# comment\n\napiVersion: v1\nmetadata: {name: a}`, /a\.yaml:8: the object has no kind/],
  [
    "no name",
    "apiVersion: v1\nkind: Pod\nmetadata: {generateName: a-}",
    /a\.yaml:1: the Pod has no metadata.name.*generateName/,
  ],
  ["a Markdown fence", `\`\`\`yaml\n${HEAD}\`\`\``, /a\.yaml:1: this is a Markdown fence/],
  ["a comment before JSON", '// web\n{"kind":"Pod"}', /a\.yaml:1: YAML and JSON have no such comments/],
  ["a no-break space", `${HEAD}type:\u00a0a\ndata: {}`, /a\.yaml:5: a no-break space/],
  ["a list of objects", "- kind: Pod", /a\.yaml:1: expected a Kubernetes object.*found a list/],
  ["an unrendered template", `${HEAD}spec: {{ .Values.x }}`, /a\.yaml:1: .*template/],
  [
    "a kustomization",
    "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization",
    /Give its folder as `kustomize`/,
  ],
  ["nothing but comments", "# all gone\n", /a\.yaml holds no objects/],
  ["Latin-1", Buffer.from(`${HEAD}spec: é`, "latin1"), /a\.yaml:5: this is not UTF-8/],
  ["a number that would lose digits", `${HEAD}spec: 12345678901234567890`, /above 2\^53/],
  ["a line separator", `${HEAD}spec: 'a\u2028  b'`, /a\.yaml:5: a raw U\+0085/],
  ["deep nesting", `${HEAD}spec: ${"[".repeat(5000)}`, /nesting/],
  ["an alias to itself", `${HEAD}spec: &a [*a]`, /refers to itself/],
  [
    "an alias bomb",
    `${HEAD}a0: &a0 [x, x]\n${Array.from({ length: 60 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`).join("\n")}`,
    /aliases expand/,
  ],
  ["a long string aliased often", `${HEAD}a: &a ${"x".repeat(2 ** 20)}\nb: [${"*a,".repeat(1000)}]`, /aliases expand/],
])("%s is refused with its place", (_what, content, message) => {
  expect(() => read(fileWith(content))).toThrow(message);
  expect(() => read(fileWith(content))).not.toThrow("secret");
});

test("secret text is secret in every object it holds", () => {
  expect(parseManifests(`${HEAD}---\n${HEAD}`, "yaml", true).map(({ secrets }) => secrets)).toEqual([[[]], [[]]]);
});
