// Waits, before a group of deletes, until the pods that the run has ended are gone.
import { Rank, rankOf } from "../kinds/kinds";
import type { WaitOperation } from "../model/change-set";
import { firstFew } from "../model/errors";
import { describeRef, refOf } from "../model/object";
import type { ApplyContext } from "./context";
import { LOOK_EVERY } from "./ended-pods";
import { gaveUp, pause } from "./wait";

/** In milliseconds. Most pods stop sooner, and need no word. */
const FIRST_PROGRESS = 3000;

/** Returns its problems. The operation is about the first object of the group. */
export async function waitUntilDrained(context: ApplyContext, operation: WaitOperation): Promise<string[]> {
  const { endedPods, owner, signal } = context;
  const { ref, timeout } = operation;
  // Services, config, claims and what is deleted after them may serve the workloads of other resources too.
  if (rankOf(ref) <= Rank.config) await endedPods.afterAllWorkloads(owner);

  const start = Date.now();
  for (let nextProgress = FIRST_PROGRESS; ; await pause(LOOK_EVERY, signal)) {
    const pods = await endedPods.stillRunning();
    if (pods.length === 0) return [];
    const names = firstFew(pods.map((pod) => describeRef(refOf(pod))));
    const waited = Date.now() - start;
    if (signal.aborted || waited >= timeout * 1000) {
      return [
        `${describeRef(ref)} was not deleted, since pods that may need it had not stopped ${gaveUp(context, operation)}: ${names}. Run again once they have, or raise the timeout setting.`,
      ];
    }
    if (waited >= nextProgress) {
      nextProgress = waited * 2 + 10_000;
      context.say(`Waiting for ${names} to stop before deleting ${describeRef(ref)}, ${Math.round(waited / 1000)} s`);
    }
  }
}
