import { isNoteworthy } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import { conceal } from "./conceal";
import { diffs, sizeOfDiffs } from "./diffs";
import { line } from "./line";
import type { Line } from "./line";
import { nameOf } from "./lines";
import { Budget, code, fence, fold, prose, size } from "./markup";
import { linesOf, outline } from "./outline";
import { takesPodsDown } from "./pods";
import { policyLines } from "./policies";
import { GATES, hasChanges } from "./report";
import type { Report } from "./report";
import { table } from "./table";
import { keptLine } from "./values";
import { explainHint, findings, isHeldBack, verdict } from "./verdict";
import { plural } from "./words";

/** GitHub allows 65,536 characters. The rest is for the comment's marker. */
const COMMENT_LIMIT = 65_000;
/** What is kept free for the table's head and the note on what was cut. */
const RESERVE = 600;
/** The share of the room that the table may take, however long the diffs are. */
const TABLE_SHARE = 0.4;
/** The markup around a block of lines. */
const BLOCK_OVERHEAD = 1200;
/** The room for values that rules kept, once something else was cut. */
const KEPT_BESIDE_CUTS = 5000;

export interface Origin {
  /** The commit that the report is about. */
  readonly commit?: string;
  /** The pull request's commit, where it is not what was previewed. */
  readonly notPreviewed?: string;
  readonly runUrl?: string;
}

export interface MarkdownOptions {
  /** In bytes. */
  readonly limit?: number;
  /** Summarise nothing. */
  readonly full?: boolean;
  /** Stack config to show at the end. */
  readonly config?: string;
}

const shortCommit = (commit: string) => code(commit.slice(0, 12));

function icon(report: Report): string {
  if (report.error !== undefined) return "❌";
  if (!hasChanges(report)) return report.command === "preview" && report.objects.some(isHeldBack) ? "⏸️" : "✅";
  const grave = GATES.delete(report) + GATES.replace(report) + GATES.rollout(report) > 0;
  const disrupts = report.objects.some((plan) => takesPodsDown(plan) || plan.abandoned);
  return report.command === "drift" || grave || disrupts ? "⚠️" : "📝";
}

function header(report: Report, { commit, notPreviewed }: Origin): string[] {
  const stack = code(`${report.project}/${report.stack}`);
  const mismatch =
    notPreviewed &&
    `> ⚠️ **This is not the plan of the pull request's commit.** The job previewed ${shortCommit(commit ?? "")}, ` +
      `and the pull request is at ${shortCommit(notPreviewed)}.`;
  const heading = `### ${icon(report)} ${stack} ${verdict(report, { name: code, words: prose })}`;
  return [heading, mismatch ?? "", findings(report)].filter(Boolean);
}

function footer({ commit, runUrl }: Origin): string[] {
  const parts = [
    commit && `commit ${shortCommit(commit)}`,
    runUrl && `[run](${runUrl.replace(/[()<>\s]/g, (char) => `%${char.charCodeAt(0).toString(16).padStart(2, "0")}`)})`,
  ].filter(Boolean);
  return parts.length > 0 ? [`<sub>kubesteady · ${parts.join(" · ")}</sub>`] : [];
}

/** A block of lines in at most `share` of the room that is left. `what` names it if it has to be cut. */
function block(lines: Line[], what: string, budget: Budget, share: number, wrap = (text: string) => text): string[] {
  if (lines.length === 0) return [];
  const room = budget.left * share - BLOCK_OVERHEAD;
  const { text, cut } = fence(lines, room);
  if (cut) budget.cut.push(room > 0 ? `part of ${what}` : what);
  return room > 0 ? budget.take([wrap(text)], budget.left, "list") : [];
}

function policies(report: Report, budget: Budget): string[] {
  const title = `**${plural(report.policyViolations?.length ?? 0, "policy violation")}**`;
  return block(policyLines(report), "the policy violations", budget, 0.25, (text) => `${title}\n\n${text}`);
}

function keptByRules(plans: readonly ObjectPlan[], budget: Budget): string[] {
  const kept = plans
    .map((plan) => ({ plan, items: plan.kept.filter(({ reason }) => reason === "rule") }))
    .filter(({ items }) => items.length > 0);
  const lines = kept.flatMap(({ plan, items }) => [
    line("quiet", `# ${nameOf(plan)}`),
    ...items.map((item) => keptLine(item)),
  ]);
  const title = `Kept by rules: ${plural(lines.length - kept.length, "value")}`;
  // What stays as it is must not dwarf changes that had to be cut.
  const share = budget.cut.length > 0 ? Math.min(1, KEPT_BESIDE_CUTS / budget.left) : 1;
  return block(lines, "what the rules kept", budget, share, (text) => fold(title, text));
}

function objects(report: Report, budget: Budget, full?: boolean): string[] {
  const plans = report.objects.map(conceal);
  const arranged = outline(plans.filter(isNoteworthy), { stacked: true, drift: report.command === "drift", full });
  const sections = arranged.sections.filter((section) => linesOf(section).length > 0);
  const notices = arranged.notices.map((notice) => line("warn", `! ${notice}`));
  const noticeBlock = block(notices, "the notices", budget, 0.25);

  const { head, rows } = table(report, arranged, full);
  const tableRoom = Math.max(budget.left * TABLE_SHARE, budget.left - sizeOfDiffs(sections));
  const shownTable = rows.length > 0 ? [[head, ...budget.take(rows, tableRoom, "table row")].join("\n")] : [];
  return [...shownTable, ...noticeBlock, ...diffs(sections, budget), ...keptByRules(plans, budget)];
}

const textLines = (text: string, marker = "") =>
  text.split("\n").map((one) => line("warn", `${marker}${one.slice(0, 2000)}`));

/** The report in at most `limit` bytes. The verdict always fits, and the table starts with what is gravest. */
export function renderMarkdown(report: Report, origin: Origin = {}, options: MarkdownOptions = {}): string {
  const { limit = COMMENT_LIMIT, full, config } = options;
  const [top, bottom] = [header(report, origin), [...explainHint(report, code), ...footer(origin)]];
  const budget = new Budget(limit - RESERVE - size([...top, ...bottom].join("\n\n")));
  const body = [
    ...policies(report, budget),
    ...(report.error === undefined
      ? objects(report, budget, full)
      : block(textLines(report.error, "! "), "the error", budget, 0.5)),
    ...block(config ? textLines(config.trimEnd()) : [], "the config", budget, 1, (text) =>
      text.replace("diff", "yaml"),
    ),
  ];
  const advice = `\`kubesteady ${report.command} --full\` prints everything.`;
  const cut = budget.cut.length > 0 ? [`✂️ Cut to fit: ${budget.cut.join(", ")}. ${advice}`] : [];
  return `${[...top, ...body, ...cut, ...bottom].join("\n\n")}\n`;
}
