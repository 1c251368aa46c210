// Plans the way back from a failed up of one resource, as one more ChangeSet.
import { randomBytes } from "node:crypto";
import { withHooksAfter } from "../helm/hooks/after";
import { planHookAgain } from "../helm/hooks/again";
import { planEvent } from "../helm/hooks/event";
import type { PlannedEvent } from "../helm/hooks/event";
import type { PlannedHook } from "../helm/hooks/planned-hook";
import { runsOnce } from "../kinds/completion";
import { definedKind, isCrd, isSecretKind } from "../kinds/kinds";
import { isApiError } from "../kube/errors";
import { inSequence, oneByOne } from "../model/change-set";
import type { ChangeSet, Outcome, WaitOperation } from "../model/change-set";
import { describeRef, groupKind, keyOf } from "../model/object";
import type { Ref, Type } from "../model/object";
import { changesSpec } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import type { Staying } from "../model/rollback";
import type { ObjectRecord, State } from "../model/state";
import { creation } from "../plan/object/create";
import type { RemovalPlan } from "../plan/removal/in-turn";
import { plannedUsesOf } from "../plan/removal/in-use";
import type { ObjectChange, OnlineScope } from "../plan/scope";
import { readinessOperations, writesInReverse } from "../plan/waves";
import { asChangeSet } from "../set/again";
import type { Replanner } from "../set/again";
import type { SetPlan } from "../set/set-plan";
import { planCreated } from "./created";
import { findFailedBefore, HAD_FAILED } from "./failed-before";
import { findIrreversible } from "./irreversible";
import { asItRan, declaring, newPasswords, planWayBack } from "./object";
import type { WayBack, UndoneWrite } from "./object";

/** An up that has failed. */
export interface FailedUp {
  readonly scope: OnlineScope;
  readonly set: SetPlan;
  readonly done: Pick<Replanner, "changes" | "before">;
  readonly outcome: Outcome;
  /** The state that it would leave. */
  readonly state: State;
}

/** `up` is the plan that is undone. */
function obstacleTo({ problem, plan, removals = [] }: WayBack, up: ObjectPlan): string | undefined {
  if (plan.held) return "it is on hold";
  if (removals.length > 0) return `that would delete ${removals.map(describeRef).join(", ")}`;
  return runsOnce(plan) && plan.action === "replace" && up.action !== "replace" ? "it would run again" : problem;
}

export class Rollback {
  changeSet: ChangeSet = oneByOne([]);
  hooks: PlannedHook[] = [];
  /** By key, the objects that go back, with each one's latest plan. */
  readonly writes = new Map<string, UndoneWrite & { wayBack: WayBack }>();
  /** Of the objects that the up created. */
  deletes?: RemovalPlan;
  /** The Services that were deleted for their ports, and are created again. */
  readonly returning: ObjectChange[] = [];
  readonly staying: Staying[] = [];
  /** What goes back to a state in which it was not ready either, and is not awaited. */
  readonly unreadyBefore: Ref[] = [];
  private readonly records: Map<string, ObjectRecord>;
  private readonly failedBefore: Set<string>;

  private constructor(readonly up: FailedUp) {
    this.failedBefore = findFailedBefore(up.scope, up.set.changes);
    this.records = new Map(up.state.records.map((record) => [keyOf(record.ref), record]));
  }

  static async plan(up: FailedUp): Promise<Rollback> {
    const rollback = new Rollback(up);
    await rollback.plan();
    return rollback;
  }

  async planAgain(key: string, attempt: number, soFar: Outcome): Promise<ChangeSet | undefined> {
    const scope = { ...this.up.scope, aboutToApply: true };
    const write = this.writes.get(key);
    if (write) return asChangeSet((write.wayBack = await planWayBack(scope, write, attempt)));
    return (await this.deletes?.planAgain(key, soFar)) ?? planHookAgain(scope, this.hooks, key, soFar);
  }

