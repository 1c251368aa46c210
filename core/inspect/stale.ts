// Which pods are older than the ConfigMaps and Secrets that they read.
import { usesOf } from "../graph/uses";
import { containersOf, createdAt, startedAt } from "../health/pod";
import { contentWritten } from "../kinds/content-times";
import type { WriteTimes } from "../kinds/content-times";
import { isConfig } from "../kinds/kinds";
import { catchApiError, isApiError } from "../kube/errors";
import type { ClusterSession } from "../kube/session";
import { groupBy } from "../model/group";
import { keyOf, refOf, uidOf } from "../model/object";
import type { KubeDocument, Ref } from "../model/object";
import type { Applied } from "../model/state";
import type { NewerConfig, ObjectStatus } from "../model/status";

/** Tells when config was written, whoever manages it. What the stack has not read takes one list for each kind and namespace. */
export class ConfigTimes {
  private readonly known: Map<string, KubeDocument>;
  private readonly lists = new Map<string, Promise<Map<string, KubeDocument> | undefined>>();
  private readonly times = new Map<KubeDocument, WriteTimes>();

  constructor(
    private readonly session: ClusterSession,
    read: readonly KubeDocument[],
    /** What the stack last applied, by uid. */
    private readonly applied: ReadonlyMap<string, Applied>,
  ) {
    this.known = new Map(read.filter(isConfig).map((config) => [keyOf(refOf(config)), config]));
  }

  async of(ref: Ref): Promise<WriteTimes | "absent" | "unread"> {
    const among = this.known.has(keyOf(ref)) ? this.known : await this.list(ref);
    const config = among?.get(keyOf(ref));
    if (!config) return among ? "absent" : "unread";
    const written = this.times.get(config) ?? contentWritten(config, this.applied.get(uidOf(config))?.contentTimes);
    this.times.set(config, written);
    return written;
  }

  private list(ref: Ref): Promise<Map<string, KubeDocument> | undefined> {
    const { kind, namespace } = ref;
    const list =
      this.lists.get(`${kind} ${namespace}`) ??
      catchApiError(this.session.cluster.list(ref, { namespace, metadataOnly: true })).then((answer) =>
        isApiError(answer) ? undefined : new Map(answer.map((config) => [keyOf(refOf(config)), config])),
      );
    this.lists.set(`${kind} ${namespace}`, list);
    return list;
  }
}

/** Undefined if no container runs. One that restarts reads its config again. */
function runningSince(pod: KubeDocument): number | undefined {
  const starts = containersOf(pod).flatMap((container) => startedAt(container) || []);
  // A node's clock may be behind the server's.
  return starts.length > 0 && !pod.metadata.deletionTimestamp
    ? Math.max(createdAt(pod), Math.min(...starts))
    : undefined;
}

/** Kubernetes mounts its own certificate into every pod, and its clients read that again. */
const isOwnOfKubernetes = ({ kind, name }: Ref) => kind === "ConfigMap" && name === "kube-root-ca.crt";

interface Finding {
  readonly ref: Ref;
  readonly pod: KubeDocument;
  readonly changedAt: number;
  readonly asFile: boolean;
}

function summarize(findings: readonly Finding[]): NewerConfig[] | undefined {
  const configs = groupBy(findings, ({ ref }) => keyOf(ref)).map((group) => ({
    ...group[0].ref,
    changedAt: new Date(Math.max(...group.map(({ changedAt }) => changedAt))).toISOString().replace(".000", ""),
    pods: new Set(group.map(({ pod }) => pod)).size,
  }));
  return configs.length > 0 ? configs : undefined;
}

export async function findNewerConfig(
  pods: readonly KubeDocument[],
  times: ConfigTimes,
): Promise<Pick<ObjectStatus, "stale" | "newerFiles"> & { unread: string[] }> {
  const findings: Finding[] = [];
  const unread = new Set<string>();
  for (const pod of pods) {
    const since = runningSince(pod);
    if (since === undefined) continue;
    for (const { ref, reads } of usesOf(pod)) {
      if (reads.length === 0 || isOwnOfKubernetes(ref)) continue;
      const written = await times.of(ref);
      if (written === "unread") unread.add(ref.kind);
      if (typeof written === "string") continue;
      for (const { as, keys, except = [] } of reads) {
        const changedAt = keys ? Math.max(0, ...keys.map((key) => written.of(key))) : written.anyBut(except);
        if (changedAt > since) findings.push({ ref, pod, changedAt, asFile: as === "file" });
      }
    }
  }
  return {
    stale: summarize(findings.filter(({ asFile }) => !asFile)),
    newerFiles: summarize(findings.filter(({ asFile }) => asFile)),
    unread: [...unread],
  };
}
