import { describeRef } from "../model/object";
import { isNoteworthy } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import { detailLines, keptLine, printable } from "./lines";
import type { Line } from "./lines";
import { GATES, hasChanges, plural, verdict } from "./report";
import type { Report } from "./report";
import { conceal } from "./conceal";
import { Budget, code, fence, fold } from "./markup";
import { table } from "./table";

/** GitHub allows 65,536 characters. The rest is for the comment's marker. */
export const COMMENT_LIMIT = 65_000;
/** What is kept free for the heading, the footer and the note on what was cut. */
const RESERVE = 2500;

export interface Origin {
  readonly commit?: string;
  readonly runUrl?: string;
}

function details(report: Report, plans: ObjectPlan[], budget: Budget): string[] {
  const style = { stacked: true, drift: report.command === "drift" };
  const described = plans
    .map((plan) => ({ plan, lines: detailLines(plan, style) }))
    .filter(({ lines }) => lines.length > 0);
  // One huge diff must not crowd out the others.
  const room = Math.max(2000, (budget.left * 0.8) / described.length);
  const blocks = described.map(({ plan, lines }) => ({ plan, ...fence(lines, room) }));
  const taken = budget.take(
    blocks.map(({ plan, text }) => fold(code(describeRef(plan)), text)),
    budget.left,
    "diff",
  );
  const shortened = blocks.slice(0, taken.length).filter(({ cut }) => cut).length;
  if (shortened > 0) budget.cut.push(`the end of ${plural(shortened, "diff")}`);
  return taken;
}

function keptByRules(plans: ObjectPlan[], budget: Budget): string[] {
  const kept = plans
    .map((plan) => ({ plan, items: plan.kept.filter(({ reason }) => reason === "rule") }))
    .filter(({ items }) => items.length > 0);
  if (kept.length === 0) return [];
  const lines = kept.flatMap(({ plan, items }): Line[] => [
    { tone: "quiet", text: printable(`# ${describeRef(plan)}`) },
    ...items.map(keptLine),
  ]);
  const { text, cut } = fence(lines, budget.left - 1200);
  if (cut) budget.cut.push("part of what the rules kept");
  return budget.take(
    [fold(`Kept by rules: ${plural(lines.length - kept.length, "value")}`, text)],
    budget.left,
    "list",
  );
}

function footer({ commit, runUrl }: Origin): string[] {
  const parts = [
    commit && `commit ${code(commit.slice(0, 12))}`,
    runUrl && `[run](${runUrl.replace(/[()<>\s]/g, (char) => `%${char.charCodeAt(0).toString(16).padStart(2, "0")}`)})`,
  ].filter(Boolean);
  return parts.length > 0 ? [`<sub>kubesteady · ${parts.join(" · ")}</sub>`] : [];
}

function icon(report: Report): string {
  if (report.error !== undefined) return "❌";
  if (!hasChanges(report)) return "✅";
  return report.command === "drift" || GATES.delete(report) + GATES.replace(report) + GATES.rollout(report) > 0
    ? "⚠️"
    : "📝";
}

/** The report in at most `limit` bytes. The verdict always fits, and the table starts with what is gravest. */
export function renderMarkdown(
  report: Report,
  origin: Origin = {},
  limit = COMMENT_LIMIT,
  appendix: string[] = [],
): string {
  const budget = new Budget(limit - RESERVE);
  const plans = report.objects.map(conceal);
  const noteworthy = plans.filter(isNoteworthy);
  const lines = (texts: string[], marker: string) =>
    texts.map((text): Line => ({ tone: "warn", text: `${marker}${printable(text).slice(0, 2000)}` }));
  const body =
    report.error === undefined
      ? [...table(report, noteworthy, budget), ...details(report, noteworthy, budget), ...keptByRules(plans, budget)]
      : [fence(lines(report.error.split("\n"), "! "), budget.left / 2).text];
  const extra =
    appendix.length > 0 ? [fence(lines(appendix, ""), budget.left - 1200).text.replace("diff", "yaml")] : [];
  const cut =
    budget.cut.length > 0 ? [`✂️ Cut to fit: ${budget.cut.join(", ")}. The job's log has the whole plan.`] : [];
  const heading = `### ${icon(report)} ${code(`${report.project}/${report.stack}`)} ${verdict(report)}`;
  return `${[heading, ...body, ...extra, ...cut, ...footer(origin)].join("\n\n")}\n`;
}
