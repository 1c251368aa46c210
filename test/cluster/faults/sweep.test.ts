// Every request of a command fails in turn, in each of three ways. `npm run test:faults` tries them all.
import fc from "fast-check";
import pLimit from "p-limit";
import { eventually } from "../../support/cluster";
import { FAULTS, SCENARIOS, trial } from "../../support/fault-sweep";

/** `all`, a regular expression for the cases to try, or nothing for a sample. */
const { FAULT_SWEEP, FAULT_SEED = "1" } = process.env;
const SAMPLE = 3;
const HOURS = 3_600_000;

function choose(requests) {
  const all = requests.toSorted().flatMap((request) => FAULTS.map((fault) => ({ request, fault })));
  if (FAULT_SWEEP)
    return all.filter(
      ({ request, fault }) => FAULT_SWEEP === "all" || new RegExp(FAULT_SWEEP).test(`${fault} ${request}`),
    );
  // Most requests are reads that can only stop a run, so the sample is of writes, and one request of any kind.
  const pick = (cases, count) =>
    fc.sample(fc.shuffledSubarray(cases, { minLength: count, maxLength: count }), {
      seed: Number(FAULT_SEED),
      numRuns: 1,
    })[0];
  return [
    ...pick(
      all.filter(({ request }) => !/^GET|dry run/.test(request)),
      SAMPLE - 1,
    ),
    ...pick(all, 1),
  ];
}

test.concurrent.each(Object.keys(SCENARIOS))(
  "%s: whichever request fails, nothing is lost, no hook runs twice, and the next run ends as if none had",
  async (scenario) => {
    const undisturbed = await trial(scenario);
    expect([undisturbed.error, undisturbed.lost]).toEqual([undefined, []]);
    const expected = await undisturbed.contents();
    const counts = { requests: undisturbed.requests.length, tried: 0, reached: 0, stopped: 0, rolledBack: 0 };

    async function tryOne({ request, fault }) {
      const { hit, error, isRolledBack, lost, jobs, contents, end } = await trial(scenario, request, fault);
      Object.assign(counts, {
        tried: counts.tried + 1,
        reached: counts.reached + hit,
        stopped: counts.stopped + Boolean(error),
        rolledBack: counts.rolledBack + isRolledBack,
      });
      expect(error ?? "").not.toContain("failed unexpectedly");
      expect(lost).toEqual([]);
      // After a rollback, the next up is a new upgrade.
      expect(scenario === "rollback" ? [...new Set(jobs)] : jobs).toEqual(undisturbed.jobs);
      await eventually(async () => expect(await contents()).toEqual(expected), 20);
      await end();
    }
    const limit = pLimit(FAULT_SWEEP ? 2 : SAMPLE);
    const failures = await Promise.all(
      choose(undisturbed.requests).map((one) =>
        limit(() => tryOne(one)).then(
          () => [],
          ({ message }) => `${one.fault} on ${one.request}: ${message}`,
        ),
      ),
    );
    if (FAULT_SWEEP)
      process.stderr.write(`${scenario}: ${JSON.stringify({ ...counts, failed: failures.flat().length })}\n`);
    expect(failures.flat().join("\n\n")).toBe("");
  },
  FAULT_SWEEP ? 2 * HOURS : undefined,
);
