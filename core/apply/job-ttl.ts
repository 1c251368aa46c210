// Kubernetes deletes a Job with `ttlSecondsAfterFinished: 0` before a poll can read how it ended, and we may not be
// allowed to watch. So a Job has a longer TTL while it is awaited. Unlike a finalizer, that blocks nothing if we are killed.
import { isJob, TTL_WHILE_AWAITED } from "../kinds/kinds";
import { isApiError } from "../kube/errors";
import type { ChangeSet, WriteOperation } from "../model/change-set";
import { dig } from "../model/json";
import { describeRef, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { ApplyContext } from "./context";

function shortTtlOf(object: KubeDocument): number | undefined {
  const ttl = dig(object, "spec", "ttlSecondsAfterFinished");
  return isJob(object) && typeof ttl === "number" && ttl < TTL_WHILE_AWAITED ? ttl : undefined;
}

const withTtl = (job: KubeDocument, ttlSecondsAfterFinished: number): KubeDocument => ({
  ...job,
  spec: { ...(job.spec as object), ttlSecondsAfterFinished },
});

export class JobTtls {
  private readonly awaited: Set<string>;
  /** By key. `job` is absent until it is created. */
  private readonly extended = new Map<string, { declared: number; job?: KubeDocument }>();

  constructor(
    private readonly context: ApplyContext,
    { waves }: ChangeSet,
  ) {
    const waits = waves.flat().filter((operation) => operation.verb === "wait" && operation.until === "ready");
    this.awaited = new Set(waits.map(({ key }) => key));
  }

  /** A new Job gets the longer TTL from the start, since it may end at once. */
  beforeWrite(operation: WriteOperation): WriteOperation {
    if (operation.verb !== "create" && operation.verb !== "replace") return operation;
    const declared = shortTtlOf(operation.body);
    if (declared === undefined || !this.awaited.has(operation.key)) return operation;
    this.extended.set(operation.key, { declared });
    return { ...operation, body: withTtl(operation.body, TTL_WHILE_AWAITED) };
  }

  /** Gives the object as it is to be recorded. */
  afterWrite(key: string, object: KubeDocument): KubeDocument {
    const entry = this.extended.get(key);
    if (entry) entry.job = object;
    return this.asDeclared(key, object);
  }

  asDeclared(key: string, object: KubeDocument): KubeDocument {
    const entry = this.extended.get(key);
    return entry ? withTtl(object, entry.declared) : object;
  }

  /** For a Job that was running before this up. If this fails, the wait may still see it end. */
  async extend(key: string, live: KubeDocument): Promise<void> {
    const declared = shortTtlOf(live);
    if (declared === undefined || this.extended.has(key)) return;
    this.extended.set(key, { declared, job: live });
    await this.setTtl(live, TTL_WHILE_AWAITED).catch(() => undefined);
  }

  /** Puts the declared TTL back. */
  async restore(keys: readonly string[] = [...this.extended.keys()]): Promise<void> {
    const restoreOne = async (key: string) => {
      const entry = this.extended.get(key);
      this.extended.delete(key);
      if (!entry?.job) return;
      const { job, declared } = entry;
      await this.setTtl(job, declared).catch((error: unknown) => {
        if (isApiError(error) && (error.notFound || error.conflict)) return;
        this.context.say(
          `warning: ${describeRef(refOf(job))} keeps a ttlSecondsAfterFinished of ${TTL_WHILE_AWAITED}, since it could not be patched.`,
        );
      });
    };
    await Promise.all(keys.map(restoreOne));
  }

  private setTtl(job: KubeDocument, ttlSecondsAfterFinished: number): Promise<KubeDocument> {
    const patch = { metadata: { uid: job.metadata.uid }, spec: { ttlSecondsAfterFinished } };
    return this.context.session.cluster.patch(refOf(job), patch, false);
  }
}
