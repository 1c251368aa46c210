// kubectl is the oracle for how files are read.
import * as path from "node:path";
import fc from "fast-check";
import { readFiles } from "../../../core/sources/files";
import { printManifests } from "../../../core/sources/yaml";
import { folderWith, run } from "../../support/cluster";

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
