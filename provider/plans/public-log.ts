// Who can read what a CI job prints.
import * as fs from "node:fs";
import { dig } from "../../core/model";

export const inGitLab = (env: NodeJS.ProcessEnv) => Boolean(env.GITLAB_CI ?? env.CI_API_V4_URL);

/** The event that started a GitHub Actions job. */
export function readGitHubEvent(env: NodeJS.ProcessEnv): unknown {
  try {
    return JSON.parse(fs.readFileSync(env.GITHUB_EVENT_PATH ?? "", "utf8"));
  } catch {
    return undefined;
  }
}

/** A job's log counts as public unless its environment says that the repository is not. */
export function hasPublicLog(env: NodeJS.ProcessEnv): boolean {
  if (inGitLab(env)) return !["private", "internal"].includes(env.CI_PROJECT_VISIBILITY ?? "");
  const inActions = Boolean(env.GITHUB_ACTIONS || env.GITHUB_EVENT_PATH);
  return inActions && dig(readGitHubEvent(env), "repository", "private") !== true;
}
