import * as fs from "node:fs";
import { known } from "../../../core/model/known";
import { ConfirmedPlan } from "../../../provider/plans/confirmed";
import { previewNotes } from "../../../provider/engine/preview-notes";
import { folderWith } from "../../support/files";

const plan = (fields) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  name: "web",
  action: "update",
  rollout: false,
  ...fields,
});

function bothPhases(previewed, updated, previewsFirst = true) {
  const folder = folderWith();
  const phase = () =>
    new ConfirmedPlan(previewNotes("confirmed", { command: known({ name: "up", previewsFirst }), pid: 1 }, folder));
  phase().hold(true, "server", [plan(previewed)]);
  phase().hold(false, "server", [plan(updated)]);
  return fs.readdirSync(folder);
}

test.each([
  [{ action: "none" }, { rollout: true }, "a rollout"],
  [{ rollout: true }, { action: "replace", rollout: true }, "a replacement"],
  [{ action: "none", held: true }, { action: "delete" }, "a delete"],
])("%j in the preview does not allow %j", (previewed, updated, what) => {
  expect(() => bothPhases(previewed, updated)).toThrow(`now needs ${what} that the preview did not show`);
});

test.each([
  [{ rollout: "unknown" }, { rollout: true }],
  [{ action: "replace", rollout: true }, {}],
  [{ unverified: "some values are not known yet" }, { action: "replace" }],
  [{ name: "other" }, { rollout: true }],
])("%j allows %j, and no file is left", (previewed, updated) => {
  expect(bothPhases(previewed, updated)).toEqual([]);
});

test("an up without a preview is held to none", () => {
  expect(bothPhases({}, { rollout: true }, false)).toEqual([]);
});
