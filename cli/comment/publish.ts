// Keeps one comment for each project and stack.
import { setTimeout as sleep } from "node:timers/promises";
import { backoff } from "../../core/kube";
import { isNoteworthy, UserError } from "../../core/model";
import { hasChanges, renderMarkdown } from "../../core/report";
import type { Report } from "../../core/report";
import { originOf } from "./ci";
import type { Job } from "./ci";
import { Forge, ForgeError } from "./forge";
import type { Comment } from "./forge";

export type CommentMode = "always" | "changes";

const ATTEMPTS = 5;
const MAX_WAIT = 120_000;

/** Comments already posted start with this, so it must not change. A quoted comment starts with `>`. */
function markerOf({ project, stack }: Report): string {
  const safe = (name: string) => encodeURIComponent(name).replaceAll("-", "%2D");
  return `<!-- kubesteady plan ${safe(project)}/${safe(stack)} `;
}

/** The oldest marked comment that this token wrote, as opposed to a person who pasted one. */
async function findOwn(forge: Forge, job: Job, marker: string): Promise<Comment | undefined> {
  const marked = (await forge.comments()).filter(({ body }) => body.startsWith(marker)).sort((a, b) => a.id - b.id);
  const certain = marked.find(({ bot, author }) => bot || author === undefined);
  if (certain || marked.length === 0) return certain;
  const user = await forge.user();
  return marked.find(({ author }) => author === user || (user === undefined && job.forge === "gitlab"));
}

async function publishOnce(forge: Forge, job: Job, report: Report, mode: CommentMode): Promise<string> {
  const marker = markerOf(report);
  const existing = await findOwn(forge, job, marker);
  const head = job.atHead ? await forge.head() : undefined;
  const [, order, commit] = /^[^\n]* order=(\d+) commit=(\w*)/.exec(existing?.body ?? "") ?? [];
  const outdated = head ? head !== job.commit : commit !== job.commit && Number(order) > (job.order ?? Infinity);
  if (outdated) return "The comment was left alone: the pull request has a newer commit than this run.";
  const empty = report.error === undefined && !hasChanges(report) && !report.objects.some(isNoteworthy);
  if (!existing && empty && mode === "changes") return "No comment was opened, as nothing changes.";
  const stamp = `order=${job.order ?? 0} commit=${job.commit?.replace(/\W/g, "").slice(0, 64) ?? ""}`;
  // A job that a comment or a person started does not know the pull request's commit from its event.
  const origin = originOf(job, !job.atHead && job.checkout ? await forge.head() : undefined);
  await forge.write(`${marker}${stamp} -->\n${renderMarkdown(report, origin)}`, existing);
  return `The comment on #${job.pullRequest} was ${existing ? "updated" : "posted"}.`;
}

function pauseAfter(error: ForgeError, attempt: number): number {
  const headers = error.response?.headers ?? {};
  if (!error.rateLimited) return backoff(attempt + 1, error.response);
  if (headers["retry-after"] !== undefined) return Number(headers["retry-after"]) * 1000 || 0;
  const reset = Number(headers["x-ratelimit-reset"] ?? headers["ratelimit-reset"]) * 1000;
  // GitHub asks for a minute where it names no time.
  return Number.isFinite(reset) ? Math.max(reset - Date.now(), 1000) : 60_000;
}

function explain(error: ForgeError, { forge }: Job): string {
  if (error.rateLimited) return `the rate limit is used up (${error.message}). Run the job again later.`;
  if (![401, 403, 404].includes(error.response?.code ?? 0))
    return `${error.message}. Check the API's address, or run the job again.`;
  const advice =
    forge === "github"
      ? "A pull request from a fork gets a read-only token; any other needs `permissions: pull-requests: write`."
      : "GITLAB_TOKEN needs the api scope, and a pipeline in a fork does not get it.";
  return `the token has no permission to write comments (${error.message}). ${advice}`;
}

/** Returns what was done, in words. */
export async function publish(report: Report, job: Job, mode: CommentMode): Promise<string> {
  const github = job.forge === "github";
  if (!job.token)
    throw new UserError(
      github
        ? "GITHUB_TOKEN is not set. Pass it to this step."
        : "GITLAB_TOKEN is not set. Give it an access token with the api scope; CI_JOB_TOKEN cannot write notes.",
    );
  if (!job.repository)
    throw new UserError(`${github ? "GITHUB_REPOSITORY" : "CI_PROJECT_ID"} is not set. Set it, or run this in CI.`);
  if (!job.pullRequest) throw new UserError("this job is not for a pull request. Name one with --pr.");
  if (!URL.canParse(job.api))
    throw new UserError(`${job.api} is not a URL. Check ${github ? "GITHUB_API_URL" : "CI_API_V4_URL"}.`);
  const forge = new Forge(job);
  for (let attempt = 1; ; attempt++) {
    try {
      // Every attempt looks for the comment again, since a post that seemed to fail may have landed.
      return await publishOnce(forge, job, report, mode);
    } catch (error) {
      if (!(error instanceof ForgeError)) throw error;
      const pause = pauseAfter(error, attempt);
      if (!error.transient || attempt === ATTEMPTS || pause > MAX_WAIT) throw new UserError(explain(error, job));
      await sleep(pause);
    }
  }
}
