// Which APIs a chart is told of: those that the cluster serves, and those of the chart's own crds/, which Helm installs
// before it renders.
import { basePath } from "../../kube/discovery";
import type { Client } from "../../kube/client";
import { catchApiError, isApiError } from "../../kube/errors";
import { groupBy } from "../../model/group";
import { dig, objectsIn } from "../../model/json";
import type { Json } from "../../model/json";
import { groupOf } from "../../model/object";
import type { KubeDocument, Type } from "../../model/object";

type ApiResource = { name: string; kind: string; namespaced: boolean };
interface Aggregated {
  resource: string;
  scope: string;
  responseKind?: { kind: string };
  subresources?: { subresource: string; responseKind?: { kind: string } }[];
}
/** The answer to /api or /apis: `items` from Kubernetes 1.27 on, and before that one of the others. */
interface Root {
  items?: { metadata: { name?: string }; versions: { version: string; resources?: Aggregated[] }[] }[];
  versions?: string[];
  groups?: { versions: { groupVersion: string }[] }[];
}

const aggregated = (version: string) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`;
const ACCEPT = `${aggregated("v2")},${aggregated("v2beta1")},application/json`;

function flatten({ resource, scope, responseKind, subresources = [] }: Aggregated): ApiResource[] {
  return [
    { name: resource, kind: responseKind?.kind },
    ...subresources.map((sub) => ({ name: `${resource}/${sub.subresource}`, kind: sub.responseKind?.kind })),
  ].flatMap(({ name, kind }) => (kind ? { name, kind, namespaced: scope === "Namespaced" } : []));
}

async function fetchRoot(client: Client, path: string): Promise<[string, ApiResource[]][]> {
  const { items, versions, groups = [] } = await client.request<Root>("GET", path, { accept: ACCEPT });
  if (items) {
    return items.flatMap(({ metadata, versions }) =>
      versions.map(({ version, resources = [] }): [string, ApiResource[]] => [
        metadata.name ? `${metadata.name}/${version}` : version,
        resources.flatMap(flatten),
      ]),
    );
  }
  const apiVersions = versions ?? groups.flatMap((group) => group.versions.map(({ groupVersion }) => groupVersion));
  return Promise.all(
    apiVersions.map(async (apiVersion): Promise<[string, ApiResource[]]> => {
      const list = await catchApiError(client.request<{ resources?: ApiResource[] }>("GET", basePath(apiVersion)));
      return [apiVersion, isApiError(list) ? [] : (list.resources ?? [])];
    }),
  );
}

/** The made-up group and resource to which Helm's check of its output is led. */
export const UNCHECKED = "unchecked.kubesteady.invalid";

export class ApiCatalog {
  private readonly tolerated: Type[] = [];

  private constructor(private readonly resources: Map<string, ApiResource[]>) {}

  static async fetch(client: Client): Promise<ApiCatalog> {
    const roots = await Promise.all(["/api", "/apis"].map((path) => fetchRoot(client, path)));
    return new ApiCatalog(new Map(roots.flat()));
  }

  /** Every `group/version` and `group/version/Kind`. */
  names(): string[] {
    return [...this.resources].flatMap(([apiVersion, resources]) => [
      apiVersion,
      ...resources.filter(({ name }) => !name.includes("/")).map(({ kind }) => `${apiVersion}/${kind}`),
    ]);
  }

  /** True if any of them is new. */
  addDefinitions(crds: readonly KubeDocument[]): boolean {
    let added = false;
    for (const { spec } of crds) {
      const [name, kind] = [`${dig(spec, "names", "plural")}`, `${dig(spec, "names", "kind")}`];
      for (const version of objectsIn(dig(spec, "versions")).filter(({ served }) => served)) {
        const apiVersion = `${dig(spec, "group")}/${version.name}`;
        const known = this.resources.get(apiVersion) ?? [];
        if (known.some((resource) => resource.name === name)) continue;
        this.resources.set(apiVersion, [...known, { name, kind, namespaced: dig(spec, "scope") !== "Cluster" }]);
        this.tolerate({ apiVersion, kind });
        added = true;
      }
    }
    return added;
  }

  /** Tolerates the served kinds that these templates name. Listing all of them would slow Helm down severalfold. */
  expectKindsIn(templates: string): void {
    const words = new Set(templates.match(/\b[A-Z]\w+/g));
    for (const [apiVersion, resources] of this.resources) {
      for (const { name, kind } of resources)
        if (words.has(kind) && !name.includes("/")) this.tolerate({ apiVersion, kind });
    }
  }

  /** Lets Helm print objects of a kind, without telling the chart that it is served. */
  tolerate({ apiVersion, kind }: Type): void {
    this.tolerated.push({ apiVersion, kind });
  }

  /**
   * The discovery document at a path, if there is one.
   *
   * After rendering, Helm refuses a kind that is not served yet and an object that exists. That is the planner's job, and
   * no flag turns it off. But `.Capabilities` and `lookup` go by each entry's `groupVersion`, and that check by its `name`
   * and `version`. So the true APIs are listed under no real name, and the real names lead to a resource that is always
   * empty.
   */
  document(path: string): Json | undefined {
    const types = this.tolerated;
    if (path === "/api") return { kind: "APIVersions", versions: [] };
    if (path === "/apis") {
      const served = [...this.resources.keys()].map((groupVersion, index) => ({ groupVersion, version: `v${index}` }));
      const checked = groupBy([...new Set(types.map(({ apiVersion }) => apiVersion))], groupOf).map((group) => ({
        name: groupOf(group[0]!),
        versions: group.map((apiVersion) => ({
          groupVersion: `${UNCHECKED}/v1`,
          version: apiVersion.split("/").at(-1),
        })),
      }));
      return { kind: "APIGroupList", apiVersion: "v1", groups: [{ name: UNCHECKED, versions: served }, ...checked] };
    }
    const groupVersion = path.replace(/^\/apis?\//, "");
    const resources =
      groupVersion === `${UNCHECKED}/v1`
        ? [...new Set(types.map(({ kind }) => kind))].map((kind) => ({ name: UNCHECKED, kind, namespaced: true }))
        : this.resources.get(groupVersion);
    return resources && { kind: "APIResourceList", apiVersion: "v1", groupVersion, resources };
  }
}
