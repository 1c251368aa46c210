// Carries out a ChangeSet. It decides nothing: where a plan is outdated, it asks its caller for another.
import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, catchApiError, CONFLICT_ATTEMPTS, isApiError, keepsChanging } from "../kube/errors";
import { describeFailure, isPortTaken, sendWrite } from "../kube/write";
import { findUnexpectedChanges } from "../merge/unexpected";
import type {
  ChangeSet,
  Operation,
  Outcome,
  ReplaceOperation,
  WaitOperation,
  WriteOperation,
} from "../model/change-set";
import { describeError, settleAll, throwIfAny, UserError } from "../model/errors";
import { withoutMarksPatch } from "../model/marks";
import { describeRef } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { ObjectPlan } from "../model/plan";
import { describeDifference, escalationProblem } from "./compare";
import type { ApplyContext } from "./context";
import { JobTtls } from "./job-ttl";
import { withRetries, waitUntilExists, waitUntilGone, waitUntilServed } from "./wait";
import { waitUntilReady } from "./wait-ready";

const isWait = (operation: Operation): operation is WaitOperation => operation.verb === "wait";

/** An error that already names its object, and holds no secret. */
class ReportedError extends UserError {}

/** Someone else wrote, deleted or created the object after it was planned. */
function isOutdated(operation: Operation, error: unknown): boolean {
  const updates = operation.verb === "apply" || operation.verb === "patch";
  return isApiError(error) && (error.conflict || (updates && error.notFound));
}

/** The server has yet to get something that this write needs. */
function isTooEarly({ verb, newSchema }: WriteOperation, error: ApiError): boolean {
  if (newSchema && !error.conflict && (error.malformed || [400, 422].includes(error.code))) return true;
  // Another Service may be about to give the port up.
  if (isPortTaken(error)) return true;
  return (verb === "create" || verb === "replace") && error.lacksPrerequisite;
}

class Application {
  readonly outcome: Outcome = { objects: new Map(), written: new Map(), ready: new Set(), deleted: new Set() };

  constructor(
    private readonly context: ApplyContext,
    private readonly jobTtls: JobTtls,
  ) {}

  /** `shown` is the plan that the user saw, once an object has been planned again. */
  async run({ waves, problems }: ChangeSet, attempt = 1, shown?: ObjectPlan): Promise<void> {
    throwIfAny(problems);
    for (const wave of waves) {
      if (this.context.signal.aborted) throw new UserError("The run was cancelled. The next up goes on from here.");
      const others = wave.filter((operation) => !isWait(operation));
      await settleAll([
        ...others.map((operation) => this.carryOut(operation, attempt, shown ?? operation.plan)),
        this.wait(wave.filter(isWait)),
      ]);
    }
  }

  private async carryOut(operation: Operation, attempt: number, shown: ObjectPlan): Promise<void> {
    if (operation.verb === "create" && operation.provisional) return this.planAgain(operation, attempt, shown);
    try {
      await this.send(operation);
    } catch (error) {
      if (error instanceof ReportedError) throw error;
      if (!isOutdated(operation, error) || !this.context.planAgain) {
        throw new UserError(describeFailure(operation, error, await this.context.masker(operation.key)));
      }
      await sleep(Math.random() * 20 * attempt);
      return this.planAgain(operation, attempt, shown);
    }
    this.noteDifference(shown, operation.plan);
  }

  private async planAgain({ key, ref }: Operation, attempt: number, shown: ObjectPlan): Promise<void> {
    if (attempt === CONFLICT_ATTEMPTS) throw new UserError(keepsChanging(ref));
    const next = await this.context.planAgain!(key, attempt + 1);
    throwIfAny([...next.problems, ...next.plans.flatMap((plan) => escalationProblem(shown, plan) ?? [])]);
    if (next.waves.length === 0) for (const plan of next.plans) this.noteDifference(shown, plan);
    await this.run(next, attempt + 1, shown);
  }

  private noteDifference(shown: ObjectPlan, done: ObjectPlan): void {
    const difference = shown === done ? undefined : describeDifference(shown, done);
    if (difference) this.context.say(`warning: ${difference}`);
  }

