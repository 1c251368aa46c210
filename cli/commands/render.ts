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
import { renderProgram } from "./render-program";
import type { RenderProgramOptions } from "./render-program";

interface RenderOptions extends RenderProgramOptions {
  readonly kustomize?: string[];
  readonly enableHelm?: boolean;
  readonly loadRestrictor?: "rootOnly" | "none";
  readonly helm?: string;
  readonly repo?: string;
  readonly chartVersion?: string;
  readonly values?: string[];
  readonly releaseName?: string;
  readonly skipCrds?: boolean;
  readonly format: "yaml" | "json";
}

/** Without any of these or a path, the program is rendered. */
const SOURCE_OPTIONS = ["kustomize", "helm"] as const;
const OPTIONS_OF_SOURCES = [
  "enableHelm",
  "loadRestrictor",
  "repo",
  "chartVersion",
  "values",
  "releaseName",
  "skipCrds",
] as const;
const OPTIONS_OF_PROGRAM = ["stack", "cwd", "resource", "object"] as const;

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
  const {
    namespace = "default",
    enableHelm,
    repo,
    chartVersion: version,
    values: valueFiles,
    releaseName,
    skipCrds,
  } = options;
  const kustomizations = [...paths.flatMap((entry) => kustomizationAt(entry) ?? []), ...(options.kustomize ?? [])];
  const others = paths.filter((entry) => !kustomizationAt(entry));
  const charts = [...others.flatMap((entry) => chartAt(entry) ?? []), ...(options.helm ? [options.helm] : [])];
  const files = others.filter((entry) => !chartAt(entry));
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

async function renderSources(paths: string[], options: RenderOptions): Promise<KubeDocument[]> {
  const { namespace = "default", showSecrets } = options;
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
  if (showSecrets || !manifests.some(isSecretKind)) return manifests;
  console.error("Secret data is masked. Pass --show-secrets to print it.");
  const masked = (secret: KubeDocument) => new Redactor(secret, []).value([], secret) as KubeDocument;
  return manifests.map((manifest) => (isSecretKind(manifest) ? masked(manifest) : manifest));
}

export async function render(paths: string[], options: RenderOptions): Promise<string> {
  const hasSources = paths.length > 0 || SOURCE_OPTIONS.some((name) => options[name] !== undefined);
  const misplaced = (hasSources ? OPTIONS_OF_PROGRAM : OPTIONS_OF_SOURCES).find((name) => options[name] !== undefined);
  if (misplaced) {
    const flag = `--${misplaced.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    throw new UserError(
      hasSources
        ? `${flag} is for rendering the program. Leave it out, or give no path.`
        : `${flag} is for a chart or a kustomization, and none is given. Give its folder, or --helm.`,
    );
  }
  const items = await (hasSources ? renderSources(paths, options) : renderProgram(options));
  return options.format === "json"
    ? `${JSON.stringify({ apiVersion: "v1", kind: "List", items }, null, 2)}\n`
    : printManifests(items);
}

export function addRenderCommand(program: Command): void {
  const repeated = (value: string, earlier: string[] = []) => [...earlier, value];
  program
    .command("render")
    .description("print the final YAML of the program, or with no cluster and no stack that of files and charts")
    .argument("[paths...]", "files, folders, globs, kustomizations or charts (default: the program)")
    .option("-s, --stack <name>", "the program's stack (default: the selected one)")
    .option("-C, --cwd <folder>", "the Pulumi project's folder")
    .option("--resource <name>", "only this resource of the program, by name or URN", repeated)
    .option("--object <Kind/name>", "only this object of the program, such as deploy/web", repeated)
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
      "only the program's objects in this namespace; with a path, where objects that name none will go (default: default)",
    )
    .option("--show-secrets", "print secret values, and the data of Secrets")
    .addOption(
      new Option("-o, --format <format>", "how to print the objects").choices(["yaml", "json"]).default("yaml"),
    )
    .action(async (paths: string[], options: RenderOptions) => void process.stdout.write(await render(paths, options)));
}
