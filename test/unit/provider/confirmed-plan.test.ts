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
  const writer = { server: "server", owner: "owner", urn: "app" };
  phase().note(writer, [plan(previewed)], [plan(previewed)]);
  phase().assertCovers(writer, [plan(updated)]);
  return fs.readdirSync(folder);
}

test.each([
  [{ action: "none" }, { rollout: true }, "a rollout"],
  [{ rollout: true }, { action: "replace", rollout: true }, "a replacement"],
  [{}, { changes: [{ path: "spec.replicas", before: 2, after: 0 }] }, "a scale to 0"],
  [{ name: "other" }, { action: "delete" }, "a delete"],
  [{ name: "other", unverified: "some values are not known yet" }, { action: "delete" }, "a delete"],
  [
    { action: "delete", dependents: ["PersistentVolumeClaim a"] },
    { action: "delete", dependents: ["PersistentVolumeClaim a", "PersistentVolumeClaim b"] },
    "a delete, because of Deployment web,",
  ],
  [{ action: "none", held: true }, { action: "delete" }, "a delete"],
])("%j in the preview does not allow %j", (previewed, updated, what) => {
  expect(() => bothPhases(previewed, updated)).toThrow(`now needs ${what} that the preview did not show`);
});

test.each([
  [{ rollout: "unknown" }, { rollout: true }],
  [{ action: "replace", rollout: true }, {}],
  [{ unverified: "some values are not known yet" }, { action: "replace" }],
  [{ name: "other" }, { rollout: true }],
  [{ name: "[unknown]", action: "create", unverified: "its name is not known yet" }, { action: "delete" }],
  [
    { action: "delete", unverified: "unread" },
    { action: "delete", dependents: ["PersistentVolumeClaim a"] },
  ],
  [{ action: "delete" }, { action: "delete", dependents: ["ConfigMap lock"] }],
])("%j allows %j, and no file is left", (previewed, updated) => {
  expect(bothPhases(previewed, updated)).toEqual([]);
});

test("an up without a preview is held to none", () => {
  expect(bothPhases({}, { rollout: true }, false)).toEqual([]);
});
