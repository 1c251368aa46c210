// Carries out the plan of one Pulumi resource.
import { setTimeout as sleep } from "node:timers/promises";
import { isApiError, catchApiError } from "../kube/errors";
import { isCrd, Rank, rankOf } from "../kinds/kinds";
import { settleAll, describeError, throwIfAny, UserError } from "../model/errors";
import { groupBy } from "../model/group";
import { describeRef, keyOf, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { Applied, ObjectRecord, State } from "../model/state";
import { withoutCopies } from "../merge/normalize";
import { remember } from "../merge/observe";
import { lacksSomething } from "../plan/dry-run";
import { CONFLICT_ATTEMPTS, keepsChanging, planObject } from "../plan/plan-object";
import { successor } from "../plan/plan-replace";
import type { SetPlan } from "../plan/plan-set";
import { toRecord } from "../plan/record";
import type { ClusterSession } from "../plan/run";
import { waitsFor } from "../plan/scope";
import type { Scope, Step } from "../plan/scope";
import { waitUntilGone, waitUntilReady } from "./wait";
import type { Waiter } from "./wait";
import { objectProblem, writeDraft, writeNew } from "../plan/write";

/** How long a new object waits for its kind, namespace or account, which a controller or another resource may be making. */
const PREREQUISITES_WITHIN = 15_000;

function inWaves(steps: readonly Step[]): Step[][] {
  const order = ({ target }: Step): [number, number] => {
    const rank = rankOf(target.ref);
    const stage =
      rank === Rank.foundation
        ? Number.MIN_SAFE_INTEGER
        : rank === Rank.admission
          ? Number.MAX_SAFE_INTEGER
          : (target.desired.stage ?? 0);
    return [stage, rank];
  };
  return groupBy(steps, (step) => order(step).join()).sort(
    ([a], [b]) => order(a!)[0] - order(b!)[0] || order(a!)[1] - order(b!)[1],
  );
}

class Application {
  readonly records = new Map<string, ObjectRecord>();
  readonly objects = new Map<string, KubeDocument>();
  private readonly waiter: Waiter;

  constructor(
    private readonly scope: Scope,
    private readonly session: ClusterSession,
  ) {
    this.waiter = { session, host: scope.run.host, stack: scope.marks.stack, timeout: scope.settings.timeout };
  }

  async run(steps: readonly Step[]): Promise<void> {
    for (const wave of inWaves(steps)) {
      await settleAll(wave.map((step) => this.carryOut(step)));
      // Even with `wait: false`, since what follows cannot be applied before that.
      await this.awaitPending(wave.filter(({ target }) => isCrd(target.ref)));
    }
    // Only now: a Job may need a webhook that comes last, and a claim its first consumer.
    await this.awaitPending(steps);
  }

  private async carryOut(planned: Step): Promise<void> {
    const { target } = planned;
    let step = planned;
    for (let attempt = 1; ; attempt++) {
      if (step.problem) throw new UserError(step.problem);
      try {
        return this.record(step, await this.write(step), planned.plan.action !== "none");
      } catch (error) {
        const outdated = isApiError(error) && (error.conflict || (error.notFound && step.write === "update"));
        if (!outdated) throw new UserError(objectProblem(target, error, step.draft));
        if (attempt === CONFLICT_ATTEMPTS) throw new UserError(keepsChanging(target));
      }
      await sleep(Math.random() * 20 * attempt);
      step = await planObject(this.scope, this.session, target, await this.session.reader.get(target.ref));
    }
  }

  private async write({
    target,
    write,
    live,
    draft,
    answer,
  }: Step): Promise<{ result?: KubeDocument; applied?: Applied }> {
    const { cluster } = this.session;
    const { marks, run } = this.scope;
    if (write === undefined) return { result: live, applied: live && draft?.applied(live) };
    if (target.unserved) await this.patiently(() => cluster.discovery.find(target.ref));
    if (write === "update") {
      const result = await writeDraft(cluster, target.ref, draft!, marks, false);
      const unmet = draft!.unmet(result, answer ?? draft!.expected);
      if (answer && unmet.length > 0)
        run.host.say(
          `warning: ${describeRef(target.ref)} did not end up as planned at ${unmet.join(", ")}. An admission webhook may have changed it.`,
        );
      return { result, applied: draft!.applied(result) };
    }
    const gone = write === "replace" ? await cluster.delete(live!) : !live;
    if (!gone) await waitUntilGone(this.waiter, [live!]);
    const { normalized } = target;
    const manifest = write === "replace" ? successor(target, draft!) : normalized.manifest;
    const result = await this.patiently(
      () => catchApiError(writeNew(cluster, { ...normalized, manifest }, marks, false)),
      (outcome) => isApiError(outcome) && lacksSomething(outcome),
    );
    if (isApiError(result)) throw result;
    const replicas = (normalized.manifest.spec as { replicas?: number } | undefined)?.replicas;
    return {
      result,
      applied: remember(
        normalized.manifest,
        result,
        new Map(replicas === undefined ? [] : [["spec.replicas", replicas]]),
      ),
    };
  }

  private record(
    { target }: Step,
    { result, applied }: { result?: KubeDocument; applied?: Applied },
    changed: boolean,
  ): void {
    const { key, record, ref } = target;
    if (result) this.objects.set(key, result);
    if (!applied) {
      // It is held, or a Job that has come and gone: what was last applied stands.
      if (record)
        this.records.set(
          key,
          result ? { ...record, dropped: undefined } : toRecord(this.scope, target, record.uid, record.applied, false),
        );
      return;
    }
    const waits = isCrd(ref) || waitsFor(this.scope, applied.declared);
    const pending = waits && (changed || !record || record.pending === true);
    this.records.set(key, toRecord(this.scope, target, result!.metadata.uid!, applied, pending));
  }

  private async patiently<T>(attempt: () => Promise<T>, tooEarly = (outcome: T) => !outcome): Promise<T> {
    const deadline = Date.now() + Math.min(PREREQUISITES_WITHIN, this.waiter.timeout * 1000);
    for (let pause = 100; ; pause = Math.min(pause * 2, 2000)) {
      const outcome = await attempt();
      if (!tooEarly(outcome) || Date.now() >= deadline) return outcome;
      await sleep(pause);
    }
  }

  private async awaitPending(steps: readonly Step[]): Promise<void> {
    const pending = new Map(
      steps
        .filter(({ target, plan }) => !plan.held && this.records.get(target.key)?.pending)
        .map((step) => [step.target.key, step]),
    );
    const objects = [...pending.keys()].map((key) => this.objects.get(key)!);
    const unready = await waitUntilReady(this.waiter, objects, (live) => this.objects.set(keyOf(refOf(live)), live));
    const open = new Set(unready.map(({ ref }) => keyOf(ref)));
    for (const key of pending.keys())
      if (!open.has(key)) this.records.set(key, { ...this.records.get(key)!, pending: undefined });
    throwIfAny(
      unready.flatMap(({ ref, reason }) => {
        const { target, draft } = pending.get(keyOf(ref))!;
        return reason
          ? [
              `${objectProblem(target, new UserError(reason), draft)} It is applied, and the next up waits for it again.`,
            ]
          : [];
      }),
    );
  }
}

export interface Outcome {
  /** What is now known to be in the cluster, also after a failure. */
  readonly state: State;
  readonly failure?: string;
}

export async function applySet({ scope, steps, drops, state, access, namespace, program }: SetPlan): Promise<Outcome> {
  const session = scope.session!;
  const application = new Application(scope, session);
  const { records, objects } = application;
  for (const { target } of steps) if (target.record) records.set(target.key, target.record);
  // Dropped objects stay in the state until they are seen gone, so a failed prune is planned again.
  for (const { record } of drops) records.set(keyOf(record.ref), { ...record, pending: undefined, dropped: true });

  const cluster = await session.cluster.identify();
  const failure = await application.run(steps).then(() => undefined, describeError);
  const { wait, timeout } = scope.settings;
  const live = program.single ? objects.get(steps[0]?.target.key ?? "") : undefined;
  return {
    failure,
    state: {
      marks: scope.marks,
      cluster,
      access,
      namespace,
      wait,
      timeout,
      records: [...records.values()],
      live: live ? withoutCopies(live) : state?.live,
    },
  };
}
