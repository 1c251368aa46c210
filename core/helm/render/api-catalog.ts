// Which APIs a chart is told of: those that the cluster serves, and those of the chart's own crds/, which Helm installs
// before it renders.
import type { ApiResource } from "../../kube/discovery";
import { dig, objectsIn } from "../../model/json";
import type { Json } from "../../model/json";
import { groupOf } from "../../model/object";
import type { KubeDocument, Type } from "../../model/object";

/** The made-up resource, always empty, to which Helm's check of its output is led. */
export const UNCHECKED = "unchecked.kubesteady.invalid";

/** The groups that /api or /apis lists, in the form of aggregated discovery. */
function groupsAt(path: string, apis: ReadonlyMap<string, ApiResource[]>): Json[] {
  const listed = [...apis].filter(([apiVersion]) => apiVersion.includes("/") === (path === "/apis"));
  return [...new Set(listed.map(([apiVersion]) => groupOf(apiVersion)))].map((group) => ({
    metadata: { name: group },
    versions: listed
      .filter(([apiVersion]) => groupOf(apiVersion) === group)
      .map(([apiVersion, resources]) => ({
        version: apiVersion.split("/").at(-1),
        resources: resources.map(({ name, kind, namespaced }) => ({
          resource: name,
          responseKind: { kind },
          scope: namespaced ? "Namespaced" : "Cluster",
        })),
      })),
  }));
}

export class ApiCatalog {
  private readonly tolerated = new Map<string, ApiResource[]>();

  constructor(private readonly resources = new Map<string, ApiResource[]>()) {}

  /** The `group/version` and `group/version/Kind` that a text may ask about. All would not fit on a command line. */
  namesIn(text: string): string[] {
    const words = new Set(text.match(/\b[A-Z]\w+/g));
    return [...this.resources]
      .filter(([apiVersion]) => text.includes(groupOf(apiVersion)))
      .flatMap(([apiVersion, resources]) => [
        apiVersion,
        ...resources.flatMap(({ name, kind }) =>
          words.has(kind) && !name.includes("/") ? `${apiVersion}/${kind}` : [],
        ),
      ]);
  }

  /** Adds `group/version` or `group/version/Kind`. */
  addName(api: string): void {
    const [, apiVersion = api, kind] = /^(.+)\/([A-Z]\w*)$/.exec(api) ?? [];
    const known = this.resources.get(apiVersion) ?? [];
    const isNew = kind !== undefined && !known.some((resource) => resource.kind === kind);
    this.resources.set(apiVersion, isNew ? [...known, { name: UNCHECKED, kind, namespaced: true }] : known);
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
    const known = this.tolerated.get(apiVersion) ?? [];
    if (known.some((resource) => resource.kind === kind)) return;
    this.tolerated.set(apiVersion, [...known, { name: UNCHECKED, kind, namespaced: true }]);
  }

  /** What /api or /apis lists for `.Capabilities`. */
  servedGroups(path: string): Json[] {
    return groupsAt(path, this.resources);
  }

  /**
   * What they list for Helm's check of its output, which refuses a kind that is not served yet and an object that exists.
   * That is the planner's job, and no flag turns it off. Helm asks again for each object, so the list is short.
   */
  toleratedGroups(path: string): Json[] {
    return groupsAt(path, this.tolerated);
  }

  /** The discovery document of one API, which `lookup` reads. */
  document(path: string): Json | undefined {
    const groupVersion = path.replace(/^\/apis?\//, "");
    const resources = this.resources.get(groupVersion);
    return resources && { kind: "APIResourceList", apiVersion: "v1", groupVersion, resources };
  }
}
