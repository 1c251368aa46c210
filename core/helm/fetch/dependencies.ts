// A chart from git has no dependencies in charts/. `helm dependency build` would write into the user's folder, download
// them all each time, and refuse a repository that was never added. So each is fetched like any other chart.
import * as fs from "node:fs";
import * as path from "node:path";
import { settleAll, UserError } from "../../model/errors";
import { field, objectsIn } from "../../model/json";
import type { Login } from "../render/args";
import { metadataOf, readFolder, readYaml, subchartNames, under } from "../render/chart";
import type { ChartFiles } from "../render/chart";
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

const outdatedLock = (folder: string, name: string) =>
  new UserError(
    `The lock file of the chart ${folder} does not fit what Chart.yaml says of ${name}. Run \`helm dependency update\`.`,
  );

/** What charts/ lacks, at the versions of the lock file if there is one. */
function missingFrom(folder: string, files: ChartFiles, subcharts: ReadonlySet<string>): Dependency[] {
  const locked = dependenciesIn(files, "Chart.lock", "requirements.lock");
  const missing = dependenciesIn(files, "Chart.yaml", "requirements.yaml")
    .filter(({ name, repository }) => repository && !subcharts.has(name))
    .flatMap((declared) => {
      if (locked.length === 0) return [declared];
      // The lock file has an alias's URL.
      const isSamePlace = ({ repository }: Dependency) =>
        !isUrl(declared.repository) || withoutEndSlash(repository) === withoutEndSlash(declared.repository);
      const entries = locked.filter((entry) => entry.name === declared.name && isSamePlace(entry));
      if (entries.length === 0) throw outdatedLock(folder, declared.name);
      return entries;
    });
  return [...new Map(missing.map((one) => [`${one.name} ${one.version}`, one])).values()];
}

const isOnDisk = ({ repository }: Dependency) => repository.startsWith("file://");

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
  const missing = missingFrom(folder, files, subchartNames(files));
  assertLoginHasOneUse(folder, missing, fetching.login);
  const fetchOnDisk = async ({ name, repository }: Dependency) => {
    const location = path.resolve(folder, repository.slice("file://".length));
    if (parents.includes(location)) throw new UserError(`The chart ${location} depends on itself. Check Chart.yaml.`);
    const own = readFolder(location);
    const inner = await fetchDependencies(location, own, fetching, [...parents, location]);
    return under(`charts/${name}-${metadataOf(own).version}`, new Map([...own, ...inner]));
  };
  const fetched = missing.map((one) => (isOnDisk(one) ? fetchOnDisk(one) : fetchRemote(folder, one, fetching)));
  return new Map((await settleAll(fetched)).flatMap((some) => [...some]));
}

/** Helm would silently render a dependency without its condition and alias if Chart.yaml asks for another version. */
export async function assertVersionsFit(folder: string, copy: string): Promise<void> {
  const name = /^(\S+).*\twrong version\s*$/m.exec(await runHelm(["dependency", "list", "--", copy]))?.[1];
  if (name) throw outdatedLock(folder, name);
}
