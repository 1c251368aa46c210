// Finds the `pulumi` process among this one's ancestors.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { unknown } from "../../core/model";
import type { Known } from "../../core/model";
import { parseCommand, parseUnquotedCommand } from "./command-line";
import type { Command } from "./command-line";

/** Where the command line cannot be seen or is misread, the user can repeat it here. */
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
  readonly executable?: string;
  /** One text where the system has joined them, and their quotes are lost. */
  readonly args: string[] | string;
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
  const [executable, ...args] = read("cmdline").split("\0").slice(0, -1);
  yield { pid, executable, args, shellFolder };
  yield* fromProc(Number(/^PPid:\s*(\d+)/m.exec(read("status"))?.[1]));
}

function* fromPs(pid: number): Generator<Ancestor> {
  const [, parent, line = ""] = /(\d+)\s+(.*)/s.exec(output("ps", "-ww", "-o", "ppid=,args=", "-p", `${pid}`)) ?? [];
  // The path of the program may have spaces too.
  const longest = /^.*?\/pulumi(?=\s)/.exec(line)?.[0];
  const executable = longest && fs.existsSync(longest) ? longest : (line.split(/\s/)[0] ?? "");
  yield { pid, executable, args: line.slice(executable.length).trim() };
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
  return lines.map((text) => {
    const [id, line] = JSON.parse(text) as [number, string];
    const [executable, ...args] = splitCommandLine(line);
    return { pid: id, executable, args };
  });
}

function findPulumi(): Ancestor | undefined {
  const ancestors = process.platform === "linux" ? fromProc : process.platform === "win32" ? fromPowerShell : fromPs;
  try {
    let level = 0;
    for (const ancestor of ancestors(process.ppid)) {
      if (/(^|[\\/])pulumi(\.exe)?$/i.test(ancestor.executable ?? "")) return ancestor;
      if (++level === MAX_ANCESTORS) break;
    }
  } catch {
    // Other processes are hidden, or there is no `ps`.
  }
  return undefined;
}

function commandOf(args: Ancestor["args"] | undefined): Known<Command> {
  if (args === undefined) return unknown("Pulumi's command line cannot be seen");
  return typeof args === "string" ? parseUnquotedCommand(args, process.env) : parseCommand(args, process.env);
}

export function findEngineProcess(): EngineProcess {
  const { args, ...where } = findPulumi() ?? {};
  const stated = process.env[COMMAND_VARIABLE]?.trim().replace(/^pulumi\s+/, "");
  const command = commandOf(stated ? splitCommandLine(stated.replace(/'([^'"]*)'/g, '"$1"')) : args);
  if (command.known) return { ...where, command };
  const because = stated
    ? `${COMMAND_VARIABLE} does not name up, preview, refresh or destroy`
    : `${command.because} (repeat it in ${COMMAND_VARIABLE}, as in ${COMMAND_VARIABLE}=destroy)`;
  return { ...where, command: unknown(because) };
}
