// The restarts of one resource while it is being written. Config goes out with its marks, a workload's own write takes
// along what is due by then, and whatever is still due at the end is done last.
import { setTimeout as sleep } from "node:timers/promises";
import { followsTemplate } from "../../merge/rollout";
import { isLive } from "../../kube/reader";
import { inSequence, mayWrite, oneByOne } from "../../model/change-set";
import type { ChangeSet, Operation, Outcome } from "../../model/change-set";
import { groupBy } from "../../model/group";
import type { KubeDocument } from "../../model/object";
import { editsTemplate, emptyPlan, hasDrift } from "../../model/plan";
import type { ObjectPlan } from "../../model/plan";
import { deferred, waitOperation } from "../object/operations";
import { planObject } from "../object/plan";
import { isOnline } from "../scope";
import type { ObjectChange, OnlineScope, Target } from "../scope";
import { decideWait } from "../waves";
import { changesKey } from "./config-change";
import { isPayable } from "./ledger";
import type { Due, RestartLedger, TrackedWorkload, Writer } from "./ledger";
import { unmarking, wasRestartedSince, withRestartMarks } from "./marks";

/** In seconds: how long a controller that watches the same config is given to restart the workload. */
const CONTROLLER_GRACE = 10;

/** `target` is given where it is not the one that was last planned. */
type PlanAgain = (key: string, attempt: number, soFar: Outcome, target?: Target) => Promise<ChangeSet | undefined>;

export interface RestartSteps {
  readonly changeSet: ChangeSet;
  readonly planAgain: PlanAgain;
}

/** A restart that was made apart from the resource's own writes, and that a rollback has to undo as well. */
export interface Restart {
  readonly scope: OnlineScope;
  readonly target: Target;
  readonly before: KubeDocument;
  readonly dues: readonly Due[];
  written?: KubeDocument;
}

const NOTHING = oneByOne([]);
const writtenKey = (key: string) => `the write of ${key}`;
const isWrite = (operation: Operation) => mayWrite([operation]);

/** A restart that was not in the shown plan was in another resource's. Only what others did since is news. */
function asShown(changeSet: ChangeSet, shown: ObjectPlan): ChangeSet {
  const [plan, ...rest] = changeSet.plans;
  const isNews = !plan || hasDrift(plan) || plan.held || !["none", "update"].includes(plan.action);
  return isNews ? changeSet : { ...changeSet, plans: [shown, ...rest] };
}

/** The wait for a workload that is restarted or scaled, as its own resource would make it. */
export function waitFor(scope: OnlineScope, target: Target, plan: ObjectPlan): ChangeSet {
  const wanted = decideWait(
    scope.rules.for(target.ref).option("wait"),
    scope.settings.wait,
    target.normalized.manifest,
  );
  return oneByOne(wanted ? [waitOperation(scope, target, plan, "ready")] : []);
}

export class Restarts {
  private readonly ledger: RestartLedger;
  private readonly made = new Map<string, Restart>();
  /** What it has taken on, and whose marks it has yet to take off. */
  private taken: Due[] = [];
  private readonly seenReady = new Set<TrackedWorkload>();

  constructor(
    private readonly writer: Writer,
    private readonly signal: AbortSignal,
  ) {
    this.ledger = writer.ledger;
    writer.phase = "writing";
  }

