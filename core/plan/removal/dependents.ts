// What Kubernetes deletes along with an object: what it owns, a Namespace's contents, a CRD's instances.
import { ownerRefsOf } from "../../graph/owners";
import { definedType, isCrd } from "../../kinds/kinds";
import { isApiError } from "../../kube/errors";
import type { Reading } from "../../kube/reader";
import type { ClusterSession } from "../../kube/session";
import { UserError } from "../../model/errors";
import { groupBy } from "../../model/group";
import { groupKind, groupOf } from "../../model/object";
import type { KubeDocument, Ref, Type } from "../../model/object";

export interface Found {
  /** Metadata only. */
  readonly objects: KubeDocument[];
  /** The kinds that we may not read, so that `objects` may be incomplete. */
  readonly unreadable: Type[];
  /** The APIs that are down, so that even their kinds are not known. */
  readonly unavailable?: string[];
}

/** These are computed from other objects. One is often down, and then holds nothing that could be lost. */
const isMetricsApi = (apiVersion: string) => groupOf(apiVersion).endsWith("metrics.k8s.io");

/** Kubernetes' own owner chains are a few links long. This only ends a cycle. */
const MAX_OWNERS = 10;

/** Looks for dependents, with each list and each owner read once. Make a new one for each plan. */
export class Dependents {
  private readonly lists = new Map<string, Promise<KubeDocument[] | undefined>>();
  private readonly owners = new Map<string, Promise<Reading>>();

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

  /** What is in a Namespace, or the instances of a CRD. */
  async contentsOf(container: KubeDocument): Promise<Found> {
    if (isCrd(container)) return this.list([definedType(container)], undefined);
    const { resources, unavailable } = await this.session.cluster.discovery.all();
    const types = [...resources].flatMap(([apiVersion, list]) =>
      list.flatMap(({ kind, namespaced, verbs = [] }) =>
        namespaced && verbs.includes("delete") && verbs.includes("list") && kind !== "Event"
          ? { apiVersion, kind }
          : [],
      ),
    );
    // Versions come in the order of preference.
    const preferred = groupBy(types, groupKind).map(([first]) => first);
    const found = await this.list(preferred, container.metadata.name);
    return { ...found, unavailable: unavailable.filter((apiVersion) => !isMetricsApi(apiVersion)) };
  }

  private async list(types: readonly Type[], namespace: string | undefined): Promise<Found> {
    const lists = await Promise.all(types.map((type) => this.listOnce(type, namespace)));
    return {
      objects: lists.flatMap((list) => list ?? []).filter(({ metadata }) => !metadata.deletionTimestamp),
      unreadable: types.filter((_, index) => !lists[index]),
    };
  }

  /** Undefined if we may not. Any other failure says nothing about the next attempt, and stops the run. */
  private listOnce(type: Type, namespace: string | undefined): Promise<KubeDocument[] | undefined> {
    const key = `${groupKind(type)} ${namespace}`;
    const list =
      this.lists.get(key) ??
      this.session.cluster.list(type, { namespace, metadataOnly: true }).catch((error: unknown) => {
        if (!isApiError(error)) throw error;
        if (error.code === 403) return undefined;
        throw new UserError(
          `Nothing was deleted, since ${groupKind(type)} objects could not be listed to see what would go along: ${error.message}. Try again.`,
        );
      });
    this.lists.set(key, list);
    return list;
  }

  private readOwner(ref: Ref & { uid: string }): Promise<Reading> {
    const reading = this.owners.get(ref.uid) ?? this.session.reader.get(ref);
    this.owners.set(ref.uid, reading);
    return reading;
  }
}
