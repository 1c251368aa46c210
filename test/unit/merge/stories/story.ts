// A story is what named managers do to one object, and what the last up must then plan. It is played on a real API
// server by test/cluster/merge/stories.test.ts, and replayed from the recording by ../stories.test.ts.
import * as path from "node:path";
import { diff } from "../../../../core/merge/diff";
import { Draft } from "../../../../core/merge/draft";
import { normalize, stripServerFields } from "../../../../core/merge/normalize";
import { recordDraftOfNew, rememberWrite } from "../../../../core/merge/observe";
import { Ownership } from "../../../../core/merge/ownership";
import { refOf } from "../../../../core/model/object";
import { formatPath } from "../../../../core/model/path";
import { combine } from "../../../../core/rules/combine-settings";
import { RuleSet } from "../../../../core/rules/rules";

/** One line for each story: its title, and the object as the server returned it after each step. */
export const RECORDING = path.join(__dirname, "recording.jsonl");

export const up = (manifest) => ({ up: manifest });
/** An up that is killed after its write, so that the record stays as it was. */
export const killedUp = (manifest) => ({ up: manifest, killed: true });
/** The record is lost, as when a set with secrets is renamed. */
export const forget = { forget: true };
export const manager = (name) => ({
  creates: (create) => ({ manager: name, create }),
  /** A list is a JSON patch. */
  patches: (patch) => ({ manager: name, patch }),
});

const sign = ({ before, after }) => (before === undefined ? "+" : after === undefined ? "-" : "~");
const short = (text) => text.replace("spec.template.spec.containers[name=app]", "app");
const by = ({ manager: name }) => (name ? ` by ${name}` : "");

/** A plan in the words that stories use. */
function lines({ changes, kept, rollout }) {
  return [
    ...changes.map(
      (change) => `${sign(change)} ${change.path}: ${change.undeclared ? "undeclared" : change.cause}${by(change)}`,
    ),
    ...kept.map((item) => `${item.rule ? "ignore" : "report"} ${item.path}${by(item)}`),
    ...(rollout === true ? ["pods roll"] : []),
  ].map(short);
}

/** `server` carries out a step and returns the object; for an up it is also given the write. */
export async function play(story, namespace, server, openApi = undefined) {
  const rules = new RuleSet(combine(story.config ?? {}));
  let [live, last, draft, desired] = [];
  const plan = () => new Draft(desired, last, live, rules.for(refOf(live)), { openApi });
  for (const step of story.steps) {
    if (step.forget) last = undefined;
    else if (!step.up) live = await server(step);
    else {
      desired = normalize({ manifest: step.up }, step.up.kind.endsWith("Configuration") ? undefined : namespace);
      draft = live && plan();
      live = await server(step, draft ?? { body: desired.manifest });
      if (!step.killed) last = rememberWrite(draft?.recordDraft ?? recordDraftOfNew(desired.manifest), live);
    }
  }

  const planned = draft.describe();
  expect(lines(planned)).toEqual(story.plan);
  const happened = diff(stripServerFields(draft.live), stripServerFields(live), Ownership.of(draft.live));
  expect(happened.map((change) => formatPath(change.path)).sort()).toEqual(
    planned.changes.map((change) => change.path).sort(),
  );
  expect(plan().describe().changes).toEqual([]);
  story.then?.(live, planned);
}
