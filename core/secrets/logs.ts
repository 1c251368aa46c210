// A program can print a secret in a form that nothing recognises. So a log is shown, and kept out of what is stored.

const QUOTE = "  | ";

/** A heading and the quoted lines under it. */
const QUOTED_LOG = /\n[^\n]*(?:\n {2}\| [^\n]*)+/g;

/** A container's masked log, as lines of an error. */
export const quoteLog = (heading: string, lines: readonly string[]) => [heading, ...lines.map((line) => QUOTE + line)];

/** An error without the logs that `quoteLog` has put into it, and those logs. */
export function takeLogs(message: string): { rest: string; logs: string } {
  return { rest: message.replace(QUOTED_LOG, ""), logs: (message.match(QUOTED_LOG) ?? []).join("").trim() };
}
