import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { isCrd, isSecretKind } from "../../kinds/kinds";
import type { Cluster } from "../../kube/cluster";
import { UserError } from "../../model/errors";
import { hasUnknown, valueAt } from "../../model/json";
import type { Json, Pointer } from "../../model/json";
import { keyOf, refOf } from "../../model/object";
import { isInstallHook } from "../../model/release";
import { Redactor } from "../../secrets/redact";
import { secretPaths } from "../../secrets/secret-paths";
import { requireSome, secretsUnder, unknownSource } from "../../sources/document";
import type { Source } from "../../sources/document";
import { canonicalJson, changedLeaves, digestOf, isIdentity, leavesOf } from "../../model/leaves";
import { withSecretLocations } from "../../sources/secret-location";
import { parseChartArgs } from "./args";
import type { ChartArgs } from "./args";
import { digestChart, openChart, templateText } from "./chart";
import type { RenderedRelease } from "./collect";
import { generatedIn, identityOf, pairUp, placeOf, variantsIn } from "./compare";
import type { Rendered } from "./output";
import { standaloneKeys } from "./predictable";
import { prepareForOnline } from "./helm";
import { LookupProxy } from "./proxy";
import { Renderer } from "./renders";
import type { Online, Renders } from "./renders";
import {
  maskChartsMessage,
  refuseSecretInName,
  refuseSecretKeysInNames,
  secretCollections,
  secretFields,
} from "./secrecy";
import { readValues } from "./values";

export interface HelmContext extends Pick<Online, "finalForm"> {
  readonly releaseName: string;
  readonly namespace: string;
  /** Absent while the kubeconfig is unknown. With "none", the chart is rendered as a first install. */
  readonly cluster?: Cluster | "none";
}

const textsAt = (root: Json | undefined, pointers: readonly Pointer[]) =>
  pointers
    .flatMap((pointer) => leavesOf(valueAt(root, pointer)))
    .flatMap(({ value }) => (typeof value === "string" || typeof value === "number" ? `${value}` : []));

/** Makes the chart's objects into sources, with what the other renders show about each. */
function toChartSources(
  renders: Renders,
  release: RenderedRelease,
  secretTexts: string[],
  standalone: Set<string>,
  lookedUp?: Set<string>,
): Source[] {
  const { objects } = renders;
  const pair = (others: Rendered[] | undefined) => others && pairUp(objects, others);
  const [predictable, offline, dummies, dummyKeys] = [
    renders.predictable,
    renders.offline,
    renders.dummy,
    renders.dummyKeys,
  ].map(pair);
  refuseSecretKeysInNames(renders.dummyKeys?.map(({ manifest }) => manifest) ?? []);
  const randomNames = new Set<Json | undefined>(
    objects
      .filter((object) => (predictable!.get(object) ?? object.manifest).metadata.name !== object.manifest.metadata.name)
      .map(({ manifest }) => manifest.metadata.name),
  );

  const counts = new Map<string, number>();
  return objects.map((object): Source => {
    const { manifest, role } = object;
    const hasRandomName = randomNames.has(manifest.metadata.name);
    if (dummies && !hasRandomName) refuseSecretInName(manifest, dummies.get(object), secretTexts);
    const generated = generatedIn(manifest, predictable!.get(object)).map((variant) =>
      standalone.has(`${variant.pointer.at(-1)}`) ? { ...variant, standalone: true } : variant,
    );
    // Nothing tells a random password from a random label, so all that is generated counts as secret, but for names.
    const secrets = [
      ...(dummies ? secretFields(manifest, dummies.get(object)) : generated.map(({ pointer }) => pointer)),
      ...secretCollections(manifest, dummyKeys?.get(object)),
    ].filter((pointer) => !isIdentity(pointer) && !randomNames.has(valueAt(manifest, pointer)));

    const name = hasRandomName ? placeOf(object) : identityOf(object);
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    const id = count > 1 ? `${name} ${count}` : name;
    const alone = offline?.get(object);
    const differences = offline && variantsIn(manifest, alone);
    const differsBeyondGenerated =
      differences?.length !== generated.length || changedLeaves(alone, manifest).length !== generated.length;
    const variants = {
      generated,
      offline: differences,
      offlineManifest: differsBeyondGenerated ? alone : undefined,
      onlineManifest: differsBeyondGenerated && alone ? manifest : undefined,
      lookedUp: lookedUp?.has(keyOf(refOf(manifest))) || undefined,
    };
    // A file in crds/ is no template, so it holds no secret.
    const isStatic = role === "crd";
    return {
      origin: `helm ${object.file}`,
      // Later steps edit manifests in place, and `original` must stay as it is.
      manifest: isStatic ? manifest : structuredClone(manifest),
      secrets: secrets.length > 0 && !isStatic ? secrets : undefined,
      sensitive: isSecretKind(manifest) || undefined,
      keep: isCrd(manifest) ? isStatic : undefined,
      rendering: { release, id, role, original: manifest, variants },
    };
  });
}

