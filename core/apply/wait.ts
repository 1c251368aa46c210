// Polls objects until a wait is over. Each wait returns its problems, masked.
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { PodReader } from "../health/reader";
import { notObserved } from "../kinds/readiness";
import { isApiError, PREREQUISITES_WITHIN } from "../kube/errors";
import type { Reading } from "../kube/reader";
import type { WaitOperation } from "../model/change-set";
import { dig, objectsIn } from "../model/json";
import { describeRef, keyOf, kubectlTarget } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { ApplyContext } from "./context";
import { ProgressLines } from "./progress-lines";
import type { Open, Verdict } from "./verdict";

/** The shortest pause that a verdict can ask for, in milliseconds. */
const SOONEST = 200;

/** Ends early when the run is cancelled. */
export async function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  // Every resource that waits listens to this one signal, and Node takes more than ten listeners for a leak.
  setMaxListeners(0, signal);
  await sleep(milliseconds, undefined, { signal }).catch(() => undefined);
}

/** Repeats `attempt` for a short while, as long as it is too early for it. `timeout` is in seconds. */
export async function withRetries<T>(
  { signal }: ApplyContext,
  timeout: number,
  attempt: () => Promise<T>,
  tooEarly: (outcome: T) => boolean,
): Promise<T> {
  const deadline = Date.now() + Math.min(PREREQUISITES_WITHIN, timeout * 1000);
  for (let interval = 100; ; interval = Math.min(interval * 2, 2000)) {
    const outcome = await attempt();
    if (!tooEarly(outcome) || Date.now() >= deadline || signal.aborted) return outcome;
    await pause(interval, signal);
  }
}

export async function waitUntilServed(context: ApplyContext, operations: readonly WaitOperation[]): Promise<string[]> {
  const { discovery } = context.session.cluster;
  const problems = operations.map(async ({ ref, timeout }) => {
    const find = () => discovery.find(ref);
    if (await withRetries(context, timeout, find, (found) => !found)) return [];
    return `${describeRef(ref)}: the cluster does not serve ${ref.kind} in ${ref.apiVersion}. Check the spelling, or install its definition.`;
  });
  return (await Promise.all(problems)).flat();
}

export async function waitUntilExists(context: ApplyContext, operations: readonly WaitOperation[]): Promise<string[]> {
  const problems = operations.map(async ({ ref, timeout }) => {
    const read = () => context.session.reader.get(ref);
    if (await withRetries(context, timeout, read, (found) => !found)) return [];
    return `${describeRef(ref)} does not exist, so nothing of this resource was written. Declare it, or add a dependsOn for what creates it.`;
  });
  return (await Promise.all(problems)).flat();
}

/** One look at all the objects that are still awaited. */
export interface Round {
  /** In milliseconds. */
  readonly waited: number;
  readonly pods: PodReader;
}

const isLate = ({ operation, overtime = 0 }: Open, waited: number) => waited >= operation.timeout * 1000 + overtime;

/**
 * Polls until every wait is over, or one has failed or run out of time. Returns those that stopped it, and those that
 * are stuck too. `check` says nothing once a wait is over.
 */
export async function poll<Wait extends { readonly operation: WaitOperation }>(
  context: ApplyContext,
  waits: readonly Wait[],
  known: ReadonlyMap<string, Reading>,
  check: (wait: Wait, live: KubeDocument | undefined, round: Round) => Promise<Verdict | undefined>,
): Promise<(Open & { wait: Wait })[]> {
  const { session, stack, signal, activity } = context;
  const start = Date.now();
  const progress = new ProgressLines(context);
  let remaining = waits;
  let cached = known;
  try {
    for (let interval = 50; remaining.length > 0; interval = Math.min(interval * 1.4, 2000)) {
      const unread = remaining.map(({ operation }) => operation.ref).filter((ref) => !cached.has(keyOf(ref)));
      const readings = await session.reader.read(unread, stack, true);
      const round = { waited: Date.now() - start, pods: new PodReader(session, remaining.length) };
      const checked = remaining.map(async (wait): Promise<(Open & { wait: Wait })[]> => {
        const { operation } = wait;
        const live = cached.get(keyOf(operation.ref)) ?? readings.get(keyOf(operation.ref));
        if (isApiError(live)) return [{ wait, operation, reason: live.message, failed: true }];
        const verdict = await check(wait, live, round);
        if (!verdict) activity.noteProgress();
        if (verdict && !verdict.stuck) activity.noteUnderWay(wait);
        else activity.noteStopped(wait);
        return verdict ? [{ ...verdict, wait, operation, live }] : [];
      });
      const open = (await Promise.all(checked)).flat();
      const failed = open.filter((item) => item.failed);
      const stoppers = failed.length > 0 ? failed : open.filter((item) => signal.aborted || isLate(item, round.waited));
      if (stoppers.length > 0) return [...new Set([...stoppers, ...open.filter(({ stuck }) => stuck)])];
      if (open.every(({ yields }) => yields)) break;

      await progress.tell(open, round.waited);
      await pause(
        open.reduce((soonest, { recheckIn = soonest }) => Math.min(soonest, Math.max(recheckIn, SOONEST)), interval),
        signal,
      );
      [remaining, cached] = [open.map(({ wait }) => wait), new Map()];
    }
    return [];
  } finally {
    for (const wait of waits) activity.noteStopped(wait);
  }
}

export const gaveUp = ({ signal }: ApplyContext, { timeout }: WaitOperation) =>
  signal.aborted ? "when the run was cancelled" : `after ${timeout} s`;

export async function waitUntilObserved(
  context: ApplyContext,
  operations: readonly WaitOperation[],
): Promise<string[]> {
  const waits = operations.map((operation) => ({ operation }));
  const open = await poll(context, waits, new Map(), (_wait, live) =>
    Promise.resolve(live && notObserved(live) ? { reason: "its controller has not seen the change" } : undefined),
  );
  return Promise.all(
    open.map(async ({ operation, reason }) => {
      const mask = await context.masker(operation.key);
      return `${describeRef(operation.ref)}: ${mask(reason)} ${gaveUp(context, operation)}. The next up goes on from here.`;
    }),
  );
}

function whyStillThere(live: KubeDocument): string {
  const finalizers = live.metadata.finalizers ?? [];
  if (finalizers.join() === "foregroundDeletion") return "its pods have not stopped";
  // A Namespace says in its conditions what is left in it.
  const conditions = objectsIn(dig(live, "status", "conditions")).filter(
    ({ type, status }) => `${type}`.startsWith("Namespace") && status === "True",
  );
  const reasons = [
    ...(finalizers.length > 0 ? [`it is held by the finalizer ${finalizers.join(", ")}`] : []),
    ...conditions.map(({ message }) => `${message}`),
  ];
  return reasons.join("; ") || "it is still terminating";
}

export async function waitUntilGone(context: ApplyContext, operations: readonly WaitOperation[]): Promise<string[]> {
  const waits = operations.map((operation) => ({ operation }));
  const open = await poll(context, waits, new Map(), ({ operation }, live) =>
    Promise.resolve(live && live.metadata.uid === operation.uid ? { reason: whyStillThere(live) } : undefined),
  );
  return Promise.all(
    open.map(async ({ operation, reason }) => {
      const { ref, key } = operation;
      const mask = await context.masker(key);
      return `${describeRef(ref)}: not gone ${gaveUp(context, operation)}: ${mask(reason)}. See \`kubectl describe ${kubectlTarget(ref)}\`, then run again.`;
    }),
  );
}
