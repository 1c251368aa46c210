import type { Cluster } from "../kube/cluster";
import { UserError } from "../model/errors";
import { equal, field, hasUnknown, isContainer, setAt, valueAt, walk } from "../model/json";
import type { Json, JsonObject, Pointer } from "../model/json";
import { Redactor } from "../secrets/redact";
import { secretPaths } from "../secrets/secret-paths";
import { unknownKey } from "../rules/parse-settings";
import { requireSome, secretsUnder, unknownSource } from "./document";
import type { Source } from "./document";
import { runProgram } from "./program";
import { parseManifests } from "./yaml";

interface Chart {
  chart: string;
  repo?: string;
  version?: string;
  releaseName?: string;
  namespace?: string;
  values?: JsonObject;
  valueFiles?: string | string[];
}

const KEYS = ["chart", "repo", "version", "releaseName", "namespace", "values", "valueFiles"];

export interface HelmContext {
  readonly releaseName: string;
  readonly namespace: string;
  /** Absent while the kubeconfig is unknown. */
  readonly cluster?: Cluster;
}

function check(value: Json | undefined): Chart {
  const unknown = Object.keys(value ?? {}).find((key) => !KEYS.includes(key));
  if (typeof field(value, "chart") !== "string")
    throw new UserError("helm.chart is missing. Give a folder, an archive, a URL or a chart's name.");
  if (unknown) throw new UserError(`helm.${unknown}: ${unknownKey(unknown, KEYS)}`);
  return value as unknown as Chart;
}

/** There are no install and upgrade events here, so their hooks are ordinary objects, and the others never run. */
function placeHook(source: Source): Source[] {
  const events = source.manifest.metadata.annotations?.["helm.sh/hook"]?.split(",").map((event) => event.trim());
  if (!events) return [source];
  if (events.some((event) => /^(pre-(install|upgrade)|crd-install)$/.test(event))) return [{ ...source, stage: -1 }];
  return events.some((event) => /^post-(install|upgrade)$/.test(event)) ? [{ ...source, stage: 1 }] : [];
}

/** The same values with every secret changed, but of the same type and length. */
function decoy(values: JsonObject, secrets: Pointer[]): Json {
  const copy = structuredClone(values);
  for (const secret of secrets) {
    walk(valueAt(values, secret), (value, inner) => {
      if (isContainer(value)) return;
      const text = (original: string) =>
        original.replace(/[^]/g, (char) => (/\d/.test(char) ? (char === "1" ? "2" : "1") : char === "a" ? "b" : "a"));
      setAt(
        copy,
        [...secret, ...inner],
        typeof value === "string" ? text(value) : typeof value === "number" ? value + 1 : !value,
      );
    });
  }
  return copy;
}

function differences(real: Json, other: Json | undefined): Pointer[] {
  const found: Pointer[] = [];
  walk(real, (value, pointer) => {
    if (!isContainer(value) && !equal(value, valueAt(other, pointer))) found.push([...pointer]);
  });
  return found;
}

export async function readChart(value: Json | undefined, secrets: Pointer[], context: HelmContext): Promise<Source[]> {
  // A template may hash or encode a value, so nothing can stand in for one that is unknown.
  if (hasUnknown([value ?? null, context.namespace]) || !context.cluster) return [unknownSource("helm")];
  const {
    chart,
    repo,
    version,
    releaseName = context.releaseName,
    namespace = context.namespace,
    values = {},
    valueFiles = [],
  } = check(value);
  const [kubeVersion, apiVersions] = await Promise.all([context.cluster.version(), context.cluster.discovery.all()]);
  const flags = [
    ...Object.entries({ repo, version, namespace, "kube-version": kubeVersion }).flatMap(([flag, given]) =>
      given ? `--${flag}=${given}` : [],
    ),
    ...apiVersions.map((apiVersion) => `--api-versions=${apiVersion}`),
    // Values come on standard input: never on the command line, never on disk.
    ...[valueFiles, "-"].flat().map((file) => `--values=${file}`),
  ];
  const hidden = secretsUnder(secrets, "values");
  const redactor = new Redactor({ apiVersion: "", kind: "" }, secretPaths(value!, secrets), [value]);
  const origin = `helm ${redactor.text(chart)}`;

  const render = async (given: Json) => {
    const args = ["template", "--include-crds", "--skip-tests", ...flags, "--", releaseName, chart];
    const output = await runProgram("helm", args, JSON.stringify(given)).catch((error: Error) => {
      throw new UserError(redactor.text(error.message));
    });
    if (output === undefined) throw new UserError(`Rendering ${origin} needs helm, which is not on PATH. Install it.`);
    // For a chart from a registry, Helm prints what it pulled before the manifests.
    return parseManifests(output.replace(/^((Pulled|Digest): .*\n)+/, ""), origin);
  };
  // Whatever changes along with the secrets is made from them, however the chart encodes it.
  const [sources, decoys] = await Promise.all([
    render(values),
    hidden.length > 0 ? render(decoy(values, hidden)).catch(() => []) : undefined,
  ]);
  const marked = sources.map(({ manifest, ...source }, index): Source => {
    const twin = decoys?.length === sources.length ? decoys[index]!.manifest : undefined;
    const found = !decoys ? [] : twin?.kind === manifest.kind ? differences(manifest, twin) : [[]];
    const metadata = { ...manifest.metadata, namespace: manifest.metadata.namespace || namespace };
    if (redactor.text(metadata.name) !== metadata.name && twin?.metadata.name !== metadata.name) {
      throw new UserError(
        `${origin} puts a secret value into the name of a ${manifest.kind}, and names are shown in every plan. Pass that value in plain.`,
      );
    }
    return { ...source, origin, manifest: { ...manifest, metadata }, secrets: found.length > 0 ? found : undefined };
  });
  return requireSome(marked.flatMap(placeHook), origin);
}
