import { RE2JS } from "re2js";
import { UserError } from "../model/errors";

export type Test = (text: string) => boolean;

/** An unanchored Go regular expression. RE2 runs in linear time, so no pattern can hang a plan. */
export function keyPattern(source: string): Test {
  let pattern: RE2JS;
  try {
    pattern = RE2JS.compile(source);
  } catch (error) {
    const reason = (error as Error).message.replace(/^error parsing regexp: /, "");
    const fix = /\(\?<?[=!]|\\[1-9]/.test(source)
      ? "Go syntax has no lookaround or backreferences: list the keys you mean instead"
      : "Write .* for any text, and put a backslash before a literal ( [ * + or ?";
    throw new UserError(`is not a Go (RE2) regular expression (${reason}). ${fix}`);
  }
  return (text) => pattern.matcher(text).find();
}

/** Remembers answers: the same few keys come up on every object. */
function memoized(test: Test): Test {
  const answers = new Map<string, boolean>();
  return (text) => {
    let answer = answers.get(text);
    if (answer === undefined) answers.set(text, (answer = test(text)));
    return answer;
  };
}

/** Matches if any pattern does. They are compiled on first use, which most built-in ones never see. */
export function anyKeyPattern(sources: readonly string[]): Test {
  let tests: Test[] | undefined;
  return memoized((text) => (tests ??= sources.map(keyPattern)).some((test) => test(text)));
}

export function exactKeyPattern(key: string): string {
  return `^${key.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&")}$`;
}

/** The text that a pattern looks for, if it is no more than that. A bare dot is taken for a dot, as it is mostly meant. */
export function literalOf(source: string): string | undefined {
  const text = source.replace(/^\^|(\.[*+])?\$?$/g, "").replace(/\\([./-])/g, "$1");
  return /^[\w./-]+$/.test(text) ? text : undefined;
}
