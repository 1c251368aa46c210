import { execFile } from "node:child_process";
import { UserError } from "../model/errors";
import { MAX_BYTES } from "./yaml-expander";

const TIMEOUT = 300_000;

export interface ProgramOptions {
  readonly input?: string;
  readonly env?: NodeJS.ProcessEnv;
}

export class ProgramFailure extends UserError {
  constructor(
    command: string,
    readonly reason: string,
    /** What it had printed on standard output. */
    readonly output = "",
  ) {
    super(`\`${command}\` failed: ${reason}`);
  }
}

/** Runs one of the user's programs without a shell, and returns its output. Undefined if it is not installed. */
export function runProgram(
  program: string,
  args: readonly string[],
  { input = "", env = process.env }: ProgramOptions = {},
): Promise<string | undefined> {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { env, maxBuffer: MAX_BYTES, timeout: TIMEOUT }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      if (error.code === "ENOENT") return resolve(undefined);
      const reason = stderr.trim() || (error.killed ? "it took too long" : `it ended with ${error.code}`);
      reject(new ProgramFailure(`${program} ${args[0]}`, reason, stdout));
    });
    // A program that ends early closes the pipe, and its exit says why.
    child.stdin?.on("error", () => undefined).end(input);
  });
}
