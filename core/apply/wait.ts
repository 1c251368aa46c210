// Polls objects until a wait is over. Each wait returns its problems, masked.
import { setTimeout as sleep } from "node:timers/promises";
import { isApiError, PREREQUISITES_WITHIN } from "../kube/errors";
import type { Reading } from "../kube/reader";
import type { WaitOperation } from "../model/change-set";
import { dig, isContainer, objectsIn } from "../model/json";
import type { Json } from "../model/json";
import { describeRef, keyOf, kubectlTarget } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { ApplyContext } from "./context";

const PROGRESS_EVERY = 10_000;

/** Ends early when the run is cancelled. */
const pause = (milliseconds: number, signal: AbortSignal) =>
  sleep(milliseconds, undefined, { signal }).catch(() => undefined);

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

/** Why a wait is not over. */
export interface Verdict {
  readonly reason: string;
  readonly failed?: boolean;
}

export interface Open extends Verdict {
  readonly operation: WaitOperation;
  readonly live?: KubeDocument;
}

/** Whether any text in a status begins with a word that the reason has too. */
function mayQuote(reason: string, status: Json | undefined): boolean {
  if (typeof status === "string") return reason.includes(status.trim().split(/\s/)[0] ?? "");
  return isContainer(status) && Object.values(status).some((value) => mayQuote(reason, value));
}

/**
 * Polls until every wait is over, or one has failed or run out of time. Returns those that stopped it. `check` says
 * nothing once a wait is over, and `waited` is in milliseconds.
 */
export async function poll<Wait extends { readonly operation: WaitOperation }>(
  context: ApplyContext,
  waits: readonly Wait[],
  known: ReadonlyMap<string, Reading>,
  check: (wait: Wait, live: KubeDocument | undefined, waited: number) => Promise<Verdict | undefined>,
): Promise<Open[]> {
  const { session, stack, signal } = context;
  const start = Date.now();
  let nextProgress = start + PROGRESS_EVERY;
  let remaining = waits;
  let cached = known;
  for (let interval = 50; remaining.length > 0; interval = Math.min(interval * 1.4, 2000)) {
    const unread = remaining.map(({ operation }) => operation.ref).filter((ref) => !cached.has(keyOf(ref)));
    const readings = await session.reader.read(unread, stack, true);
    const waited = Date.now() - start;
    const checked = remaining.map(async (wait): Promise<(Open & { wait: Wait })[]> => {
      const { operation } = wait;
      const live = cached.get(keyOf(operation.ref)) ?? readings.get(keyOf(operation.ref));
      if (isApiError(live)) return [{ wait, operation, reason: live.message, failed: true }];
      const verdict = await check(wait, live, waited);
      return verdict ? [{ ...verdict, wait, operation, live }] : [];
    });
    const open = (await Promise.all(checked)).flat();
    const failed = open.filter((item) => item.failed);
    const late = open.filter(({ operation }) => signal.aborted || waited >= operation.timeout * 1000);
    if (failed.length > 0) return failed;
    const [first] = open;
    if (late.length > 0 || !first) return late;

    if (Date.now() >= nextProgress) {
      nextProgress = Date.now() + Math.max(PROGRESS_EVERY, waited / 4);
      const { operation, reason, live } = first;
      const mask = await context.masker(operation.key, !mayQuote(reason, live?.status));
      const more = open.length > 1 ? ` (and ${open.length - 1} more)` : "";
      context.say(`Waiting for ${describeRef(operation.ref)}: ${mask(reason)}${more}, ${Math.round(waited / 1000)} s`);
    }
    await pause(interval, signal);
    [remaining, cached] = [open.map(({ wait }) => wait), new Map()];
  }
  return [];
}

export const gaveUp = ({ signal }: ApplyContext, { timeout }: WaitOperation) =>
  signal.aborted ? "when the run was cancelled" : `after ${timeout} s`;

function whyStillThere(live: KubeDocument): string {
  const finalizers = live.metadata.finalizers ?? [];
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