async function renderRelease(args: ChartArgs, secrets: Pointer[], scratch: string, online?: Online): Promise<Source[]> {
  const proxy = online?.proxy;
  let chartText = "";
  const mask = (message: string) => {
    const ofValues = new Redactor({ apiVersion: "", kind: "" }, secretPaths(args.values, secrets), [args.values]);
    const ofLookups = new Redactor({ apiVersion: "v1", kind: "Secret" }, [], proxy?.secrets ?? []);
    const hide = (text: string) => ofLookups.text(ofValues.text(text));
    if (secrets.length === 0 && !proxy?.secrets.length) return message;
    // In a template's string, an escape such as `\n` would join the word after it.
    const publicText = `${args.releaseName} ${args.namespace} ${hide(chartText).replace(/\\[nt]|%[a-z]/g, " ")}`;
    return maskChartsMessage(hide(message), publicText);
  };
  try {
    const [chart, values] = await Promise.all([openChart(args, scratch), readValues(args, scratch)]);
    chartText = `${chart.files.get("Chart.yaml")?.toString()} ${templateText(chart)} ${values.text}`;
    const renders = await new Renderer(args, chart, values, scratch, online).renderAll(secrets);
    if (proxy?.failure) throw proxy.failure;
    const ids = new Set(renders.objects.map(identityOf));
    const found = [...(proxy?.found ?? [])];
    const release: RenderedRelease = {
      name: `${args.namespace}/${args.releaseName}`,
      digest: digestOf(digestChart(chart) + values.digest),
      chartName: renders.objects[0]?.file.split("/")[0] ?? "",
      secretValues: canonicalJson(secrets),
      rendered: [],
      regenerate: args.regenerate,
      offlineOnly: renders.offline?.map(identityOf).filter((id) => !ids.has(id)),
      looksUpOnlyItself: (found.length > 0 && found.every((key) => ids.has(key))) || undefined,
      looksUpOthers: found.some((key) => !ids.has(key)) || undefined,
      asUpgrade: renders.asUpgrade || undefined,
      hasRetry: renders.retry !== undefined,
      denied: proxy?.denied.size ? [...proxy.denied].sort() : undefined,
      renderProblem: renders.renderProblem && mask(renders.renderProblem),
      upgradeProblem: renders.upgradeProblem && mask(renders.upgradeProblem),
    };
    const lookedUp = (proxy?.secrets ?? []).flatMap((secret) => textsAt(secret, [["data"]]));
    const secretTexts = [
      ...textsAt(args.values, secrets),
      ...lookedUp.map((text) => Buffer.from(text, "base64").toString()),
    ];
    const standalone = standaloneKeys(renders.predictable === renders.objects ? "" : chartText);
    const sourcesOf = (some: Renders) => toChartSources(some, release, secretTexts, standalone, proxy?.found);
    const sources = requireSome(sourcesOf(renders), `helm ${args.chart}`);
    release.rendered.push(...sources.map(({ rendering }) => rendering!.id));
    const retryHooks = (renders.retry ? sourcesOf(renders.retry) : [])
      .filter(({ manifest }) => isInstallHook(manifest))
      .map((source) => ({ ...source, rendering: { ...source.rendering!, forRetry: true } }));
    return [...sources, ...retryHooks];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const denied = proxy?.denied.size ? `\nIts \`lookup\` may not ${[...proxy.denied].join(", ")}. Grant that.` : "";
    throw proxy?.failure ?? new UserError(mask(error.message) + denied);
  }
}

/** The objects and hooks of a chart. `secrets` are the secret parts of `value`, which is a `helm` argument. */
export async function readChart(value: Json | undefined, secrets: Pointer[], context: HelmContext): Promise<Source[]> {
  const { cluster, finalForm } = context;
  // A template may hash or encode a value, so nothing can stand in for one that is unknown.
  if (hasUnknown([value ?? null, context.namespace]) || !cluster) return [unknownSource("helm")];
  const args = parseChartArgs(value, context);
  const locations = (["chart", "repo", "valueFiles"] as const).flatMap((key) =>
    textsAt(args[key], secretsUnder(secrets, key)),
  );

  if (cluster !== "none") prepareForOnline();
  const online =
    cluster === "none" ? undefined : { cluster, finalForm, proxy: await LookupProxy.start(cluster.client) };
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "kubesteady-chart-"));
  try {
    return await withSecretLocations(locations, () =>
      renderRelease(args, secretsUnder(secrets, "values"), scratch, online),
    );
  } finally {
    online?.proxy.close();
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}