  /** The resource's own operations, with the marks and the restarts in them. */
  around({ changeSet, planAgain }: RestartSteps): RestartSteps {
    const configs = new Map(this.writer.configs.flatMap((one) => (one.changed ? [[one.change.target.key, one]] : [])));
    const makesPods = ({ plan, operations }: ObjectChange) =>
      mayWrite(operations) && (plan.action === "create" || editsTemplate(plan));
    const writing = this.writer.workloads.filter(
      (one) => one.restartsOnConfig && one.reads.size > 0 && makesPods(one.change),
    );
    const workloads = new Map(writing.map((one) => [one.change.target.key, one]));
    const marked = (operation: Operation) => {
      const config = configs.get(operation.key);
      return config ? withRestartMarks(operation, config.marks, config.change.live) : operation;
    };
    const waves = changeSet.waves.flatMap((wave) => {
      const writes = wave.filter(isWrite);
      const reports = writes.flatMap(({ key, ref, plan }) =>
        configs.has(key) ? { verb: "deferred" as const, key: writtenKey(key), ref, plan } : [],
      );
      const postponed = (operation: Operation) => {
        const workload = isWrite(operation) && workloads.get(operation.key);
        return workload ? deferred(workload.change.target, operation.plan) : marked(operation);
      };
      return reports.length > 0 ? [wave.map(postponed), reports] : [wave.map(postponed)];
    });
    const reported = new Map([...configs].map(([key, config]) => [writtenKey(key), config]));

    const again: PlanAgain = async (key, attempt, soFar) => {
      const [config, workload] = [reported.get(key), workloads.get(key)];
      if (config) {
        config.written = soFar.written.get(config.change.target.key);
        return NOTHING;
      }
      if (!workload) {
        const next = await planAgain(key, attempt, soFar);
        return next && { ...next, waves: next.waves.map((wave) => wave.map(marked)) };
      }
      if (attempt === 1) await this.ledger.untilConfigIsWritten(workload, this.writer, this.signal);
      const next = await planAgain(key, attempt, soFar, this.ledger.targetFor(workload, this.take(workload)));
      return next && asShown(next, workload.change.plan);
    };
    return { changeSet: { ...changeSet, waves }, planAgain: again };
  }

  /** Call it when the resource's own operations have succeeded. `latest` has their changes as they were last planned. */
  noteOutcome({ objects, written, ready }: Outcome, latest?: ReadonlyMap<string, ObjectChange>): void {
    for (const workload of this.writer.workloads) {
      const { key } = workload.change.target;
      workload.change = latest?.get(key) ?? workload.change;
      workload.live = objects.get(key) ?? workload.change.live ?? workload.live;
      const own = this.ledger.duesOf(workload).filter(({ takenBy }) => takenBy === this.writer);
      for (const due of own) {
        if (written.has(key)) due.needsRestart = false;
        // It was put on hold just before its write.
        else this.taken = this.taken.filter((other) => other !== due);
      }
      if (ready.has(key)) this.seenReady.add(workload);
    }
  }

  /** What is left to do, as long as anything is: more may come due meanwhile. */
  next(): RestartSteps | undefined {
    // A resource that is yet to end sees to its own workloads.
    const isFree = ({ writer }: TrackedWorkload) => writer === this.writer || writer.phase === "idle";
    const owes = (workload: TrackedWorkload) =>
      this.ledger.duesOf(workload).some((due) => isPayable(due) && !due.takenBy) ||
      (!this.made.has(workload.change.target.key) && this.ledger.selected(workload).size > 0);
    const owing = this.ledger
      .workloadsFor(this.writer)
      .filter((one) => isFree(one) && !one.change.plan.held && owes(one));
    if (owing.length > 0) return this.restartAll(owing);
    if (this.taken.length > 0) return this.unmark();
    this.writer.phase = "idle";
    return undefined;
  }

  noteFailure(): void {
    this.writer.phase = "failed";
  }

  /** After a rollback: the restarts for config that has gone back. */
  async toUndo(): Promise<Restart[]> {
    const isBack = async ({ scope }: Restart, { config: { change, changed, writer } }: Due) => {
      const now = writer === this.writer && changed && (await scope.session.reader.get(change.target.ref));
      return !!now && isLive(now) && !!changed.keys?.every((key) => !changesKey(change.live, now, key));
    };
    const restarts = [...this.made.values()].filter(({ written }) => written);
    const back = await Promise.all(restarts.map((one) => Promise.all(one.dues.map((due) => isBack(one, due)))));
    return restarts.filter((_, index) => back[index]?.includes(true));
  }

  noteRestarts({ written }: Outcome): void {
    for (const [key, restart] of this.made) restart.written = written.get(key) ?? restart.written;
  }

