// A planned Patch as operations: its values, then their ownership, then the wait.
import { isLive } from "../kube/reader";
import { oneByOne } from "../model/change-set";
import type { ChangeSet, Outcome } from "../model/change-set";
import type { KubeDocument } from "../model/object";
import type { PatchRecord } from "../model/patch";
import { deferred, waitOperation } from "../plan/object/operations";
import { plansOf, revertingDrift } from "../plan/scope";
import type { OnlineScope } from "../plan/scope";
import { decideWait } from "../plan/waves";
import { ownershipOperation } from "./ownership";
import { planPatch, recordPatch } from "./plan";
import type { PatchChange } from "./plan";
import type { PatchRequest } from "./request";

/** One patch on its way into the cluster. Make it when the patch's turn has come. */
export class PatchWrite {
  /** As it was last planned. */
  change: PatchChange;
  /** The object as it was before the values were first sent. */
  before?: KubeDocument;
  private record?: PatchRecord;
  private readonly ownersKey: string;

  constructor(
    private readonly scope: OnlineScope,
    private request: PatchRequest,
    shown: PatchChange,
  ) {
    this.change = shown;
    this.before = shown.live;
    this.ownersKey = `owners of ${request.target.key}`;
  }

  get changeSet(): ChangeSet {
    const { target, plan, operations } = this.change;
    // Another patch may have had its turn since. Unless both of them write, this one would not notice by a conflict.
    const stillHolds = operations.length > 0 && this.request.written.size === 0;
    const values = stillHolds ? operations : [deferred(target, plan)];
    return oneByOne([...values, { ...deferred(target, plan), key: this.ownersKey }], plansOf(this.change));
  }

  /** Apart from the writes, since other patches need not wait for it. */
  get wait(): ChangeSet {
    const { scope, request } = this;
    const { target, plan } = this.change;
    const wanted = decideWait(
      scope.rules.for(target.ref).option("wait"),
      scope.settings.wait,
      target.normalized.manifest,
    );
    const unsettled = plan.action !== "none" || request.last?.pending === true || this.before !== this.change.live;
    return oneByOne(wanted && unsettled ? [waitOperation(scope, target, plan, "ready")] : []);
  }

  planAgain(key: string, attempt: number, soFar: Outcome): Promise<ChangeSet> {
    return key === this.ownersKey ? this.planOwners(attempt, soFar) : this.planValues(soFar);
  }

  /** Undefined if nothing was written, and the record stays as it is. */
  async recordAfter(outcome: Outcome): Promise<PatchRecord | undefined> {
    if (this.record) return this.record;
    const { key } = this.request.target;
    return outcome.written.has(key) || outcome.unconfirmed.has(key) ? this.recordOfWrite(outcome) : undefined;
  }

  /** A write whose reply was lost counts as done, since only its plan knows what the fields were before it. */
  private async recordOfWrite({ written }: Outcome): Promise<PatchRecord | undefined> {
    const { merge, live, target, operations } = this.change;
    if (!merge || !live) return undefined;
    const planned =
      operations.length > 0 ? { ...merge.after, metadata: { ...live.metadata, ...merge.after.metadata } } : live;
    return recordPatch(this.scope, this.request, merge, written.get(target.key) ?? planned);
  }

  private async planValues(soFar: Outcome): Promise<ChangeSet> {
    const { key, ref } = this.request.target;
    const wasSent = soFar.unconfirmed.has(key);
    if (wasSent && !this.request.removed) this.request = { ...this.request, last: await this.recordOfWrite(soFar) };
    const scope = { ...(wasSent ? revertingDrift(this.scope) : this.scope), aboutToApply: true };
    this.change = await planPatch(scope, this.request, await scope.session.reader.get(ref));
    if (!wasSent) this.before = this.change.live;
    return oneByOne(this.change.operations, plansOf(this.change), this.change.problem);
  }

  private async planOwners(attempt: number, soFar: Outcome): Promise<ChangeSet> {
    const { request, change } = this;
    const { key, ref } = request.target;
    this.record ??= await this.recordOfWrite(soFar);
    const live = attempt > 1 ? await this.scope.session.reader.get(ref) : (soFar.written.get(key) ?? change.live);
    if (!this.record || !isLive(live) || live.metadata.uid !== this.record.uid) return oneByOne([]);
    const operation = ownershipOperation(request, live, this.record.fields, Boolean(change.merge?.dropped.length));
    return oneByOne(operation ? [{ ...operation, key: this.ownersKey, interim: true }] : []);
  }
}
