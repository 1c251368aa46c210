// The secrets that this command has read. Reports, answers and standard error all pass through them.
import { SecretSet } from "../core/secrets";
import type { Deployment } from "../provider/stored/deployment";
import { statesIn } from "../provider/stored/inventory";

export const secrets = new SecretSet();

export function learnDecrypted(deployment: Deployment): void {
  for (const state of statesIn(deployment)) secrets.learnState(state);
}

/** Messages are written in many places, and none of those has to think of secrets. */
export function maskStandardError(): void {
  const write = process.stderr.write.bind(process.stderr) as (chunk: unknown, ...rest: unknown[]) => boolean;
  process.stderr.write = (chunk: unknown, ...rest: unknown[]) =>
    write(typeof chunk === "string" ? secrets.mask(chunk) : chunk, ...rest);
}
