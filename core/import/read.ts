// Reads a whole namespace, as far as the credentials go, and picks the objects that the user asked for.
import { isKindOf, notFound } from "../inspect/object-name";
import type { ObjectName } from "../inspect/object-name";
import { isSecretKind } from "../kinds/kinds";
import type { Cluster } from "../kube/cluster";
import type { Resource } from "../kube/discovery";
import { catchApiError, isApiError } from "../kube/errors";
import { UserError } from "../model/errors";
import { groupBy } from "../model/group";
import type { NamespaceImport } from "../model/import";
import { groupKind, groupOf, refOf } from "../model/object";
import type { KubeDocument, Type } from "../model/object";

type Unread = NamespaceImport["unread"];

export interface Listing {
  readonly objects: KubeDocument[];
  readonly unread: Unread;
}

export type Kind = Pick<Resource, "apiVersion" | "kind" | "plural">;

/** The namespaced kinds that a manifest can be of, each at its preferred version. */
export async function readKinds(cluster: Cluster): Promise<{ kinds: Kind[]; unread: Unread }> {
  const { resources, unavailable } = await cluster.discovery.all();
  const all = [...resources].flatMap(([apiVersion, served]) =>
    served
      .filter(({ namespaced, verbs = [] }) => namespaced && verbs.includes("list") && verbs.includes("create"))
      .map(({ kind, name }) => ({ apiVersion, kind, plural: name })),
  );
  return {
    kinds: groupBy(all, groupKind).flatMap(([preferred]) => (preferred.kind === "Event" ? [] : preferred)),
    // Metrics are computed from other objects.
    unread: unavailable
      .filter((apiVersion) => !groupOf(apiVersion).endsWith("metrics.k8s.io"))
      .map((apiVersion) => ({ kind: apiVersion, because: "that API is down" })),
  };
}

/** Secrets are listed without their data unless it is wanted. */
export async function listAll(
  cluster: Cluster,
  types: readonly Type[],
  { namespace, withSecrets }: { namespace?: string; withSecrets?: boolean },
): Promise<Listing> {
  const listOne = async (type: Type): Promise<Listing> => {
    const metadataOnly = isSecretKind(type) && !withSecrets;
    const answer = await catchApiError(cluster.list(type, { namespace, metadataOnly }));
    if (!isApiError(answer)) return { objects: answer, unread: [] };
    const because = answer.code === 403 ? "no permission to list them" : answer.message;
    return { objects: [], unread: [{ kind: groupKind(type), because }] };
  };
  const listings = await Promise.all(types.map(listOne));
  return { objects: listings.flatMap(({ objects }) => objects), unread: listings.flatMap(({ unread }) => unread) };
}

/** The server is the judge of a selector's syntax and meaning. */
export async function matchingSelector(
  cluster: Cluster,
  objects: readonly KubeDocument[],
  labelSelector: string,
): Promise<KubeDocument[]> {
  const lists = groupBy(objects, groupKind).map(async ([first]) => {
    const options = { namespace: first.metadata.namespace, labelSelector, metadataOnly: true };
    const answer = await catchApiError(cluster.list(first, options));
    if (!isApiError(answer)) return answer;
    throw answer.code === 400
      ? new UserError(`The selector is not valid: ${answer.message}. Write it like app=web.`)
      : answer;
  });
  const uids = new Set((await Promise.all(lists)).flat().map(({ metadata }) => metadata.uid));
  return objects.filter(({ metadata }) => uids.has(metadata.uid));
}

export interface Picked {
  readonly objects: KubeDocument[];
  /** Those that were given by their own name, and not by their kind. */
  readonly named: Set<KubeDocument>;
}

/** As for kubectl, a kind alone stands for all of its objects. Any other single word is a name, of any kind. */
export async function matchingNames(
  cluster: Cluster,
  { objects, unread }: Listing,
  { kinds, names, namespace }: { kinds: readonly Kind[]; names: readonly ObjectName[]; namespace: string },
): Promise<Picked> {
  // Only this form of discovery has the short names.
  const served = (await Promise.all(kinds.map((kind) => cluster.discovery.find(kind)))).flatMap((one) => one ?? []);
  const spelled = (word?: string) => new Set(served.filter((one) => isKindOf(word, one, one)).map(groupKind));

  const [picked, named] = [new Set<KubeDocument>(), new Set<KubeDocument>()];
  for (const wanted of names) {
    const isKind = wanted.kind === undefined && spelled(wanted.name).size > 0;
    const ofKinds = spelled(isKind ? wanted.name : wanted.kind);
    const found = objects.filter(
      (object) => ofKinds.has(groupKind(object)) && (isKind || object.metadata.name === wanted.name),
    );
    const denied = (isKind || wanted.kind) && unread.find(({ kind }) => ofKinds.has(kind));
    if (found.length === 0 && denied)
      throw new UserError(
        `${denied.kind} objects cannot be read: ${denied.because}. Use credentials that may list them.`,
      );
    if (found.length === 0 && !isKind) {
      const wayOut = "Check the name. Cluster-scoped objects are not imported.";
      throw notFound(wanted, objects.map(refOf), `in the namespace ${namespace}`, wayOut);
    }
    for (const object of found) picked.add(object);
    for (const object of isKind ? [] : found) named.add(object);
  }
  return { objects: [...picked], named };
}
