// A chart from git has no dependencies in charts/. `helm dependency build` would write into the user's folder, download
// them all each time, and refuse a repository that was never added. So each is fetched like any other chart.
import * as fs from "node:fs";
import * as path from "node:path";
import { settleAll, UserError } from "../../model/errors";
import { field, objectsIn } from "../../model/json";
import type { Login } from "../render/args";
import { digestChart, isTemplate, metadataOf, readFolder, readYaml, subchartsOf, under } from "../render/chart";
import type { ChartFiles, Subchart } from "../render/chart";
import { runHelm } from "../render/helm";
import { addressOf, isUrl, withoutEndSlash } from "./address";
import { download } from "./download";

export interface Fetching {
  readonly login: Login;
  readonly scratch: string;
  readonly warn?: (message: string) => void;
}

interface Dependency {
  readonly name: string;
  readonly version: string;
  readonly repository: string;
}

/** Charts of `apiVersion: v1` have the second of each pair of files. */
function dependenciesIn(files: ChartFiles, ...names: string[]): Dependency[] {
  return names
    .flatMap((name) => objectsIn(field(readYaml(files, name), "dependencies")))
    .map((entry) => ({
      name: `${entry.name}`,
      version: `${entry.version ?? ""}`,
      repository: `${entry.repository ?? ""}`,
    }));
}

/** One with no repository is kept in charts/ by hand, and is the same in every checkout. */
const declaredIn = (files: ChartFiles) =>
  dependenciesIn(files, "Chart.yaml", "requirements.yaml").filter(({ repository }) => repository);
const lockedIn = (files: ChartFiles) => dependenciesIn(files, "Chart.lock", "requirements.lock");

const isOnDisk = ({ repository }: Dependency) => repository.startsWith("file://");
const locationOf = (folder: string, { repository }: Dependency) =>
  path.resolve(folder, repository.slice("file://".length));

/** A lock file may spell `v1.2.0` as `1.2.0`, and leave out the build. */
const plainVersion = (version: string) => version.replace(/^v|[+_].*/g, "");
const isVersionOf = (subchart: Subchart, { name, version }: Dependency) =>
  subchart.name === name && plainVersion(subchart.version) === plainVersion(version);

const outdatedLock = (folder: string, name: string) =>
  new UserError(
    `The lock file of the chart ${folder}, or its charts/ folder, does not fit what Chart.yaml says of ${name}. Run \`helm dependency update\`.`,
  );

const outdatedCopy = (folder: string, problem: string) =>
  new UserError(
    `The chart ${folder} has ${problem}. Run \`helm dependency build\`, or delete that copy to have it fetched.`,
  );

/** Packaging a chart rewrites its Chart.yaml, and leaves out hidden templates. */
const digestTemplates = (files: ChartFiles) =>
  digestChart({ files: new Map([...files].filter(([name]) => isTemplate(name) && !/^charts\/|\/\./.test(name))) });

/** Helm renders whatever charts/ holds. That folder is seldom committed, so it may be left from another commit. */
function assertCopyIsCurrent(folder: string, files: ChartFiles, copy: Subchart): void {
  const { name, version } = copy;
  const declared = declaredIn(files).filter((dependency) => dependency.name === name);
  if (declared.length === 0) return;
  const locked = lockedIn(files).filter((dependency) => dependency.name === name);
  if (locked.length > 0 && !locked.some((dependency) => isVersionOf(copy, dependency))) {
    const wanted = locked.map((dependency) => dependency.version).join(" and ");
    throw outdatedCopy(folder, `version ${version} of ${name} in charts/, and its lock file names ${wanted}`);
  }
  const originals = declared.filter(isOnDisk).map((dependency) => locationOf(folder, dependency));
  const differs = (location: string) =>
    fs.existsSync(path.join(location, "Chart.yaml")) &&
    digestTemplates(readFolder(location)) !== digestTemplates(copy.files);
  if (originals.length === declared.length && originals.every(differs))
    throw outdatedCopy(folder, `a copy of ${name} in charts/ that differs from ${originals.join(" and ")}`);
}

