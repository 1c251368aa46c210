// The files of a chart.
import * as fs from "node:fs";
import { createRequire } from "node:module";
import * as path from "node:path";
import { gunzipSync } from "node:zlib";
import { FAILSAFE_SCHEMA, load as parseYaml } from "js-yaml";
import { UserError } from "../../model/errors";
import { field } from "../../model/json";
import { statOf } from "../../sources/glob";
import { canonicalJson, digestOf } from "../../model/leaves";

/** By path in the chart. */
export type ChartFiles = ReadonlyMap<string, Buffer>;

export interface Chart {
  /** With archived subcharts unpacked. */
  readonly files: ChartFiles;
  /** A folder or an archive for Helm to render. */
  locate(): Promise<string>;
}

type File = [name: string, content: Buffer];

/** Helm's own limit. */
const MAX_UNPACKED = 100 * 2 ** 20;
const load = createRequire(__filename);

export function readArchive(archive: Buffer, name: string): ChartFiles {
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
  return new Map(files);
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

export function readFolder(folder: string): ChartFiles {
  const { globSync } = load("glob") as typeof import("glob");
  if (!fs.existsSync(path.join(folder, "Chart.yaml")))
    throw new UserError(`${folder} has no Chart.yaml. Give the chart's own folder.`);
  const ignore = ["**/.git/**", ...ignoredBy(path.join(folder, ".helmignore"))];
  const files = globSync("**", {
    cwd: fs.realpathSync(folder),
    dot: true,
    follow: true,
    nocase: false,
    posix: true,
    ignore,
  })
    .filter((name) => statOf(path.join(folder, name))?.isFile())
    .map((name): File => [name, fs.readFileSync(path.join(folder, name))]);
  return new Map(files);
}

export const under = (folder: string, files: ChartFiles): ChartFiles =>
  new Map([...files].map(([name, content]) => [`${folder}/${name}`, content]));

/** An archive's bytes change whenever it is packed again, and its files do not. */
export function unpackSubcharts(files: ChartFiles): ChartFiles {
  const unpack = ([name, content]: File): File[] =>
    /^(charts\/[^/]+\/)*charts\/[^/._][^/]*\.tgz$/.test(name)
      ? [...under(name.slice(0, -".tgz".length), unpackSubcharts(readArchive(content, name)))]
      : [[name, content]];
  return new Map([...files].flatMap(unpack));
}

/** Every value is a string, since 1.10 is a version. What our parser refuses is left for Helm to judge. */
export function readYaml(files: ChartFiles, name: string): unknown {
  try {
    return parseYaml(files.get(name)?.toString() ?? "", { schema: FAILSAFE_SCHEMA, json: true });
  } catch {
    return undefined;
  }
}

export function metadataOf(files: ChartFiles): { name: string; version: string } {
  const metadata = readYaml(files, "Chart.yaml");
  return { name: `${field(metadata, "name") ?? ""}`, version: `${field(metadata, "version") ?? ""}` };
}

export interface Subchart {
  readonly name: string;
  readonly version: string;
  readonly files: ChartFiles;
}

/** The charts in charts/, as folders or as archives. */
export function subchartsOf(files: ChartFiles): Subchart[] {
  const unpacked = [...unpackSubcharts(files)];
  const folders = unpacked.flatMap(([name]) => /^(charts\/[^/._][^/]*\/)Chart\.yaml$/.exec(name)?.[1] ?? []);
  return folders.map((folder) => {
    const inside = unpacked.filter(([name]) => name.startsWith(folder));
    const own = new Map(inside.map(([name, content]) => [name.slice(folder.length), content]));
    return { ...metadataOf(own), files: own };
  });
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
export function digestChart({ files }: Pick<Chart, "files">): string {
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
