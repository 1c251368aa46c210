// Waits until objects are ready. Where a sign may never come, it is awaited for a moment only.
import { readinessOfOwned, waitsInInit } from "../health/health";
import { mayHavePods, PodReader } from "../health/reader";
import { endOf, runsOnce } from "../kinds/completion";
import { deletesItself, isBuiltin, isJob } from "../kinds/kinds";
import { whyPodLags } from "../kinds/pod-changes";
import { hasAddress } from "../kinds/readiness";
import { isPausedByReloader, pausePeriodOf } from "../kinds/reloader";
import { RELOADER, wasRestarted } from "../kinds/restarters";
import { conditionOf, tracksGeneration } from "../kinds/status";
import { isNotReconciled } from "../kinds/status-operators";
import type { Outcome, WaitOperation } from "../model/change-set";
import { firstFew } from "../model/errors";
import { equal } from "../model/json";
import { describeRef, groupKind, keyOf, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { changesSpec } from "../model/plan";
import { readinessCheck } from "../rules/readiness-check";
import type { ApplyContext } from "./context";
import { diagnose } from "./diagnose";
import { PodWatch } from "./follow-pods";
import type { StatusVerdict } from "./follow-pods";
import type { JobTtls } from "./job-ttl";
import { judgeTemplateUsers } from "./template-users";
import type { Open, Verdict } from "./verdict";
import { gaveUp, poll } from "./wait";
import type { Round } from "./wait";

/** How long each of these may take, in seconds. */
const GRACE = {
  /** A custom resource's first status after a write. It may have no controller, or one with nothing new to say. */
  status: 3,
  /** A controller takes back a failure that it reported before the write. */
  recovery: 5,
  ingressAddress: 10,
  /** A controller such as Reloader starts the restart that was predicted. It may not be installed. */
  reload: 10,
  /** An init container finishes by itself, before it is taken to wait for a hook. */
  init: 10,
};
/** Reloader's pause gathers changes into one rollout. Waiting out a long one would defeat that. */
const MAX_AWAITED_PAUSE = 30;
const MAX_DIAGNOSED = 10;

/** What an object may pass with, for a warning. */
const DOUBTS = {
  silent: "reported no status, so readiness is not known. Add a rule with readyWhen to insist, or with wait: false",
  unknown:
    "reported no sign of health that kubesteady knows, so readiness is not known. Add a rule with readyWhen to insist, or with wait: false",
  noAddress: "got no address yet. A later up picks it up",
  notReloaded:
    "did not restart for its config. Check that the controller that the plan names runs, and watches the namespace",
  paused: "will roll when Reloader's pause period ends, which up does not wait for",
};

const restarterIn = ({ plan }: WaitOperation) => plan.restarter ?? RELOADER;

/** The wait for one object. */
class ReadyWait {
  doubt?: keyof typeof DOUBTS;
  /** Absent for an object that can have no pods. */
  readonly pods?: PodWatch;
  private readonly check: ReturnType<typeof readinessCheck>;
  /** In milliseconds. */
  waited = 0;
  private hasAlwaysFailed = true;
  private first?: KubeDocument;
  /** How long it had waited when its pods were first seen in their init containers. */
  private inInitSince?: number;

  /** `written` is the object as this run last wrote or saw it. */
  constructor(
    private readonly context: ApplyContext,
    readonly operation: WaitOperation,
    private readonly written: KubeDocument | undefined,
  ) {
    this.check = readinessCheck(operation.criteria);
    if (operation.pods && mayHavePods(operation.ref))
      this.pods = new PodWatch(context, operation, operation.pods, written);
  }

  /** Says nothing once the wait is over. */
  async judge(live: KubeDocument | undefined, { waited, pods }: Round): Promise<Verdict | undefined> {
    this.waited = waited;
    this.first ??= this.written ?? live;
    if (this.awaitsReloader(live)) {
      if (this.isWithin(GRACE.reload)) return { reason: `${restarterIn(this.operation)} has not restarted it yet` };
      this.doubt = "notReloaded";
      return undefined;
    }
    if (!live) {
      const vanished = this.written && deletesItself(this.written);
      return {
        reason: vanished ? "it was deleted before it was seen to complete" : "it was deleted meanwhile",
        failed: true,
      };
    }
    if (isPausedByReloader(live)) return this.judgePause(live);

    const status = await this.judgeStatus(live);
    const verdict = this.pods && !isNotReconciled(live) ? await this.pods.judge(live, status, pods) : status.verdict;
    // The workloads that it owns have answered for it.
    if (status.unsure && readinessOfOwned(this.pods?.sight?.workloads ?? [])) this.doubt = undefined;
    return verdict && this.operation.yieldsToHooks ? this.judgeInit(live, verdict) : verdict;
  }

  /** An init container that waits for a hook may as well crash until then, so that is no failure yet. */
  private judgeInit(live: KubeDocument, verdict: Verdict): Verdict {
    const isInInit = !endOf(live) && waitsInInit(this.pods?.sight?.workloads ?? []);
    this.inInitSince = isInInit ? (this.inInitSince ?? this.waited) : undefined;
    if (this.inInitSince === undefined) return verdict;
    const yields = this.waited - this.inInitSince >= Math.min(GRACE.init, this.operation.timeout / 2) * 1000;
    return { ...verdict, failed: false, yields };
  }

  private async judgeStatus(live: KubeDocument): Promise<StatusVerdict> {
    const readiness = this.check(live);
    const because = (reason: string) => ({ verdict: { reason } });
    this.doubt = undefined;
    this.hasAlwaysFailed &&= readiness.state === "failed";
    if (readiness.state === "failed" && this.mayRecover(live)) return because(readiness.reason);
    if (readiness.state === "waiting") return because(readiness.reason);
    if (readiness.state === "ready" && this.operation.toCompletion && endOf(live) !== "succeeded") {
      return because("it is still running, or suspended");
    }
    const hasFailed = readiness.state === "failed";
    const lag = this.written && whyPodLags(this.operation.plan, this.written, live);
    if (lag) return because(lag);
    const doubt = readiness.state === "silent" || readiness.state === "unknown" ? readiness.state : undefined;
    if (doubt || this.mayBeOldStatus(live)) {
      const canReport = (await this.context.session.cluster.discovery.find(live))?.hasStatus;
      if (canReport && this.isWithin(hasFailed ? GRACE.recovery : GRACE.status)) {
        return because("its controller has not reported on the change yet");
      }
      if (canReport || doubt === "unknown") this.doubt = doubt;
    }
    if (hasFailed) return { verdict: { reason: readiness.reason, failed: true } };
    const verdict = this.judgeAddress(live) ?? (await judgeTemplateUsers(this.context.session.cluster, live));
    return { verdict, unsure: doubt !== undefined };
  }

  /** A grace period ends before the timeout does, so that it never fails the up. */
  private isWithin(seconds: number): boolean {
    return this.waited < Math.min(seconds * 1000, this.operation.timeout * 900);
  }

  /** Whether the failure is from before this up, which has written something that may end it. */
  private mayRecover(live: KubeDocument): boolean {
    const { plan } = this.operation;
    if (runsOnce(live) || plan.action === "create" || plan.action === "replace") return false;
    if (!changesSpec(plan)) return this.hasAlwaysFailed && this.context.session.cluster.writes > 0;
    // A Deployment that returns to an earlier template keeps its verdict on the last one until a pod comes or goes.
    const [then, now] = [this.first, live].map((object) => object && conditionOf(object, "Progressing"));
    return isBuiltin(live) && now !== undefined && equal(then, now);
  }

  private awaitsReloader(live: KubeDocument | undefined): boolean {
    const before = this.operation.beforeReload;
    return before !== undefined && !(live && wasRestarted(before, live));
  }

  private judgePause(live: KubeDocument): Verdict | undefined {
    const period = pausePeriodOf(live)?.seconds ?? Infinity;
    if (period <= MAX_AWAITED_PAUSE && this.isWithin(period + GRACE.reload))
      return { reason: "Reloader has paused it" };
    this.doubt = "paused";
    return undefined;
  }

  /** Without `observedGeneration`, a status that is the same as at our write may be about the former spec. */
  private mayBeOldStatus(live: KubeDocument): boolean {
    if (isBuiltin(live) || !this.written || !changesSpec(this.operation.plan)) return false;
    return !tracksGeneration(live) && equal(live.status, this.written.status);
  }

  /** Programs export a new Ingress's address. Some controllers never report one, so the wait cannot insist. */
  private judgeAddress(live: KubeDocument): Verdict | undefined {
    const isNewIngress = groupKind(live) === "Ingress.networking.k8s.io" && this.operation.plan.action === "create";
    if (!isNewIngress || hasAddress(live)) return undefined;
    if (this.isWithin(GRACE.ingressAddress)) return { reason: "it has no address" };
    this.doubt = "noAddress";
    return undefined;
  }
}

function warnOfDoubts(context: ApplyContext, waits: readonly ReadyWait[]): void {
  for (const [doubt, text] of Object.entries(DOUBTS)) {
    const names = waits.filter((wait) => wait.doubt === doubt).map(({ operation }) => describeRef(operation.ref));
    if (names.length > 0) context.say(`warning: ${firstFew(names)} ${text}.`);
  }
}

function whatNext({ rollsBack, signal }: ApplyContext, { operation, failed }: Open): string {
  if (operation.plan.hook) return failed ? "" : "If it needs longer, raise the timeout setting.";
  if (operation.beforeReload) return `${restarterIn(operation)} restarted it for config that this up changed.`;
  if (rollsBack && !signal.aborted) return "";
  return failed && isJob(operation.ref)
    ? "The next up runs it again."
    : "It is applied, and the next up waits for it again.";
}

const hooksHeldBack = ({ hooksAfter }: WaitOperation) =>
  hooksAfter
    ? ` It holds back ${firstFew(hooksAfter)}. If it cannot become ready before that has run, give it a rule with wait: false.`
    : "";

function warnOfUnread(context: ApplyContext, { pods, operation }: ReadyWait): void {
  const kind = ["Pod", "ReplicaSet", "Event"].find((needed) => pods?.sight?.unread.includes(needed));
  if (!kind) return;
  const where = operation.ref.namespace ? `namespace ${operation.ref.namespace}` : "the cluster";
  const effect =
    kind === "Event"
      ? "cannot see a failing probe or volume"
      : "goes by each object's status alone, without stableFor and giveUpAfter";
  context.warnOnce(`warning: The ${kind.toLowerCase()}s of ${where} could not be listed, so the wait ${effect}.`);
}

function howItEnded(context: ApplyContext, { operation, failed }: Open, waited: number): string {
  if (failed) return "failed";
  const state = `not ${operation.toCompletion ? "finished" : "ready"}`;
  // It may only have been stuck when another wait ended.
  return context.signal.aborted || waited >= operation.timeout * 1000
    ? `${state} ${gaveUp(context, operation)}`
    : state;
}

/** With no `reader`, it has only what the status says. */
async function describeUnready(
  context: ApplyContext,
  open: Open & { wait: ReadyWait },
  reader?: PodReader,
): Promise<string> {
  const { operation, live, reason, wait } = open;
  // The failure has to be told, even if the cluster has stopped answering.
  const diagnosis = live && reader && (await diagnose(live, open, wait.pods, reader).catch(() => undefined));
  const { details = [], log = [] } = diagnosis ?? {};
  const mask = await context.masker(operation.key);
  const outcome = howItEnded(context, open, wait.waited);
  const why = mask([reason, ...details].join("; ")).replace(/\.?$/, ".") + hooksHeldBack(operation);
  return [`${describeRef(operation.ref)}: ${outcome}: ${why} ${whatNext(context, open)}`.trimEnd(), ...log].join("\n");
}

/** Returns its problems, masked, and notes in `outcome` how each wait ended. */
export async function waitUntilReady(
  context: ApplyContext,
  operations: readonly WaitOperation[],
  outcome: Outcome,
  jobTtls: JobTtls,
): Promise<string[]> {
  const known = new Map<string, KubeDocument>();
  const due = operations.filter(({ key, repeated }) => !repeated || !outcome.ready.has(key));
  const waits = due.map((planned) => {
    const object = outcome.objects.get(planned.key);
    // An object whose kind was not served when it was planned may have turned out to be in another scope.
    const operation = object ? { ...planned, ref: refOf(object) } : planned;
    if (object) known.set(keyOf(operation.ref), object);
    return new ReadyWait(context, operation, object);
  });

  const open = await poll(context, waits, known, async (wait, live, round) => {
    const { key, beforeReload } = wait.operation;
    const verdict = await wait.judge(live, round);
    warnOfUnread(context, wait);
    if (!verdict) {
      outcome.ready.add(key);
      if (live) outcome.objects.set(key, jobTtls.asDeclared(key, live));
    } else if (live && !verdict.failed && !beforeReload) await jobTtls.extend(key, live);
    return verdict;
  });
  for (const { operation, live } of open) if (live) outcome.unready.add(operation.key);
  const yielded = waits.filter(
    ({ operation }) => open.length === 0 && operation.yieldsToHooks && !outcome.ready.has(operation.key),
  );
  if (yielded.length > 0) {
    const names = firstFew(yielded.map(({ operation }) => describeRef(operation.ref)));
    context.say(`The pods of ${names} wait in an init container, so the hooks run now. The wait goes on after them.`);
  }
  warnOfDoubts(
    context,
    waits.filter(({ operation }) => outcome.ready.has(operation.key)),
  );
  const reader = new PodReader(context.session, open.length);
  return Promise.all(
    open.map((item, index) => describeUnready(context, item, index < MAX_DIAGNOSED ? reader : undefined)),
  );
}
