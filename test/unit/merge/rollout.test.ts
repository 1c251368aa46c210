import { predictRollout } from "../../../core/merge/rollout";
import { web } from "../../support/manifests";

const rollout = (spec) => ({ ...web({ kind: "Rollout", spec }), apiVersion: "argoproj.io/v1alpha1" });
const restart = (before, after) => [{ path: ["spec", "restartAt"], before, after }];
const NOON = "2025-01-01T12:00:00Z";

test("restartAt restarts a Rollout that has pods, even a paused one, and dropping it does not", () => {
  const verdict = (spec, change) => predictRollout(rollout(spec), rollout(spec), change).rollout;
  expect(verdict({}, restart(undefined, NOON))).toBe(true);
  expect(verdict({ paused: true }, restart(undefined, NOON))).toBe(true);
  expect(verdict({ replicas: 0 }, restart(undefined, NOON))).toBe(false);
  expect(verdict({}, restart(NOON, undefined))).toBe(false);
});

test("a Deployment that Reloader paused rolls when Reloader resumes it", () => {
  const verdict = (annotations) => {
    const paused = web({ spec: { paused: true }, metadata: { annotations } });
    return predictRollout(paused, paused, [{ path: ["spec", "template", "spec"], before: 1, after: 2 }]).rollout;
  };
  expect(verdict({ "deployment.reloader.stakater.com/paused-at": NOON })).toBe(true);
  expect(verdict({})).toBe(false);
});
