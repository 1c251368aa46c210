import { diff } from "../../../core/merge/diff";
import { Ownership } from "../../../core/merge/ownership";
import { formatPath } from "../../../core/model/path";
import { renderMarkdown } from "../../../core/report/markdown";
import { renderText } from "../../../core/report/text";
import { summariseCrd } from "../../../core/report/crd";
import { change, crd, report } from "../../support/reports";

const text = { type: "string", description: "old words" };
const version = (name, properties, more = {}, spec = {}) => ({
  name,
  served: true,
  storage: false,
  schema: { openAPIV3Schema: { type: "object", properties: { spec: { type: "object", properties, ...spec } } } },
  ...more,
});
const definition = (versions) => ({ ...crd("widgets"), metadata: {}, spec: { versions } });
/** The changes as the planner finds them. */
const changesBetween = (before, after) =>
  diff(definition(before), definition(after), Ownership.of(definition(before))).map((found) =>
    change(formatPath(found.path), found.before, found.after, found.order && { reorder: true }),
  );
const summary = (before, after) => {
  const { breaking, lines } = summariseCrd(changesBetween(before, after));
  return { breaking, lines: lines.slice(0, -1).map((line) => line.text) };
};

test("versions that come, go and stop being served are named", () => {
  const before = [version("v1alpha1", {}), version("v1beta1", {}, { storage: true })];
  const after = [version("v1", {}, { storage: true }), version("v1beta1", {}, { served: false })];
  expect(summary(before, after)).toEqual({
    breaking: ["drops version v1alpha1", "stops serving version v1beta1"],
    lines: ["+ adds version v1, the storage version"],
  });
});

test("fields are found at any depth, whatever they are called", () => {
  const list = (properties) => ({ type: "array", items: { type: "object", properties } });
  const before = { keep: text, "a.b/c": text, properties: text, ports: list({ name: text, old: text }), size: text };
  const after = {
    keep: { ...text, description: "new" },
    ports: list({ name: text, items: text }),
    size: { type: "integer" },
  };
  expect(summary([version("v1", before)], [version("v1", after, {}, { required: ["keep"] })])).toEqual({
    breaking: [
      "v1 drops 3 fields: spec.properties, spec.a.b/c and spec.ports[].old",
      "v1 changes the type of 1 field: spec.size (string to integer)",
      "v1 newly requires 1 field: spec.keep",
    ],
    lines: ["+ v1 adds 1 field: spec.ports[].items"],
  });
});

test("descriptions are counted, a dropped field is called out, and --full prints them all", () => {
  const changes = changesBetween(
    [version("v1", { a: text, b: text })],
    [version("v1", { a: { ...text, description: "new words" } })],
  );
  const plan = report([crd("widgets", { changes })]);
  expect(renderText(plan)).toMatch(/! v1 drops 1 field: spec\.b\n.*2 changes/);
  expect(renderText(plan)).not.toContain("new words");
  expect(renderMarkdown(plan)).toMatch(/^\| update .*⚠️ <code>v1 drops 1 field/m);
  expect(renderText(plan, { full: true })).toContain("new words");
});

test("a new definition is its kind and its versions", () => {
  const versions = [version("v1", { size: text }, { storage: true })];
  const manifest = { spec: { group: "example.com", scope: "Cluster", names: { kind: "Widget" }, versions } };
  expect(
    renderText(report([crd("widgets", { action: "create", manifest })]))
      .split("\n")
      .slice(1, 4),
  ).toEqual(["    + kind Widget in example.com, scope Cluster", "    + version v1 (storage): spec has size", ""]);
});
