import { groupBy } from "../model/group";
import { groupOf } from "../model/object";
import type { Type } from "../model/object";
import type { Client } from "./client";
import { ClusterError, isApiError } from "./errors";

export interface Resource extends Type {
  readonly plural: string;
  readonly namespaced: boolean;
  /** It has a status of its own, so some controller is expected to report on it. */
  readonly hasStatus: boolean;
}

interface ResourceList {
  resources?: { name: string; kind: string; namespaced: boolean }[];
}

interface AggregatedResource {
  scope?: string;
  verbs?: string[];
  responseKind?: { kind: string };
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
    if (this.known.get(apiVersion) === earlier) this.known.set(apiVersion, this.fetch(apiVersion));
    return match(this.known.get(apiVersion)!);
  }

  /** The kind at any version: what was applied long ago may no longer be served at the version it was written in. */
  async findAnyVersion(type: Type): Promise<Resource | undefined> {
    const exact = await this.find(type);
    if (exact) return exact;
    type Groups = { groups?: { name: string; versions: { groupVersion: string }[] }[] };
    const { groups } = await this.client.request<Groups>("GET", "/apis").catch((error: unknown): Groups => {
      if (isApiError(error)) return {};
      throw error;
    });
    const group = groupOf(type.apiVersion);
    if (!groups || (group === "" && !(await this.find({ apiVersion: "v1", kind: "Pod" })))) {
      throw new ClusterError(
        `${this.client.id.server} does not answer like a Kubernetes API server. Check the kubeconfig.`,
      );
    }
    for (const { groupVersion } of groups.find(({ name }) => name === group)?.versions ?? []) {
      const found = await this.find({ apiVersion: groupVersion, kind: type.kind });
      if (found) return found;
    }
    return undefined;
  }

  /** The kinds that a Namespace can hold, each at one version. */
  async namespacedTypes(): Promise<Type[]> {
    return (await this.groups()).flatMap((versions) => {
      const types = versions.flatMap(({ apiVersion, resources }) =>
        resources.flatMap(({ scope, verbs, responseKind }) =>
          scope === "Namespaced" && verbs?.includes("delete") && responseKind
            ? { apiVersion, kind: responseKind.kind }
            : [],
        ),
      );
      // Versions come in the order of preference.
      return groupBy(types, ({ kind }) => kind).map(([preferred]) => preferred!);
    });
  }

  /** The versions of each group, from the server's aggregated discovery. */
  private async groups(): Promise<{ apiVersion: string; resources: AggregatedResource[] }[][]> {
    type Version = { version: string; resources?: AggregatedResource[] };
    type Aggregated = { items?: { metadata: { name?: string }; versions: Version[] }[] };
    const type = (version: string) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`;
    const accept = `${type("v2")},${type("v2beta1")},application/json`;
    const lists = await Promise.all(
      ["/api", "/apis"].map((path) => this.client.request<Aggregated>("GET", path, { accept })),
    );
    return lists.flatMap(({ items = [] }) =>
      items.map(({ metadata, versions }) =>
        versions.map(({ version, resources = [] }) => ({
          apiVersion: metadata.name ? `${metadata.name}/${version}` : version,
          resources,
        })),
      ),
    );
  }

  private async fetch(apiVersion: string): Promise<Resource[]> {
    try {
      const { resources = [] } = await this.client.request<ResourceList>("GET", basePath(apiVersion));
      const names = new Set(resources.map(({ name }) => name));
      return resources
        .filter(({ name }) => !name.includes("/"))
        .map(({ name, kind, namespaced }) => ({
          apiVersion,
          kind,
          plural: name,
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
