import * as fs from "node:fs";
import * as path from "node:path";
import { Option } from "commander";
import type { Command } from "commander";
import { collectReleases, readChart } from "../../core/helm";
import { isSecretKind } from "../../core/kinds";
import { describeRef, keyOf, refOf, throwIfAny, UserError } from "../../core/model";
import type { KubeDocument } from "../../core/model";
import { Redactor } from "../../core/secrets";
import { printManifests, readFiles, readKustomization, resolveHashes } from "../../core/sources";
import type { Source } from "../../core/sources";

interface RenderOptions {
  readonly kustomize?: string[];
  readonly enableHelm?: boolean;
  readonly loadRestrictor?: "rootOnly" | "none";
  readonly helm?: string;
  readonly repo?: string;
  readonly chartVersion?: string;
  readonly values?: string[];
  readonly releaseName?: string;
  readonly skipCrds?: boolean;
  readonly namespace: string;
  readonly showSecrets?: boolean;
}

const KUSTOMIZATIONS = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/** The folder of the kustomization that a path names, if it names one. */
function kustomizationAt(entry: string): string | undefined {
  if (KUSTOMIZATIONS.includes(path.basename(entry))) return path.dirname(entry);
  return KUSTOMIZATIONS.some((name) => fs.existsSync(path.join(entry, name))) ? entry : undefined;
}

/** The chart that a path names, if it names one. */
function chartAt(entry: string): string | undefined {
  if (path.basename(entry) === "Chart.yaml") return path.dirname(entry);
  return entry.endsWith(".tgz") || fs.existsSync(path.join(entry, "Chart.yaml")) ? entry : undefined;
}

async function readSources(paths: string[], options: RenderOptions): Promise<Source[]> {
  const { namespace, enableHelm, repo, chartVersion: version, values: valueFiles, releaseName, skipCrds } = options;
  const kustomizations = [...paths.flatMap((entry) => kustomizationAt(entry) ?? []), ...(options.kustomize ?? [])];
  const others = paths.filter((entry) => !kustomizationAt(entry));
  const charts = [...others.flatMap((entry) => chartAt(entry) ?? []), ...(options.helm ? [options.helm] : [])];
  const files = others.filter((entry) => !chartAt(entry));
  if (paths.length + kustomizations.length + charts.length === 0)
    throw new UserError("There is nothing to render. Give files, folders, globs, a kustomization or a chart.");
  if (charts.length === 0 && (repo ?? version ?? valueFiles ?? releaseName ?? skipCrds))
    throw new UserError("An option for a chart is given, and no chart. Give its folder, its archive, or --helm.");

  const context = { releaseName: "release-name", namespace, cluster: "none", warn: console.error } as const;
  const built = await Promise.all([
    ...kustomizations.map((target) =>
      readKustomization({ path: target, enableHelm, loadRestrictor: options.loadRestrictor }),
    ),
    ...charts.map((chart) => readChart({ chart, repo, version, valueFiles, releaseName, skipCrds }, [], context)),
  ]);
  return [...(files.length > 0 ? readFiles(files, console.error) : []), ...built.flat()];
}

export async function render(paths: string[], options: RenderOptions): Promise<string> {
  const { namespace, showSecrets } = options;
  const { sources, releases = [] } = collectReleases(resolveHashes(await readSources(paths, options), namespace));

  const origins = new Map<string, string>();
  throwIfAny(
    sources.flatMap(({ manifest, origin }) => {
      const key = keyOf({ ...refOf(manifest), namespace: manifest.metadata.namespace || namespace });
      const earlier = origins.get(key);
      origins.set(key, origin);
      return earlier
        ? `${describeRef(refOf(manifest))} is declared twice, at ${earlier} and ${origin}. Remove one of them.`
        : [];
    }),
  );

  const manifests = [...sources, ...releases.flatMap(({ hooks }) => hooks)].map(({ manifest }) => manifest);
  if (showSecrets || !manifests.some(isSecretKind)) return printManifests(manifests);
  console.error("Secret data is masked. Pass --show-secrets to print it.");
  const masked = (secret: KubeDocument) => new Redactor(secret, [], []).value([], secret) as KubeDocument;
  return printManifests(manifests.map((manifest) => (isSecretKind(manifest) ? masked(manifest) : manifest)));
}

export function addRenderCommand(program: Command): void {
  const repeated = (value: string, earlier: string[] = []) => [...earlier, value];
  program
    .command("render")
    .description("print the final YAML, with hashed names and references resolved; needs no cluster")
    .argument("[paths...]", "files, folders, globs, kustomizations or charts")
    .option("-k, --kustomize <target>", "a kustomization's folder or URL", repeated)
    .option("--enable-helm", "let a kustomization's helmCharts run helm")
    .addOption(
      new Option("--load-restrictor <mode>", "with none, a kustomization may read files outside its folder").choices([
        "rootOnly",
        "none",
      ]),
    )
    .option("--helm <chart>", "a chart's folder, archive, URL, oci:// reference, or name in --repo")
    .option("--repo <url>", "the chart's repository")
    .option("--chart-version <version>", "the chart's version")
    .option("-f, --values <file>", "a file of values for the chart", repeated)
    .option("--release-name <name>", "the chart's release name")
    .option("--skip-crds", "leave out the chart's crds/")
    .option(
      "-n, --namespace <name>",
      "where objects that name no namespace will go, for matching references",
      "default",
    )
    .option("--show-secrets", "print the data of Secrets")
    .action(async (paths: string[], options: RenderOptions) => void process.stdout.write(await render(paths, options)));
}
