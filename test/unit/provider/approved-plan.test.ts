import * as fs from "node:fs";
import * as path from "node:path";
import { Approval } from "../../../provider/plans/approved";
import { folderWith } from "../../support/files";
import { deployment, object, report } from "../../support/reports";

const rollout = deployment("web", { rollout: true });
const json = (more = {}) => JSON.stringify(report([rollout], more), null, 2);

function approve(content) {
  const file = path.join(folderWith({}), "plan.json");
  if (content !== undefined) fs.writeFileSync(file, content);
  return (process.env.KUBESTEADY_APPROVED_PLAN = file);
}
const check =
  (...plans) =>
  () =>
    new Approval({ name: "organization/shop/dev" }).assertCovers(plans);

afterEach(() => {
  delete process.env.KUBESTEADY_APPROVED_PLAN;
});

test("without the variable, anything goes", () => expect(check(rollout)).not.toThrow());

test("what goes beyond the plan is refused, with the way out", () => {
  approve(json());
  expect(check(rollout)).not.toThrow();
  expect(check(rollout, object("a", { action: "delete" }))).toThrow(
    /beyond the approved plan.*review again.*\nConfigMap prod\/a would be deleted/,
  );
});

test.each([
  ["with a byte order mark and CRLF", Buffer.from(`\ufeff${json().replaceAll("\n", "\r\n")}`)],
  ["by PowerShell, as UTF-16", Buffer.from(`\ufeff${json()}\r\n`, "utf16le")],
])("a plan saved %s is read", (_how, bytes) => {
  approve(bytes);
  expect(check(rollout)).not.toThrow();
});

test("a relative path starts in the shell's folder", () => {
  const approval = new Approval({ name: "organization/shop/dev" }, path.dirname(approve(json())));
  process.env.KUBESTEADY_APPROVED_PLAN = "plan.json";
  expect(() => approval.assertCovers([rollout])).not.toThrow();
});

test.each([
  ["does not exist", undefined],
  ["is empty", ""],
  ["is not valid JSON", json().slice(0, 50)],
  ["is not a kubesteady plan", '{"steps": []}'],
  ["is not a kubesteady plan", "null"],
  ["is not a plan of version 1", json({ version: 2 })],
  ["is not the plan of a preview", json({ command: "drift" })],
  ["a preview that failed", json({ error: "no" })],
  ["is damaged at objects[0]", json({ objects: [{ ...rollout, rollout: undefined }] })],
  ["is damaged at objects[0]", json({ objects: [{ ...rollout, changes: [null] }] })],
  ["stack shop/prod, not of shop/dev", json({ stack: "prod" })],
  ["stack other/dev, not of shop/dev", json({ project: "other" })],
])("a file that %s stops even an up that changes nothing", (problem, content) => {
  approve(content);
  expect(check()).toThrow(problem);
});

test("a name cannot start a line of its own in the error", () => {
  approve(json());
  expect(check(object("a\n::error::b", { action: "delete" }))).toThrow("prod/a\\u000a::error::b would be deleted");
});
