// The host of a provider that Pulumi has started.
import * as fs from "node:fs";
import { isNoteworthy } from "../../core/model";
import { PlanPrinter } from "../plans/printer";
import { ShownPlans } from "../plans/shown";
import { readDeclared } from "./declared";
import { findEngineProcess } from "./engine-process";
import { roomForFailedState } from "./error-size";
import { PLAN_FILE_VARIABLE } from "./host";
import type { Host, PlanEntry } from "./host";
import { lastCallRequester } from "./run-files";
import { cancellation, engineAddress } from "./lifetime";
import type { EngineLog } from "./log";
import { newerAccessReader } from "./newer-access";
import { previewNotes } from "./preview-notes";
import { PulumiCli } from "./pulumi-cli";

function appendTo(file: string, { plans, ...rest }: PlanEntry): void {
  const entry: PlanEntry = { plans: plans.filter((plan) => isNoteworthy(plan) || plan.kept.length > 0), ...rest };
  fs.appendFileSync(file, `${JSON.stringify(entry)}\n`);
}

export function pulumiHost(log: EngineLog): Host {
  const engine = findEngineProcess();
  const cli = new PulumiCli(engine);
  const printer = new PlanPrinter(log, new ShownPlans(previewNotes("shown", engine)));
  const planFile = process.env[PLAN_FILE_VARIABLE];
  return {
    command: engine.command,
    shellFolder: engine.shellFolder,
    signal: cancellation(),
    roomForFailedState: roomForFailedState(),
    say: (line) => log.write(line),
    report: (entry, preview) => (planFile ? appendTo(planFile, entry) : printer.print(entry, preview)),
    notes: (topic) => previewNotes(topic, engine),
    declared: () => readDeclared(engineAddress(), engine.command),
    wantLastCall: lastCallRequester(engineAddress()),
    newerAccess: newerAccessReader(engineAddress()),
    exportStack: (stack, decrypted) => cli.exportStack(stack, decrypted),
    exportRelatives: (stack) => cli.exportRelatives(stack),
    stackConfig: (stack, decrypted) => cli.stackConfig(stack, decrypted),
    backendUrl: () => cli.backendUrl(),
  };
}
