// Every request of a command fails in turn, in each of three ways. `npm run test:faults` tries them all.
import fc from "fast-check";
import { eventually } from "../../support/cluster";
import { EVERY_READ, FAULTS, isRead, SCENARIOS, Trial } from "../../support/fault-sweep";

/** `all`, a regular expression for such cases as `up: 403 DELETE /api/…`, or nothing for a sample. */
const { FAULT_SWEEP, FAULT_SEED = "1" } = process.env;
const SAMPLE = 2;
const AT_ONCE = FAULT_SWEEP ? 4 : SAMPLE;
const HOUR = 3_600_000;

function choose(name, requests) {
  // What fails before the first write starts no rollback, and the scenario `up` has it.
  const first = name === "rollback" ? requests.findIndex((request) => !isRead(request)) : 0;
  // The client just sends a read again, so those replies are all lost in one run.
  const all = [
    ...requests
      .slice(first)
      .flatMap((request) => FAULTS.map((fault) => ({ request, fault })))
      .filter(({ request, fault }) => fault !== "lost reply" || !isRead(request)),
    { request: EVERY_READ, fault: "lost reply" },
  ];
  if (FAULT_SWEEP === "all") return all;
  if (FAULT_SWEEP)
    return all.filter(({ request, fault }) => new RegExp(FAULT_SWEEP).test(`${name}: ${fault} ${request}`));
  const writes = all.filter(({ request }) => !isRead(request)).sort((a, b) => a.request.localeCompare(b.request));
  const sample = fc.shuffledSubarray(writes, { minLength: SAMPLE, maxLength: SAMPLE });
  return fc.sample(sample, { seed: Number(FAULT_SEED), numRuns: 1 })[0];
}

/** A rollback of the Patch, or a prune that fails, leaves the set as it is. */
const wasRolledBack = (error = "") =>
  /Put back: .*(Deployment|ConfigMap \S+release)/.test(error) && !/rollback failed|Not put back/.test(error);

test.each(Object.entries(SCENARIOS))(
  "%s: whichever request fails, nothing is lost, no hook runs twice, and the next run ends as if none had",
  async (name, scenario) => {
    const undisturbed = await Trial.prepare(scenario);
    expect((await undisturbed.disturb()).error).toBeUndefined();
    const { requests } = undisturbed;
    const [{ lost, jobs }, contents] = [await undisturbed.recover(), await undisturbed.contents()];
    undisturbed.close();
    expect(lost).toEqual([]);

    const cases = choose(name, requests);
    const counts = {
      requests: requests.length,
      cases: cases.length,
      reached: 0,
      stopped: 0,
      stoppedUnchanged: 0,
      rolledBack: 0,
    };
    const failures = [];

    /** Returns whether the trial is as it was, and can take the next case. */
    async function tryCase(trial, { request, fault }) {
      const { hit, error, wrote } = await trial.disturb(request, fault);
      for (const [count, applies] of Object.entries({
        reached: hit,
        stopped: error,
        stoppedUnchanged: error && !wrote,
        rolledBack: wasRolledBack(error),
      })) {
        if (applies) counts[count]++;
      }
      expect(error ?? "").not.toContain("failed unexpectedly");
      if (error && !wrote) return true;
      const result = await trial.recover(wasRolledBack(error));
      // After a rollback, the next up is a new upgrade.
      expect(scenario.onFailure ? { ...result, jobs: [...new Set(result.jobs)] } : result).toEqual({ lost: [], jobs });
      await eventually(async () => expect(await trial.contents()).toEqual(contents), 20);
      return false;
    }

    async function work() {
      let trial;
      for (let one = cases.shift(); one; one = cases.shift()) {
        trial ??= await Trial.prepare(scenario);
        const isUntouched = await tryCase(trial, one).catch(({ message }) => {
          failures.push(`${one.fault} ${one.request}: ${message}`);
          if (FAULT_SWEEP) process.stderr.write(`${name}: ${failures.at(-1)}\n`);
        });
        if (!isUntouched) trial = trial.close();
      }
      trial?.close();
    }
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    if (FAULT_SWEEP) process.stderr.write(`${name}: ${JSON.stringify({ ...counts, failed: failures.length })}\n`);
    expect(failures.join("\n\n")).toBe("");
  },
  FAULT_SWEEP ? 2 * HOUR : undefined,
);
