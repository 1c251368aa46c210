import { findOnPath } from "../../dist/sandbox/tools";

/** `describe`, for tests of real programs that the sandbox cannot install. It names those that PATH lacks, and skips. */
export function describeWith(programs, title, body) {
  const missing = programs.filter((program) => !findOnPath(program));
  if (missing.length === 0) return describe(title, body);
  process.stderr.write(`Not run: ${title}. PATH lacks ${missing.join(", ")}. See CONTRIBUTING.md.\n`);
  return describe.skip(title, body);
}
