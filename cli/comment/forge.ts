// The few calls that differ between GitHub and GitLab.
import type { Agent } from "node:http";
import { agentFor, send } from "../../core/kube";
import type { Response } from "../../core/kube";
import { dig, UserError } from "../../core/model";
import type { Json } from "../../core/model";
import type { Job } from "./ci";

export interface Comment {
  readonly id: number;
  readonly body: string;
  readonly author?: string;
  readonly bot: boolean;
}

/** A failed call. Without `response`, it is not known whether the forge acted on it. */
export class ForgeError extends UserError {
  constructor(
    message: string,
    readonly response?: Response,
  ) {
    super(message);
  }

  get rateLimited(): boolean {
    const { code, headers, text } = this.response ?? {};
    return (
      code === 429 ||
      (code === 403 &&
        (headers?.["retry-after"] !== undefined ||
          headers?.["x-ratelimit-remaining"] === "0" ||
          /rate limit/i.test(text ?? "")))
    );
  }

  get transient(): boolean {
    return !this.response || this.response.code >= 500 || this.rateLimited;
  }
}

const PER_PAGE = 100;
const MAX_PAGES = 200;

function dialect({ forge, repository = "", pullRequest, token }: Job) {
  if (forge === "github") {
    const base = `/repos/${repository}`;
    return {
      headers: { authorization: `Bearer ${token}`, accept: "application/vnd.github+json" },
      request: `${base}/pulls/${pullRequest}`,
      head: ["head", "sha"],
      comments: `${base}/issues/${pullRequest}/comments`,
      edit: (id: number) => ["PATCH", `${base}/issues/comments/${id}`] as const,
      author: ["user", "login"],
    };
  }
  const request = `/projects/${encodeURIComponent(repository)}/merge_requests/${pullRequest}`;
  return {
    headers: { "private-token": token },
    request,
    head: ["sha"],
    comments: `${request}/notes`,
    edit: (id: number) => ["PUT", `${request}/notes/${id}`] as const,
    author: ["author", "username"],
  };
}

export class Forge {
  private readonly dialect: ReturnType<typeof dialect>;
  private readonly agent: Agent;

  constructor(private readonly job: Job) {
    this.dialect = dialect(job);
    this.agent = agentFor(job.api);
  }

  async comments(): Promise<Comment[]> {
    const found: Json[] = [];
    for (let page = 1; page <= MAX_PAGES; page++) {
      const { value, headers } = await this.call("GET", `${this.dialect.comments}?per_page=${PER_PAGE}&page=${page}`);
      const items = Array.isArray(value) ? value : [];
      found.push(...items);
      if (items.length < PER_PAGE && !headers["x-next-page"] && !headers.link?.includes('rel="next"')) break;
    }
    return found.map((item) => {
      const author = dig(item, ...this.dialect.author) as string | undefined;
      const bot = dig(item, "user", "type") === "Bot" || author?.endsWith("[bot]") === true;
      return { id: dig(item, "id") as number, body: `${dig(item, "body")}`, author, bot };
    });
  }

  /** The newest commit of the pull request, if the token may see it. */
  head(): Promise<string | undefined> {
    return this.lookUp(this.dialect.request, this.dialect.head);
  }

  /** The token's user. An Actions token has none. */
  user(): Promise<string | undefined> {
    return this.lookUp("/user", this.dialect.author.slice(1));
  }

  async write(body: string, existing?: Comment): Promise<void> {
    const [method, path] = existing ? this.dialect.edit(existing.id) : ["POST", this.dialect.comments];
    await this.call(method, path, { body });
  }

  private lookUp(path: string, keys: string[]): Promise<string | undefined> {
    return this.call("GET", path).then(
      ({ value }) => dig(value, ...keys) as string | undefined,
      (error: ForgeError) => (error.transient ? Promise.reject(error) : undefined),
    );
  }

  private async call(
    method: string,
    path: string,
    body?: Json,
  ): Promise<{ value: Json; headers: Response["headers"] }> {
    const { api } = this.job;
    const options = {
      method,
      agent: this.agent,
      timeout: 30_000,
      headers: { ...this.dialect.headers, "content-type": "application/json" },
    };
    const response = await send(
      api.replace(/\/$/, "") + path,
      options,
      body === undefined ? undefined : JSON.stringify(body),
    ).catch((error: Error) => {
      throw new ForgeError(`${api} cannot be reached (${error.message})`);
    });
    if (response.code >= 300)
      throw new ForgeError(`${method} ${path.split("?")[0]} was answered with ${response.code}`, response);
    try {
      return { value: JSON.parse(response.text) as Json, headers: response.headers };
    } catch {
      throw new ForgeError(`${api} did not answer with JSON`, response);
    }
  }
}
