// What `preview` and `drift` share: making a report even of a failure, and showing it.
import * as fs from "node:fs";
import { describeError, UserError } from "../core/model";
import {
  conceal,
  printable,
  renderMarkdown,
  renderText,
  suggestedConfig,
  usesColour,
  withoutRestartedReaders,
} from "../core/report";
import { maskPlan } from "../core/secrets";
import type { Report } from "../core/report";
import { originOf } from "./comment/ci";
import type { Job } from "./comment/ci";
import { secrets } from "./secrets";
import { Stack } from "./stack";
import type { StackOptions } from "./stack";
import { VERSION } from "./version";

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
    kubesteadyVersion: VERSION,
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
    report = { ...report, objects: withoutRestartedReaders(report.objects) };
  } catch (error) {
    report = { ...report, error: describeError(error) };
  }
  const { objects, resources, project, stack, ...rest } = report;
  return { ...report, ...secrets.maskData(rest), objects: objects.map((plan) => maskPlan(secrets, plan)) };
}

/** The report as whoever can read the job's log and artifacts may see it. */
const forReadersOf = (job: Job, report: Report): Report =>
  job.publicLog ? { ...report, objects: report.objects.map(conceal) } : report;

const toJson = (value: object) => `${JSON.stringify(value, null, 2)}\n`;

export function present(report: Report, { format, showIgnored, full, suggest }: ViewOptions, job: Job): void {
  const origin = originOf(job);
  const suggestions = report.objects.flatMap(({ changes, kept }) =>
    [...changes, ...kept].flatMap(({ suggestion }) => suggestion ?? []),
  );
  const config = suggest && suggestions.length > 0 ? suggestedConfig(suggestions) : undefined;
  const views = {
    text: () =>
      renderText(forReadersOf(job, report), { colour: usesColour(process.stdout), showIgnored, full }) +
      (config ? `\n# Add to Pulumi.${report.stack}.yaml to ignore what others wrote:\n${config}` : ""),
    markdown: () => renderMarkdown(report, origin, { config, full, limit: full ? Number.MAX_SAFE_INTEGER : undefined }),
    json: () => toJson({ ...forReadersOf(job, report), suggestedConfig: config }),
  };
  process.stdout.write(views[format]());
  if (origin.notPreviewed) {
    console.error(
      `warning: this is the plan of commit ${origin.commit}, and the pull request is at ${origin.notPreviewed}.`,
    );
  }
  if (report.error !== undefined) console.error(`error: ${report.error.split("\n").map(printable).join("\n")}`);
}

export function writeJsonFile(file: string, report: Report, job: Job): void {
  try {
    fs.writeFileSync(file, toJson(forReadersOf(job, report)));
  } catch (error) {
    throw new UserError(`The plan was not saved: ${(error as Error).message}. Check --json-file.`);
  }
}

export function writeJobSummary(report: Report, job: Job): void {
  const file = process.env.GITHUB_STEP_SUMMARY;
  try {
    if (file) fs.appendFileSync(file, `${renderMarkdown(report, originOf(job), { limit: SUMMARY_LIMIT })}\n`);
  } catch (error) {
    console.error(`warning: the job summary was not written: ${(error as Error).message}`);
  }
}
