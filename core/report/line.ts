// The unit of every view: a line of text, which the terminal colours and Markdown fences.

export interface Line {
  readonly tone: "add" | "remove" | "change" | "warn" | "quiet" | "plain";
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

/** A tab can be seen, and so can the selector that gives an emoji its colour. */
const UNPRINTABLE =
  /(?!\t|(?<=\p{Extended_Pictographic})\ufe0f)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

function escaped(char: string): string {
  const hex = (char.codePointAt(0) ?? 0).toString(16);
  return hex.length > 4 ? `\\u{${hex}}` : `\\u${hex.padStart(4, "0")}`;
}

/** Escapes what a terminal, or Pulumi's own colouring, would act on, and what a reader would not see. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, escaped).replaceAll("<{%", "<{\\%");
}

export const line = (tone: Line["tone"], text: string): Line => ({ tone, text: printable(text) });

export const indented = (lines: readonly Line[]): Line[] =>
  lines.map(({ tone, text }) => ({ tone, text: `    ${text}` }));
