// Renders a chart against a cluster, and words its failure.
import { isSecretKind } from "../../kinds/kinds";
import type { Cluster } from "../../kube/cluster";
import { UserError } from "../../model/errors";
import type { Pointer } from "../../model/json";
import { canonicalJson } from "../../model/leaves";
import { keyOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import { isInstallHook } from "../../model/release";
import { secretPaths } from "../../secrets/secret-paths";
import { SecretSet } from "../../secrets/secret-set";
import { requireSome } from "../../sources/document";
import { ProgramFailure } from "../../sources/program";
import type { ChartArgs } from "./args";
import { fetchCapabilities } from "./capabilities";
import { metadataOf, templateText } from "./chart";
import type { Chart } from "./chart";
import { identityOf } from "./compare";
import { prepareForOnline } from "./helm";
import { namespacePart, toParts } from "./parts";
import { standaloneKeys } from "./predictable";
import { LookupProxy } from "./proxy";
import { Renderer } from "./renders";
import type { Online, Renders } from "./renders";
import type { ChartRender } from "./saved-render";
import { maskChartsMessage, textsAt } from "./secrecy";
import type { Values } from "./values";

export interface RenderContext extends Pick<Online, "finalForm"> {
  readonly cluster?: Cluster;
  /** The CRDs that the same up creates before the chart. */
  readonly crds?: readonly KubeDocument[];
  /** This is a preview, and a resource that the chart depends on does not exist yet. */
  readonly lacksPrerequisites?: boolean;
  readonly warn?: (message: string) => void;
}

interface ReleaseInputs {
  readonly args: ChartArgs;
  /** The secret parts of the values. */
  readonly secrets: Pointer[];
  readonly chart: Chart;
  readonly values: Values;
  readonly digest: string;
  readonly scratch: string;
}

const decodedData = (secret: KubeDocument) =>
  textsAt(secret, [["data"]]).map((text) => Buffer.from(text, "base64").toString());

function masked(message: string, { args, secrets }: ReleaseInputs, chartText: string, proxy?: LookupProxy): string {
  if (secrets.length === 0 && !proxy?.secrets.length) return message;
  const ref = { apiVersion: "", kind: "", name: args.releaseName };
  const known = new SecretSet();
  known.learnObject({ ref, document: args.values, paths: secretPaths(args.values, secrets) });
  known.add((proxy?.secrets ?? []).flatMap(decodedData), keyOf(ref));
  const hide = (text: string) => known.maskQuoted(text, keyOf(ref));
  // In a template's string, an escape such as `\n` would join the word after it.
  const publicText = `${args.releaseName} ${args.namespace} ${hide(chartText).replace(/\\[nt]|%[a-z]/g, " ")}`;
  return maskChartsMessage(hide(message), publicText);
}

/** Of the Secrets in a list, which may be all those of a cluster, only the values that the chart has copied count. */
function lookedUpTexts(proxy: LookupProxy | undefined, { objects }: Renders): string[] {
  const paths = proxy?.lookups() ?? [];
  const isNamed = ({ metadata }: KubeDocument) => paths.some((path) => path.endsWith(`/secrets/${metadata.name}`));
  const [named, listed] = [true, false].map((wanted) =>
    (proxy?.secrets ?? []).filter((secret) => isNamed(secret) === wanted).flatMap(decodedData),
  ) as [string[], string[]];
  if (listed.length === 0) return named;
  const output = objects
    .filter(({ role }) => role !== "crd")
    .flatMap(({ manifest }) => [...textsAt(manifest, [[]]), ...(isSecretKind(manifest) ? decodedData(manifest) : [])])
    .join("\n");
  return [...named, ...listed.filter((text) => output.includes(text))];
}

function describe(renders: Renders, inputs: ReleaseInputs, chartText: string, proxy?: LookupProxy): ChartRender {
  const { args, secrets, digest } = inputs;
  const given = textsAt(args.values, secrets);
  const facts = {
    secretTexts: [...given, ...(proxy?.secrets ?? []).flatMap(decodedData)],
    standalone: standaloneKeys(renders.predictable === renders.objects ? "" : chartText),
    lookedUp: proxy?.found,
  };
  const parts = [
    ...(args.createNamespace ? [namespacePart(args.namespace)] : []),
    ...requireSome(toParts(renders, facts), `helm ${args.chart.replace(/\/\/[^/]*@/, "//")}`),
  ];
  const retryHooks = (renders.retry ? toParts(renders.retry, facts) : [])
    .filter(({ manifest }) => isInstallHook(manifest))
    .map((part) => ({ ...part, rendering: { ...part.rendering, forRetry: true } }));

  const ids = new Set(renders.objects.map(identityOf));
  const found = [...(proxy?.found ?? [])];
  const mask = (message?: string) => message && masked(message, inputs, chartText, proxy);
  const release = {
    name: `${args.namespace}/${args.releaseName}`,
    chart: metadataOf(inputs.chart.files),
    digest,
    chartName: renders.objects[0]?.file.split("/")[0] ?? "",
    secretValues: canonicalJson(secrets),
    secretTexts: [...new Set([...given, ...lookedUpTexts(proxy, renders)])],
    rendered: parts.map(({ rendering }) => rendering.id),
    regenerate: args.regenerate,
    offlineOnly: renders.offline?.map(identityOf).filter((id) => !ids.has(id)),
    looksUpOnlyItself: (found.length > 0 && found.every((key) => ids.has(key))) || undefined,
    looksUpOthers: found.some((key) => !ids.has(key)) || undefined,
    asUpgrade: renders.asUpgrade || undefined,
    hasRetry: renders.retry !== undefined,
    denied: proxy?.denied.size ? [...proxy.denied].sort() : undefined,
    renderProblem: mask(renders.renderProblem),
    upgradeProblem: mask(renders.upgradeProblem),
  };
  return { release, parts: [...parts, ...retryHooks] };
}

function wayOut(chartText: string, proxy?: LookupProxy): string {
  if (proxy?.denied.size) return `\nIts \`lookup\` may not ${[...proxy.denied].join(", ")}. Grant that.`;
  return chartText.includes("APIVersions")
    ? "\nIf the chart misses an API that another resource brings, add dependsOn for that resource, or name the API in helm.apiVersions."
    : "";
}

/** Undefined if only the up can render the chart. `lookups` are the paths that it asked the cluster for. */
export async function renderRelease(
  inputs: ReleaseInputs,
  { cluster, finalForm, crds = [], lacksPrerequisites, warn }: RenderContext,
): Promise<{ render: ChartRender; lookups: string[] } | undefined> {
  const { args, secrets, chart, values, scratch } = inputs;
  if (cluster) prepareForOnline();
  const [location, capabilities] = await Promise.all([chart.locate(), fetchCapabilities(cluster, args, crds)]);
  const online = cluster && { cluster, finalForm, proxy: await LookupProxy.start(cluster.client, capabilities) };
  const proxy = online?.proxy;
  const chartText = `${chart.files.get("Chart.yaml")?.toString()} ${templateText(chart)} ${values.text}`;
  try {
    const renderer = new Renderer({ ...args, location }, chart, values, { scratch, capabilities, online });
    const renders = await renderer.renderAll(secrets);
    if (proxy?.failure) throw proxy.failure;
    return { render: describe(renders, inputs, chartText, proxy), lookups: proxy?.lookups() ?? [] };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    if (proxy?.failure) throw proxy.failure;
    const message = masked(error.message, inputs, chartText, proxy);
    if (!(error instanceof ProgramFailure)) throw new UserError(message);
    if (!lacksPrerequisites || !/lookup|APIVersions/.test(chartText))
      throw new UserError(message + wayOut(chartText, proxy));
    warn?.(
      `The release ${args.releaseName} cannot be rendered before the resources that it depends on exist. Up tries again once they do. ${message}`,
    );
    return undefined;
  } finally {
    proxy?.close();
  }
}
