// Finds the `pulumi` process among this one's ancestors.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { unknown } from "../../core/model";
import type { Known } from "../../core/model";
import { parseCommand } from "./command-line";
import type { Command } from "./command-line";

/** Where the command line cannot be seen, the user can repeat it here. */
const COMMAND_VARIABLE = "KUBESTEADY_PULUMI_COMMAND";

export interface EngineProcess {
  readonly command: Known<Command>;
  readonly pid?: number;
  /** As it was typed or spawned. */
  readonly executable?: string;
  /** Where the user typed the command. A provider runs in the program's folder. */
  readonly shellFolder?: string;
}

interface Ancestor {
  readonly pid: number;
  readonly argv: string[];
  readonly shellFolder?: string;
}

/** A launcher script or two stand between the engine and a provider. */
const MAX_ANCESTORS = 4;

const output = (file: string, ...args: string[]) =>
  execFileSync(file, args, { encoding: "utf8", stdio: "pipe", windowsHide: true, timeout: 30_000 });

function* fromProc(pid: number): Generator<Ancestor> {
  const read = (name: string) => fs.readFileSync(`/proc/${pid}/${name}`, "utf8");
  const variables = read("environ").split("\0");
  const shellFolder = variables.find((variable) => variable.startsWith("PWD="))?.slice("PWD=".length);
  yield { pid, argv: read("cmdline").split("\0").slice(0, -1), shellFolder };
  yield* fromProc(Number(/^PPid:\s*(\d+)/m.exec(read("status"))?.[1]));
}

function* fromPs(pid: number): Generator<Ancestor> {
  const [parent, ...argv] = output("ps", "-ww", "-o", "ppid=,args=", "-p", `${pid}`).trim().split(/\s+/);
  yield { pid, argv };
  yield* fromPs(Number(parent));
}

/** Splits at spaces outside double quotes, as Windows does. */
export function splitCommandLine(line: string): string[] {
  const words = line.match(/(?:\\"|"(?:\\"|[^"])*"?|[^\s"])+/g) ?? [];
  return words.map((word) => word.replace(/\\?"/g, (quote) => (quote === '"' ? "" : '"')));
}

/** PowerShell is slow to start, so one call walks all the way up. */
function fromPowerShell(pid: number): Ancestor[] {
  const script =
    `[Console]::OutputEncoding = [Text.UTF8Encoding]::new(); $id = ${pid}; 1..${MAX_ANCESTORS} | ForEach-Object { ` +
    "$p = Get-CimInstance Win32_Process -Filter ('ProcessId=' + $id); " +
    "ConvertTo-Json -Compress @($id, [string]$p.CommandLine); $id = [int]$p.ParentProcessId }";
  const lines = output("powershell.exe", "-NoProfile", "-NonInteractive", "-Command", script).trim().split(/\r?\n/);
  return lines
    .map((line) => JSON.parse(line) as [number, string])
    .map(([id, line]) => ({ pid: id, argv: splitCommandLine(line) }));
}

function findPulumi(): Ancestor | undefined {
  const ancestors = process.platform === "linux" ? fromProc : process.platform === "win32" ? fromPowerShell : fromPs;
  try {
    let level = 0;
    for (const ancestor of ancestors(process.ppid)) {
      if (/(^|[\\/])pulumi(\.exe)?$/i.test(ancestor.argv[0] ?? "")) return ancestor;
      if (++level === MAX_ANCESTORS) break;
    }
  } catch {
    // Other processes are hidden, or there is no `ps`.
  }
  return undefined;
}

export function findEngineProcess(): EngineProcess {
  const { argv, ...found } = findPulumi() ?? {};
  const where = { ...found, executable: argv?.[0] };
  const seen = argv ? parseCommand(argv.slice(1), process.env) : unknown("Pulumi's command line cannot be seen");
  if (seen.known) return { ...where, command: seen };
  const stated = parseCommand(splitCommandLine(process.env[COMMAND_VARIABLE] ?? ""), process.env);
  const wayOut = `repeat it in ${COMMAND_VARIABLE}, as in ${COMMAND_VARIABLE}=destroy`;
  return { ...where, command: stated.known ? stated : unknown(`${seen.because} (${wayOut})`) };
}
