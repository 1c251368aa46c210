// What the commands that only ask share: reading a stack, and printing an answer.
import type { RuleSources } from "../core/inspect";
import { dig } from "../core/model";
import { fence, renderLines, usesColour } from "../core/report";
import type { Line } from "../core/report";
import { statesIn } from "../provider/stored/inventory";
import { applyEnvironment } from "./environment";
import { planningRun } from "./run";
import { secrets } from "./secrets";
import type { Stack } from "./stack";
import { VERSION } from "./version";

export interface AnswerOptions {
  readonly format: "text" | "markdown" | "json";
  readonly full?: boolean;
}

/** What the stack last deployed, and a run that can compare it with the cluster. */
export async function openDeployed(stack: Stack) {
  const [{ deployment }] = await Promise.all([stack.state("--show-secrets"), applyEnvironment(stack)]);
  const resources = deployment?.resources?.filter((resource) => !resource.delete) ?? [];
  return { resources, states: statesIn({ deployment: { resources } }), run: planningRun(stack) };
}

const SETTINGS = ["rules", "ignoreAnnotations", "ignoreLabels"];

/** The stack's file, for each list of rules that stands in it. Others come from the project or an environment. */
export async function ruleFiles(stack: Stack): Promise<RuleSources["files"]> {
  const [file, name] = await Promise.all([stack.settingsFile(), stack.name()]);
  const inFile = SETTINGS.filter((setting) => dig(file, "config", `kubesteady:${setting}`) !== undefined);
  return Object.fromEntries(inFile.map((setting) => [setting, `Pulumi.${name}.yaml`]));
}

export function printAnswer(command: string, { format }: AnswerOptions, answer: object, lines: readonly Line[]): void {
  const json = () =>
    `${JSON.stringify({ version: 1, kubesteadyVersion: VERSION, command, ...secrets.maskData(answer) }, null, 2)}\n`;
  const views = {
    text: () => renderLines(secrets.maskData(lines), usesColour(process.stdout)),
    markdown: () => `${fence(secrets.maskData(lines)).text}\n`,
    json,
  };
  process.stdout.write(views[format]());
}
