#!/usr/bin/env node
import * as path from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { describeError } from "../core/model";
import { GATES, hasChanges, RULE_GATES, STATUS_GATES } from "../core/report";
import type { Gate, Report, RuleGate, StatusGate } from "../core/report";
import { drift } from "./commands/drift";
import { explain } from "./commands/explain";
import type { ExplainOptions } from "./commands/explain";
import { handover } from "./commands/handover";
import type { HandoverOptions } from "./commands/handover";
import { history } from "./commands/history";
import { importLive } from "./commands/import";
import { preview } from "./commands/preview";
import { readCheckout } from "./comment/checkout";
import { addRenderCommand } from "./commands/render";
import { rules } from "./commands/rules";
import { status } from "./commands/status";
import { currentJob } from "./comment/ci";
import { publish } from "./comment/publish";
import type { CommentMode } from "./comment/publish";
import type { AnswerOptions } from "./inspection";
import { makeReport, present, writeJobSummary, writeJsonFile } from "./present";
import type { ViewOptions } from "./present";
import { maskStandardError } from "./secrets";
import { interruptPulumi, Stack } from "./stack";
import type { StackOptions } from "./stack";
import { VERSION } from "./version";

const EXIT = { error: 1, changes: 2, gate: 3 };

interface PreviewOptions extends StackOptions, ViewOptions {
  readonly destroy?: boolean;
  readonly detailedExitcode?: boolean;
  readonly failOn: Gate[];
  readonly comment?: CommentMode;
  readonly pr?: number;
  readonly jsonFile?: string;
}

/** `--fail-on a,b`, which may be repeated. */
function failOn(subject: string, choices: readonly string[]): Option {
  const parse = (text: string, earlier: string[]) => {
    const names = text.split(",").flatMap((name) => name.trim() || []);
    if (names.some((name) => !choices.includes(name)))
      throw new InvalidArgumentError(`Choose from ${choices.join(", ")}.`);
    return [...earlier, ...names];
  };
  const description = `exit 3 for any of these in ${subject}: ${choices.join(",")}`;
  return new Option("--fail-on <list>", description).argParser(parse).default([], "none");
}

function failFor(subject: string, tripped: readonly string[]): void {
  if (tripped.length === 0) return;
  console.error(`${subject} what --fail-on forbids: ${tripped.join(", ")}.`);
  process.exitCode = EXIT.gate;
}

/** Sets the exit code of a report. `changesFail` says whether any change makes it 2. */
function conclude(report: Report, gates: readonly Gate[], changesFail: boolean): void {
  const tripped = gates.filter((gate) => GATES[gate](report) > 0);
  if (report.error !== undefined) process.exitCode = EXIT.error;
  else if (tripped.length > 0) failFor(`The ${report.command === "drift" ? "report" : "plan"} has`, tripped);
  else if (changesFail && hasChanges(report)) process.exitCode = EXIT.changes;
}

function parseNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give the number of a pull request.");
  return Number(text);
}

const program = new Command("kubesteady")
  .description("Plans, drift reports and migration for kubesteady stacks")
  .version(VERSION);

const stackCommand = (name: string, description: string) =>
  program
    .command(name)
    .description(description)
    .option("-s, --stack <name>", "the stack (default: the selected one)")
    .option("-C, --cwd <folder>", "the Pulumi project's folder");
const formatOption = (flags: string) =>
  new Option(flags, "how to print the result").choices(["text", "markdown", "json"]).default("text");
const reportCommand = (name: string, description: string) =>
  stackCommand(name, description)
    .addOption(formatOption("--format <format>"))
    .option("--full", "print everything: no summaries, no shared changes, nothing cut")
    .option("--show-ignored", "also print what the rules hid, and which rule");

reportCommand("preview", "run `pulumi preview` and report what changes, and whether pods roll")
  .argument("[pulumi-args...]", "passed on to `pulumi preview`")
  .allowUnknownOption()
  .option("--destroy", "show the plan of `pulumi destroy`")
  .option("--detailed-exitcode", "exit 0 for no changes, 2 for changes, 1 for an error")
  .addOption(failOn("the plan", Object.keys(GATES)))
  .addOption(
    new Option("--comment [when]", "keep the plan in a pull request comment")
      .choices(["always", "changes"])
      .preset("always"),
  )
  .option("--json-file <file>", "also save the plan as JSON, for KUBESTEADY_APPROVED_PLAN")
  .option("--pr <number>", "the pull request (default: the job's)", parseNumber)
  .action(async (pulumiArgs: string[], options: PreviewOptions) => {
    const folder = process.cwd();
    // Outside CI the work tree may have changes, so its commit would be a false label.
    const checkout = currentJob(process.env).commit ? readCheckout(options.cwd ?? ".") : undefined;
    const job = currentJob(process.env, options.pr, checkout);
    const planned = await makeReport("preview", options, (stack) => preview(stack, pulumiArgs, options.destroy));
    const report: Report = options.destroy ? { ...planned, destroy: true } : planned;
    present(report, options, job);
    writeJobSummary(report, job);
    if (options.jsonFile) writeJsonFile(path.resolve(folder, options.jsonFile), report, job);
    if (options.comment) {
      // The plan is printed and the gate decides, whatever becomes of the comment.
      console.error(
        await publish(report, job, options.comment).catch(
          (error: unknown) => `warning: no comment was written: ${describeError(error)}`,
        ),
      );
    }
    conclude(report, options.failOn, options.detailedExitcode === true);
  });

