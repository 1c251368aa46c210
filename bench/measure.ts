import * as fs from "node:fs";
import { UserError } from "../core";
import type { Project } from "../sandbox/project";

export interface Command {
  readonly project: Project;
  readonly line: readonly [string, ...string[]];
}

export interface Sample {
  readonly seconds: number;
  /** The largest peak resident size of any one process, in MB. Zero where there is no /proc. */
  readonly megabytes: number;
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

const peakOf = (pid: string): number =>
  Math.max(Number(/VmHWM:\s*(\d+)/.exec(read(`/proc/${pid}/status`))?.[1] ?? 0) / 1024, ...childrenOf(pid).map(peakOf));

/** Runs a command once against the cluster that `kubeconfig` leads to. */
export async function measure({ project, line: [program, ...args] }: Command, kubeconfig: string): Promise<Sample> {
  const others = new Set(childrenOf("self"));
  let megabytes = 0;
  const watcher = setInterval(
    () =>
      (megabytes = Math.max(
        megabytes,
        ...childrenOf("self")
          .filter((pid) => !others.has(pid))
          .map(peakOf),
      )),
    100,
  );
  const start = performance.now();
  const { code, output } = await project
    .attempt(program, args, { KUBECONFIG: kubeconfig, KUBE_CONFIG_PATH: kubeconfig })
    .finally(() => clearInterval(watcher));
  if (code !== 0) throw new UserError(`${program} ${args.join(" ")} ended with ${code}:\n${output.slice(-3000)}`);
  return { seconds: (performance.now() - start) / 1000, megabytes };
}

export function summarize(samples: readonly Sample[]): Sample {
  const sorted = samples.map(({ seconds }) => seconds).sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return {
    seconds: (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2,
    megabytes: Math.max(...samples.map(({ megabytes }) => megabytes)),
  };
}
