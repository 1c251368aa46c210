// The end of a failing container's log, masked.
import { stripVTControlCharacters } from "node:util";
import { usesOf } from "../graph/uses";
import type { Trouble } from "../health/trouble";
import { isApiError } from "../kube/errors";
import { groupBy } from "../model/group";
import { refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { quoteLog } from "../secrets/logs";
import type { ApplyContext } from "./context";

const MAX_LINES = 10;
const MAX_LINE_LENGTH = 300;
/** The kubelet sends this in place of the log of a container that it has just removed. */
const REMOVED = "unable to retrieve container logs for ";

/**
 * Has the Secrets masked that a pod is given, which need not be the stack's. Its log may quote them, and so may the output
 * of a probe. Returns whether all could be read.
 */
export async function learnSecretsOf(context: ApplyContext, pod: KubeDocument): Promise<boolean> {
  const given = usesOf(pod).filter(({ ref, via }) => ref.kind === "Secret" && via !== "pullSecret");
  const reads = groupBy(given, ({ ref }) => ref.name).map(([{ ref }]) => context.session.cluster.get(ref));
  const results = await Promise.allSettled(reads);
  context.learnSecrets(results.flatMap((result) => (result.status === "fulfilled" ? (result.value ?? []) : [])));
  return results.every(({ status }) => status === "fulfilled");
}

const placeOf = ({ pod, log }: Trouble) => `container ${log?.container} in pod ${pod?.metadata.name}`;

/** The logs that explain the troubles of one object's pods. */
export class ContainerLogs {
  private readonly kept = new Map<string, string>();
  private isForbidden = false;

  /** `key` is that of the object's operations. */
  constructor(
    private readonly context: ApplyContext,
    private readonly key: string,
  ) {}

  /** Reads a log now, in case it is gone when it is wanted. */
  async keep(trouble: Trouble): Promise<void> {
    if (!trouble.pod || !trouble.log || this.isForbidden) return;
    try {
      const log = await this.context.session.cluster.log(refOf(trouble.pod), { ...trouble.log, lines: MAX_LINES });
      if (log?.trim() && !log.startsWith(REMOVED)) this.kept.set(placeOf(trouble), log);
    } catch (error) {
      this.isForbidden = isApiError(error) && error.code === 403;
    }
  }

  /** For each container, a heading and the lines under it. From then on, the Secrets of its pod are masked. */
  async quote(troubles: readonly Trouble[]): Promise<string[]> {
    const logged = groupBy(troubles, ({ log }) => `${log?.container}`).map(([first]) => first);
    const quoted = await Promise.all(logged.map((trouble) => this.quoteOne(trouble)));
    return this.isForbidden ? ["No log is shown, since `get` on pods/log is not permitted."] : quoted.flat();
  }

  private async quoteOne(trouble: Trouble): Promise<string[]> {
    const { context } = this;
    await this.keep(trouble);
    const log = this.kept.get(placeOf(trouble));
    const canMask = trouble.pod && trouble.log && (await learnSecretsOf(context, trouble.pod));
    if (!log) return [];
    if (!canMask)
      return [`The log of ${placeOf(trouble)} is not shown, since the pod's Secrets could not be read to mask it.`];

    const mask = await context.masker(this.key);
    const lines = mask(stripVTControlCharacters(log))
      .trimEnd()
      .split(/\r\n?|\n/)
      .slice(-MAX_LINES)
      .map((line) => (line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}...` : line));
    return quoteLog(`The end of the log of ${placeOf(trouble)}:`, lines);
  }
}
