// Pulumi tells a provider neither which command is running nor whether it leaves resources out. An up that removes the
// last resource makes the same calls as a destroy. The command line of the engine's process says both.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";

export interface Command {
  readonly name: "up" | "preview" | "refresh" | "destroy";
  /** It acts on only some resources, as with `--target` or `--exclude`. */
  readonly partial: boolean;
  /** It is an up that shows a preview before it updates. */
  readonly previewsFirst?: boolean;
  readonly configFile?: string;
  /** As given to `--stack`. */
  readonly stack?: string;
  /** The engine's process. */
  readonly pid?: number;
  /** Where the user typed it, which `--cwd` makes another folder than the program's. */
  readonly shellFolder?: string;
}

const NAMES: Record<string, Command["name"]> = {
  up: "up",
  update: "up",
  watch: "up",
  preview: "preview",
  pre: "preview",
  refresh: "refresh",
  destroy: "destroy",
  down: "destroy",
  dn: "destroy",
};

/** `args` are those after `pulumi`. */
export function parseCommand(args: readonly string[]): Command | undefined {
  const name = args.find((arg) => Object.hasOwn(NAMES, arg));
  if (!name) return undefined;
  const words = args.flatMap((arg) => (arg.startsWith("--") ? arg.split(/=(.*)/s, 2) : arg));
  const valueOf = (...flags: string[]) => words.find((_, index) => flags.includes(words[index - 1] ?? ""));
  return {
    name: NAMES[name]!,
    partial: words.some((word) => /^(--target|--target-replace|--exclude|-[tx].*)$/.test(word)),
    previewsFirst:
      NAMES[name] === "up" && name !== "watch" && !words.some((word) => /^(--skip-preview|-[a-z]*f[a-z]*)$/.test(word)),
    configFile: valueOf("--config-file"),
    stack: valueOf("--stack", "-s"),
  };
}

function describeProcess(pid: number): { parent: number; argv: string[] } {
  if (process.platform === "linux") {
    const parent = /^PPid:\s*(\d+)/m.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))![1];
    return { parent: Number(parent), argv: fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0") };
  }
  const line = execFileSync("ps", ["-o", "ppid=,args=", "-p", `${pid}`], { encoding: "utf8", stdio: "pipe" });
  const [parent, ...argv] = line.trim().split(/\s+/);
  return { parent: Number(parent), argv };
}

function shellFolderOf(pid: number): string | undefined {
  if (process.platform !== "linux") return undefined;
  const variables = fs.readFileSync(`/proc/${pid}/environ`, "utf8").split("\0");
  return variables.find((variable) => variable.startsWith("PWD="))?.slice("PWD=".length);
}

/** A launcher script or two stand between the engine and a provider. */
const MAX_ANCESTORS = 4;

/** Undefined where other processes cannot be seen, as on Windows. */
export function currentCommand(): Command | undefined {
  try {
    for (let [pid, level] = [process.ppid, 0]; level < MAX_ANCESTORS; level++) {
      const { parent, argv } = describeProcess(pid);
      const command = path.basename(argv[0] ?? "") === "pulumi" ? parseCommand(argv.slice(1)) : undefined;
      if (command) return { ...command, pid, shellFolder: shellFolderOf(pid) };
      pid = parent;
    }
  } catch {
    // Callers go by Pulumi's calls alone then.
  }
  return undefined;
}
