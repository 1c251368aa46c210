// What `preview` and `drift` share: making a report even of a failure, and showing it.
import * as fs from "node:fs";
import { describeError, printable, renderMarkdown, renderText, suggestedConfig, usesColour } from "../core";
import type { Origin, Report } from "../core";
import { Stack } from "./stack";
import type { StackOptions } from "./stack";

export interface ViewOptions {
  readonly format: "text" | "markdown" | "json";
  readonly showIgnored?: boolean;
  readonly full?: boolean;
  readonly suggest?: boolean;
}

/** GitHub takes a job summary of up to 1 MiB. */
const SUMMARY_LIMIT = 1_000_000;

export async function makeReport(
  command: Report["command"],
  options: StackOptions,
  work: (stack: Stack) => Promise<Partial<Report>>,
): Promise<Report> {
  let report: Report = {
    version: 1,
    command,
    project: "",
    stack: options.stack ?? "",
    objects: [],
    other: [],
    resources: [],
  };
  try {
    const stack = new Stack(options);
    const name = stack.name().catch(() => "");
    const result = await work(stack).catch((error: unknown) => ({ error: describeError(error) }));
    report = { ...report, project: stack.project, stack: await name, ...result };
  } catch (error) {
    report = { ...report, error: describeError(error) };
  }
  return report;
}

export function present(report: Report, { format, showIgnored, full, suggest }: ViewOptions, origin: Origin): void {
  const suggestions = report.objects.flatMap(({ changes, kept }) =>
    [...changes, ...kept].flatMap(({ suggestion }) => suggestion ?? []),
  );
  const config = suggest && suggestions.length > 0 ? suggestedConfig(suggestions) : undefined;
  const views = {
    text: () =>
      renderText(report, { colour: usesColour(process.stdout), showIgnored, full }) +
      (config ? `\n# Add to Pulumi.${report.stack}.yaml to ignore the undeclared values:\n${config}` : ""),
    markdown: () => renderMarkdown(report, origin, { config, full, limit: full ? Number.MAX_SAFE_INTEGER : undefined }),
    json: () => `${JSON.stringify({ ...report, suggestedConfig: config }, null, 2)}\n`,
  };
  process.stdout.write(views[format]());
  if (report.error !== undefined) console.error(`error: ${report.error.split("\n").map(printable).join("\n")}`);
}

export function writeJobSummary(report: Report, origin: Origin): void {
  const file = process.env.GITHUB_STEP_SUMMARY;
  try {
    if (file) fs.appendFileSync(file, `${renderMarkdown(report, origin, { limit: SUMMARY_LIMIT })}\n`);
  } catch (error) {
    console.error(`warning: the job summary was not written: ${(error as Error).message}`);
  }
}
