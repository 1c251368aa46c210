import { known, unknown } from "../core/model";
import type { Known } from "../core/model";
import type { Command } from "../provider/engine/command-line";
import { NO_NOTES } from "../provider/engine/host";
import type { DeclaredByResource, Host } from "../provider/engine/host";
import { Run } from "../provider/run/run";
import type { Stack } from "./stack";

/** Stands for a Pulumi that runs `command`. It moves to the program's folder, where relative paths in settings start. */
export function planningHost(stack: Stack, command: Known<Command>, declared: DeclaredByResource[] = []): Host {
  process.chdir(stack.programFolder);
  const configFile = command.known ? command.value.configFile : undefined;
  return {
    command,
    signal: new AbortController().signal,
    roomForFailedState: Infinity,
    report: () => undefined,
    say: console.error,
    notes: () => NO_NOTES,
    declared: () => known(declared),
    wantLastCall: () => undefined,
    newerAccess: () => undefined,
    exportStack: (_stack, decrypted) => stack.state(...(decrypted ? ["--show-secrets"] : [])).then(known),
    exportRelatives: () => Promise.resolve(unknown("a plan takes no object over")),
    stackConfig: (_stack, decrypted) => stack.config(decrypted, configFile).then(known),
    backendUrl: () => Promise.resolve(unknown("a plan makes no owner label")),
  };
}

/** A run that only plans. */
export function planningRun(stack: Stack): Run {
  const run = new Run(planningHost(stack, known({ name: "preview", partial: false })));
  run.progress.noteProgram(true);
  return run;
}
