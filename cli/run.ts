import type { Command } from "../provider/engine/command-line";
import { settingsIn } from "../provider/engine/host";
import { Run } from "../provider/run";
import type { Stack } from "./stack";

/** A run that only plans, as `command` would. It moves to the program's folder, where relative paths in settings start. */
export function planningRun(stack: Stack, command?: Command): Run {
  process.chdir(stack.programFolder);
  const run = new Run({
    command,
    signal: new AbortController().signal,
    report: () => undefined,
    say: console.error,
    exportStack: (_name, decrypted) => stack.state(...(decrypted ? ["--show-secrets"] : [])),
    stackSettings: () => stack.config().then(settingsIn),
    backendUrl: () => Promise.resolve(undefined),
  });
  run.preview = true;
  return run;
}
