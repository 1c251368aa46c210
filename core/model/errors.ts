/** A fault that the user can fix. Its message names the cause and the way out; its stack is of no interest. */
export class UserError extends Error {}

/** What to print: the message alone, unless the error is a bug of ours. */
export function describeError(error: unknown): string {
  if (error instanceof UserError) return error.message;
  return `kubesteady failed unexpectedly; please report this.\n${(error as Error).stack ?? String(error)}`;
}

const MAX_LISTED = 20;

const ADVICE = "\nTo get past this, ";

/** A problem with a long way out, which `throwIfAny` gives once for all the problems that share it. */
export const withSharedAdvice = (problem: string, advice: string) => problem + ADVICE + advice;

/** Throws one error for all the problems, if there are any. */
export function throwIfAny(problems: readonly string[], Refusal = UserError): void {
  const split = [...new Set(problems)].map((problem) => problem.split(ADVICE));
  if (split.length === 0) return;
  const listed = split.slice(0, MAX_LISTED).map(([problem]) => problem);
  const more = split.length > MAX_LISTED ? [`...and ${split.length - MAX_LISTED} more.`] : [];
  const advice = new Set(split.flatMap(([, ...rest]) => rest));
  throw new Refusal([[...listed, ...more].join("\n"), ...advice].join(ADVICE));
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
