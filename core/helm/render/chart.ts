// A chart on this machine: fetched once, however often it is rendered.
import * as fs from "node:fs";
import { createRequire } from "node:module";
import * as path from "node:path";
import { gunzipSync } from "node:zlib";
import { UserError } from "../../model/errors";
import { statOf } from "../../sources/glob";
import { canonicalJson, digestOf } from "../../model/leaves";
import type { ChartArgs } from "./args";
import { runHelm } from "./helm";

export interface Chart {
  /** A folder or an archive. */
  readonly location: string;
  /** By path in the chart, with archived subcharts unpacked. */
  readonly files: ReadonlyMap<string, Buffer>;
}

type File = [name: string, content: Buffer];

/** Helm's own limit. */
const MAX_UNPACKED = 100 * 2 ** 20;
const load = createRequire(__filename);

function readArchive(archive: Buffer, name: string): File[] {
  const { Parser } = load("tar") as typeof import("tar");
  const files: File[] = [];
  const parser = new Parser({
    onReadEntry(entry) {
      const [, ...inside] = entry.path.split(/[\\/]/);
      const chunks: Buffer[] = [];
      entry.on("end", () => {
        if (entry.type !== "Directory" && !inside.includes("..")) files.push([inside.join("/"), Buffer.concat(chunks)]);
      });
      entry.on("data", (chunk) => chunks.push(chunk));
    },
  });
  try {
    parser.end(gunzipSync(archive, { maxOutputLength: MAX_UNPACKED }));
  } catch (error) {
    throw new UserError(`${name} is not a chart archive (${(error as Error).message}). Make it with \`helm package\`.`);
  }
  return files;
}

/** The patterns of .helmignore as globs. With a negation in it, nothing is left out: Helm reads those in its own way. */
function ignoredBy(helmignore: string): string[] {
  const lines = fs.existsSync(helmignore) ? fs.readFileSync(helmignore, "utf8").split("\n") : [];
  const patterns = lines.map((line) => line.trim()).filter((line) => line && !line.startsWith("#"));
  if (patterns.some((pattern) => pattern.startsWith("!"))) return [];
  return patterns.flatMap((pattern) => {
    const glob = /\/./.test(pattern) ? pattern.replace(/^\//, "") : `**/${pattern}`;
    return glob.endsWith("/") ? [`${glob}*/**`] : [`${glob}/**`];
  });
}

function readFolder(folder: string): File[] {
  const { globSync } = load("glob") as typeof import("glob");
  if (!fs.existsSync(path.join(folder, "Chart.yaml")))
    throw new UserError(`${folder} has no Chart.yaml. Give the chart's own folder.`);
  const ignore = ["**/.git/**", ...ignoredBy(path.join(folder, ".helmignore"))];
  return globSync("**", { cwd: fs.realpathSync(folder), dot: true, follow: true, nocase: false, posix: true, ignore })
    .filter((name) => statOf(path.join(folder, name))?.isFile())
    .map((name) => [name, fs.readFileSync(path.join(folder, name))]);
}

/** An archive's bytes change whenever it is packed again, and its files do not. */
function unpackSubcharts(files: File[]): File[] {
  return files.flatMap(([name, content]): File[] => {
    if (!/^(charts\/[^/]+\/)*charts\/[^/._][^/]*\.tgz$/.test(name)) return [[name, content]];
    const folder = name.slice(0, -".tgz".length);
    return unpackSubcharts(readArchive(content, name)).map(([inner, bytes]) => [`${folder}/${inner}`, bytes]);
  });
}

async function pull({ chart, repo, version }: ChartArgs, scratch: string): Promise<string> {
  const destination = fs.mkdtempSync(path.join(scratch, "pulled-"));
  const flags = Object.entries({ repo, version, destination }).flatMap(([flag, value]) =>
    value ? `--${flag}=${value}` : [],
  );
  await runHelm(["pull", ...flags, "--", chart]);
  return path.join(destination, fs.readdirSync(destination)[0] ?? "");
}

export async function openChart(args: ChartArgs, scratch: string): Promise<Chart> {
  const isLocal =
    !args.repo && (fs.existsSync(args.chart) || path.isAbsolute(args.chart) || args.chart.startsWith("."));
  const location = isLocal ? args.chart : await pull(args, scratch);
  const stats = statOf(location);
  if (!stats?.isDirectory() && !stats?.isFile())
    throw new UserError(`There is no chart folder or archive at ${location} in ${process.cwd()}. Check helm.chart.`);
  const files = stats.isFile() ? readArchive(fs.readFileSync(location), args.chart) : readFolder(location);
  return { location, files: new Map(unpackSubcharts(files)) };
}

/** Helm renders what is in templates/, and a chart may pass its values to `tpl`. */
export const isTemplate = (name: string) => /(^|\/)(templates\/|values\.yaml$)/.test(name);

/** All the text in which the chart may call a function. Any of its files can go through `tpl`. */
export function templateText({ files }: Chart): string {
  const mayRender = ([name, content]: File) =>
    isTemplate(name) || (!/(^|\/)crds\/|\.md$/.test(name) && content.includes("{{"));
  return [...files]
    .filter(mayRender)
    .map(([, content]) => content.toString("latin1"))
    .join("\n");
}

/** Leaves out lock files, which hold the time of the last `helm dependency update`, and how lines end in a checkout. */
export function digestChart({ files }: Chart): string {
  const digests = [...files]
    .filter(([name]) => !/(^|\/)(Chart|requirements)\.lock$/.test(name))
    .map(([name, content]) => [name, digestOf(content.toString("latin1").replaceAll("\r\n", "\n"))]);
  return digestOf(canonicalJson(Object.fromEntries(digests)));
}

/** Writes files as a new chart folder. */
export function writeChart(files: Iterable<readonly [string, Buffer | string]>, scratch: string): string {
  const folder = fs.mkdtempSync(path.join(scratch, "chart-"));
  for (const [name, content] of files) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content);
  }
  return folder;
}
