// From a `helm` argument to the chart's objects and hooks.
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import type { Cluster } from "../../kube/cluster";
import { hasUnknown } from "../../model/json";
import type { Json, Pointer } from "../../model/json";
import { canonicalJson, digestOf } from "../../model/leaves";
import type { State } from "../../model/state";
import { secretsUnder, unknownSource } from "../../sources/document";
import type { Source } from "../../sources/document";
import { withSecretLocations } from "../../sources/secret-location";
import { openChart } from "../fetch/open-chart";
import { parseChartArgs } from "./args";
import type { ChartArgs } from "./args";
import { digestChart } from "./chart";
import { renderRelease } from "./render-release";
import type { RenderContext } from "./render-release";
import { RENDER_FORMAT, reuse, save, toChartSources } from "./saved-render";
import { textsAt } from "./secrecy";
import { readValues } from "./values";

export interface HelmContext extends Omit<RenderContext, "cluster"> {
  readonly releaseName: string;
  readonly namespace: string;
  /** Absent while the kubeconfig is unknown. With "none", the chart is rendered as a first install. */
  readonly cluster?: Cluster | "none";
  /** The state of the chart's resource from before this run. */
  readonly previousState?: () => Promise<State | undefined>;
}

/** It adds nothing to the digest if neither is given, so that a release from before they could be keeps its digest. */
function capabilitiesText({ apiVersions, kubeVersion }: ChartArgs): string {
  return apiVersions.length > 0 || kubeVersion ? canonicalJson([apiVersions.toSorted(), kubeVersion]) : "";
}

async function sourcesOf(
  args: ChartArgs,
  secrets: Pointer[],
  scratch: string,
  context: HelmContext,
): Promise<Source[]> {
  const cluster = context.cluster === "none" ? undefined : context.cluster;
  const [state, chart, values] = await Promise.all([
    cluster && context.previousState?.(),
    openChart(args, { login: args.login, scratch, warn: context.warn }),
    readValues(args, scratch),
  ]);
  const digest = digestOf(digestChart(chart) + values.digest + capabilitiesText(args));
  const { releaseName, namespace, createNamespace, skipCrds, regenerate } = args;
  const rest = { releaseName, namespace, createNamespace, skipCrds, regenerate, secrets };
  const key = digestOf(canonicalJson([RENDER_FORMAT, digest, rest]));
  const reused = cluster && state && (await reuse(key, state, cluster));
  if (reused) return reused;

  const result = await renderRelease({ args, secrets, chart, values, digest, scratch }, { ...context, cluster });
  if (!result) return [unknownSource("helm")];
  return toChartSources(result.render, cluster && save(result.render, key, result.lookups));
}

/** `secrets` are the secret parts of `value`. */
export async function readChart(value: Json | undefined, secrets: Pointer[], context: HelmContext): Promise<Source[]> {
  // A template may hash or encode a value, so nothing can stand in for one that is unknown.
  if (hasUnknown([value ?? null, context.namespace]) || !context.cluster) return [unknownSource("helm")];
  const args = parseChartArgs(value, context);
  const locations = (["chart", "repo", "valueFiles"] as const).flatMap((key) =>
    textsAt(args[key], secretsUnder(secrets, key)),
  );
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "kubesteady-chart-"));
  try {
    return await withSecretLocations(locations, () =>
      sourcesOf(args, secretsUnder(secrets, "values"), scratch, context),
    );
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}
