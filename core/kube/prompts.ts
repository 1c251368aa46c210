// Gets a credential plugin's "open this URL and enter this code" to the person who must act on it.
import * as fs from "node:fs";
import { isatty, WriteStream } from "node:tty";

/** Names a file to which prompts are appended, in place of standard error. */
export const PROMPT_FILE_VARIABLE = "KUBESTEADY_PROMPT_FILE";

export function showPrompt(prompt: string): void {
  // Pulumi passes on whole lines only, and a prompt often has no line end.
  const line = prompt.endsWith("\n") ? prompt : `${prompt}\n`;
  const file = process.env[PROMPT_FILE_VARIABLE];
  if (file) fs.appendFileSync(file, line);
  else process.stderr.write(line);
}

/**
 * Until it ends, Pulumi's live display shows only the last line of a provider's output, cut to fit a column. So a prompt
 * that is still unanswered goes straight to the terminal too, if there is one.
 */
export function repeatOnTerminal(prompt: string): void {
  if (isatty(2) || process.env[PROMPT_FILE_VARIABLE]) return;
  try {
    const terminal = new WriteStream(fs.openSync("/dev/tty", "w")).on("error", () => undefined);
    // Pulumi redraws its display over the last lines of the screen, so leave it room.
    const room = "\n".repeat(terminal.rows / 2);
    terminal.end(`\n${prompt}\n${room}`.replaceAll("\n", "\r\n"), () => terminal.destroy());
  } catch {
    // With no terminal, Pulumi prints each line as it comes.
  }
}
