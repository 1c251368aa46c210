// What a chart finds in `.Capabilities`.
import type { Cluster } from "../../kube/cluster";
import type { KubeDocument } from "../../model/object";
import { ApiCatalog } from "./api-catalog";
import type { ChartArgs } from "./args";

/** As the API server gives it. */
type Version = { readonly gitVersion: string; readonly major?: string; readonly minor?: string };

export interface Capabilities {
  readonly catalog: ApiCatalog;
  /** Absent if Helm's own default holds. */
  readonly version?: Version;
}

function versionOf(gitVersion: string): Version {
  const [major, minor] = gitVersion.slice(1).split(".");
  return { gitVersion, major, minor };
}

/** The cluster's, with what the arguments say and the CRDs that it will have by the time the chart is applied. */
export async function fetchCapabilities(
  cluster: Cluster | undefined,
  { apiVersions, kubeVersion }: ChartArgs,
  crds: readonly KubeDocument[],
): Promise<Capabilities> {
  const [served, version] = await Promise.all([
    cluster?.discovery.all(),
    kubeVersion ? versionOf(kubeVersion) : cluster?.client.request<Version>("GET", "/version"),
  ]);
  const catalog = new ApiCatalog(new Map(served?.resources));
  catalog.addDefinitions(crds);
  for (const api of apiVersions) catalog.addName(api);
  return { catalog, version };
}
