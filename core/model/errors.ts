/** A fault that the user can fix. Its message names the cause and the way out; its stack is of no interest. */
export class UserError extends Error {}

/** What to print: the message alone, unless the error is a bug of ours. */
export function describeError(error: unknown): string {
  if (error instanceof UserError) return error.message;
  return `kubesteady failed unexpectedly; please report this.\n${(error as Error).stack ?? String(error)}`;
}

const MAX_LISTED = 20;

/** Throws one error for all the problems, if there are any. */
export function throwIfAny(problems: readonly string[], Refusal = UserError): void {
  const distinct = [...new Set(problems)];
  if (distinct.length === 0) return;
  const more = distinct.length > MAX_LISTED ? [`...and ${distinct.length - MAX_LISTED} more.`] : [];
  throw new Refusal([...distinct.slice(0, MAX_LISTED), ...more].join("\n"));
}

/** Runs all the work to its end, so that nothing is still writing when a failure is reported. */
export async function settleAll<T>(work: readonly Promise<T>[]): Promise<T[]> {
  const results = await Promise.allSettled(work);
  throwIfAny(results.flatMap((result) => (result.status === "rejected" ? [describeError(result.reason)] : [])));
  return results.map((result) => (result as PromiseFulfilledResult<T>).value);
}

const MAX_NAMED = 3;

/** For a message that must stay short: `a, b, c and 2 more`. */
export function firstFew(names: readonly string[]): string {
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
  return `${names.slice(0, MAX_NAMED).join(", ")}${more}`;
}