  private async plan(): Promise<void> {
    const { scope, done, outcome } = this.up;
    const touched = [...done.changes.values()].filter(({ target }) => this.reached(target.key));
    const isNew = ({ target, plan }: ObjectChange) => plan.action === "create" || !done.before.get(target.key);
    const written = touched.filter((change) => !isNew(change));
    // An object can go back only once its definition has.
    await Promise.all(written.filter(({ target }) => isCrd(target.ref)).map((change) => this.planWrite(change)));
    await Promise.all(written.filter(({ target }) => !isCrd(target.ref)).map((change) => this.planWrite(change)));
    this.keepDefinitionsInUse();
    const [deletes, [pre, post]] = await Promise.all([this.planDeletes(touched.filter(isNew)), this.planHooks()]);
    for (const change of done.changes.values()) this.planReturns(change);

    const changes = [...this.writes.values()].map(({ wayBack }) => wayBack);
    const waves = [
      ...writesInReverse(scope, changes),
      ...deletes.waves,
      this.returning.flatMap(({ operations }) => operations),
      this.waits(changes, outcome),
    ];
    this.changeSet = inSequence(
      ...pre.map(({ changeSet }) => changeSet),
      withHooksAfter(
        {
          waves: waves.filter((wave) => wave.length > 0),
          plans: [...changes.map(({ plan }) => plan), ...deletes.plans],
          problems: [],
        },
        post,
      ),
    );
  }

  private reached(key: string): boolean {
    return this.up.outcome.written.has(key) || this.up.outcome.unconfirmed.has(key);
  }

  /** The CRD of this kind, if its schema goes back. */
  private definitionOf(type: Type) {
    return [...this.writes.values()].find(
      ({ before, wayBack }) => isCrd(before) && definedKind(before) === groupKind(type) && changesSpec(wayBack.plan),
    );
  }

  /** The server drops the fields that a schema lacks. */
  private keepDefinitionsInUse(): void {
    for (const { ref } of [...this.staying]) {
      const definition = this.definitionOf(ref)?.target;
      if (!definition) continue;
      this.writes.delete(definition.key);
      this.staying.push({ ref: definition.ref, reason: `${describeRef(ref)} needs its new schema` });
    }
  }

  private variantsOf({ target }: ObjectChange) {
    const { chart } = target.desired;
    return (
      chart &&
      this.up.set.releases.current.find(({ release }) => release.name === chart.release)?.release.variants[chart.id]
    );
  }

  private async planWrite(change: ObjectChange): Promise<void> {
    const { scope, set, done, outcome } = this.up;
    const { expected } = change;
    const target = { ...change.target, schemaChanges: this.definitionOf(change.target.ref) !== undefined };
    const { key, ref } = target;
    // A recreation's last plan is only of its last step.
    const { plan } = set.changes.find((first) => first.target.key === key && first.plan.action === "replace") ?? change;
    // If a write whose reply was lost has not landed, there turns out to be nothing to undo.
    const written = outcome.written.get(key) ?? (plan.action === "replace" ? undefined : expected);
    const [before, record] = [done.before.get(key), this.records.get(key)];
    if (!before || !written || !record) return void this.staying.push({ ref, reason: "its write was cut short" });
    if (this.failedBefore.has(key) && changesSpec(plan)) return void this.staying.push({ ref, reason: HAD_FAILED });

    const irreversible = findIrreversible(plan, before, written);
    if (irreversible && !irreversible.stays) return void this.staying.push({ ref, reason: irreversible.reason });
    const passwords = newPasswords(before, written, this.variantsOf(change));
    const sent = { ...written, metadata: { uid: before.metadata.uid, ...written.metadata } };
    const stays = [...(irreversible?.stays ?? []), ...passwords];
    const write = { target, before, written: sent, record, stays };
    const wayBack = await planWayBack(scope, write);
    const obstacle = obstacleTo(wayBack, plan);
    if (obstacle) return void this.staying.push({ ref, reason: obstacle });

    this.writes.set(key, { ...write, wayBack });
    if (irreversible) this.staying.push({ ref, reason: `in part, as ${irreversible.reason}` });
    if (passwords.length > 0) this.staying.push({ ref, reason: "in part, as a generated password stays" });
  }

