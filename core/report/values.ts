// Changes, kept values and manifests as lines.
import { createRequire } from "node:module";
import { dump } from "js-yaml";
import { dig, isContainer } from "../model/json";
import type { Json } from "../model/json";
import type { Author, Change, Kept } from "../model/plan";
import { SECRET, UNKNOWN_TEXT } from "../secrets/redact";
import { HIDDEN } from "./conceal";
import { line } from "./line";
import type { Line, Style } from "./line";

const MAX_VALUE_LENGTH = 400;
/** How much of a cut value is shown before its difference. */
const LEAD_IN = 40;
/** A map or a list that is longer than this as JSON is shown as YAML. */
const MAX_INLINE_LENGTH = 160;
const MAX_DIFF_LINES = 200;

function cut(text: string, { full }: Style, from = 0): string {
  if (full) return text;
  const end = from + MAX_VALUE_LENGTH;
  const rest = text.length > end ? `… (${text.length - end} more characters)` : "";
  return `${from > 0 ? "…" : ""}${text.slice(from, end)}${rest}`;
}

function spell(value: Json | undefined): string {
  if (value === undefined) return "(absent)";
  return value === SECRET || value === UNKNOWN_TEXT || value === HIDDEN ? value : JSON.stringify(value);
}

function commonLength(a: string, b: string): number {
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  return same;
}

/** Where to start showing a text so that its first difference from the most similar of `others` is seen. */
function startOfDifference(text: string, others: readonly string[]): number {
  const startFor = (other: string) => {
    if (Math.max(text.length, other.length) <= MAX_VALUE_LENGTH || text === other) return 0;
    const same = commonLength(text, other);
    return same > MAX_VALUE_LENGTH / 2 ? same - LEAD_IN : 0;
  };
  return others.reduce((latest, other) => Math.max(latest, startFor(other)), 0);
}

/** Long values are cut around their first difference. */
function spellBoth(before: Json | undefined, after: Json | undefined, style: Style): [string, string] {
  const [a, b] = [spell(before), spell(after)];
  const from = startOfDifference(a, [b]);
  return [cut(a, style, from), cut(b, style, from)];
}

function toYaml(value: Json | undefined, flowLevel = -1): string {
  return value === undefined ? "" : dump(value, { flowLevel, lineWidth: -1, noRefs: true, skipInvalid: true });
}

const splitLines = (text: string) => (text === "" ? [] : text.replace(/\n$/, "").split("\n"));

/** The lines of a unified diff, each starting with `+`, `-`, a space or `@`. */
function unifiedDiff(before: string, after: string): string[] {
  const { structuredPatch } = createRequire(__filename)("diff") as typeof import("diff");
  const comparable = before !== "" && after !== "";
  const patch = comparable && structuredPatch("", "", before, after, "", "", { context: 2, maxEditLength: 2000 });
  if (patch) return patch.hunks.flatMap(({ lines, oldStart }) => [`@line ${oldStart}`, ...lines]);
  return [...splitLines(before).map((text) => `-${text}`), ...splitLines(after).map((text) => `+${text}`)];
}

function diffLines(before: string, after: string, style: Style): Line[] {
  const all = unifiedDiff(before, after);
  const signed = (sign: string) => all.filter((text) => text.startsWith(sign)).map((text) => text.slice(1));
  const opposites = { add: signed("-"), remove: signed("+"), quiet: [] };
  const shown = all.slice(0, style.full ? undefined : MAX_DIFF_LINES).map((text) => {
    const tone = text.startsWith("+") ? "add" : text.startsWith("-") ? "remove" : "quiet";
    const from = style.full ? 0 : startOfDifference(text.slice(1), opposites[tone]);
    return line(tone, `  ${tone === "quiet" ? "|" : text[0]} ${cut(text.slice(1), style, from)}`);
  });
  const more = all.length - shown.length;
  return more > 0 ? [...shown, line("quiet", `  | (${more} more lines)`)] : shown;
}

/** Both values as text of several lines, where that reads better than one line of JSON. */
function asBlocks(a: Json | undefined, b: Json | undefined): [string, string] | undefined {
  const present = [a, b].filter((value) => value !== undefined);
  if (present.every((value) => typeof value === "string")) {
    const multiline = present.some((text) => text.trimEnd().includes("\n"));
    return multiline ? [`${a ?? ""}`, `${b ?? ""}`] : undefined;
  }
  const large = present.every(isContainer) && present.some((value) => spell(value).length > MAX_INLINE_LENGTH);
  return large ? [toYaml(a), toYaml(b)] : undefined;
}

export const shortValue = (value: Json | undefined) => cut(spell(value), {});

export const byWhom = ({ manager, time }: Author) => `${manager ? ` by ${manager}` : ""}${time ? ` at ${time}` : ""}`;

function originOf({ undeclared, cause, manager }: Change): string | undefined {
  if (undeclared) return "undeclared";
  if (cause === "drift") return "drift";
  return manager && "last set";
}

export function changeLines(change: Change, style: Style): Line[] {
  const { before, after } = change;
  const path = change.reorder ? `${change.path} order` : change.path;
  const origin = originOf(change);
  const remarks = [origin && `${origin}${byWhom(change)}`, change.rollout && !style.drift && "rolls pods"];
  const tail = remarks.some(Boolean) ? `  (${remarks.filter(Boolean).join("; ")})` : "";

  const blocks = style.drift ? asBlocks(after, before) : asBlocks(before, after);
  if (blocks) return [line("change", `~ ${path}:${tail}`), ...diffLines(...blocks, style)];
  const [old, next] = spellBoth(before, after, style);
  if (style.drift) return [line("change", `~ ${path}: is ${old}, deployed ${next}${tail}`)];
  if (before === undefined) return [line("add", `+ ${path}: ${next}${tail}`)];
  if (after === undefined) return [line("remove", `- ${path}: ${old}${tail}`)];
  if (!style.stacked) return [line("change", `~ ${path}: ${old} -> ${next}${tail}`)];
  return [line("change", `~ ${path}${tail}`), line("remove", `  - ${old}`), line("add", `  + ${next}`)];
}

export function keptLine(kept: Kept, style: Style = {}): Line {
  const start = `${kept.path}: ${cut(spell(kept.value), style)}`;
  const author = byWhom(kept);
  if (kept.reason === "undeclared") return line("warn", `! ${start}  (undeclared${author}; kept)`);
  return line("quiet", `= ${start}  (${author && `set${author}; `}ignored by ${kept.rule})`);
}

/** What a new object holds, as YAML. */
export function manifestLines(manifest: Json, style: Style): Line[] {
  // A role's verbs and resources take a line for each list, not for each word.
  const isRole = ["Role", "ClusterRole"].includes(`${dig(manifest, "kind")}`);
  return splitLines(toYaml(manifest, isRole ? 3 : -1)).map((text) =>
    line("add", `+ ${isRole ? text : cut(text, style)}`),
  );
}
