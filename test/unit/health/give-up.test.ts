import { Activity } from "../../../core/apply/activity";
import { GiveUpClocks } from "../../../core/apply/give-up";

const START = Date.parse("2030-01-01T00:00:00Z");
const pod = { metadata: { creationTimestamp: new Date(START).toISOString() } };

beforeEach(() => jest.useFakeTimers({ now: START }));
afterEach(() => jest.useRealTimers());

/** The second at which it gives up. `step` is called in each, and gives the trouble that is seen then. */
function givesUpAt(step) {
  const activity = new Activity();
  const clocks = new GiveUpClocks(activity, 60);
  for (let second = 0; second < 1000; second++, jest.advanceTimersByTime(1000)) {
    const trouble = step(second, activity);
    if (clocks.note(pod, trouble ? [{ pod, ...trouble }] : [], Date.now())) return second;
  }
  return "never";
}

const database = {};
/** A database starts for two minutes. */
function beside(second, activity) {
  if (second < 120) activity.noteUnderWay(database);
  if (second !== 120) return;
  activity.noteStopped(database);
  activity.noteProgress();
}

test("the clock goes on while a crashing pod runs for a moment", () => {
  expect(givesUpAt((second) => ({ kind: "crash", recovering: second % 20 < 5 }))).toBe(65);
});

test("a trouble that has passed leaves nothing on the clock", () => {
  expect(givesUpAt((second) => ({ kind: second < 50 || second >= 200 ? "config" : "slow" }))).toBe(260);
});

test("slow starts and a Job's attempts are never given up", () => {
  expect([givesUpAt(() => ({ kind: "slow" })), givesUpAt(() => ({ kind: "attempt" }))]).toEqual(["never", "never"]);
});

test("a crashing pod gets its next try after the database is up, however long the kubelet backs off", () => {
  const tried = (second) => START + 1000 * [0, 10, 30, 70, 230].findLast((time) => time <= second);
  expect(givesUpAt((second, run) => (beside(second, run), { kind: "crash", triedAt: tried(second) }))).toBe(230);
});

test("a bad image does not wait for a pod that is only starting", () => {
  expect(givesUpAt((second, run) => (beside(second, run), { kind: "image" }))).toBe(60);
});
