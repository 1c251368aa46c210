// What an object's pods add to the verdict of its status: why they are not ready, whether they stay ready, and when to
// give up on them.
import { isWorkload } from "../graph/revisions";
import type { WorkloadPods } from "../graph/revisions";
import { readinessOfOwned } from "../health/health";
import { createdAt, runsToEnd, writtenAt } from "../health/pod";
import type { PodReader, Sight } from "../health/reader";
import { steadySince } from "../health/stability";
import type { Trouble } from "../health/trouble";
import { tellingPods, troublesOf } from "../health/workload-troubles";
import { endOf } from "../kinds/completion";
import { isJob } from "../kinds/kinds";
import { isTrue } from "../kinds/status";
import type { PodCriteria, WaitOperation } from "../model/change-set";
import { uidOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { changesSpec } from "../model/plan";
import { ContainerLogs } from "./container-log";
import type { ApplyContext } from "./context";
import { GiveUpClocks } from "./give-up";
import { JobAttempts } from "./job-attempts";
import type { Verdict } from "./verdict";

/** In milliseconds. No pod has anything to tell sooner. */
const FIRST_LOOK = 500;
const URGENT_LOOKS = 500;
/** For a custom resource that was last seen to own no pods. */
const IDLE_LOOKS = 3000;

/** What the object's own status says. */
export interface StatusVerdict {
  /** Absent if the status is no reason to wait. */
  readonly verdict?: Verdict;
  /** It shows no sign of health either, so the workloads that it owns decide. */
  readonly unsure?: boolean;
}

/** Follows the pods of one wait. */
export class PodWatch {
  readonly logs: ContainerLogs;
  /** What the last look saw. */
  sight?: Sight;
  private nextLook = Date.now() + FIRST_LOOK;
  private lookedAt = 0;
  private readonly attempts: JobAttempts;
  /** By the uid of each workload. */
  private readonly clocks = new Map<string, GiveUpClocks>();
  /** By uid, the pods that have been seen steady: since when they last said so, and when we first saw that. */
  private readonly steady = new Map<string, { since: number; seen: number }>();
  /** The uids of the pods that have been seen on their way. */
  private readonly awaited = new Set<string>();
  /** Pods that are older than this were not started by this up, or by one that it resumes. */
  private newSince?: number;

  constructor(
    private readonly context: ApplyContext,
    private readonly operation: WaitOperation,
    private readonly limits: PodCriteria,
    private readonly written: KubeDocument | undefined,
  ) {
    this.logs = new ContainerLogs(context, operation.key);
    this.attempts = new JobAttempts(context, operation, this.logs);
  }

  /** Says nothing once the wait is over. */
  async judge(live: KubeDocument, status: StatusVerdict, reader: PodReader): Promise<Verdict | undefined> {
    const { verdict, unsure } = status;
    if (verdict ? !verdict.failed && Date.now() < this.nextLook : !unsure && this.isDoneWhenReady(live)) return verdict;
    const sight = await this.look(live, reader);
    if (sight.unread.some((kind) => kind !== "Event")) return verdict;

    const troubles = sight.workloads.map((workload) => troublesOf(workload, sight, (pod) => this.isStable(pod)));
    const own = verdict ?? this.judgeOwned(live, status) ?? this.judgeStability(live);
    if (!own) return undefined;
    const told = isJob(live) ? await this.attempts.note(live, troubles.flat(), sight.now) : troubles.flat();
    if (own.failed) return { ...own, troubles: told };

    // A custom resource's status answers for the pods that it had before.
    const counts = ({ pod }: Trouble) => isWorkload(live) || unsure === true || !pod || this.isNew(pod);
    const overdue = sight.workloads.filter(({ object }, index) =>
      this.clocksOf(object).note(object, troubles[index]?.filter(counts) ?? [], sight.now),
    );
    if (overdue.length > 0)
      return { reason: `no progress for ${this.limits.giveUpAfter} s (giveUpAfter)`, failed: true, troubles: told };
    this.noteProgress();
    const isUrgent = this.attempts.isUrgent || [...this.clocks.values()].some(({ isEasilyMissed }) => isEasilyMissed);
    const recheckIn = isUrgent ? URGENT_LOOKS : own.recheckIn;
    // A Deployment's status quotes the same refusal.
    const reason = isWorkload(live) && told.some(({ pod }) => !pod) ? "it lacks pods" : own.reason;
    return { ...own, reason, recheckIn, troubles: told, stuck: this.isStuck() };
  }

  /** For a wait that has ended before it had a look. */
  async troublesNow(live: KubeDocument, reader: PodReader): Promise<Trouble[]> {
    const sight = await this.look(live, reader);
    return sight.workloads.flatMap((workload) => troublesOf(workload, sight, (pod) => this.isStable(pod)));
  }

  private get isResumed(): boolean {
    const { resumed, beforeReload, plan } = this.operation;
    return resumed === true || beforeReload !== undefined || plan.action === "none";
  }

  private isDoneWhenReady(live: KubeDocument): boolean {
    const { plan } = this.operation;
    const onlyMetadata = ["update", "adopt"].includes(plan.action) && !changesSpec(plan) && plan.rollout === false;
    const startsNoPod = isWorkload(live) && onlyMetadata && !this.isResumed;
    return startsNoPod || this.limits.stableFor === 0 || isJob(live) || (isWorkload(live) && endOf(live) !== undefined);
  }

  private async look(live: KubeDocument, reader: PodReader): Promise<Sight> {
    this.newSince ??= this.isResumed ? 0 : writtenAt(this.written ?? live);
    this.lookedAt = Date.now();
    const sight = await reader.see(live);
    this.sight = sight;
    this.nextLook = sight.workloads.length > 0 ? 0 : Date.now() + IDLE_LOOKS;
    for (const pod of sight.workloads.flatMap(({ pods }) => pods)) {
      const since = steadySince(pod, sight.eventsOf(pod), sight.now);
      if (since !== undefined && since !== this.steady.get(uidOf(pod))?.since)
        this.steady.set(uidOf(pod), { since, seen: Date.now() });
    }
    return sight;
  }

  /** In milliseconds. Infinite while it is not ready, or fails its liveness probe. */
  private stableIn(pod: KubeDocument): number {
    if (this.limits.stableFor === 0) return isTrue(pod, "Ready") ? 0 : Infinity;
    const [sight, steady] = [this.sight, this.steady.get(uidOf(pod))];
    if (!sight || !steady || steadySince(pod, sight.eventsOf(pod), sight.now) === undefined) return Infinity;
    // Its timestamps lack the fraction of a second, so it may have been steady for a second less than they say.
    const steadyFor = Math.max(sight.now - steady.since - 1000, this.lookedAt - steady.seen);
    return this.limits.stableFor * 1000 - steadyFor;
  }

  private isStable(pod: KubeDocument): boolean {
    return this.stableIn(pod) <= 0;
  }

  private isNew(pod: KubeDocument): boolean {
    return createdAt(pod) >= (this.newSince ?? 0);
  }

  /** A custom resource's workloads: all if its status does not say, and else those that have changed since our write. */
  private judgeOwned(live: KubeDocument, { unsure }: StatusVerdict): Verdict | undefined {
    if (isWorkload(live) || this.hasOwnCriteria) return undefined;
    const matters = ({ object }: WorkloadPods) => unsure === true || writtenAt(object) >= (this.newSince ?? 0);
    const readiness = readinessOfOwned(this.sight?.workloads.filter(matters) ?? []);
    return readiness && readiness.state !== "ready" ? { reason: readiness.reason } : undefined;
  }

  private get hasOwnCriteria(): boolean {
    const { readyWhen, waitFor } = this.operation.criteria ?? {};
    return Boolean(readyWhen ?? waitFor);
  }

  private judgeStability(live: KubeDocument): Verdict | undefined {
    // A bare Pod's containers restart in place.
    const pods = (this.sight?.workloads ?? []).flatMap((workload) => {
      if (live.kind === "Pod") return workload.pods;
      return runsToEnd(workload.object) ? [] : tellingPods(workload).filter((pod) => !endOf(pod) && this.isNew(pod));
    });
    // Whoever writes a condition of their own may not want all the pods to become ready.
    const followed = this.hasOwnCriteria ? pods.filter((pod) => this.steady.has(uidOf(pod))) : pods;
    const left = followed.reduce((most, pod) => Math.max(most, this.stableIn(pod)), 0);
    if (left <= 0 || this.limits.stableFor === 0) return undefined;
    const reason = `its new pods have not stayed ready for ${this.limits.stableFor} s yet`;
    const areClean = left < Infinity && ![...this.clocks.values()].some(({ areRunning }) => areRunning);
    return { reason, recheckIn: left, overtime: areClean ? (this.limits.stableFor + 5) * 1000 : 0 };
  }

  private clocksOf(workload: KubeDocument): GiveUpClocks {
    const clocks = this.clocks.get(uidOf(workload)) ?? new GiveUpClocks(this.context.activity, this.limits.giveUpAfter);
    this.clocks.set(uidOf(workload), clocks);
    return clocks;
  }

  private noteProgress(): void {
    for (const pod of this.sight?.workloads.flatMap(({ pods }) => pods) ?? []) {
      if (!this.isStable(pod) && endOf(pod) !== "succeeded") this.awaited.add(uidOf(pod));
      else if (this.awaited.delete(uidOf(pod))) this.context.activity.noteProgress();
    }
  }

  /** Some workload is broken, and no other is on its way. */
  private isStuck(): boolean {
    const workloads = this.sight?.workloads ?? [];
    const others = workloads.filter(({ object }) => !this.clocksOf(object).areRunning);
    const isStarting = (pod: KubeDocument) => !endOf(pod) && (!this.isStable(pod) || runsToEnd(pod));
    return others.length < workloads.length && !others.flatMap(tellingPods).some(isStarting);
  }
}
