// What Kubernetes deletes along with an object: what it owns, a Namespace's contents, a CRD's instances.
import { definedType, isCrd, isNamespace } from "../../kinds/kinds";
import { catchApiError, isApiError } from "../../kube/errors";
import type { ClusterSession } from "../../kube/session";
import { dig, objectsIn } from "../../model/json";
import { groupKind } from "../../model/object";
import type { KubeDocument, Ref, Type } from "../../model/object";

export interface Found {
  /** Metadata only. */
  readonly objects: KubeDocument[];
  /** The kinds that we may not read, so that `objects` may be incomplete. */
  readonly unreadable: Type[];
}

export const CLAIM = { apiVersion: "v1", kind: "PersistentVolumeClaim" };
export const WORKLOADS = ["Deployment", "StatefulSet", "DaemonSet"].map((kind) => ({ apiVersion: "apps/v1", kind }));

/** An owner is in the object's own namespace, or in none. */
export function ownerRefsOf({ metadata }: KubeDocument): (Ref & { uid: string })[] {
  return objectsIn(dig(metadata, "ownerReferences")).map(({ apiVersion, kind, name, uid }) => ({
    apiVersion: `${apiVersion}`,
    kind: `${kind}`,
    namespace: metadata.namespace,
    name: `${name}`,
    uid: `${uid}`,
  }));
}

/** Kubernetes' own owner chains are a few links long. This only ends a cycle. */
const MAX_OWNERS = 10;

/** Looks for dependents, with each list and each owner read once. Make a new one for each plan. */
export class Dependents {
  private readonly lists = new Map<string, Promise<KubeDocument[] | undefined>>();
  private readonly owners = new Map<string, ReturnType<ClusterSession["reader"]["get"]>>();

  constructor(private readonly session: ClusterSession) {}

  /** The objects of these kinds that `owner` owns, directly or through others. */
  async ownedBy(owner: KubeDocument, types: readonly Type[]): Promise<Found> {
    const { objects, unreadable } = await this.list(types, owner.metadata.namespace);
    const isOwned = async (object: KubeDocument, depth: number): Promise<boolean> => {
      for (const ref of depth < MAX_OWNERS ? ownerRefsOf(object) : []) {
        if (ref.uid === owner.metadata.uid) return true;
        const parent = objects.find(({ metadata }) => metadata.uid === ref.uid) ?? (await this.readOwner(ref));
        if (isApiError(parent)) unreadable.push(ref);
        else if (parent && (await isOwned(parent, depth + 1))) return true;
      }
      return false;
    };
    const owned = await Promise.all(objects.map(async (object) => ((await isOwned(object, 0)) ? [object] : [])));
    return { objects: owned.flat(), unreadable };
  }

  /** What is in a Namespace, or the instances of a CRD. Nothing for any other kind. */
  async contentsOf(container: KubeDocument): Promise<Found> {
    if (isCrd(container)) return this.list([definedType(container)], undefined);
    if (!isNamespace(container)) return { objects: [], unreadable: [] };
    const { resources } = await this.session.cluster.discovery.all();
    const types = [...resources].flatMap(([apiVersion, list]) =>
      list.flatMap(({ kind, namespaced, verbs }) =>
        namespaced && verbs?.includes("delete") && kind !== "Event" ? { apiVersion, kind } : [],
      ),
    );
    // Versions come in the order of preference, and a Map keeps the last.
    const preferred = new Map(types.toReversed().map((type) => [groupKind(type), type]));
    return this.list([...preferred.values()].toReversed(), container.metadata.name);
  }

  private async list(types: readonly Type[], namespace: string | undefined): Promise<Found> {
    const lists = await Promise.all(types.map((type) => this.listOnce(type, namespace)));
    return {
      objects: lists.flatMap((list) => list ?? []).filter(({ metadata }) => !metadata.deletionTimestamp),
      unreadable: types.filter((_, index) => !lists[index]),
    };
  }

  private listOnce(type: Type, namespace: string | undefined): Promise<KubeDocument[] | undefined> {
    const key = `${groupKind(type)} ${namespace}`;
    if (!this.lists.has(key)) {
      const request = catchApiError(this.session.cluster.list(type, { namespace, metadataOnly: true }));
      this.lists.set(
        key,
        request.then((list) => (isApiError(list) ? undefined : list)),
      );
    }
    return this.lists.get(key)!;
  }

  private readOwner(ref: Ref & { uid: string }) {
    if (!this.owners.has(ref.uid)) this.owners.set(ref.uid, this.session.reader.get(ref));
    return this.owners.get(ref.uid)!;
  }
}
