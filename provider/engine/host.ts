// What a run needs from its surroundings, and how a provider under Pulumi gets it.
import { execFile } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { promisify } from "node:util";
import { isNoteworthy } from "../../core/model";
import type { ClusterId, ObjectPlan, Ref, Settings } from "../../core/model";
import { parseStackConfig } from "../../core/rules";
import type { Effective } from "../../core/rules";
import { currentCommand } from "./command-line";
import type { Command } from "./command-line";
import { cancellation } from "./lifetime";
import type { EngineLog } from "./log";
import { PlanPrinter } from "../plan-printer";
import { ShownPlans } from "../shown-plans";
import type { Deployment } from "../stored/deployment";

/** What one resource has to show. It holds no secret. */
export interface PlanEntry {
  /** Absent for a resource that is being deleted. */
  readonly urn?: string;
  readonly plans: ObjectPlan[];
  /** Absent while the kubeconfig is unknown. */
  readonly cluster?: ClusterId;
  /** All the objects that the resource declares, and its rules. Absent where the entry is about removals. */
  readonly declared?: { readonly owner: string; readonly refs: Ref[]; readonly rules: Effective["rules"] };
}

/** Each answer is undefined if it cannot be had. */
export interface Host {
  readonly command?: Command;
  /** Aborted when the user cancels the run. */
  readonly signal: AbortSignal;
  report(entry: PlanEntry, preview: boolean): void;
  /** Shows progress and warnings. */
  say(line: string): void;
  exportStack(stackName: string, decrypted: boolean): Promise<Deployment | undefined>;
  /** The settings in the stack's config as it is now. */
  stackSettings(stackName: string): Promise<Settings | undefined>;
  /** Where the stack's state is kept. */
  backendUrl(): Promise<string | undefined>;
}

/** Names the file to which the provider appends each `PlanEntry`, in place of printing them. `kubesteady preview` sets it. */
export const PLAN_FILE_VARIABLE = "KUBESTEADY_PLAN_FILE";

/** The output of `pulumi config --json`. */
export type StackConfig = Record<string, { value?: string; secret: boolean }>;

export function settingsIn(config: StackConfig): Settings {
  const entries = Object.entries(config);
  return parseStackConfig(
    Object.fromEntries(entries.map(([key, { value }]) => [key, value])),
    entries.filter(([, { secret }]) => secret).map(([key]) => key),
  );
}

async function pulumiJson<T>(...args: string[]): Promise<T | undefined> {
  try {
    const options = { maxBuffer: 2 ** 29, timeout: 120_000 };
    return JSON.parse((await promisify(execFile)("pulumi", [...args, "--non-interactive"], options)).stdout) as T;
  } catch {
    return undefined;
  }
}

/** `stackName` may come from the state, which keeps the old name after `pulumi stack rename`. */
async function askAboutStack<T>(command: Command | undefined, stackName: string, args: string[]) {
  const ask = (name: string) => pulumiJson<T>(...args, `--stack=${name}`);
  if (command?.stack) return ask(command.stack);
  // Older file backends know stacks by their last name only.
  const byName = (await ask(stackName)) ?? (await ask(stackName.split("/").at(-1)!));
  // A command without `--stack` runs on the selected stack.
  return byName ?? (command && pulumiJson<T>(...args));
}

async function backendUrl(): Promise<string | undefined> {
  const url = (await pulumiJson<{ url?: string }>("whoami", "--json"))?.url?.replace(/\/*(\?.*)?$/, "");
  // The same relative path is another backend in another folder.
  const folder = /^file:\/\/([^~].*)/.exec(url ?? "")?.[1];
  return folder ? `file://${path.resolve(folder)}` : url;
}

export function pulumiHost(log: EngineLog): Host {
  const command = currentCommand();
  const printer = new PlanPrinter(log, new ShownPlans(command));
  return {
    command,
    signal: cancellation(),
    say: (line) => log.write(line),
    report({ plans, ...rest }, preview) {
      const file = process.env[PLAN_FILE_VARIABLE];
      if (file) {
        const entry: PlanEntry = { plans: plans.filter((plan) => isNoteworthy(plan) || plan.kept.length > 0), ...rest };
        fs.appendFileSync(file, `${JSON.stringify(entry)}\n`);
        return;
      }
      printer.print({ plans, ...rest }, preview);
    },
    exportStack: (stackName, decrypted) =>
      askAboutStack<Deployment>(command, stackName, ["stack", "export", ...(decrypted ? ["--show-secrets"] : [])]),
    // A provider's `configure` would not do: in a refresh or a destroy, it gets the config of the last up.
    async stackSettings(stackName) {
      const file = command?.configFile ? [`--config-file=${command.configFile}`] : [];
      const ask = (...more: string[]) =>
        askAboutStack<StackConfig>(command, stackName, ["config", "--json", ...file, ...more]);
      // The passphrase may have been typed at a prompt. Rules can be read without it.
      const config = (await ask("--show-secrets")) ?? (await ask());
      return config && settingsIn(config);
    },
    backendUrl,
  };
}
