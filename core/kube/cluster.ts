import { setTimeout as sleep } from "node:timers/promises";
import { isBuiltin } from "../kinds/kinds";
import { UserError } from "../model/errors";
import type { Json } from "../model/json";
import { FIELD_MANAGER } from "../model/marks";
import { refOf } from "../model/object";
import type { KubeDocument, Ref, Type } from "../model/object";
import type { Permit } from "../model/permit";
import type { ClusterId } from "../model/state";
import type { Client, RequestOptions } from "./client";
import { basePath, Discovery } from "./discovery";
import type { Resource } from "./discovery";
import { isApiError } from "./errors";

export interface ListOptions {
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  readonly metadataOnly?: boolean;
}

export interface LogOptions {
  readonly container: string;
  readonly lines: number;
  /** Of the run before the present one. */
  readonly previous?: boolean;
}

export interface WriteOptions extends Pick<RequestOptions, "onWarning" | "lookFor"> {
  /** @default "kubesteady" */
  readonly fieldManager?: string;
  readonly subresource?: string;
}

const PAGE_SIZE = "2000";
/** In milliseconds. */
const DISCOVERY_PAUSES = [0, 100, 400, 1500];
const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

function pathOf({ apiVersion, plural, namespaced }: Resource, namespace?: string, name?: string): string {
  const scope = namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : "";
  return `${basePath(apiVersion)}${scope}/${plural}${name === undefined ? "" : `/${encodeURIComponent(name)}`}`;
}

/** Kubernetes' verbs, on objects of any kind. */
export class Cluster {
  readonly discovery: Discovery;
  /** Counts our writes, which outdate whatever was read before them. */
  writes = 0;
  private identity?: Promise<ClusterId>;
  private release?: Promise<string>;

  constructor(readonly client: Client) {
    this.discovery = new Discovery(client);
  }

  identify(): Promise<ClusterId> {
    return (this.identity ??= this.client.request<KubeDocument>("GET", "/api/v1/namespaces/kube-system").then(
      ({ metadata }) => ({ ...this.client.id, uid: metadata.uid }),
      (error: unknown) => {
        if (isApiError(error) && error.code < 500) return this.client.id;
        throw error;
      },
    ));
  }

  version(): Promise<string> {
    return (this.release ??= this.client
      .request<{ gitVersion: string }>("GET", "/version")
      .then(({ gitVersion }) => gitVersion));
  }

  /** Undefined only if the server says that the object, or its whole kind, does not exist. */
  async get(ref: Ref): Promise<KubeDocument | undefined> {
    const resource = await this.discovery.findAnyVersion(ref);
    if (!resource) return undefined;
    return this.client
      .request<KubeDocument>("GET", pathOf(resource, ref.namespace, ref.name))
      .catch(async (error: unknown) => {
        if (!isApiError(error) || error.code !== 404) throw error;
        if (error.notFound && error.status.details?.name) return undefined;
        if (await this.kindHasGone(ref, error)) return undefined;
        throw error;
      });
  }

  /** A bare 404 may mean that the kind's definition was deleted. Only discovery can say so, and it lags a little. */
  private async kindHasGone(type: Type, error: unknown): Promise<boolean> {
    if (!isApiError(error) || error.code !== 404) return false;
    for (const pause of isBuiltin(type) ? [0] : DISCOVERY_PAUSES) {
      await sleep(pause);
      if (!(await new Discovery(this.client).findAnyVersion(type))) return true;
    }
    return false;
  }

