// Runs the user's `helm`.
import * as os from "node:os";
import { UserError } from "../../model/errors";
import { stringifyForYaml } from "../../model/json";
import type { Json } from "../../model/json";
import { runProgram } from "../../sources/program";
import type { ProgramOptions } from "../../sources/program";
import type { ChartArgs } from "./args";
import type { LookupProxy, View } from "./proxy";

export async function runHelm(args: readonly string[], options?: ProgramOptions): Promise<string> {
  const output = await runProgram("helm", args, options);
  if (output === undefined) throw new UserError("Rendering a chart needs helm, which is not on PATH. Install it.");
  return output;
}

const serverFlagsByPath = new Map<string | undefined, Promise<string[]>>();

/** The flags that make `helm template` ask the cluster. Helm 3 needs both, and Helm 4 refuses them together. */
function serverFlags(): Promise<string[]> {
  const detect = async () => {
    const output = await runHelm(["version", "--short"]);
    const [major = 4, minor = 0] = /^v(\d+)\.(\d+)/m.exec(output)?.slice(1).map(Number) ?? [];
    // Before 3.13 there is no way to let `lookup` work.
    if (major === 3 && minor < 13) throw new UserError(`Charts need Helm 3.13 or later, not 3.${minor}. Upgrade helm.`);
    return major === 3 ? ["--dry-run=server", "--validate"] : ["--dry-run=server"];
  };
  const { PATH } = process.env;
  const flags = serverFlagsByPath.get(PATH) ?? detect();
  serverFlagsByPath.set(PATH, flags);
  return flags;
}

/** Asks Helm for its version while we wait for the cluster. A render that needs the answer reports any failure. */
export function prepareForOnline(): void {
  serverFlags().catch(() => undefined);
}

/** One run of `helm template`. */
export interface Template extends Pick<ChartArgs, "releaseName" | "namespace" | "valueFiles" | "skipCrds"> {
  /** A folder or an archive on this machine. */
  readonly location: string;
  readonly values: Json;
}

function template(request: Template, flags: readonly string[], env: NodeJS.ProcessEnv): Promise<string> {
  const { location, releaseName, namespace, valueFiles, skipCrds, values } = request;
  const args = [
    "template",
    `--namespace=${namespace}`,
    ...(skipCrds ? [] : ["--include-crds"]),
    // Values come on standard input: never on the command line, never on disk.
    ...[...valueFiles, "-"].map((file) => `--values=${file}`),
    ...flags,
  ];
  return runHelm([...args, "--", releaseName, location], { input: stringifyForYaml(values), env });
}

/** Renders a first install with no cluster to ask: `lookup` finds nothing. */
export function templateOffline(
  request: Template,
  kubeVersion?: string,
  apis: readonly string[] = [],
): Promise<string> {
  const version = kubeVersion ? [`--kube-version=${kubeVersion}`] : [];
  return template(request, [...version, ...apis.map((api) => `--api-versions=${api}`)], process.env);
}

/** How Helm reports an object of a kind that it does not know. */
const UNKNOWN_KIND = /no matches for kind "([^"]+)" in version "([^"]+)"/g;

/** Renders against our proxy, in the given view of it. */
export async function templateOnline(
  request: Template,
  proxy: LookupProxy,
  view: View,
  isUpgrade: boolean,
): Promise<string> {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("HELM_KUBE"));
  const env = {
    ...Object.fromEntries(inherited),
    HELM_BURST_LIMIT: "2000",
    HELM_QPS: "2000",
    KUBECONFIG: os.devNull,
    KUBECACHEDIR: os.devNull,
  };
  const flags = [...(await serverFlags()), "--disable-openapi-validation", ...(isUpgrade ? ["--is-upgrade"] : [])];
  const render = () => template(request, flags, { ...env, HELM_KUBEAPISERVER: proxy.url(view) });
  try {
    return await render();
  } catch (error) {
    // This very up may bring its definition. If not, the planner says so.
    const unknown = [...(error as Error).message.matchAll(UNKNOWN_KIND)];
    if (unknown.length === 0) throw error;
    for (const [, kind, apiVersion] of unknown) if (kind && apiVersion) proxy.catalog.tolerate({ apiVersion, kind });
    return render();
  }
}
