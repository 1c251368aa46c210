import { spawn } from "node:child_process";
import type { ChildProcess, ChildProcessWithoutNullStreams } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { decode } from "whatwg-encoding";
import { field, UserError } from "../core/model";
import type { Json } from "../core/model";
import { parseDocuments } from "../core/sources";
import type { StackConfig } from "../provider/engine/host";
import type { Deployment } from "../provider/stored/deployment";
import { learnDecrypted } from "./secrets";

export interface StackOptions {
  readonly stack?: string;
  readonly cwd?: string;
}

export interface Finished {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

interface RunOptions {
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string;
  /** An open file, which Pulumi gets as its descriptor 3. */
  readonly descriptor?: number;
}

const running = new Set<ChildProcess>();

/** As Ctrl-C would. */
export function interruptPulumi(): void {
  for (const child of running) child.kill("SIGINT");
}

function findFile(folder: string, stem: string): string | undefined {
  return ["yaml", "yml", "json"]
    .map((type) => path.join(folder, `${stem}.${type}`))
    .find((name) => fs.existsSync(name));
}

const readFile = (file: string) => parseDocuments(decode(fs.readFileSync(file), "UTF-8"), file)[0]?.value;

export function findProjectFile(folder: string): string | undefined {
  const parent = path.dirname(folder);
  return findFile(folder, "Pulumi") ?? (parent === folder ? undefined : findProjectFile(parent));
}

/** A Pulumi stack, through the user's `pulumi`. */
export class Stack {
  readonly project: string;
  readonly folder: string;
  /** Where the program runs, and so where relative paths in its settings start. */
  readonly programFolder: string;
  private readonly configFolder: string;
  private fullName?: Promise<string>;

  constructor(private readonly options: StackOptions) {
    const start = path.resolve(options.cwd ?? ".");
    if (!fs.existsSync(start)) throw new UserError(`The folder ${start} does not exist. Check --cwd.`);
    const file = findProjectFile(start);
    if (!file)
      throw new UserError(`There is no Pulumi.yaml in ${start} or above it. Give the project's folder with --cwd.`);
    const project = readFile(file);
    this.project = `${field(project, "name")}`;
    this.folder = path.dirname(file);
    this.configFolder = path.resolve(this.folder, `${field(project, "stackConfigDir") ?? "."}`);
    const main = path.resolve(this.folder, `${field(project, "main") ?? "."}`);
    this.programFolder = fs.statSync(main, { throwIfNoEntry: false })?.isDirectory() ? main : path.dirname(main);
  }

  /** Runs a command on this stack, whatever its exit code. */
  attempt(command: string[], rest: string[] = [], options: RunOptions = {}): Promise<Finished> {
    const stack = this.options.stack ? [`--stack=${this.options.stack}`] : [];
    return this.pulumi(command, [...stack, ...rest], options);
  }

  /** Runs any command in the project's folder, whatever its exit code. */
  pulumi(command: string[], rest: string[] = [], { env, input, descriptor }: RunOptions = {}): Promise<Finished> {
    const child = spawn("pulumi", [...command, "--non-interactive", "--color=never", ...rest], {
      cwd: this.folder,
      env: { ...process.env, ...env },
      stdio: ["pipe", "pipe", "pipe", descriptor ?? "ignore"],
    }) as ChildProcessWithoutNullStreams;
    running.add(child);
    child.on("exit", () => running.delete(child));
    child.stdin.on("error", () => undefined).end(input);
    const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
    child.stdout.on("data", (data: Buffer) => stdout.push(data));
    child.stderr.on("data", (data: Buffer) => stderr.push(data));
    return new Promise((resolve, reject) => {
      child.on("error", () =>
        reject(new UserError("pulumi is not on PATH. Install it: https://www.pulumi.com/docs/install/")),
      );
      child.on("close", (code) =>
        resolve({ code, stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() }),
      );
    });
  }

  async run(command: string[], input?: string): Promise<string> {
    const { code, stdout, stderr } = await this.attempt(command, [], { input });
    if (code !== 0)
      throw new UserError(
        `\`pulumi ${command.slice(0, 2).join(" ")}\` failed: ${stderr.trim().replace(/^error: /, "")}`,
      );
    return stdout;
  }

  /** Without organization and project, so that it is the same however the stack was named. */
  async name(): Promise<string> {
    return (await this.nameParts()).at(-1) ?? "";
  }

  /** Undefined for the login's default organization. */
  async organization(): Promise<string | undefined> {
    const parts = await this.nameParts();
    return parts.length > 1 ? parts[0] : undefined;
  }

  private async nameParts(): Promise<string[]> {
    const name = this.options.stack ?? (await (this.fullName ??= this.run(["stack", "--show-name"])));
    return name.trim().split("/");
  }

  /** What `Pulumi.<stack>.yaml` holds, if there is one. */
  async settingsFile(): Promise<Json | undefined> {
    const file = findFile(this.configFolder, `Pulumi.${await this.name()}`);
    return file && readFile(file);
  }

  async state(...flags: string[]): Promise<Deployment> {
    const deployment = JSON.parse(await this.run(["stack", "export", ...flags])) as Deployment;
    if (flags.includes("--show-secrets")) learnDecrypted(deployment);
    return deployment;
  }

  async config(decrypted = true, file?: string): Promise<StackConfig> {
    const flags = [...(decrypted ? ["--show-secrets"] : []), ...(file ? [`--config-file=${file}`] : [])];
    return JSON.parse(await this.run(["config", "--json", ...flags])) as StackConfig;
  }

  /** The value goes on standard input, since it may be secret. */
  async setConfig(key: string, value: string, secret = false): Promise<void> {
    await this.run(["config", "set", secret ? "--secret" : "--plaintext", key], value);
  }
}
