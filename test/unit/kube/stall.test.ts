import { StallDetector } from "../../../core/kube/stall";

const DEADLINE = 45_000;
const error = new Error("no answer");

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

/** These requests start together, and fail after this long. */
function fail(detector, requests, milliseconds = DEADLINE) {
  const started = Date.now();
  jest.advanceTimersByTime(milliseconds);
  for (const request of requests) detector.failed(request, started, error);
  return () => detector.throwIfStalled();
}

test("two deadlines with no answer stop further requests, for one deadline", () => {
  const detector = new StallDetector();
  expect(fail(detector, [{}, {}])).not.toThrow();
  expect(fail(detector, [{}, {}])).toThrow(error);
  expect(fail(detector, [])).not.toThrow();
});

test("an answer in between starts the count again", () => {
  const detector = new StallDetector();
  fail(detector, [{}, {}]);
  detector.answered();
  expect(fail(detector, [{}, {}])).not.toThrow();
});

test("one request that hangs again and again stops no other", () => {
  const [detector, request] = [new StallDetector(), {}];
  for (let i = 0; i < 3; i++) expect(fail(detector, [request])).not.toThrow();
});

test("slow failures count, as when a webhook times out, and quick ones do not", () => {
  const failFor100Seconds = (each) => {
    const detector = new StallDetector();
    for (let spent = 0; spent < 100_000; spent += each) fail(detector, [{}], each)();
  };
  expect(() => failFor100Seconds(10_000)).toThrow(error);
  expect(() => failFor100Seconds(1000)).not.toThrow();
});
