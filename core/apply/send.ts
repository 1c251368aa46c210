// Sends single operations, and keeps what became of them.
import { ApiError, catchApiError, CONFLICT_ATTEMPTS, isApiError } from "../kube/errors";
import { describeFailure, sendWrite } from "../kube/write";
import { withFormerOwners } from "../merge/former-owners";
import { findUnexpectedChanges } from "../merge/unexpected";
import type {
  ChangeSet,
  DeferredOperation,
  Operation,
  Outcome,
  ReplaceOperation,
  RestoreOperation,
  WaitOperation,
  WriteOperation,
} from "../model/change-set";
import { throwIfAny, UserError } from "../model/errors";
import { abandonPatch, HOOK_RUN_ANNOTATION, marksOf } from "../model/marks";
import { describeRef, keyOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { ApplyContext } from "./context";
import { JobTtls } from "./job-ttl";
import { waitUntilExists, waitUntilGone, waitUntilObserved, waitUntilServed, withRetries } from "./wait";
import { waitUntilDrained } from "./wait-drained";
import { waitUntilReady } from "./wait-ready";

/** An error that already names its object, and holds no secret. */
export class ReportedError extends UserError {}

/** Whether the server may well accept this write in a moment. */
function isTooEarly({ verb, newSchema, freedValue }: WriteOperation, error: ApiError): boolean {
  // It has accepted a successor before the delete, and until it does so again there is no such object.
  if (verb === "replace") return !error.conflict;
  if (newSchema && !error.conflict && (error.malformed || [400, 422].includes(error.code))) return true;
  if (freedValue && error.deniedByWebhook) return true;
  // Another Service may be about to give the port up.
  return error.onlyPortTaken || (verb === "create" && error.lacksPrerequisite);
}

export class Sender {
  readonly outcome: Outcome = {
    objects: new Map(),
    written: new Map(),
    unconfirmed: new Set(),
    ready: new Set(),
    unready: new Set(),
    deleted: new Set(),
  };
  private readonly jobTtls: JobTtls;
  /** The uids of the objects that were gone as soon as they were deleted. */
  private readonly gone = new Set<string | undefined>();

  constructor(
    private readonly context: ApplyContext,
    changeSet: ChangeSet,
  ) {
    this.jobTtls = new JobTtls(context, changeSet);
  }

  async send(operation: Exclude<Operation, DeferredOperation>): Promise<void> {
    const { cluster } = this.context.session;
    switch (operation.verb) {
      case "wait":
        return this.wait([operation]);
      case "abandon": {
        const answer = await catchApiError(cluster.patch(operation.ref, abandonPatch(operation.uid), false));
        if (isApiError(answer) && !answer.notFound && !answer.conflict) throw answer;
        return;
      }
      case "delete":
        if (await cluster.delete(operation.permit)) this.gone.add(operation.permit.uid);
        this.outcome.deleted.add(keyOf(operation.ref));
        return;
      case "replace":
        return this.replace(operation);
      case "restore":
        return this.restore(operation);
      default:
        return this.write(operation);
    }
  }

  async wait(operations: readonly WaitOperation[]): Promise<void> {
    const until = (goal: WaitOperation["until"]) => operations.filter((operation) => operation.until === goal);
    const problems = await Promise.all([
      waitUntilServed(this.context, until("served")),
      waitUntilExists(this.context, until("exists")),
      waitUntilObserved(this.context, until("observed")),
      waitUntilGone(
        this.context,
        until("gone").filter(({ uid }) => !this.gone.has(uid)),
      ),
      waitUntilReady(this.context, until("ready"), this.outcome, this.jobTtls),
      ...until("drained").map((operation) => waitUntilDrained(this.context, operation)),
    ]);
    await this.jobTtls.restore(until("ready").map(({ key }) => key));
    throwIfAny(problems.flat());
    for (const operation of operations) this.noteEndedPods(operation);
  }

  private noteEndedPods({ until, key, ref, uid, plan }: WaitOperation): void {
    const { endedPods, session } = this.context;
    if (until === "gone") endedPods.noteDeleted(session, ref, uid);
    const live = until === "ready" && plan.action !== "create" ? this.outcome.objects.get(key) : undefined;
    if (live) endedPods.noteWritten(session, live);
  }

  finish(): Promise<void> {
    return this.jobTtls.restore();
  }

  private async replace(operation: ReplaceOperation): Promise<void> {
    const { cluster } = this.context.session;
    const { key, ref, permit, generation, podsFirst, fallback } = operation;
    if (generation !== undefined && (await cluster.get(ref))?.metadata.generation !== generation) {
      throw new ApiError(409, { message: "it changed after it was planned" });
    }
    this.outcome.unconfirmed.add(key);
    if (!(await cluster.delete(permit, { podsFirst }))) {
      const problems = await waitUntilGone(this.context, [
        { ...operation, verb: "wait", until: "gone", uid: permit.uid },
      ]);
      if (problems.length > 0) throw new ReportedError(problems.join("\n"));
    }
    const refusal = await catchApiError(this.write(operation));
    if (!isApiError(refusal)) return;
    if (!fallback || refusal.conflict) throw refusal;

    const restored = await catchApiError(sendWrite(cluster, { ...operation, body: fallback }, false));
    const failure = describeFailure(operation, refusal, await this.context.masker(key));
    const result = isApiError(restored) ? "and could not be created again" : "and was created again as it had been";
    throw new ReportedError(`${failure} The old object had been deleted, ${result}.`);
  }

  private async restore({ ref, managedFields, fieldManager, marks }: RestoreOperation): Promise<void> {
    const { cluster } = this.context.session;
    for (let attempt = 1; ; attempt++) {
      const live = await cluster.get(ref);
      if (!live) return;
      // A controller that is always writing status would outdate every version. Its entry comes back by itself.
      const resourceVersion = attempt < CONFLICT_ATTEMPTS ? live.metadata.resourceVersion : undefined;
      const metadata = {
        ...marks,
        resourceVersion,
        managedFields: withFormerOwners(live, managedFields, fieldManager),
      };
      const answer = await catchApiError(cluster.patch(ref, { metadata }, false));
      if (!isApiError(answer)) return;
      if (!answer.conflict || !resourceVersion) throw answer;
    }
  }

  /** After an attempt that may have been carried out: the object, if the attempt was a create and has made it. */
  private async lookFor(operation: WriteOperation): Promise<KubeDocument | undefined> {
    this.outcome.unconfirmed.add(operation.key);
    // An update is conditional on the version that it was planned against, so sending it again does no harm.
    if (operation.verb !== "create" && operation.verb !== "replace") return undefined;
    const live = await this.context.session.cluster.get(operation.ref);
    const writerOf = (object: KubeDocument) =>
      [marksOf(object).owner, object.metadata.annotations?.[HOOK_RUN_ANNOTATION]].join();
    return live && writerOf(live) === writerOf(operation.body) ? live : undefined;
  }

  private async write(operation: WriteOperation): Promise<void> {
    const { context, outcome } = this;
    const { key, ref } = operation;
    const warnings = new Set<string>();
    const request = this.jobTtls.beforeWrite(operation);
    const callbacks = { onWarning: (text: string) => warnings.add(text), lookFor: () => this.lookFor(operation) };
    const answer = await withRetries(
      context,
      "timeout" in operation ? operation.timeout : Infinity,
      () => catchApiError(sendWrite(context.session.cluster, request, false, callbacks)),
      (result) => isApiError(result) && isTooEarly(operation, result),
    );
    if (isApiError(answer)) throw answer;
    context.activity.noteProgress();
    if (operation.interim) return;
    const result = this.jobTtls.afterWrite(key, answer);
    outcome.written.set(key, result);
    outcome.objects.set(key, result);
    outcome.unconfirmed.delete(key);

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
}
