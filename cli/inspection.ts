// What `explain`, `rules` and `history` share: reading a stack, and printing an answer.
import { dig } from "../core/model";
import { renderLines, usesColour } from "../core/report";
import type { Line } from "../core/report";
import type { StackSources } from "../provider/inspect";
import { statesIn } from "../provider/inventory";
import { applyEnvironment } from "./environment";
import { planningRun } from "./run";
import type { Stack } from "./stack";
import { VERSION } from "./version";

export interface AnswerOptions {
  readonly format: "text" | "json";
  readonly full?: boolean;
}

/** What the stack last deployed, and a run that can compare it with the cluster. */
export async function openDeployed(stack: Stack) {
  const [{ deployment }] = await Promise.all([stack.state("--show-secrets"), applyEnvironment(stack)]);
  const resources = deployment?.resources?.filter((resource) => !resource.delete) ?? [];
  return { resources, states: statesIn({ deployment: { resources } }), run: planningRun(stack) };
}

const SETTINGS = ["rules", "ignoreAnnotations", "ignoreLabels"];

export async function stackSources(stack: Stack): Promise<StackSources> {
  const [config, file, name] = await Promise.all([stack.config(false), stack.settingsFile(), stack.name()]);
  const inFile = SETTINGS.filter((setting) => dig(file, "config", `kubesteady:${setting}`) !== undefined);
  return {
    files: Object.fromEntries(inFile.map((setting) => [setting, `Pulumi.${name}.yaml`])),
    secret: SETTINGS.filter((setting) => config[`kubesteady:${setting}`]?.secret),
  };
}

export function printAnswer(command: string, { format }: AnswerOptions, answer: object, lines: readonly Line[]): void {
  const json = () => `${JSON.stringify({ version: 1, kubesteadyVersion: VERSION, command, ...answer }, null, 2)}\n`;
  process.stdout.write(format === "json" ? json() : renderLines(lines, usesColour(process.stdout)));
}
