import { styleText } from "node:util";
import { isNoteworthy } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import { indented, line } from "./line";
import type { Line, Style } from "./line";
import { grantsAccess, linesOf, outline, Priority, shorten } from "./outline";
import type { Section } from "./outline";
import { policyLines } from "./policies";
import { otherSteps } from "./report";
import type { Report, ResourceStep } from "./report";
import { explainHint, findings, verdict } from "./verdict";
import { plural } from "./words";

const COLOURS = {
  add: "green",
  remove: "red",
  change: "yellow",
  warn: "magenta",
  quiet: "dim",
  plain: "bold",
} as const;

/** A plan that is longer than this is shortened. Workloads, RBAC and deletes never are. */
const READABLE_LINES = 290;
/** The rounds of shortening, in order: a priority, and how many lines each of its sections keeps. */
const CUTS = [
  [Priority.low, 12],
  [Priority.normal, 200],
  [Priority.normal, 60],
  [Priority.normal, 20],
] as const;
/** A diff this small is shown however long the plan is. */
const SMALL_DIFF = { lines: 5, characters: 600 };
/** In Pulumi's diagnostics, plain creates beyond this many are counted and not listed. */
const MAX_CREATES = 20;

const SEE_FULL = line("quiet", "* Some diffs are shortened. `kubesteady preview --full` prints everything.");

export function usesColour(stream: { isTTY?: boolean }, env = process.env): boolean {
  return stream.isTTY === true && !env.NO_COLOR && env.TERM !== "dumb";
}

function sectionLines(section: Section): Line[] {
  const { heading, remarks, content, omitted } = section;
  if (content.length > 0 || !omitted) return [heading, ...indented(linesOf(section))];
  return [{ ...heading, text: `${heading.text}  [${plural(omitted, "line")} not shown]` }, ...indented(remarks)];
}

const excessLines = (sections: readonly Section[]) => sections.flatMap(sectionLines).length - READABLE_LINES;
const characters = ({ content }: Section) => content.reduce((sum, { text }) => sum + text.length, 0);

/** Leaves only the heading and the remarks of the largest diffs, until the plan is readable. */
function hideLargest(sections: readonly Section[]): Section[] {
  const large = sections
    .filter(({ priority }) => priority === Priority.normal)
    .filter((section) => section.content.length > SMALL_DIFF.lines || characters(section) > SMALL_DIFF.characters)
    .sort((a, b) => characters(b) - characters(a));
  const hidden = new Map<Section, Section>();
  let excess = excessLines(sections);
  for (const section of large) {
    if (excess <= 0) break;
    hidden.set(section, { ...section, content: [], omitted: section.content.length + (section.omitted ?? 0) });
    excess -= linesOf(section).length - section.remarks.length;
  }
  return sections.map((section) => hidden.get(section) ?? section);
}

function readable(all: Section[]): Section[] {
  let sections = all;
  for (const [priority, most] of CUTS) {
    if (excessLines(sections) <= 0) return sections;
    sections = shorten(sections, priority, most);
  }
  return hideLargest(sections);
}

function objectLines(plans: readonly ObjectPlan[], style: Style): Line[] {
  const arranged = outline(plans, style);
  const sections = style.full || style.drift ? arranged.sections : readable(arranged.sections);
  return [
    ...sections.flatMap(sectionLines),
    ...arranged.notices.map((notice) => line("warn", `! ${notice}`)),
    ...(sections.some(({ omitted }) => omitted) ? [SEE_FULL] : []),
  ];
}

function stepLine({ op, urn, opaque }: ResourceStep): Line {
  return line(
    /delete|replace/.test(op) ? "remove" : "change",
    `* ${op === "same" ? "not checked:" : op} ${urn}${opaque ? `  (${opaque})` : ""}`,
  );
}

export function renderLines(lines: readonly Line[], colour = false): string {
  // The caller has made the choice, and newer versions of Node would make it again.
  const paint = ({ tone, text }: Line) =>
    (styleText as (...args: unknown[]) => string)(COLOURS[tone], text, { validateStream: false });
  return lines.map((one) => `${colour ? paint(one) : one.text}\n`).join("");
}

export function renderText(report: Report, { colour = false, showIgnored = false, full = false } = {}): string {
  const plans = report.objects.filter((plan) => showIgnored || isNoteworthy(plan));
  const lines = [
    ...objectLines(plans, { drift: report.command === "drift", showIgnored, full }),
    ...otherSteps(report).map(stepLine),
    ...policyLines(report),
    ...explainHint(report, (command) => `\`${command}\``).map((text) => line("quiet", `* ${text}`)),
  ];
  const body = renderLines(lines, colour);
  const found = findings(report);
  const conclusion = renderLines([line("plain", `${report.project}/${report.stack}: ${verdict(report)}`)], colour);
  return `${body}${body && "\n"}${found && `${found}\n`}${conclusion}`;
}

/** One resource's plans, for the provider to print in Pulumi's output. */
export function renderDiagnostics(plans: readonly ObjectPlan[]): string {
  const plainCreates = plans.filter(
    (plan) =>
      plan.action === "create" &&
      !(plan.missing ?? plan.predecessor ?? plan.notes ?? plan.warnings ?? plan.hook) &&
      !grantsAccess(plan),
  );
  const unlisted = new Set(plainCreates.slice(MAX_CREATES));
  const listed = plans.filter((plan) => !unlisted.has(plan));
  const lines = objectLines(listed, {}).map(({ text }) => text);
  if (unlisted.size > 0) lines.push(`+ create ${unlisted.size} more objects, which \`kubesteady preview\` lists`);
  return lines.join("\n");
}
