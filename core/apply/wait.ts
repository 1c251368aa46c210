import { setTimeout as sleep } from "node:timers/promises";
import { isApiError } from "../kube/errors";
import { deletesItself } from "../kinds/kinds";
import { readinessOf } from "../kinds/readiness";
import { throwIfAny } from "../model/errors";
import { dig, objectsIn } from "../model/json";
import { describeRef, keyOf, kubectlTarget, refOf } from "../model/object";
import type { KubeDocument, Ref } from "../model/object";
import { diagnose } from "./diagnose";
import type { Host, ClusterSession } from "../plan/run";

export interface Waiter {
  readonly session: ClusterSession;
  readonly host: Host;
  readonly stack: string;
  /** In seconds. */
  readonly timeout: number;
}

const PROGRESS_EVERY = 10_000;
/** How long the controller of a custom resource gets to report a first status. It may have no controller. */
const FIRST_STATUS_WITHIN = 3000;

interface Open {
  readonly object: KubeDocument;
  readonly reason: string;
  readonly failed?: boolean;
}

/** Polls until `check` has nothing to say about any object, and returns those that it gave up on. */
async function poll(
  { session, host, stack, timeout }: Waiter,
  objects: readonly KubeDocument[],
  check: (
    live: KubeDocument | undefined,
    original: KubeDocument,
    waited: number,
  ) => Promise<Omit<Open, "object"> | undefined>,
): Promise<Open[]> {
  const start = Date.now();
  let nextProgress = start + PROGRESS_EVERY;
  let open: Open[] = objects.map((object) => ({ object, reason: "" }));
  let readings = new Map<string, unknown>(objects.map((object) => [keyOf(refOf(object)), object]));
  for (let pause = 50; ; pause = Math.min(pause * 1.4, 2000)) {
    const checked = open.map(async ({ object }) => {
      const live = readings.get(keyOf(refOf(object))) as KubeDocument | undefined;
      if (isApiError(live)) return [{ object, reason: live.message, failed: true }];
      const verdict = await check(live, object, Date.now() - start);
      return verdict ? [{ ...verdict, object: live?.metadata.uid === object.metadata.uid ? live! : object }] : [];
    });
    open = (await Promise.all(checked)).flat();
    if (open.length === 0 || open.some(({ failed }) => failed) || Date.now() - start >= timeout * 1000) return open;
    if (Date.now() >= nextProgress) {
      nextProgress = Date.now() + Math.max(PROGRESS_EVERY, (Date.now() - start) / 4);
      const more = open.length > 1 ? ` (and ${open.length - 1} more)` : "";
      host.say(
        `Waiting for ${describeRef(refOf(open[0]!.object))}: ${open[0]!.reason}${more}, ${Math.round((Date.now() - start) / 1000)} s`,
      );
    }
    await sleep(pause);
    readings = await session.reader.read(
      open.map(({ object }) => refOf(object)),
      stack,
      true,
    );
  }
}

const MOST_DIAGNOSED = 10;

export interface Unready {
  readonly ref: Ref;
  /** Absent for an object that was still on its way when another one failed. */
  readonly reason?: string;
}

/** Waits for objects, given as last read. `seen` gets each one as it becomes ready. */
export async function waitUntilReady(
  waiter: Waiter,
  objects: readonly KubeDocument[],
  seen: (live: KubeDocument) => void,
): Promise<Unready[]> {
  const { cluster } = waiter.session;
  const open = await poll(waiter, objects, async (live, original, waited) => {
    if (!live) return deletesItself(original) ? undefined : { reason: "it was deleted meanwhile", failed: true };
    const readiness = readinessOf(live);
    const quiet =
      readiness.state === "silent" &&
      (waited >= Math.min(FIRST_STATUS_WITHIN, waiter.timeout * 900) ||
        !(await cluster.discovery.find(live))?.hasStatus);
    if (readiness.state !== "ready" && !quiet)
      return { reason: readiness.reason, failed: readiness.state === "failed" };
    seen(live);
    return undefined;
  });
  const anyFailed = open.some(({ failed }) => failed);
  return Promise.all(
    open.map(async ({ object, reason, failed }, index) => {
      const ref = refOf(object);
      if (anyFailed && !failed) return { ref };
      const details = index < MOST_DIAGNOSED ? await diagnose(cluster, object) : [];
      return {
        ref,
        reason: [`${failed ? "failed" : `not ready after ${waiter.timeout} s`}: ${reason}`, ...details].join("; "),
      };
    }),
  );
}

function holdUp(live: KubeDocument): string {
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

export async function waitUntilGone(waiter: Waiter, objects: readonly KubeDocument[]): Promise<void> {
  const open = await poll(waiter, objects, (live, original) =>
    Promise.resolve(live && live.metadata.uid === original.metadata.uid ? { reason: holdUp(live) } : undefined),
  );
  throwIfAny(
    open.map(({ object, reason }) => {
      const ref = refOf(object);
      return `${describeRef(ref)}: not gone after ${waiter.timeout} s: ${reason}. See \`kubectl describe ${kubectlTarget(ref)}\`, then run again.`;
    }),
  );
}
