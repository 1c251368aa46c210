// What the CI's environment says about the job.
import { dig } from "../../core/model";
import type { Origin } from "../../core/report";
import { hasPublicLog, inGitLab, readGitHubEvent } from "../../provider/plans/public-log";
import { contains } from "./checkout";
import type { Checkout } from "./checkout";

export interface Job {
  readonly forge: "github" | "gitlab";
  readonly api: string;
  readonly token?: string;
  /** `owner/name`, or a GitLab project's id. */
  readonly repository?: string;
  readonly pullRequest?: number;
  /** The commit that the job was started for. */
  readonly commit?: string;
  /** What is in the project's folder, which may be another commit. */
  readonly checkout?: Checkout;
  readonly runUrl?: string;
  /** Anyone may be able to read the job's log. */
  readonly publicLog: boolean;
  /** `commit` was the head of this pull request when the job was started. */
  readonly atHead: boolean;
  /** Grows with each run; a re-run keeps it. */
  readonly order?: number;
}

const number = (value: unknown) => (Number(value) > 0 ? Number(value) : undefined);

function github(env: NodeJS.ProcessEnv, override?: number, checkout?: Checkout): Job {
  const event = readGitHubEvent(env);
  const own = number(
    dig(event, "pull_request", "number") ??
      dig(event, "number") ??
      dig(event, "issue", "number") ??
      /^refs\/pull\/(\d+)\//.exec(env.GITHUB_REF ?? "")?.[1],
  );
  // GITHUB_SHA is a merge commit that reviewers never see.
  const head = dig(event, "pull_request", "head", "sha") as string | undefined;
  const { GITHUB_REPOSITORY: repository, GITHUB_RUN_ID: run } = env;
  // Where git cannot tell, assume the default checkout, which for this event is the base.
  const base = env.GITHUB_EVENT_NAME === "pull_request_target" ? env.GITHUB_SHA : undefined;
  return {
    forge: "github",
    api: env.GITHUB_API_URL || "https://api.github.com",
    token: env.GITHUB_TOKEN || env.GH_TOKEN,
    repository,
    pullRequest: override ?? own,
    commit: head ?? env.GITHUB_SHA,
    checkout: checkout ?? (base ? { commit: base, parents: [] } : undefined),
    publicLog: hasPublicLog(env),
    atHead: head !== undefined && (override ?? own) === own,
    order: number(run),
    runUrl:
      repository && run
        ? `${env.GITHUB_SERVER_URL || "https://github.com"}/${repository}/actions/runs/${run}`
        : undefined,
  };
}

function gitlab(env: NodeJS.ProcessEnv, override?: number, checkout?: Checkout): Job {
  const own = number(env.CI_MERGE_REQUEST_IID);
  return {
    forge: "gitlab",
    api: env.CI_API_V4_URL || "https://gitlab.com/api/v4",
    token: env.GITLAB_TOKEN,
    repository: env.CI_MERGE_REQUEST_PROJECT_ID || env.CI_PROJECT_ID || env.CI_PROJECT_PATH,
    pullRequest: override ?? own,
    // Set only in a merged results pipeline, where CI_COMMIT_SHA is a merge commit.
    commit: env.CI_MERGE_REQUEST_SOURCE_BRANCH_SHA || env.CI_COMMIT_SHA,
    checkout,
    publicLog: hasPublicLog(env),
    atHead: own !== undefined && (override ?? own) === own,
    order: number(env.CI_PIPELINE_ID),
    runUrl: env.CI_JOB_URL || env.CI_PIPELINE_URL,
  };
}

export function currentJob(env: NodeJS.ProcessEnv, pullRequest?: number, checkout?: Checkout): Job {
  return (inGitLab(env) ? gitlab : github)(env, pullRequest, checkout);
}

/** Names the commit that was previewed. `head` is the pull request's, where that is known. */
export function originOf({ commit, checkout, runUrl, atHead }: Job, head = atHead ? commit : undefined): Origin {
  if (!checkout || !head) return { commit: checkout?.commit ?? commit, runUrl };
  return contains(checkout, head) ? { commit: head, runUrl } : { commit: checkout.commit, notPreviewed: head, runUrl };
}
