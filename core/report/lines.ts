// A plan as lines of text, which the terminal and Markdown views colour or fence.
import { structuredPatch } from "diff";
import type { Json } from "../model/json";
import { describeRef } from "../model/object";
import type { Author, Change, Kept, ObjectPlan } from "../model/plan";
import { SECRET, UNKNOWN_TEXT } from "../secrets/redact";
import { inlineSuggestion } from "./suggestions";

export interface Line {
  readonly tone: "add" | "remove" | "change" | "warn" | "quiet";
  /** Starts with a marker, after any indentation, so that no value can pass for a CI command. */
  readonly text: string;
}

export interface Style {
  /** Put the old and the new value on lines of their own. */
  readonly stacked?: boolean;
  /** Tell what happened in the cluster, and not what an up will do. */
  readonly drift?: boolean;
  readonly showIgnored?: boolean;
}

export const HIDDEN = "[hidden]";
const LONGEST_VALUE = 400;
const MOST_DIFF_LINES = 200;

/** Escapes what a terminal, or Pulumi's own colouring, would act on. */
export function printable(text: string): string {
  return text
    .replace(
      /(?!\t)[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu,
      (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
    )
    .replaceAll("<{%", "<{\\%");
}

function cut(text: string, from = 0): string {
  const end = from + LONGEST_VALUE;
  return `${from > 0 ? "…" : ""}${text.slice(from, end)}${text.length > end ? `… (${text.length - end} more characters)` : ""}`;
}

function spell(value: Json | undefined): string {
  if (value === undefined) return "(absent)";
  return value === SECRET || value === UNKNOWN_TEXT || value === HIDDEN ? value : JSON.stringify(value);
}

/** Long values are cut around their first difference. */
function spellBoth(before: Json | undefined, after: Json | undefined): [string, string] {
  const [a, b] = [spell(before), spell(after)];
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  const from = same > LONGEST_VALUE / 2 && Math.max(a.length, b.length) > LONGEST_VALUE ? same - 40 : 0;
  return [cut(a, from), cut(b, from)];
}

const byWhom = ({ manager, time }: Author) => `${manager ? ` by ${manager}` : ""}${time ? ` at ${time}` : ""}`;

function lineDiff(before: string, after: string): Line[] {
  const patch = structuredPatch("", "", before, after, "", "", { context: 2, maxEditLength: 2000 });
  if (!patch) return [{ tone: "quiet", text: "  | (too different to compare line by line)" }];
  const lines = patch.hunks.flatMap(({ lines, oldStart }) => [`@ line ${oldStart}`, ...lines]);
  const shown = lines.slice(0, MOST_DIFF_LINES).map((line): Line => {
    const tone = line.startsWith("+") ? "add" : line.startsWith("-") ? "remove" : "quiet";
    return { tone, text: `  ${tone === "quiet" ? "|" : line[0]} ${cut(line.slice(1))}` };
  });
  const more = lines.length - shown.length;
  return more > 0 ? [...shown, { tone: "quiet", text: `  | (${more} more lines)` }] : shown;
}

function changeLines(change: Change, { stacked, drift }: Style): Line[] {
  const { before, after, cause } = change;
  const path = change.reorder ? `${change.path} order` : change.path;
  const origin = change.undeclared ? "undeclared" : cause === "drift" ? "drift" : change.manager && "last set";
  const remarks = [origin && `${origin}${byWhom(change)}`, change.rollout && !drift && "rolls pods"].filter(Boolean);
  const tail = remarks.length > 0 ? `  (${remarks.join("; ")})` : "";
  const texts = [before ?? "", after ?? ""];
  if (texts.every((text) => typeof text === "string") && texts.some((text) => text.trimEnd().includes("\n"))) {
    const [from, to] = (drift ? texts.reverse() : texts) as [string, string];
    return [{ tone: "change", text: `~ ${path}:${tail}` }, ...lineDiff(from, to)];
  }
  const [old, fresh] = spellBoth(before, after);
  if (drift) return [{ tone: "change", text: `~ ${path}: is ${old}, deployed ${fresh}${tail}` }];
  if (before === undefined) return [{ tone: "add", text: `+ ${path}: ${fresh}${tail}` }];
  if (after === undefined) return [{ tone: "remove", text: `- ${path}: ${old}${tail}` }];
  if (!stacked) return [{ tone: "change", text: `~ ${path}: ${old} -> ${fresh}${tail}` }];
  return [
    { tone: "change", text: `~ ${path}${tail}` },
    { tone: "remove", text: `  - ${old}` },
    { tone: "add", text: `  + ${fresh}` },
  ];
}

export function keptLine(kept: Kept): Line {
  const start = `${kept.path}: ${cut(spell(kept.value))}`;
  return kept.reason === "rule"
    ? {
        tone: "quiet",
        text: printable(`= ${start}  (${byWhom(kept) && `set${byWhom(kept)}; `}ignored by ${kept.rule})`),
      }
    : { tone: "warn", text: `! ${start}  (undeclared${byWhom(kept)}; kept)` };
}

const HEADINGS = {
  create: ["add", "+ create"],
  adopt: ["add", "+ adopt"],
  update: ["change", "~ update"],
  replace: ["remove", "± replace"],
  delete: ["remove", "- delete"],
  none: ["warn", "="],
} as const;

function rolloutText({ rollout, reloadedBy }: ObjectPlan): string {
  const verdict = rollout === "unknown" ? "pods may roll" : rollout ? "pods will roll" : "no rollout";
  return reloadedBy ? `${verdict}: Reloader watches ${reloadedBy.join(", ")}` : verdict;
}

/** What there is to say below an object's name. */
export function detailLines(plan: ObjectPlan, style: Style = {}): Line[] {
  const remark = (text: string | undefined | false): Line[] => (text ? [{ tone: "warn", text: `! ${text}` }] : []);
  const kept = plan.kept.flatMap((item): Line[] => {
    if (!item.suggestion) return style.showIgnored ? [keptLine(item)] : [];
    return [keptLine(item), { tone: "quiet", text: `  | to ignore it: ${inlineSuggestion(item.suggestion)}` }];
  });
  return [
    ...remark(plan.missing && "missing: it was deleted from the cluster"),
    ...remark(
      plan.held &&
        `on hold (kubesteady/hold): up skips it${plan.changes.length > 0 ? ", and leaves these changes undone" : ""}`,
    ),
    ...plan.changes.flatMap((change) => changeLines(plan.held ? { ...change, rollout: undefined } : change, style)),
    ...kept,
    ...(plan.notes ?? []).flatMap((note) => remark(`warning: ${note}`)),
    ...remark(plan.unverified && `not checked by the server: ${plan.unverified}`),
  ].map(({ tone, text }) => ({ tone, text: printable(text) }));
}

const indented = (lines: Line[]): Line[] => lines.map((line) => ({ ...line, text: `    ${line.text}` }));

export function planLines(plan: ObjectPlan, style: Style = {}): Line[] {
  const [tone, verb] = style.drift ? (["change", "~"] as const) : HEADINGS[plan.action];
  const mentionsPods = !style.drift && (plan.rollout !== false || ["update", "adopt", "replace"].includes(plan.action));
  const heading = `${verb} ${describeRef(plan)}${mentionsPods ? `  (${rolloutText(plan)})` : ""}`;
  return [{ tone, text: printable(heading) }, ...indented(detailLines(plan, style))];
}
