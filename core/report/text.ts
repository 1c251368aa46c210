import { styleText } from "node:util";
import { isNoteworthy } from "../model/plan";
import { planLines, printable } from "./lines";
import type { Line } from "./lines";
import { verdict } from "./report";
import type { Report } from "./report";

const COLOURS = { add: "green", remove: "red", change: "yellow", warn: "magenta", quiet: "dim" } as const;

export function usesColour(stream: { isTTY?: boolean }, env = process.env): boolean {
  return stream.isTTY === true && !env.NO_COLOR && env.TERM !== "dumb";
}

export function renderText(report: Report, { colour = false, showIgnored = false } = {}): string {
  const style = { drift: report.command === "drift", showIgnored };
  const lines: Line[] = [
    ...report.objects.filter((plan) => showIgnored || isNoteworthy(plan)).flatMap((plan) => planLines(plan, style)),
    ...report.other.map(({ op, urn }): Line => ({
      tone: /delete|replace/.test(op) ? "remove" : "change",
      text: printable(`* ${op} ${urn}`),
    })),
  ];
  // The choice is made above, and newer versions of Node would make it again.
  const paint = (format: Parameters<typeof styleText>[0], text: string) =>
    colour ? (styleText as (...args: unknown[]) => string)(format, text, { validateStream: false }) : text;
  const body = lines.map(({ tone, text }) => `${paint(COLOURS[tone], text)}\n`).join("");
  return `${body}${body && "\n"}${paint("bold", printable(`${report.project}/${report.stack}: ${verdict(report)}`))}\n`;
}