  async list(
    type: Type,
    { namespace, labelSelector, fieldSelector, metadataOnly }: ListOptions = {},
  ): Promise<KubeDocument[]> {
    const resource = await this.discovery.findAnyVersion(type);
    if (!resource) return [];
    let items: KubeDocument[] = [];
    let token: string | undefined;
    for (let limit: string | undefined = PAGE_SIZE; ;) {
      try {
        const page = await this.client.request<{ items: KubeDocument[] | null; metadata: { continue?: string } }>(
          "GET",
          pathOf(resource, namespace),
          {
            query: { labelSelector, fieldSelector, limit, continue: token },
            accept: metadataOnly ? METADATA_ONLY : undefined,
          },
        );
        items = items.concat(page.items ?? []);
        token = page.metadata.continue || undefined;
      } catch (error) {
        if (await this.kindHasGone(type, error)) return [];
        if (!isApiError(error) || error.code !== 410 || !limit) throw error;
        // The token expired. A list in one piece needs none.
        [items, token, limit] = [[], undefined, undefined];
        continue;
      }
      if (token) continue;
      // Items of built-in kinds come without their type.
      for (const item of items) Object.assign(item, { apiVersion: resource.apiVersion, kind: resource.kind });
      return items;
    }
  }

  /** The last lines that a container wrote. For one that waits to restart, they are those of its last run. */
  log({ namespace = "", name }: Ref, { container, lines, previous }: LogOptions): Promise<string> {
    const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(name)}/log`;
    const query = { container, tailLines: `${lines}`, previous: previous ? "true" : undefined };
    return this.client.request<string>("GET", path, { query, text: true, retry: false });
  }

  apply(object: KubeDocument, dryRun: boolean, options: WriteOptions = {}): Promise<KubeDocument> {
    const request = { body: object, contentType: "application/apply-patch+yaml", query: { force: "true" } };
    return this.write("PATCH", refOf(object), request, dryRun, options);
  }

  /** A list is a JSON patch, and anything else a JSON merge patch. */
  patch(ref: Ref, patch: Json, dryRun: boolean, options: WriteOptions = {}): Promise<KubeDocument> {
    const contentType = `application/${Array.isArray(patch) ? "json" : "merge"}-patch+json`;
    return this.write("PATCH", ref, { body: patch, contentType }, dryRun, options);
  }

  create(object: KubeDocument, dryRun: boolean, options: WriteOptions = {}): Promise<KubeDocument> {
    return this.write("POST", refOf(object), { body: object }, dryRun, options);
  }

  /** True if the object is gone already. With `podsFirst`, it stays until what it owns is gone. */
  async delete({ ref, uid, savedCopy }: Permit, { podsFirst }: { podsFirst?: boolean } = {}): Promise<boolean> {
    if (!ref.name) throw new Error(`A delete of a ${ref.kind} without a name would delete them all.`);
    if (savedCopy) await this.apply(savedCopy, false);
    const resource = await this.discovery.findAnyVersion(ref);
    if (!resource) return true;
    this.writes++;
    try {
      // A policy is always sent, since without one a Job would leave its pods behind.
      const cascade = podsFirst ? "Foreground" : "Background";
      const body = { preconditions: { uid }, propagationPolicy: savedCopy ? "Orphan" : cascade };
      const answer = await this.client.request<KubeDocument>("DELETE", pathOf(resource, ref.namespace, ref.name), {
        body,
      });
      return answer.metadata?.deletionTimestamp === undefined;
    } catch (error) {
      if (isApiError(error) && (error.notFound || error.code === 409)) return false;
      if (await this.kindHasGone(ref, error)) return true;
      throw error;
    }
  }

  private async write(
    method: "PATCH" | "POST",
    ref: Ref,
    options: RequestOptions,
    dryRun: boolean,
    { fieldManager = FIELD_MANAGER, subresource, ...callbacks }: WriteOptions,
  ): Promise<KubeDocument> {
    const resource = await this.discovery.find(ref);
    if (!resource)
      throw new UserError(
        `the cluster does not serve ${ref.kind} in ${ref.apiVersion}. Check the spelling, or install its definition`,
      );
    const query = {
      ...options.query,
      fieldManager,
      fieldValidation: "Strict",
      dryRun: dryRun ? "All" : undefined,
    };
    const own = pathOf(resource, ref.namespace, method === "POST" ? undefined : ref.name);
    const path = subresource ? `${own}/${subresource}` : own;
    try {
      return await this.client.request<KubeDocument>(method, path, { ...options, query, ...callbacks });
    } finally {
      if (!dryRun) this.writes++;
    }
  }
}
