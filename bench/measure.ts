import * as fs from "node:fs";
import { UserError } from "../core/model";
import type { Project } from "../sandbox/project";

export interface Command {
  readonly project: Project;
  readonly line: readonly [string, ...string[]];
}

export const preview = (project: Project, ...args: string[]): Command => ({
  project,
  line: ["pulumi", "preview", ...args],
});
export const unchanged = (project: Project) => preview(project, "--expect-no-changes");
export const up = (project: Project): Command => ({ project, line: ["pulumi", "up", "--yes"] });
export const destroy = (project: Project): Command => ({ project, line: ["pulumi", "destroy", "--yes"] });

export interface Sample {
  readonly seconds: number;
  /** The largest peak resident size of any one process, in MB. Zero where there is no /proc. */
  readonly megabytes: number;
  /** The largest sum of those peaks over the Node processes that ran at one time: the program and the provider. */
  readonly nodeMegabytes: number;
}

function read(file: string): string {
  try {
    return fs.readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

function childrenOf(pid: string): string[] {
  try {
    return fs
      .readdirSync(`/proc/${pid}/task`)
      .flatMap((task) => read(`/proc/${pid}/task/${task}/children`).split(" ").filter(Boolean));
  } catch {
    return [];
  }
}

const withDescendants = (pid: string): string[] => [pid, ...childrenOf(pid).flatMap(withDescendants)];
const peakOf = (pid: string) => Number(/VmHWM:\s*(\d+)/.exec(read(`/proc/${pid}/status`))?.[1] ?? 0) / 1024;
const isNode = (pid: string) => /^[^\0]*\bnode\0/.test(read(`/proc/${pid}/cmdline`));

/** Runs a command once against the cluster that `kubeconfig` leads to. */
export async function measure({ project, line: [program, ...args] }: Command, kubeconfig: string): Promise<Sample> {
  const others = new Set(childrenOf("self"));
  let [megabytes, nodeMegabytes] = [0, 0];
  const watcher = setInterval(() => {
    const pids = childrenOf("self")
      .filter((pid) => !others.has(pid))
      .flatMap(withDescendants);
    const ofNode = pids.filter(isNode).reduce((sum, pid) => sum + peakOf(pid), 0);
    megabytes = Math.max(megabytes, ...pids.map(peakOf));
    nodeMegabytes = Math.max(nodeMegabytes, ofNode);
  }, 100);
  const start = performance.now();
  const { code, output } = await project
    .attempt(program, args, { KUBECONFIG: kubeconfig, KUBE_CONFIG_PATH: kubeconfig })
    .finally(() => clearInterval(watcher));
  if (code !== 0) throw new UserError(`${program} ${args.join(" ")} ended with ${code}:\n${output.slice(-3000)}`);
  return { seconds: (performance.now() - start) / 1000, megabytes, nodeMegabytes };
}

export function median(figures: readonly number[]): number {
  const sorted = figures.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const central = sorted.slice(Math.floor(middle), Math.ceil(middle) + 1);
  return central.reduce((sum, figure) => sum + figure) / central.length;
}

export function summarize(samples: readonly Sample[]): Sample {
  return {
    seconds: median(samples.map(({ seconds }) => seconds)),
    megabytes: Math.max(...samples.map(({ megabytes }) => megabytes)),
    nodeMegabytes: Math.max(...samples.map(({ nodeMegabytes }) => nodeMegabytes)),
  };
}
