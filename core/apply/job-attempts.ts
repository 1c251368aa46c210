// Tells of a Job's failed attempts as they happen. Its controller deletes the pods that still run before it reports a
// failure, so what they said is kept here.
import { timeOf } from "../health/pod";
import { causesOf } from "../health/trouble";
import type { Trouble } from "../health/trouble";
import type { WaitOperation } from "../model/change-set";
import { dig } from "../model/json";
import { describeRef } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { ContainerLogs } from "./container-log";
import type { ApplyContext } from "./context";

/** In milliseconds. */
const BEFORE_DEADLINE = 4000;

function isNearDeadline(job: KubeDocument, now: number): boolean {
  const seconds = Number(dig(job, "spec", "activeDeadlineSeconds") ?? Infinity);
  return timeOf(dig(job, "status", "startTime")) + seconds * 1000 - now < BEFORE_DEADLINE;
}

export class JobAttempts {
  /** Whether a pod may be deleted before the usual pause between two looks is over. */
  isUrgent = false;
  private readonly told = new Set<string>();
  private last: readonly Trouble[] = [];

  constructor(
    private readonly context: ApplyContext,
    private readonly operation: WaitOperation,
    private readonly logs: ContainerLogs,
  ) {}

  /** Returns the troubles of its pods, or the last that were seen if the pods have gone. */
  async note(job: KubeDocument, troubles: readonly Trouble[], now: number): Promise<readonly Trouble[]> {
    const isEnding = isNearDeadline(job, now);
    const news = troubles.filter(({ kind, pod, log, triedAt }) => {
      const key = [pod?.metadata.uid, log?.container, triedAt].join();
      return kind === "attempt" && !this.told.has(key) && this.told.add(key);
    });
    const atRisk = troubles.filter((one) => isEnding || one.pod?.metadata.deletionTimestamp || news.includes(one));
    await Promise.all(causesOf(atRisk).map(({ trouble }) => this.logs.keep(trouble)));
    for (const { text } of causesOf(news)) {
      const mask = await this.context.masker(this.operation.key);
      this.context.say(`${describeRef(this.operation.ref)}: an attempt failed: ${mask(text)}`);
    }
    const restartsInPlace = dig(job, "spec", "template", "spec", "restartPolicy") === "OnFailure";
    this.isUrgent = isEnding || (restartsInPlace && this.told.size === 0);
    if (troubles.length > 0) this.last = troubles;
    return this.last;
  }
}
