import { known, unknown } from "../core/model";
import type { Known } from "../core/model";
import type { Command } from "../provider/engine/command-line";
import { NO_NOTES } from "../provider/engine/host";
import type { DeclaredByResource } from "../provider/engine/host";
import { Run } from "../provider/run";
import type { Stack } from "./stack";

/** A run that only plans, as `command` would. It moves to the program's folder, where relative paths in settings start. */
export function planningRun(
  stack: Stack,
  command: Known<Command> = known({ name: "preview", partial: false }),
  declared: DeclaredByResource[] = [],
): Run {
  process.chdir(stack.programFolder);
  const configFile = command.known ? command.value.configFile : undefined;
  const run = new Run({
    command,
    signal: new AbortController().signal,
    roomForFailedState: Infinity,
    report: () => undefined,
    say: console.error,
    notes: () => NO_NOTES,
    declared: () => known(declared),
    newerAccess: () => undefined,
    exportStack: (_stack, decrypted) => stack.state(...(decrypted ? ["--show-secrets"] : [])).then(known),
    stackConfig: (_stack, decrypted) => stack.config(decrypted, configFile).then(known),
    backendUrl: () => Promise.resolve(unknown("a plan makes no owner label")),
  });
  run.progress.noteProgram(true);
  return run;
}
