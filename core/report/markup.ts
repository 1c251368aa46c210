// Markdown in which users' text stays text, within a size limit.
import { printable } from "./line";
import type { Line } from "./line";
import { plural } from "./words";

export const size = (text: string) => Buffer.byteLength(text);

/** Inline code that is safe in a table and in HTML. */
export function code(text: string): string {
  const short = printable(text.length > 300 ? `${text.slice(0, 300)}…` : text);
  return `<code>${short.replace(/[^\p{L}\p{N} ./:=,-]/gu, (char) => `&#${char.codePointAt(0)};`)}</code>`;
}

/** Plain words as they are. Anything that could be markup, a link or a mention goes into code. */
export const prose = (text: string) => (/^[A-Za-z][A-Za-z ,'-]{0,300}$/.test(text) ? text : code(text));

/** A diff block of at most `room` bytes, which no content can close. */
export function fence(lines: readonly Line[], room = Infinity): { text: string; cut: boolean } {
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

export const fold = (summary: string, body: string) =>
  `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;

/** Hands out the room of one comment, and remembers what did not fit. */
export class Budget {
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