  private async send(operation: Operation): Promise<void> {
    const { cluster } = this.context.session;
    const { key, ref } = operation;
    switch (operation.verb) {
      case "wait":
        return this.wait([operation]);
      case "abandon": {
        const answer = await catchApiError(cluster.patch(ref, withoutMarksPatch(operation.preconditions.uid), false));
        if (isApiError(answer) && !answer.notFound && !answer.conflict) throw answer;
        return;
      }
      case "delete":
        if (await cluster.delete(ref, operation.preconditions.uid)) this.outcome.deleted.add(key);
        return;
      case "replace":
        return this.replace(operation);
      default:
        return this.write(operation);
    }
  }

  private async replace(operation: ReplaceOperation): Promise<void> {
    const { cluster } = this.context.session;
    const {
      key,
      ref,
      preconditions: { uid },
      expansions = [],
      fieldOwners,
    } = operation;
    if (operation.generation !== undefined && (await cluster.get(ref))?.metadata.generation !== operation.generation) {
      throw new ApiError(409, { message: "it changed after it was planned" });
    }
    for (const claim of expansions) await cluster.patch(claim.ref, claim.patch, false);

    const gone = await cluster.delete(ref, uid, operation.propagation);
    const untilGone: WaitOperation = { ...operation, verb: "wait", until: "gone", uid };
    const problems = gone ? [] : await waitUntilGone(this.context, [untilGone]);
    if (problems.length > 0) throw new ReportedError(problems.join("\n"));
    await this.write(operation);
    if (!fieldOwners) return;

    // A create makes every field ours, and a later apply would then remove what others had set.
    const { managedFields, applied } = fieldOwners;
    const restored = await cluster.patch(ref, { metadata: { managedFields } }, false);
    const result = applied ? await cluster.apply(applied, false) : restored;
    this.outcome.written.set(key, result);
    this.outcome.objects.set(key, result);
  }

  private async write(operation: WriteOperation): Promise<void> {
    const { context } = this;
    const { key, ref } = operation;
    const warnings = new Set<string>();
    const request = this.jobTtls.beforeWrite(operation);
    const send = () => catchApiError(sendWrite(context.session.cluster, request, false, (text) => warnings.add(text)));
    const timeout = "timeout" in operation ? operation.timeout : Infinity;
    const answer = await withRetries(
      context,
      timeout,
      send,
      (outcome) => isApiError(outcome) && isTooEarly(operation, outcome),
    );
    if (isApiError(answer)) throw answer;
    const result = this.jobTtls.afterWrite(key, answer);
    this.outcome.written.set(key, result);
    this.outcome.objects.set(key, result);

    // A plan that had a dry run has shown the server's warnings already.
    if (warnings.size > 0 && !operation.plan.warnings) {
      const mask = await context.masker(key);
      for (const warning of warnings) context.say(`warning: ${describeRef(ref)}: ${mask(warning)}`);
    }
    const unexpected =
      "expectation" in operation && operation.expectation ? findUnexpectedChanges(operation.expectation, result) : [];
    if (unexpected.length > 0) {
      context.say(
        `warning: ${describeRef(ref)} did not end up as planned at ${unexpected.join(", ")}. An admission webhook may have changed it.`,
      );
    }
  }

  private async wait(operations: readonly WaitOperation[]): Promise<void> {
    const { objects, ready, deleted } = this.outcome;
    const until = (goal: WaitOperation["until"]) => operations.filter((operation) => operation.until === goal);
    const onReady = (key: string, live: KubeDocument | undefined) => {
      ready.add(key);
      if (live) objects.set(key, this.jobTtls.asDeclared(key, live));
    };
    const problems = await Promise.all([
      waitUntilServed(this.context, until("served")),
      waitUntilExists(this.context, until("exists")),
      waitUntilGone(
        this.context,
        until("gone").filter(({ key }) => !deleted.has(key)),
      ),
      waitUntilReady(this.context, until("ready"), objects, this.jobTtls, onReady),
    ]);
    await this.jobTtls.restore(until("ready").map(({ key }) => key));
    throwIfAny(problems.flat());
  }
}

/** Never throws: what was written before a failure has to be recorded. */
export async function applyChangeSet(changeSet: ChangeSet, context: ApplyContext): Promise<Outcome> {
  const jobTtls = new JobTtls(context, changeSet);
  const application = new Application(context, jobTtls);
  const failure = await application.run(changeSet).then(() => undefined, describeError);
  await jobTtls.restore();
  return { ...application.outcome, failure };
}
