// kubectl is the oracle for how files are read.
import * as fs from "node:fs";
import * as path from "node:path";
import fc from "fast-check";
import { readFiles } from "../../../core/sources/files";
import { parseDocuments, parseManifests, printManifests } from "../../../core/sources/yaml";
import { folderWith, run } from "../../support/cluster";
import { configMap } from "../../support/manifests";
import { deployed } from "../../support/stack";

const read = (...entries) => readFiles(entries, () => undefined).map(({ manifest }) => manifest);
const fileWith = (content, name = "a.yaml") => path.join(folderWith({ [name]: content }), name);

async function kubectlReads(file) {
  const output = await run("kubectl", ["label", "--local", "--filename", file, "--output=json", "absent-"]);
  // The command leaves an empty map of labels behind.
  return JSON.parse(`[${output.replaceAll("}\n{", "},{")}]`, (key, value) => (key === "labels" ? undefined : value));
}

const HEAD = "apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: a\n";
const TEXT = `${HEAD}spec:\n  text: |\n    héllo\n    wörld 🙂\n  folded: >\n    a\n    b\n---\n${HEAD}`;
const utf16 = Buffer.from(`\uFEFF${TEXT}`, "utf16le");
const thing = JSON.stringify(
  { apiVersion: "example.com/v1", kind: "Thing", metadata: { name: "a" }, spec: { brace: '}"{', n: 1.5 } },
  null,
  "\t",
);

test.each([
  [
    "octal, dates and other scalars",
    `${HEAD}spec: [0644, 0o17, 0x1F, 0b11, 1_000, 08, 1e3, .5, -0, +1, 1:30, 2024-01-02, 2024-01-02T03:04:05Z, yes, No, on, y, ~, Null, "yes", 1.10, 1.2.3, <<, =]`,
  ],
  [
    "keys that are not strings",
    `${HEAD}spec: {yes: 1, 80: a, 0x10: b, 1.5: c, 2024-01-02: d, __proto__: e, constructor: f}`,
  ],
  [
    "anchors and merge keys",
    `${HEAD}spec:\n  a: &a {x: 1, y: 1}\n  b: &b {x: 2, z: 2}\n  after: {<<: *a, x: 3}\n  before: {x: 3, <<: *a}\n  both: {<<: [*a, *b]}\n  twice:\n    <<: *a\n    <<: *b\n  alias: *a`,
  ],
  ["tags", `${HEAD}spec: [!!str 1, !!int "2", !!float 3, !!binary aGk=, !local 4, !local {a: 1}, !!null ""]`],
  ["a repeated key", `${HEAD}spec:\n  a: 1\n  a: 2`],
  [
    "List kinds",
    `apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n---\napiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: b}\n---\napiVersion: v1\nkind: List\nitems: []`,
  ],
  ["empty documents", `---\n---\n# nothing\n--- # comment\n${HEAD}...\n---\n\n---\nnull\n`],
  [
    "loosely indented flow and quotes",
    `${HEAD}spec:\n  args: [\n  "a",\n  "b"\n  ]\n  text: "one\n  two"\n  dashes: |\n    ---\n    x\n`,
  ],
  ["a block at the very end", `${HEAD}spec:\n  text: |\n    no newline`],
  ["a byte order mark", `\uFEFF${TEXT}`],
  ["CRLF", TEXT.replaceAll("\n", "\r\n")],
  ["UTF-16", utf16],
  ["big-endian UTF-16", Buffer.from(utf16).swap16()],
  ["JSON", thing],
  ["a stream of JSON", `${thing}\n${thing}${thing}`],
])("%s", async (_what, content) => {
  const file = fileWith(content);
  expect(JSON.stringify(read(file), sorted)).toBe(JSON.stringify(await kubectlReads(file), sorted));
});

function sorted(_key, value) {
  return value && typeof value === "object" && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
}

const scalars = fc
  .sample(
    fc.oneof(
      fc.stringMatching(/^[-+]?[0-9][0-9_.eExXob:-]{0,5}[0-9a-f]$/),
      fc.stringMatching(/^(\.[0-9_e]{1,3}|[yYnN]|[oO][nNfF]{1,2}|[tT][rR]ue|[nN][uU][lL]{2})$/),
    ),
    { seed: 1, numRuns: 1500 },
  )
  .filter((text) => !/[eE][-+_]*\d_*\d/.test(text) && !/^[-+]?\d{6,}[eE]|[eE]\d$/.test(text));

test("random plain scalars are read as kubectl reads them", async () => {
  const file = fileWith(`${HEAD}spec:\n${scalars.map((text) => `- ${text}\n`).join("")}`);
  const labelled = ([{ spec }]) => spec.map((value, index) => [scalars[index], value]);
  expect(labelled(read(file))).toEqual(labelled(await kubectlReads(file)));
});

test("what render prints, kubectl reads back unchanged", async () => {
  const values = [
    ...scalars,
    ...fc.sample(fc.string({ unit: "grapheme" }), { seed: 2, numRuns: 300 }),
    "<<",
    "a\n",
    " a\n\nb",
    "~",
    "",
    1,
    0.5,
    true,
  ];
  const manifest = { apiVersion: "example.com/v1", kind: "Thing", metadata: { name: "a" }, spec: values };
  const file = fileWith(printManifests([manifest]));
  expect([read(file), await kubectlReads(file)]).toEqual([[manifest], [manifest]]);
});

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

test("a file past the size limit is refused before it is read", () => {
  const file = fileWith("");
  fs.truncateSync(file, 65 * 2 ** 20);
  expect(() => read(file)).toThrow("larger than 64 MiB");
});

test("secret text is secret in every object it holds", () => {
  expect(parseManifests(TEXT, "yaml", true).map(({ secrets }) => secrets)).toEqual([[[]], [[]]]);
});

test("files, folders and globs", () => {
  const names = ["a.yaml", "b.json", "c.yml", "sub/d.yaml", "sub/deep/e.yaml", ".hidden/f.yaml"];
  const folder = folderWith({
    ...Object.fromEntries(names.map((name) => [name, configMap(path.parse(name).name)])),
    "README.md": "text",
  });
  fs.symlinkSync(folder, path.join(folder, "sub/loop"));
  const warnings = [];
  const found = (...entries) =>
    readFiles(
      entries.map((entry) => entry.replace(/^!?/, `$&${folder}/`)),
      (text) => warnings.push(text),
    )
      .map(({ manifest }) => manifest.metadata.name)
      .join("");
  expect([found(""), warnings]).toEqual(["abc", [expect.stringContaining("sub is not read")]]);
  expect([found("**"), found("**/*.yaml"), found("{a,c}.y*ml", "a.yaml"), found("**/*.yaml", "!sub/deep/**")]).toEqual([
    "abcde",
    "ade",
    "ac",
    "ad",
  ]);
});

test("a source that comes up empty never prunes the set", async () => {
  const { space, stack } = await deployed([configMap("c")]);
  for (const source of [
    { files: `${folderWith()}/*.yaml` },
    { files: folderWith() },
    { files: [] },
    { yaml: "" },
    { yaml: undefined },
    { file: "a.yaml" },
  ]) {
    stack.program.app = source;
    await expect(stack.up()).rejects.toThrow(
      /matches no manifest file|holds no objects|has no source|Did you mean files/,
    );
  }
  expect(await space.get(configMap("c"))).toBeDefined();
});
