import { describeRef } from "../../provider/model/object";
import { hasDrift, isNoteworthy } from "../../provider/model/plan";
import type { ObjectPlan } from "../../provider/model/plan";
import { detailLines, keptLine, printable } from "../../provider/view/lines";
import type { Line } from "../../provider/view/lines";
import { GATES, hasChanges, plural, verdict } from "../report";
import type { Report } from "../report";
import { conceal } from "./conceal";

/** GitHub allows 65,536 characters. The rest is for the comment's marker. */
export const COMMENT_LIMIT = 65_000;
/** What is kept free for the heading, the footer and the note on what was cut. */
const RESERVE = 2500;

export interface Origin {
  readonly commit?: string;
  readonly runUrl?: string;
}

const size = (text: string) => Buffer.byteLength(text);

/** Inline code that is safe in a table and in HTML. */
function code(text: string): string {
  const short = printable(text.length > 300 ? `${text.slice(0, 300)}…` : text);
  return `<code>${short.replace(/[^\p{L}\p{N} ./:=,-]/gu, (char) => `&#${char.codePointAt(0)};`)}</code>`;
}

/** A diff block of at most `room` bytes, which no content can close. */
function fence(lines: readonly Line[], room: number): { text: string; cut: boolean } {
  const shown: string[] = [];
  let used = 0;
  for (const { tone, text } of lines) {
    // Only a sign in the first column is coloured.
    const line = tone === "add" || tone === "remove" ? text.replace(/^( +)([+-])/, "$2$1") : text;
    if ((used += size(line) + 1) > room) break;
    shown.push(line);
  }
  const cut = shown.length < lines.length;
  if (cut) shown.push(`| ${plural(lines.length - shown.length, "more line")} cut`);
  const body = shown.join("\n");
  const ticks = "`".repeat((body.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3));
  return { text: `${ticks}diff\n${body}\n${ticks}`, cut };
}

const fold = (summary: string, body: string) => `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;

const ACTIONS: Record<string, string> = { delete: "🗑️ **delete**", replace: "♻️ **replace**" };

function row(plan: ObjectPlan, drift: boolean): string {
  const authors = [...plan.changes, ...plan.kept.filter(({ reason }) => reason === "undeclared")].flatMap(
    ({ manager }) => manager ?? [],
  );
  const undeclared = plan.kept.filter(({ reason }) => reason === "undeclared").length;
  const notes = [
    plan.changes.length > 0 && plural(plan.changes.length, "change"),
    plan.missing ? "missing from the cluster" : hasDrift(plan) && "drift",
    undeclared > 0 && `${undeclared} undeclared`,
    authors.length > 0 && `written by ${[...new Set(authors)].slice(0, 3).map(code).join(", ")}`,
    plan.held && "on hold",
    plan.notes && "warning",
    plan.unverified && "not checked by the server",
  ].filter(Boolean);
  const object = code(describeRef(plan));
  if (drift) return `| ${object} | ${notes.join(", ")} |`;
  const causes = plan.reloadedBy
    ? [`Reloader, for ${plan.reloadedBy.slice(0, 2).map(code).join(", ")}`]
    : plan.changes
        .filter(({ rollout }) => rollout)
        .map(({ path }) => code(path.replace(/^spec\.template\.(spec\.|metadata\.)?/, "")));
  const because =
    causes.length > 0
      ? `: ${causes.slice(0, 2).join(", ")}${causes.length > 2 ? ` and ${causes.length - 2} more` : ""}`
      : "";
  const pods = plan.rollout === false ? "" : `🔄 **${plan.rollout === true ? "roll" : "may roll"}**${because}`;
  return `| ${ACTIONS[plan.action] ?? plan.action} | ${object} | ${pods} | ${notes.join(", ")} |`;
}

/** Hands out the room of one comment, and remembers what did not fit. */
class Budget {
  readonly cut: string[] = [];

  constructor(public left: number) {}

  /** The parts that fit into `room`, in order. */
  take(parts: readonly string[], room: number, noun: string): string[] {
    let used = 0;
    const taken = parts.filter((part) => (used += size(part) + 2) <= room);
    this.left -= taken.reduce((total, part) => total + size(part) + 2, 0);
    if (taken.length < parts.length) this.cut.push(plural(parts.length - taken.length, noun));
    return taken;
  }
}

function table(report: Report, plans: ObjectPlan[], budget: Budget): string[] {
  const drift = report.command === "drift";
  const other = report.other.map(({ op, urn }) => ({
    action: op,
    text: `| ${ACTIONS[op] ?? op} | ${code(urn.split("::").slice(2).join("::").replace(/^.*\$/, ""))} | | another provider |`,
  }));
  const all = [...plans.map((plan) => ({ action: plan.action, text: row(plan, drift) })), ...other];
  const rows = [
    ...["delete", "replace"].flatMap((grave) => all.filter(({ action }) => action === grave)),
    ...all.filter(({ action }) => !(action in ACTIONS)),
  ];
  if (rows.length === 0) return [];
  const head = drift
    ? ["| Object | Findings |", "|---|---|"]
    : ["| Action | Object | Pods | Notes |", "|---|---|---|---|"];
  return [
    [
      ...head,
      ...budget.take(
        rows.map(({ text }) => text),
        budget.left * 0.7,
        "table row",
      ),
    ].join("\n"),
  ];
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
