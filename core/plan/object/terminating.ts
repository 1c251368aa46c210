// What is in a terminating Namespace looks alive until Kubernetes gets to it.
import { isApiError } from "../../kube/errors";
import type { Reading } from "../../kube/reader";
import type { ClusterSession } from "../../kube/session";
import { dig } from "../../model/json";
import type { KubeDocument } from "../../model/object";
import type { OnlineScope } from "../scope";

/** Each Namespace is read once in a run. */
const namespacesBySession = new WeakMap<ClusterSession, Map<string, Promise<Reading>>>();

/** For a Namespace that the object's own set does not declare. It costs a request, so only an up asks. */
export async function goesWithNamespace({ session, preview }: OnlineScope, live: KubeDocument): Promise<boolean> {
  const name = live.metadata.namespace;
  if (preview || !name) return false;
  const namespaces = namespacesBySession.get(session) ?? new Map<string, Promise<Reading>>();
  namespacesBySession.set(session, namespaces);
  if (!namespaces.has(name)) namespaces.set(name, session.reader.get({ apiVersion: "v1", kind: "Namespace", name }));
  const namespace = await namespaces.get(name);
  const deletedAt = isApiError(namespace) ? undefined : namespace?.metadata.deletionTimestamp;
  // A younger object is in a new Namespace of the same name.
  return deletedAt !== undefined && `${dig(live, "metadata", "creationTimestamp")}` <= deletedAt;
}
