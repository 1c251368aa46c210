// What is in a terminating Namespace looks alive until Kubernetes gets to it.
import { isApiError } from "../../kube/errors";
import { dig } from "../../model/json";
import type { KubeDocument } from "../../model/object";
import type { OnlineScope } from "../scope";

/** For a Namespace that the object's own set does not declare. It costs a request, so only an up asks. */
export async function goesWithNamespace({ session, preview }: OnlineScope, live: KubeDocument): Promise<boolean> {
  const name = live.metadata.namespace;
  if (preview || !name) return false;
  const namespace = await session.reader.namespace(name);
  const deletedAt = isApiError(namespace) ? undefined : namespace?.metadata.deletionTimestamp;
  // A younger object is in a new Namespace of the same name.
  return deletedAt !== undefined && `${dig(live, "metadata", "creationTimestamp")}` <= deletedAt;
}
