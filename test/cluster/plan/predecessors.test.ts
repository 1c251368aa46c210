// Config whose name changes with its content.
import * as pulumi from "@pulumi/pulumi";
import { renderMarkdown } from "../../../core/report/markdown";
import { renderDiagnostics, renderText } from "../../../core/report/text";
import { configMap, secret, web } from "../../support/manifests";
import { report } from "../../support/reports";
import { deployed } from "../../support/stack";

const HASHED = { annotations: { "kustomize.config.k8s.io/needs-hash": "true" } };
const file = (level) =>
  Array.from({ length: 600 }, (_, index) => (index === 550 ? `level = ${level}` : `line ${index}`)).join("\n");
const reader = (name = "settings") => web({ container: { envFrom: [{ configMapRef: { name } }] } });
const version = (level) => [configMap("settings", { file: file(level) }, HASHED), reader()];
const predecessors = (plans) => plans.flatMap(({ predecessor }) => predecessor ?? []);

test("every format shows the one line that changes, and so does the plan of a revert", async () => {
  const { stack } = await deployed(version("info"));
  for (const [before, after] of [
    ["info", "debug"],
    ["debug", "info"],
  ]) {
    const plans = await stack.declare(...version(after)).converge();
    expect(predecessors(plans)).toMatchObject([{ changes: [{ path: "data.file", before: file(before) }] }]);
    for (const text of [renderText(report(plans)), renderMarkdown(report(plans)), renderDiagnostics(plans)]) {
      expect(text).toMatch(new RegExp(`- +level = ${before}\n.*\\+ +level = ${after}`));
      expect(text).toContain(predecessors(plans)[0].name);
      expect(text).not.toContain("line 100");
    }
    await stack.expectEmpty();
  }
});

test("a renamed resource, and a name that another tool has hashed, are compared too", async () => {
  const named = (name, value) => configMap(name, { value });
  const { stack } = await deployed([...version("info"), named("other-7f9c2", "1"), named("front", "1")]);
  stack.declare(...version("info"), named("other-b41d0", "2"), named("back", "2"));
  expect(predecessors(await stack.converge())).toMatchObject([
    { name: "other-7f9c2", changes: [{ before: "1", after: "2" }] },
  ]);
  stack.program = { renamed: { objects: version("debug") } };
  expect(predecessors(await stack.preview())).toMatchObject([{ changes: [{ after: file("debug") }] }]);
});

test("secrets stay masked on both sides, and an edit that is left behind is named", async () => {
  const objects = (value, extra) => [
    secret("login", { user: "admin", password: `hunter2-${value}` }, HASHED),
    configMap("settings", { extra, plain: value }, HASHED),
  ];
  const { space, stack } = await deployed(objects("old", pulumi.secret("hunter2-extra")));
  const { name } = stack.plans.find(({ kind }) => kind === "ConfigMap");
  await space.patch({ data: { plain: "hunter2-hand" } }, "kubectl-edit", configMap(name));
  const plans = await stack.declare(...objects("new", undefined)).preview();
  expect(predecessors(plans).map(({ changes }) => changes.map(({ path, before }) => [path, before]))).toEqual([
    [
      ["data.plain", "old"],
      ["data.extra", "[secret]"],
    ],
    [["data.password", "[secret]"]],
  ]);
  expect(plans.find(({ kind }) => kind === "ConfigMap").notes).toEqual([expect.stringContaining("(data.plain)")]);
  expect(JSON.stringify(plans)).not.toMatch(/hunter2|aHVudGVyM/);
});
