import { groupOf } from "../model/object";
import type { Type } from "../model/object";
import type { Client } from "./client";
import { ClusterError, isApiError } from "./errors";

export interface Resource extends Type {
  readonly plural: string;
  readonly shortNames?: string[];
  readonly namespaced: boolean;
  /** It has a status of its own, so some controller is expected to report on it. */
  readonly hasStatus: boolean;
}

/** An entry of a discovery document. A subresource has a name such as `pods/log`. */
export type ApiResource = { name: string; kind: string; namespaced: boolean; verbs?: string[]; shortNames?: string[] };

/** Everything that the server serves. */
export interface ServedApis {
  /** By API version. The versions of a group come in the order of preference. */
  readonly resources: Map<string, ApiResource[]>;
  /** The API versions that are registered and do not answer, so that their kinds are not known. */
  readonly unavailable: string[];
}

interface AggregatedResource {
  resource: string;
  scope: string;
  verbs?: string[];
  responseKind?: { kind: string };
  subresources?: { subresource: string; responseKind?: { kind: string } }[];
}

/** The answer to /api or /apis: `items` with aggregated discovery, and else one of the others. */
interface Root {
  items?: {
    metadata: { name?: string };
    versions: { version: string; freshness?: string; resources?: AggregatedResource[] }[];
  }[];
  versions?: string[];
  groups?: { name: string; versions: { groupVersion: string }[] }[];
}

interface Api {
  readonly apiVersion: string;
  readonly resources: ApiResource[];
  readonly available: boolean;
}

export const aggregatedType = (version: string) =>
  `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`;
const ACCEPT = `${aggregatedType("v2")},${aggregatedType("v2beta1")},application/json`;

function flatten({ resource, scope, verbs, responseKind, subresources = [] }: AggregatedResource): ApiResource[] {
  const namespaced = scope === "Namespaced";
  return [
    ...(responseKind ? [{ name: resource, kind: responseKind.kind, namespaced, verbs }] : []),
    ...subresources.flatMap((sub) =>
      sub.responseKind ? { name: `${resource}/${sub.subresource}`, kind: sub.responseKind.kind, namespaced } : [],
    ),
  ];
}

export function basePath(apiVersion: string): string {
  return `/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion.split("/").map(encodeURIComponent).join("/")}`;
}

/** Asks only about the group versions in use, so an unavailable aggregated API never gets in the way. */
export class Discovery {
  private readonly known = new Map<string, Promise<Resource[]>>();

  constructor(private readonly client: Client) {}

  async find({ apiVersion, kind }: Type): Promise<Resource | undefined> {
    const match = async (list: Promise<Resource[]>) => (await list).find((resource) => resource.kind === kind);
    const earlier = this.known.get(apiVersion);
    const found = earlier && (await match(earlier));
    if (found) return found;
    // A definition may have been added since. Callers that missed together share the second look.
    const latest = this.known.get(apiVersion);
    const list = latest && latest !== earlier ? latest : this.fetch(apiVersion);
    this.known.set(apiVersion, list);
    return match(list);
  }

  /** The kind at any version: what was applied long ago may no longer be served at the version it was written in. */
  async findAnyVersion(type: Type): Promise<Resource | undefined> {
    const exact = await this.find(type);
    if (exact) return exact;
    const { groups } = await this.client.request<Root>("GET", "/apis").catch((error: unknown): Root => {
      if (isApiError(error)) return {};
      throw error;
    });
    const group = groupOf(type.apiVersion);
    if (!groups || (group === "" && !(await this.find({ apiVersion: "v1", kind: "Pod" })))) {
      throw this.notKubernetes();
    }
    for (const { groupVersion } of groups.find(({ name }) => name === group)?.versions ?? []) {
      const found = await this.find({ apiVersion: groupVersion, kind: type.kind });
      if (found) return found;
    }
    return undefined;
  }

  /** Asks about every API, and so is for those who need them all: a chart, and the deletion of a Namespace. */
  async all(): Promise<ServedApis> {
    const apis = (await Promise.all(["/api", "/apis"].map((path) => this.apisAt(path)))).flat();
    return {
      resources: new Map(apis.map(({ apiVersion, resources }) => [apiVersion, resources])),
      unavailable: apis.filter(({ available }) => !available).map(({ apiVersion }) => apiVersion),
    };
  }

  private async apisAt(path: string): Promise<Api[]> {
    const { items, versions, groups } = await this.client.request<Root>("GET", path, { accept: ACCEPT });
    if (items) {
      return items.flatMap(({ metadata, versions }) =>
        versions.map(({ version, freshness, resources = [] }) => ({
          apiVersion: metadata.name ? `${metadata.name}/${version}` : version,
          resources: resources.flatMap(flatten),
          available: freshness !== "Stale",
        })),
      );
    }
    const apiVersions = versions ?? groups?.flatMap((group) => group.versions.map(({ groupVersion }) => groupVersion));
    if (!apiVersions) throw this.notKubernetes();
    return Promise.all(
      apiVersions.map((apiVersion) =>
        // An API whose own server is down answers 503, and retries would only keep everyone waiting.
        this.resourcesOf(apiVersion, false).then(
          (resources) => ({ apiVersion, resources, available: true }),
          () => ({ apiVersion, resources: [], available: false }),
        ),
      ),
    );
  }

  private async resourcesOf(apiVersion: string, retry = true): Promise<ApiResource[]> {
    const list = await this.client.request<{ resources?: ApiResource[] }>("GET", basePath(apiVersion), { retry });
    return list.resources ?? [];
  }

  private notKubernetes(): ClusterError {
    const { server } = this.client.id;
    return new ClusterError(`${server} does not answer like a Kubernetes API server. Check the kubeconfig.`);
  }

  private async fetch(apiVersion: string): Promise<Resource[]> {
    try {
      const resources = await this.resourcesOf(apiVersion);
      const names = new Set(resources.map(({ name }) => name));
      return resources
        .filter(({ name }) => !name.includes("/"))
        .map(({ name, kind, namespaced, shortNames }) => ({
          apiVersion,
          kind,
          plural: name,
          shortNames,
          namespaced,
          hasStatus: names.has(`${name}/status`),
        }));
    } catch (error) {
      if (isApiError(error) && error.code === 404) return [];
      this.known.delete(apiVersion);
      if (!isApiError(error)) throw error;
      throw new ClusterError(
        `The cluster at ${this.client.id.server} would not list its APIs (${error.code}: ${error.message}). Check the credentials and their permissions.`,
      );
    }
  }
}
