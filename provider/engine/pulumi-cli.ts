// Asks a second `pulumi` about the stack that the first is working on.
import { execFile } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { promisify } from "node:util";
import { known, unknown } from "../../core/model";
import type { Known } from "../../core/model";
import type { Deployment } from "../stored/deployment";
import type { Command } from "./command-line";
import type { EngineProcess } from "./engine-process";
import type { StackClue, StackConfig } from "./host";

function projectRootOf(folder: string): string | undefined {
  if (["yaml", "yml", "json"].some((type) => fs.existsSync(path.join(folder, `Pulumi.${type}`)))) return folder;
  return folder === path.dirname(folder) ? undefined : projectRootOf(path.dirname(folder));
}

/** Where the engine's relative paths start. `main` in Pulumi.yaml makes that another folder than the provider's. */
function startFolder({ command, shellFolder }: EngineProcess): string {
  const root = projectRootOf(process.cwd()) ?? process.cwd();
  const typedIn = shellFolder && path.resolve(shellFolder, (command.known && command.value.cwd) || ".");
  // A program that spawns Pulumi in another folder passes on its own PWD.
  return typedIn && fs.existsSync(typedIn) && projectRootOf(fs.realpathSync(typedIn)) === root ? typedIn : root;
}

interface FoundStack {
  readonly flags: string[];
  readonly exported: Deployment;
}

export class PulumiCli {
  private readonly command?: Command;
  private readonly folder: string;
  private readonly executable: string;
  private readonly found = new Map<StackClue, Promise<Known<FoundStack>>>();

  constructor(engine: EngineProcess) {
    this.command = engine.command.known ? engine.command.value : undefined;
    this.folder = startFolder(engine);
    // The Automation API may have installed its own, which is not on PATH.
    this.executable = engine.executable && path.isAbsolute(engine.executable) ? engine.executable : "pulumi";
  }

  async exportStack(clue: StackClue, decrypted: boolean): Promise<Known<Deployment>> {
    const stack = await this.find(clue);
    if (!stack.known) return stack;
    if (!decrypted) return known(stack.value.exported);
    return this.ask("stack export", "--show-secrets", ...stack.value.flags);
  }

  async exportRelatives(clue: StackClue): Promise<Known<Deployment[]>> {
    const stacks = await this.ask<{ name: string; resourceCount?: number }[]>("stack ls", "--all", "--json");
    if (!stacks.known) return stacks;
    const [, project, name] = clue.name.split("/");
    const exports: Deployment[] = [];
    for (const stack of stacks.value.filter(({ resourceCount }) => resourceCount !== 0)) {
      // Pulumi leaves out the project where it is the current one.
      const parts = stack.name.split("/");
      const [sameProject, sameName] = [parts.length < 3 || parts[1] === project, parts.at(-1) === name];
      if (sameProject === sameName) continue;
      const exported = await this.ask<Deployment>("stack export", `--stack=${stack.name}`);
      if (!exported.known) return exported;
      exports.push(exported.value);
    }
    return known(exports);
  }

  async stackConfig(clue: StackClue, decrypted: boolean): Promise<Known<StackConfig>> {
    if (this.command?.overridesEnvironment) return unknown("--override-env changes the stack's config");
    const configFile = this.command?.configFile;
    // Pulumi takes a missing file for an empty one.
    if (configFile && !fs.existsSync(path.resolve(this.folder, configFile)))
      return unknown(`the config file ${configFile} was not found (give its absolute path)`);
    const flags = [...(configFile ? [`--config-file=${configFile}`] : []), ...(decrypted ? ["--show-secrets"] : [])];
    const askAbout = (stack: string[]) => this.ask<StackConfig>("config", "--json", ...flags, ...stack);
    // It is nearly always the first, and asking at once saves the time of a call.
    const [first = []] = this.candidates(clue);
    const [config, stack] = await Promise.all([askAbout(first), this.find(clue)]);
    if (!stack.known) return this.command?.stack ? config : stack;
    return stack.value.flags.join() === first.join() ? config : askAbout(stack.value.flags);
  }

  async backendUrl(): Promise<Known<string>> {
    const answer = await this.ask<{ url?: string }>("whoami", "--json");
    const url = answer.known && answer.value.url?.replace(/\/*(\?.*)?$/, "");
    if (!url) return unknown("`pulumi whoami` failed");
    // The same relative path is another backend in another folder.
    const folder = /^file:\/\/([^~].*)/.exec(url)?.[1];
    return known(folder ? `file://${path.resolve(this.folder, folder)}` : url);
  }

  /** The flags that may select the stack, likeliest first. No flag means the selected stack. */
  private candidates({ name, storedBy }: StackClue): string[][] {
    // Older file backends know stacks by their last name only.
    const byName = [[`--stack=${name}`], [`--stack=${path.posix.basename(name)}`]];
    const given = this.command?.stack ? [[`--stack=${this.command.stack}`]] : [];
    if (!storedBy) return [...given, ...byName];
    return given.length > 0 ? [...given, ...byName] : [[], ...byName];
  }

  /** After `pulumi stack rename` or `pulumi state move`, only the state that holds the resource shows which stack it is. */
  private find(clue: StackClue): Promise<Known<FoundStack>> {
    const isIt = ({ deployment }: Deployment) =>
      !clue.storedBy || deployment?.resources?.some(({ id }) => id === clue.storedBy);
    const search = async (): Promise<Known<FoundStack>> => {
      for (const flags of this.candidates(clue)) {
        const exported = await this.ask<Deployment>("stack export", ...flags);
        if (exported.known && isIt(exported.value)) return known({ flags, exported: exported.value });
      }
      return unknown("`pulumi stack export` failed");
    };
    const stack = this.found.get(clue) ?? search();
    this.found.set(clue, stack);
    return stack;
  }

  private async ask<T>(command: string, ...flags: string[]): Promise<Known<T>> {
    // Those are the flags of the first `pulumi`.
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("PULUMI_OPTION_")));
    const options = { cwd: this.folder, env, maxBuffer: 2 ** 29, timeout: 120_000 };
    try {
      const args = [...command.split(" "), ...flags, "--non-interactive"];
      return known(JSON.parse((await promisify(execFile)(this.executable, args, options)).stdout) as T);
    } catch {
      return unknown(`\`pulumi ${command}\` failed`);
    }
  }
}
