// Which commit a job previewed. Under `pull_request_target` the default checkout is the base, not the pull request.
import { execFileSync } from "node:child_process";

export interface Checkout {
  readonly commit: string;
  readonly parents: string[];
}

/** Undefined outside a git repository, and without git. */
export function readCheckout(folder: string): Checkout | undefined {
  const git = (...args: string[]) => execFileSync("git", args, { cwd: folder, encoding: "utf8", stdio: "pipe" });
  try {
    // A shallow clone hides the parents from `git log`, but the commit itself names them.
    const [header = ""] = git("cat-file", "commit", "HEAD").split("\n\n");
    const parents = [...header.matchAll(/(?<=^parent )\w+$/gm)].map(([commit]) => commit);
    return { commit: git("rev-parse", "HEAD").trim(), parents };
  } catch {
    return undefined;
  }
}

/** Whether the checkout is that commit, or its merge into the base, which is what CI usually checks out. */
export function contains({ commit, parents }: Checkout, head: string): boolean {
  return commit === head || (parents.length > 1 && parents.includes(head));
}
