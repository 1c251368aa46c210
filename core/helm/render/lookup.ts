// One `lookup` of a chart, as a request to the cluster.
import type { Client } from "../../kube/client";
import { catchApiError, isApiError } from "../../kube/errors";
import type { KubeDocument } from "../../model/object";

export interface LookupAnswer {
  /** An object or a list, as the server gave it. */
  readonly body: KubeDocument;
  readonly objects: KubeDocument[];
}

/** Undefined if there is nothing at that path. */
export async function lookUp(client: Client, path: string): Promise<LookupAnswer | "denied" | undefined> {
  const body = await catchApiError(client.request<KubeDocument>("GET", path));
  if (isApiError(body)) {
    if (body.code !== 403 && body.code !== 404) throw body;
    return body.code === 403 ? "denied" : undefined;
  }
  const type = { apiVersion: body.apiVersion, kind: body.kind.replace(/List$/, "") };
  const items = Array.isArray(body.items) ? (body.items as KubeDocument[]) : [body];
  return { body, objects: items.map((item) => ({ ...item, ...type })) };
}
