// Brings a chart onto this machine: once, however often it is rendered.
import * as fs from "node:fs";
import * as path from "node:path";
import { UserError } from "../../model/errors";
import { statOf } from "../../sources/glob";
import { readArchive, readFolder, unpackSubcharts, writeChart } from "../render/chart";
import type { Chart, ChartFiles } from "../render/chart";
import { addressOf } from "./address";
import type { RemoteChart } from "./address";
import { assertVersionsFit, fetchDependencies } from "./dependencies";
import type { Fetching } from "./dependencies";
import { download } from "./download";

const chartAt = (location: string, files: ChartFiles): Chart => ({
  files: unpackSubcharts(files),
  locate: () => Promise.resolve(location),
});

async function openRemote(chart: RemoteChart, { login, scratch, warn }: Fetching): Promise<Chart> {
  const address = await addressOf(chart, login);
  const { archive, files, name, version, pinned } = await download(address, scratch);
  const advice = address.kind === "archive" ? "give a URL with the version in it" : `set helm.version to "${version}"`;
  if (!pinned) warn?.(`The chart ${name} is not pinned, and this run took version ${version}. To pin it, ${advice}.`);
  return chartAt(archive, files);
}

async function openFolder(folder: string, fetching: Fetching): Promise<Chart> {
  const own = readFolder(folder);
  const fetched = await fetchDependencies(folder, own, fetching);
  const files = new Map([...own, ...fetched]);
  const locate = async () => {
    const location = fetched.size === 0 ? folder : writeChart(files, fetching.scratch);
    await assertVersionsFit(folder, files, location);
    return location;
  };
  return { files: unpackSubcharts(files), locate };
}

export async function openChart(args: RemoteChart, fetching: Fetching): Promise<Chart> {
  const { chart, repo } = args;
  const isLocal = !repo && (fs.existsSync(chart) || path.isAbsolute(chart) || chart.startsWith("."));
  if (!isLocal) return openRemote(args, fetching);
  const stats = statOf(chart);
  if (stats?.isDirectory()) return openFolder(chart, fetching);
  if (stats?.isFile()) return chartAt(chart, readArchive(fs.readFileSync(chart), chart));
  throw new UserError(`There is no chart folder or archive at ${chart} in ${process.cwd()}. Check helm.chart.`);
}