/** What charts/ lacks, at the versions of the lock file if there is one. */
function missingFrom(folder: string, files: ChartFiles, subcharts: readonly Subchart[]): Dependency[] {
  const locked = lockedIn(files);
  const missing = declaredIn(files).flatMap((declared) => {
    const hasCopy = subcharts.some(({ name }) => name === declared.name);
    // The lock file has an alias's URL.
    const isSamePlace = ({ repository }: Dependency) =>
      !isUrl(declared.repository) || withoutEndSlash(repository) === withoutEndSlash(declared.repository);
    const entries = locked.filter((entry) => entry.name === declared.name && isSamePlace(entry));
    if (entries.length > 0) return entries.filter((entry) => !subcharts.some((copy) => isVersionOf(copy, entry)));
    if (hasCopy) return [];
    if (locked.length > 0) throw outdatedLock(folder, declared.name);
    return [declared];
  });
  return [...new Map(missing.map((one) => [`${one.name} ${one.version}`, one])).values()];
}

/** A password that is meant for one server must not be sent to another. */
function assertLoginHasOneUse(folder: string, missing: readonly Dependency[], { password }: Login): void {
  const remote = missing.filter((dependency) => !isOnDisk(dependency));
  const hosts = new Set(remote.map(({ repository }) => URL.parse(repository)?.host ?? repository));
  if (!password || hosts.size < 2) return;
  throw new UserError(
    `The dependencies of the chart ${folder} are on several servers (${[...hosts].join(", ")}), and helm.password does not say which it is for. Log in with \`helm repo add\` or \`helm registry login\` instead.`,
  );
}

async function fetchRemote(folder: string, dependency: Dependency, fetching: Fetching): Promise<ChartFiles> {
  const { name, repository, version } = dependency;
  const address = await addressOf({ chart: name, repo: repository, version: version || undefined }, fetching.login);
  const found = await download(address, fetching.scratch);
  if (!found.pinned) {
    fetching.warn?.(
      `The chart ${folder} has no Chart.lock, so this run took version ${found.version} of its dependency ${name}. To pin it, run \`helm dependency update\` and commit that file.`,
    );
  }
  return new Map([[`charts/${name}-${found.version}.tgz`, fs.readFileSync(found.archive)]]);
}

/** The files that `helm dependency build` would add to a chart's folder. `parents` are the folders that led to it. */
export async function fetchDependencies(
  folder: string,
  files: ChartFiles,
  fetching: Fetching,
  parents: readonly string[] = [],
): Promise<ChartFiles> {
  const subcharts = subchartsOf(files);
  for (const copy of subcharts) assertCopyIsCurrent(folder, files, copy);
  const missing = missingFrom(folder, files, subcharts);
  assertLoginHasOneUse(folder, missing, fetching.login);
  const fetchOnDisk = async (dependency: Dependency) => {
    const location = locationOf(folder, dependency);
    if (parents.includes(location)) throw new UserError(`The chart ${location} depends on itself. Check Chart.yaml.`);
    const own = readFolder(location);
    const inner = await fetchDependencies(location, own, fetching, [...parents, location]);
    return under(`charts/${dependency.name}-${metadataOf(own).version}`, new Map([...own, ...inner]));
  };
  const fetched = missing.map((one) => (isOnDisk(one) ? fetchOnDisk(one) : fetchRemote(folder, one, fetching)));
  return new Map((await settleAll(fetched)).flatMap((some) => [...some]));
}

/** Helm would silently render a dependency without its condition and alias if Chart.yaml asks for another version. */
export async function assertVersionsFit(folder: string, files: ChartFiles, location: string): Promise<void> {
  const subcharts = subchartsOf(files);
  // Only Helm can say whether a version is in a range, and asking it takes time.
  const unsure = declaredIn(files).filter((declared) => !subcharts.some((copy) => isVersionOf(copy, declared)));
  if (unsure.length === 0) return;
  const listing = await runHelm(["dependency", "list", "--", location]);
  const wrong = [...listing.matchAll(/^(\S+).*\t(?:wrong version|too many matches)\s*$/gm)].map(([, name]) => name);
  const isOnlyOne = (name: string) => declaredIn(files).filter((declared) => declared.name === name).length === 1;
  const misfit = unsure.find(({ name }) => wrong.includes(name) && isOnlyOne(name));
  if (misfit) throw outdatedLock(folder, misfit.name);
}