  /** Takes on all that a workload owes by now. Returns the dues that need a restart. */
  private take(workload: TrackedWorkload): Due[] {
    const dues = this.ledger.duesOf(workload).filter(isPayable);
    for (const due of dues.filter(({ takenBy }) => !takenBy)) {
      due.takenBy = this.writer;
      this.taken.push(due);
    }
    return dues.filter(({ takenBy, needsRestart }) => takenBy === this.writer && needsRestart);
  }

  private restartAll(workloads: readonly TrackedWorkload[]): RestartSteps {
    const shown = ({ change }: TrackedWorkload): ObjectPlan => ({
      ...emptyPlan(change.target.ref, "update"),
      rollout: true,
    });
    const byKey = new Map(workloads.map((one) => [one.change.target.key, one]));
    return {
      changeSet: { ...NOTHING, waves: [workloads.map((one) => deferred(one.change.target, shown(one)))] },
      planAgain: async (key, attempt) => {
        const workload = byKey.get(key);
        return workload && asShown(await this.restart(workload, attempt), shown(workload));
      },
    };
  }

  private async restart(workload: TrackedWorkload, attempt: number): Promise<ChangeSet> {
    const { scope } = workload.writer;
    if (attempt === 1) await this.ledger.untilConfigIsWritten(workload, this.writer, this.signal);
    const taken = this.take(workload);
    const live = isOnline(scope) ? await this.afterController(scope, workload, taken) : undefined;
    const dues = taken.filter(({ needsRestart }) => needsRestart);
    const target = this.ledger.targetFor(workload, dues);
    const needsWrite = dues.length > 0 || this.ledger.selected(workload).size > 0;
    if (!isOnline(scope)) return NOTHING;
    // One that is gone has no pods to restart.
    if (!live) {
      workload.change = { ...workload.change, recordDraft: undefined };
      return NOTHING;
    }

    let write = NOTHING;
    if (needsWrite) {
      const change = await planObject({ ...scope, aboutToApply: true }, target, live, attempt);
      this.made.set(target.key, { scope, target, before: live, dues });
      write = oneByOne(change.operations, [change.plan], change.problem);
      Object.assign(workload, { change, live });
      if (change.plan.held) {
        // Its marks stay, for the first up after the hold.
        this.taken = this.taken.filter((due) => !dues.includes(due));
        return write;
      }
    } else if (this.seenReady.has(workload) && !taken.some(({ isWatched }) => isWatched)) return NOTHING;
    const plan = write.plans[0] ?? { ...workload.change.plan, rollout: followsTemplate(live, live) };
    return workload.restartsOnConfig || needsWrite ? inSequence(write, waitFor(scope, target, plan)) : write;
  }

  /** The live workload, once a controller that watches the same config has restarted it, or has had its time. */
  private async afterController({ session, settings }: OnlineScope, { change }: TrackedWorkload, dues: readonly Due[]) {
    const deadline = Date.now() + Math.min(CONTROLLER_GRACE, settings.timeout) * 1000;
    for (;;) {
      const live = await session.cluster.get(change.target.ref);
      for (const due of dues) {
        const { written } = due.config;
        if (live && written && due.isWatched && wasRestartedSince(live, written, due)) due.needsRestart = false;
      }
      const isExpected = live && dues.some(({ isWatched, needsRestart }) => isWatched && needsRestart);
      if (!isExpected || Date.now() > deadline || this.signal.aborted) return live;
      await sleep(200);
    }
  }

  private unmark(): RestartSteps {
    const dues = this.taken.splice(0);
    for (const due of dues) due.needsRestart = false;
    const marked = dues.filter(({ markedAs, config }) => markedAs && !config.change.plan.held);
    const operations = groupBy(marked, ({ config }) => config.change.target.key).map((group): Operation => {
      const { key, ref } = group[0].config.change.target;
      const body = unmarking(group.flatMap(({ markedAs }) => markedAs ?? []));
      return { verb: "patch", key, ref, plan: emptyPlan(ref), body, preconditions: {}, interim: true };
    });
    // It is planned again only if the config has been deleted, and its marks with it.
    return { changeSet: { ...NOTHING, waves: [operations] }, planAgain: () => Promise.resolve(NOTHING) };
  }
}
