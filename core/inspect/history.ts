// `kubesteady history`: reads the workloads of a namespace with their revisions. It needs no stack.
import { controllerOf } from "../graph/owners";
import type { Cluster } from "../kube/cluster";
import { catchApiError, isApiError } from "../kube/errors";
import { UserError } from "../model/errors";
import { groupBy } from "../model/group";
import type { Denied, History, WorkloadHistory } from "../model/inspection";
import { keyOf, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { ObjectRecord } from "../model/state";
import { Redactor } from "../secrets/redact";
import { isKindOf, notFound } from "./object-name";
import type { ObjectName } from "./object-name";
import { pastRollouts } from "./past-rollouts";
import { ofControllerRevisions, ofReplicaSets } from "./revisions";

interface HistoryQuery {
  readonly namespace: string;
  /** Without a name, every workload in the namespace, or every one of the kind. */
  readonly workload?: Partial<ObjectName>;
  /** What a stack has deployed or patched, which tells if an image is secret. */
  readonly records?: readonly Pick<ObjectRecord, "ref" | "applied">[];
}

const apps = (kind: string) => ({ apiVersion: "apps/v1", kind });
const SOURCES = [
  { kind: "Deployment", revisionKind: "ReplicaSet", revisionsOf: ofReplicaSets },
  { kind: "StatefulSet", revisionKind: "ControllerRevision", revisionsOf: ofControllerRevisions },
  { kind: "DaemonSet", revisionKind: "ControllerRevision", revisionsOf: ofControllerRevisions },
];

/** Each kind's objects in the namespace. Undefined for one that may not be listed. */
async function listAll(cluster: Cluster, kinds: readonly string[], namespace: string) {
  const list = async (kind: string) => {
    const answer = await catchApiError(cluster.list(apps(kind), { namespace }));
    if (isApiError(answer) && answer.code !== 403) throw answer;
    return [kind, isApiError(answer) ? undefined : answer] as const;
  };
  return new Map(await Promise.all([...new Set(kinds)].map(list)));
}

export async function readHistory(
  cluster: Cluster,
  { namespace, workload: wanted, records = [] }: HistoryQuery,
): Promise<History> {
  const sources = SOURCES.filter(({ kind }) => isKindOf(wanted?.kind, apps(kind)));
  if (sources.length === 0) {
    throw new UserError(
      `Only a Deployment, a StatefulSet or a DaemonSet has a history, and ${wanted?.kind} is none of them. Write it like deploy/web.`,
    );
  }
  const lists = await listAll(
    cluster,
    sources.flatMap(({ kind, revisionKind }) => [kind, revisionKind]),
    namespace,
  );
  const byObject = new Map(groupBy(records, ({ ref }) => keyOf(ref)).map((group) => [keyOf(group[0].ref), group]));
  const [workloads, unlisted]: [WorkloadHistory[], Set<string>] = [[], new Set()];

  for (const { kind, revisionKind, revisionsOf } of sources) {
    const objects = lists.get(kind)?.filter(({ metadata }) => !wanted?.name || metadata.name === wanted.name);
    const revisions = lists.get(revisionKind)?.filter((revision) => controllerOf(revision)?.kind === kind);
    // Either list shows that the other would have been empty.
    if (!objects && revisions?.length !== 0) unlisted.add(kind);
    if (!revisions && objects?.length !== 0) unlisted.add(revisionKind);
    if (!objects || !revisions) continue;
    const uidOf = (revision: KubeDocument) => `${controllerOf(revision)?.uid}`;
    const byOwner = new Map(groupBy(revisions, uidOf).map((group) => [uidOf(group[0]), group]));
    for (const object of objects) {
      const ref = refOf(object);
      const written = byObject.get(keyOf(ref))?.map(({ applied }) => applied) ?? [];
      const secrets = written.flatMap((applied) => applied.secrets ?? []);
      const redactor = new Redactor(ref, secrets);
      const own = revisionsOf(byOwner.get(object.metadata.uid ?? "") ?? []);
      workloads.push({ ...ref, rollouts: pastRollouts(object, own, redactor) });
    }
  }

  if (workloads.length === 0 && unlisted.size > 0) {
    const resources = [...unlisted].map((kind) => `${kind.toLowerCase()}s`).join(", ");
    throw new UserError(
      `There is no permission to list ${resources} in the namespace ${namespace}. Grant list on them, in the API group apps.`,
    );
  }
  if (workloads.length === 0 && wanted) {
    const { kind, name } = wanted;
    if (!name) {
      const kinds = sources.map((source) => source.kind).join(" or ");
      throw new UserError(`The namespace ${namespace} has no ${kinds}. Name another with -n.`);
    }
    const all = await listAll(
      cluster,
      SOURCES.map(({ kind }) => kind),
      namespace,
    );
    const refs = [...all.values()].flatMap((objects) => objects?.map(refOf) ?? []);
    throw notFound({ kind, name }, refs, `in the namespace ${namespace}`, "Give its namespace with -n.");
  }
  const denied = [...unlisted].map((kind): Denied => ({ verb: "list", kind, namespace }));
  return { cluster: cluster.client.id.server, namespace, workloads, denied };
}
