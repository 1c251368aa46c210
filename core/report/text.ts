import { styleText } from "node:util";
import { isNoteworthy } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import { indented, line, printable } from "./line";
import type { Line, Style } from "./line";
import { grantsAccess, linesOf, outline, Priority, shorten } from "./outline";
import type { Section } from "./outline";
import { policyLines } from "./policies";
import { otherSteps } from "./report";
import type { Report, ResourceStep } from "./report";
import { findings, verdict } from "./verdict";

const COLOURS = { add: "green", remove: "red", change: "yellow", warn: "magenta", quiet: "dim" } as const;

/** A plan that is longer than this is shortened. Workloads, RBAC and deletes never are. */
const READABLE_LINES = 300;
/** The priority and the number of lines that each round of shortening leaves to a section. */
const CUTS = [
  [Priority.low, 12],
  ...[200, 100, 40, 20, 10, 5, 3].map((most) => [Priority.normal, most] as const),
] as const;
/** In Pulumi's diagnostics, plain creates beyond this many are counted and not listed. */
const MOST_CREATES = 20;

const SEE_FULL = line("quiet", "* Some diffs are shortened. `kubesteady preview --full` prints everything.");

export function usesColour(stream: { isTTY?: boolean }, env = process.env): boolean {
  return stream.isTTY === true && !env.NO_COLOR && env.TERM !== "dumb";
}

const sectionLines = (section: Section) => [section.heading, ...indented(linesOf(section))];

function objectLines(plans: readonly ObjectPlan[], style: Style): Line[] {
  const arranged = outline(plans, style);
  let { sections } = arranged;
  for (const [priority, most] of style.full || style.drift ? [] : CUTS) {
    if (sections.flatMap(sectionLines).length <= READABLE_LINES) break;
    sections = shorten(sections, priority, most);
  }
  return [
    ...sections.flatMap(sectionLines),
    ...arranged.notices.map((notice) => line("warn", `! ${notice}`)),
    ...(sections.some(({ omitted }) => omitted) ? [SEE_FULL] : []),
  ];
}

function stepLine({ op, urn, opaque }: ResourceStep): Line {
  return line(/delete|replace/.test(op) ? "remove" : "change", `* ${op} ${urn}${opaque ? `  (${opaque})` : ""}`);
}

export function renderText(report: Report, { colour = false, showIgnored = false, full = false } = {}): string {
  const plans = report.objects.filter((plan) => showIgnored || isNoteworthy(plan));
  const lines = [
    ...objectLines(plans, { drift: report.command === "drift", showIgnored, full }),
    ...otherSteps(report).map(stepLine),
    ...policyLines(report),
  ];
  // The choice is made above, and newer versions of Node would make it again.
  const paint = (format: Parameters<typeof styleText>[0], text: string) =>
    colour ? (styleText as (...args: unknown[]) => string)(format, text, { validateStream: false }) : text;
  const body = lines.map(({ tone, text }) => `${paint(COLOURS[tone], text)}\n`).join("");
  const found = findings(report);
  const conclusion = paint("bold", printable(`${report.project}/${report.stack}: ${verdict(report)}`));
  return `${body}${body && "\n"}${found && `${found}\n`}${conclusion}\n`;
}

/** One resource's plans, for the provider to print in Pulumi's output. */
export function renderDiagnostics(plans: readonly ObjectPlan[]): string {
  const plainCreates = plans.filter(
    (plan) =>
      plan.action === "create" && !(plan.missing ?? plan.notes ?? plan.warnings ?? plan.hook) && !grantsAccess(plan),
  );
  const unlisted = new Set(plainCreates.slice(MOST_CREATES));
  const listed = plans.filter((plan) => !unlisted.has(plan));
  const lines = objectLines(listed, {}).map(({ text }) => text);
  if (unlisted.size > 0) lines.push(`+ create ${unlisted.size} more objects, which \`kubesteady preview\` lists`);
  return lines.join("\n");
}
