// The unit of every view: a line of text, which the terminal colours and Markdown fences.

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
  /** Summarise nothing and cut nothing. */
  readonly full?: boolean;
}

/** Escapes what a terminal, or Pulumi's own colouring, would act on. */
export function printable(text: string): string {
  return text
    .replace(
      /(?!\t)[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu,
      (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
    )
    .replaceAll("<{%", "<{\\%");
}

export const line = (tone: Line["tone"], text: string): Line => ({ tone, text: printable(text) });

export const indented = (lines: readonly Line[]): Line[] =>
  lines.map(({ tone, text }) => ({ tone, text: `    ${text}` }));
