// Earlier releases dropped a custom resource's nulls and folded its repeated items, in the cluster and in the record.
import { Draft } from "../../../core/merge/draft";
import { normalize } from "../../../core/merge/normalize";
import { rememberWrite } from "../../../core/merge/observe";
import { refOf } from "../../../core/model/object";
import { combine } from "../../../core/rules/combine-settings";
import { RuleSet } from "../../../core/rules/rules";
import { envOf, widgets } from "../../support/manifests";

const { widget } = widgets("unit");
const version = (spec) => normalize({ manifest: widget(spec) }, "default");
const stored = version({ size: 1, env: envOf("A=2") }).manifest;
const written = { size: 1, cpu: null, env: envOf("A=1", "A=2") };
const plan = (spec, last) => new Draft(version(spec), last, stored, new RuleSet(combine()).for(refOf(stored)));

test("the same program has an empty plan, also after its record is written again", () => {
  const first = plan(written, { declared: stored });
  const second = plan(written, rememberWrite(first.recordDraft, stored));
  for (const draft of [first, second]) expect([draft.describe().changes, draft.edited]).toEqual([[], false]);
});

test("its next edit applies it as written", () => {
  expect(plan({ ...written, size: 2 }, { declared: stored }).body.spec).toEqual({ ...written, size: 2 });
});

test("with a record of this release, a null is an edit by itself", () => {
  const last = rememberWrite(plan(stored.spec, { declared: stored }).recordDraft, stored);
  expect(plan({ ...stored.spec, cpu: null }, last).describe().changes).toMatchObject([
    { path: "spec.cpu", after: null },
  ]);
});
