import * as fs from "node:fs";
import { create } from "tar";
import { openChart } from "../../../core/helm/fetch/open-chart";
import { digestChart } from "../../../core/helm/render/chart";
import { withStandIns } from "../../../core/helm/render/predictable";
import { folderWith } from "../../support/files";

const FILES = { "Chart.yaml": "name: shop\n", "templates/a.yaml": "a: 1\nb: 2\n" };
const digest = async (chart) => digestChart(await openChart({ chart }, { login: {}, scratch: folderWith() }));
const digestWith = (files) => digest(folderWith({ ...FILES, ...files }));

function archive(files, mtime) {
  const folder = folderWith(Object.fromEntries(Object.entries(files).map(([name, text]) => [`shop/${name}`, text])));
  create({ cwd: folder, file: `${folder}/shop.tgz`, gzip: true, sync: true, mtime: new Date(mtime) }, ["shop"]);
  return `${folder}/shop.tgz`;
}

test("a chart's digest changes with any file that Helm reads", async () => {
  const variants = [{}, { "templates/a.yaml": "a: 2" }, { "files/.conf": "x" }, { "charts/db/values.yaml": "x" }];
  expect(new Set(await Promise.all(variants.map(digestWith))).size).toBe(variants.length);
});

test("it does not change with how the chart was packed, checked out or locked", async () => {
  const plain = await digestWith({});
  expect(await digest(archive(FILES, 1e12))).toBe(plain);
  expect(await digestWith({ "templates/a.yaml": "a: 1\r\nb: 2\r\n", "Chart.lock": "x", ".git/HEAD": "x" })).toBe(plain);
  const withSubchart = (mtime) => digestWith({ "charts/db-1.tgz": fs.readFileSync(archive(FILES, mtime)) });
  expect(await withSubchart(1e12)).toBe(await withSubchart(2e12));
});

test("it does not change with what .helmignore leaves out", async () => {
  const ignoring = (files) => digestWith({ ".helmignore": "# junk\n*.swp\nci/\n/NOTES\n", ...files });
  const plain = await ignoring({});
  expect(await ignoring({ "templates/a.swp": "x", "ci/a.yaml": "x", NOTES: "x" })).toBe(plain);
  expect([await ignoring({ "files/NOTES": "x" }), await ignoring({ "files/ci": "x" })]).not.toContain(plain);
});

test.each([
  ["./absent", /no chart folder or archive at .\/absent/],
  [folderWith(), /has no Chart.yaml/],
  [`${folderWith({ "a.tgz": "text" })}/a.tgz`, /is not a chart archive/],
])("what is no chart is refused: %#", async (chart, message) => {
  await expect(digest(chart)).rejects.toThrow(message);
});

test("stand-ins replace calls, and leave text, strings, fields and variables alone", () => {
  const untouched = 'now {{ "now" }} {{ .Values.now }} {{ $now }} {{ `uuidv4` }} {{ nowhere }}';
  expect(withStandIns(untouched)).toBe(untouched);
  expect(withStandIns("{{ 8 | randAlpha }} {{- (now).Unix }}")).not.toMatch(/randAlpha|now/);
});
