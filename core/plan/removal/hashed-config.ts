// Old hashed config stays while a revision uses it, so that `kubectl rollout undo` works.
import { ownerRefsOf } from "../../graph/owners";
import { referencesIn } from "../../kinds/references";
import { catchApiError, isApiError } from "../../kube/errors";
import { keyOf } from "../../model/object";
import type { KubeDocument, Ref } from "../../model/object";
import type { ObjectRecord } from "../../model/state";
import type { ObjectChange, Scope } from "../scope";

/** Whatever can start a pod: `kubectl rollout undo` goes back to a ReplicaSet or a ControllerRevision. */
const USERS = [
  { apiVersion: "v1", kind: "Pod" },
  { apiVersion: "batch/v1", kind: "Job" },
  { apiVersion: "batch/v1", kind: "CronJob" },
  { apiVersion: "apps/v1", kind: "ReplicaSet" },
  { apiVersion: "apps/v1", kind: "ControllerRevision" },
];

/**
 * The keys of those ConfigMaps and Secrets that something still refers to, or may: we may not be allowed to look.
 * With `onlyDeclared`, only the revisions of workloads that the program declares count.
 */
export async function findStillReferenced(
  { session, stack }: Scope,
  configs: readonly Ref[],
  onlyDeclared: boolean,
): Promise<Set<string>> {
  const counts = (user: KubeDocument) => !onlyDeclared || ownerRefsOf(user).some((owner) => stack.declarationOf(owner));
  const referenced = new Set<string>();
  for (const namespace of new Set(configs.map((config) => config.namespace))) {
    const users =
      session && (await catchApiError(Promise.all(USERS.map((type) => session.cluster.list(type, { namespace })))));
    if (isApiError(users) && users.code !== 403) throw users;
    if (!users || isApiError(users)) {
      const unknown = onlyDeclared ? [] : configs.filter((config) => config.namespace === namespace);
      for (const config of unknown) referenced.add(keyOf(config));
      continue;
    }
    for (const { kind, name } of users.flat().filter(counts).flatMap(referencesIn)) {
      referenced.add(keyOf({ apiVersion: "v1", kind, namespace, name }));
    }
  }
  return referenced;
}

/** A renamed set takes over the old config of its former self, so that someone prunes it in the end. */
export async function inheritHashedConfig(
  { stack, marks }: Scope,
  changes: readonly ObjectChange[],
): Promise<ObjectRecord[]> {
  const formerOwners = new Set(changes.flatMap(({ formerOwner }) => formerOwner ?? []));
  formerOwners.delete(marks.owner);
  const resources = formerOwners.size > 0 ? ((await stack.inventory())?.resources ?? []) : [];
  return resources
    .filter(({ owner }) => formerOwners.has(owner))
    .flatMap(({ owner, records }) =>
      records
        .filter(({ hashed }) => hashed)
        .map((record) => {
          const { apiVersion, kind, namespace, name } = record.ref;
          // Its name says what it holds, so the content need not be carried along.
          const applied = { declared: { apiVersion, kind, metadata: { namespace, name } } };
          return { ...record, owner: record.owner ?? owner, dropped: true, applied };
        }),
    );
}
