// Carries out a ChangeSet. It decides nothing: where a plan is deferred or outdated, it asks its caller for another.
import { setTimeout as sleep } from "node:timers/promises";
import { CONFLICT_ATTEMPTS, isApiError, keepsChanging } from "../kube/errors";
import { describeFailure } from "../kube/write";
import type { ChangeSet, Operation, Outcome, WaitOperation } from "../model/change-set";
import { describeError, settleAll, throwIfAny, UserError } from "../model/errors";
import type { ObjectPlan } from "../model/plan";
import { Shown } from "../shown/graver";
import { describeDifference, escalationProblem } from "./compare";
import type { ApplyContext } from "./context";
import { ReportedError, Sender } from "./send";

const isWait = (operation: Operation): operation is WaitOperation => operation.verb === "wait";
const cleansUp = (operation: Operation) => operation.verb === "deferred" && operation.always;

/** Someone else wrote, deleted or created the object after it was planned. */
function isOutdated(operation: Operation, error: unknown): boolean {
  const updates = operation.verb === "apply" || operation.verb === "patch";
  return isApiError(error) && (error.conflict || (updates && error.notFound));
}

/** One object's way through the plans that it needs. */
interface Retry {
  /** What the user saw. */
  readonly shown: ObjectPlan;
  attempt: number;
  /** The plan that is carried out in its place. */
  done: ObjectPlan;
}

class Application {
  /** The first, which ends all but the clean-up. */
  private failure?: string;

  constructor(
    private readonly context: ApplyContext,
    private readonly sender: Sender,
    private readonly shown: Shown,
  ) {}

  async run({ waves, problems }: ChangeSet, retry?: Retry): Promise<void> {
    throwIfAny(problems);
    /** The keys whose later operations a new plan has taken the place of. */
    const plannedAgain = new Set<string>();
    let failure: string | undefined;
    for (const wave of waves) {
      if (this.context.signal.aborted) {
        failure ??= "The run was cancelled. The next up goes on from here.";
        break;
      }
      const due = failure === undefined ? wave : wave.filter(cleansUp);
      const carryOut = async (operation: Operation) => {
        if (isWait(operation) || plannedAgain.has(operation.key)) return;
        if (await this.carryOut(operation, retry)) plannedAgain.add(operation.key);
      };
      try {
        await settleAll([...due.map(carryOut), this.sender.wait(due.filter(isWait))]);
      } catch (error) {
        failure ??= [retry ? undefined : due[0]?.heading, describeError(error)].filter(Boolean).join("\n");
        this.failure ??= failure;
      }
    }
    if (failure !== undefined) throw new ReportedError(failure);
  }

  /** Returns whether a new plan was carried out in its place. */
  private async carryOut(operation: Operation, outer: Retry | undefined): Promise<boolean> {
    const retry = outer ?? { shown: operation.plan, done: operation.plan, attempt: 1 };
    let conflict: unknown = new Error(`Nothing plans ${operation.key}.`);
    if (operation.verb !== "deferred") {
      try {
        await this.sender.send(operation);
        return false;
      } catch (error) {
        if (!isOutdated(operation, error)) throw await this.reported(operation, error);
        if (retry.attempt === CONFLICT_ATTEMPTS) throw new UserError(keepsChanging(operation.ref));
        conflict = error;
        await sleep(Math.random() * 20 * retry.attempt++);
      }
    }
    const next = await this.context
      .planAgain(operation.key, retry.attempt, { ...this.sender.outcome, failure: this.failure })
      .catch(async (error: unknown) => Promise.reject(await this.reported(operation, error)));
    if (!next) throw await this.reported(operation, conflict);
    await this.runInstead(operation, next, retry);

    // Deletes have their turn in groups, so there may be several plans.
    const done = retry.shown.action === "delete" ? next.plans : [retry.done];
    for (const difference of outer ? [] : done.flatMap((plan) => describeDifference(retry.shown, plan) ?? []))
      this.context.say(`warning: ${difference}`);
    return true;
  }

  private runInstead({ key }: Operation, next: ChangeSet, retry: Retry): Promise<void> {
    const escalations = this.shown.graverIn(next.plans).map((graver) => escalationProblem(retry.shown, graver));
    // Once the first steps are taken, the rest is bound to be less than the whole.
    const { unconfirmed, written } = this.sender.outcome;
    if (!unconfirmed.has(key) && !written.has(key)) retry.done = next.plans[0] ?? retry.done;
    return this.run({ ...next, problems: [...next.problems, ...escalations] }, retry);
  }

  private async reported(operation: Operation, error: unknown): Promise<Error> {
    if (error instanceof ReportedError) return error;
    return new ReportedError(describeFailure(operation, error, await this.context.masker(operation.key)));
  }
}

/** Stops at the first failure. Never throws: what was written before it has to be recorded. */
export async function applyChangeSet(changeSet: ChangeSet, context: ApplyContext): Promise<Outcome> {
  const sender = new Sender(context, changeSet);
  const shown = Shown.of([...changeSet.plans, ...changeSet.waves.flat().map(({ plan }) => plan)]);
  const failure = await new Application(context, sender, shown).run(changeSet).then(() => undefined, describeError);
  await sender.finish();
  return { ...sender.outcome, failure };
}