reportCommand("drift", "compare what was last deployed with the cluster; exit 2 on drift")
  .option("--suggest", "print stack config that would ignore undeclared values, and what controllers rewrote")
  .addOption(failOn("the report", ["drift", "undeclared", "unverified"]))
  .action(async (options: StackOptions & ViewOptions & { failOn: Gate[] }) => {
    const job = currentJob(process.env);
    const report = await makeReport("drift", options, (stack) => drift(stack, options.showIgnored === true));
    present(report, options, job);
    writeJobSummary(report, job);
    conclude(report, options.failOn, options.failOn.length === 0);
  });

const questionCommand = (name: string, description: string) =>
  stackCommand(name, description).addOption(formatOption("-o, --format <format>"));

questionCommand("status", "list what the stack runs, and whether it is healthy")
  .option("--full", "list every object")
  .addOption(failOn("the stack", Object.keys(STATUS_GATES)))
  .action(async (options: StackOptions & AnswerOptions & { failOn: StatusGate[] }) => {
    const objects = await status(new Stack(options), options);
    const tripped = options.failOn.filter((gate) => objects.some(STATUS_GATES[gate]));
    failFor("The stack has", tripped);
  });

questionCommand("explain", "say what decides each key and differing field of an object, and who wrote it")
  .usage("<Kind/name> [key] [options]")
  .argument("<object...>", "an object, such as deploy/web, and perhaps an annotation, a label or a field's path")
  .option("-n, --namespace <name>", "the object's namespace (default: any)")
  .option("--manager <name>", "the field manager that would add or change the key")
  .action((words: string[], options: StackOptions & ExplainOptions) => explain(new Stack(options), words, options));

questionCommand("rules", "say what each of the stack's rules matches now")
  .option("--full", "list every match")
  .addOption(failOn("the rules", Object.keys(RULE_GATES)))
  .action(async (options: StackOptions & AnswerOptions & { failOn: RuleGate[] }) => {
    const found = await rules(new Stack(options), options);
    const tripped = options.failOn.filter((gate) => found.rules.some(RULE_GATES[gate]));
    failFor("The rules have", tripped);
  });

questionCommand("history", "say when pods rolled, what changed and why; needs no stack")
  .usage("[Kind/name] [options]")
  .argument(
    "[workload...]",
    "a Deployment, StatefulSet or DaemonSet, such as deploy/web (default: all in the namespace)",
  )
  .option("-n, --namespace <name>", "the namespace (default: the stack's, or the context's)")
  .addOption(new Option("--kubeconfig <file>", "as for kubectl").conflicts(["stack", "cwd"]))
  .addOption(new Option("--context <name>", "as for kubectl").conflicts(["stack", "cwd"]))
  .option("--full", "list every change")
  .action(history);

addRenderCommand(program);

program
  .command("import")
  .description("write manifests for what runs in a namespace, for a program to adopt; needs no stack")
  .argument("[objects...]", "only these, such as deploy/web, or a kind such as configmaps (default: all)")
  .option("-n, --namespace <name>", "the namespace (default: the context's)")
  .option("--out <folder>", "where to write the files", "k8s")
  .option("-l, --selector <labels>", "only objects with these labels, as for kubectl")
  .addOption(
    new Option("--release <name>", "a Helm release's args and values, in place of objects").conflicts("selector"),
  )
  .option("--show-secrets", "also write Secrets, with their data")
  .option("--kubeconfig <file>", "as for kubectl")
  .option("--context <name>", "as for kubectl")
  .addOption(formatOption("-o, --format <format>"))
  .option("--full", "name every object that was left out")
  .action(importLive);

stackCommand("handover", "take pulumi-kubernetes resources out of the state, leaving their objects to be adopted")
  .option("-t, --target <resource...>", "only these URNs or resource names")
  .option("-y, --yes", "do not ask")
  .action((options: StackOptions & HandoverOptions) => handover(new Stack(options), options));

// `kubesteady render | head` is no error.
process.stdout.on("error", (error: NodeJS.ErrnoException) =>
  process.exit(error.code === "EPIPE" ? undefined : EXIT.error),
);
// Runs the exit handlers. Pulumi gets the terminal's signal itself.
process.once("SIGINT", () => process.exit(130));
// A CI system that cancels a job may signal only this process.
process.once("SIGTERM", () => {
  interruptPulumi();
  process.exit(143);
});
maskStandardError();

program.parseAsync().catch((error: unknown) => {
  console.error(`error: ${describeError(error)}`);
  process.exitCode = EXIT.error;
});