  private async planDeletes(changes: readonly ObjectChange[]): Promise<ChangeSet> {
    const { scope, outcome, done } = this.up;
    const created = changes.flatMap((change) => {
      const record = this.records.get(keyOf(change.target.ref));
      const hasPassword = isSecretKind(change.target.ref) && Boolean(this.variantsOf(change)?.generated?.length);
      return record ? { ref: record.ref, record, hasPassword, written: outcome.written.get(change.target.key) } : [];
    });
    // What this resource had planned is void. What the others plan still comes.
    const own = new Set([...done.changes.values()].map(({ target }) => keyOf(target.ref)));
    const planned = () => [
      ...scope.stack.plannedUses().filter(({ ref }) => !own.has(keyOf(ref))),
      ...plannedUsesOf([...this.writes.values()].map(({ wayBack }) => wayBack)),
    ];
    this.deletes = await planCreated(scope, created, { planned, onStay: (one) => this.staying.push(one) });
    return this.deletes;
  }

  /** Deletes come after every write and wait, except those of Services that hand over a port. */
  private planReturns({ target, removals = [] }: ObjectChange): void {
    const { scope, set, outcome } = this.up;
    for (const key of removals.map(keyOf).filter((deleted) => outcome.deleted.has(deleted))) {
      const [record, live] = [set.dropped.find(({ ref }) => keyOf(ref) === key), set.readings?.get(key)];
      if (!record || !live || isApiError(live)) continue;
      this.returning.push(
        creation(scope, declaring({ ...target, key, ref: record.ref, record }, asItRan(live, record))),
      );
    }
  }

  /** As under Helm, they are the hooks of the revision that it goes back to. */
  private async planHooks(): Promise<[PlannedEvent[], PlannedEvent[]]> {
    const { scope, set, outcome } = this.up;
    const own = new Set(set.targets.map(({ key }) => key));
    const releases = set.releases.current.flatMap(({ release: { name }, stored }) => {
      const change = set.releaseChanges.get(name);
      const targets = [
        ...set.targets.filter(({ desired }) => desired.chart?.release === name),
        ...(change?.hooks ?? []).map(({ target }) => target),
      ];
      if (!stored || change?.event !== "upgrade" || !targets.some(({ key }) => this.reached(key))) return [];
      // A ConfigMap or a Secret that is a hook stays in the cluster, where the old pods may read it.
      const lasting = change.hooks.filter(
        ({ target, objectKey }) => !runsOnce(target.ref) && this.reached(target.key) && !outcome.deleted.has(objectKey),
      );
      const attempt = { id: randomBytes(8).toString("hex"), finished: [] };
      return { release: name, hooks: stored.hooks, attempt, own, also: lasting.map(({ id }) => id) };
    });
    const events = await Promise.all([
      Promise.all(releases.map((release) => planEvent(scope, { ...release, event: "pre-rollback" }))),
      Promise.all(releases.map((release) => planEvent(scope, { ...release, event: "post-rollback", also: [] }))),
    ]);
    this.hooks = events.flat().flatMap(({ hooks }) => hooks);
    return events;
  }

  /** For what goes back, and for what failed with no write of its own, as on config that has now gone back. */
  private waits(changes: readonly ObjectChange[], { unready }: Outcome): WaitOperation[] {
    const { scope, set } = this.up;
    const others = set.changeSet.waves.flat().flatMap((operation) => {
      const isOther =
        operation.verb === "wait" && !operation.repeated && unready.has(operation.key) && !this.reached(operation.key);
      return isOther && changes.length > 0 && !runsOnce(operation.ref)
        ? { ...operation, beforeReload: undefined, hooksAfter: undefined, yieldsToHooks: undefined }
        : [];
    });
    const wasPending = new Set(set.targets.filter(({ record }) => record?.pending).map(({ key }) => key));
    const all = [...readinessOperations(scope, changes), ...others].filter(
      ({ ref }) => !runsOnce(ref) || ref.kind === "Pod",
    );
    this.unreadyBefore.push(...all.filter(({ key }) => wasPending.has(key) && unready.has(key)).map(({ ref }) => ref));
    return all.filter(({ key }) => !wasPending.has(key) || !unready.has(key));
  }
}
