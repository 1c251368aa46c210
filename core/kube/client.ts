import { createHash } from "node:crypto";
import type { Agent } from "node:http";
import type * as https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { UserError } from "../model/errors";
import { stringifyForYaml } from "../model/json";
import type { Json } from "../model/json";
import type { Access, ClusterId } from "../model/state";
import { fetchCredentials } from "./credentials";
import { ApiError, ClusterError } from "./errors";
import type { Status } from "./errors";
import { agentFor, backoff, requestTimeout, send, warningsIn } from "./http";
import type { Response } from "./http";
import { loadConnection, pem } from "./kubeconfig";
import type { Connection } from "./kubeconfig";
import { StallDetector } from "./stall";
import { tlsOptions } from "./tls";

export interface RequestOptions {
  readonly query?: Record<string, string | undefined>;
  readonly body?: Json;
  readonly contentType?: string;
  readonly accept?: string;
  /** @default true */
  readonly retry?: boolean;
  /** Called when a failed attempt may have been carried out. What it finds is the answer, and nothing is sent again. */
  readonly lookFor?: () => Promise<Json | undefined>;
  /** Gives the body as a string, unparsed. For a pod's log, which may itself look like JSON. */
  readonly text?: boolean;
  /** Called with each of the server's warnings about this request, whether it succeeds or is refused. */
  readonly onWarning?: (text: string) => void;
}

export const CONCURRENCY = 32;
const ATTEMPTS = 7;
const MAX_TIMEOUTS = 3;
const TRANSIENT =
  /^(ECONNRESET|ECONNREFUSED|ECONNABORTED|EPIPE|ETIMEDOUT|EAI_AGAIN|EHOSTUNREACH|Z_BUF_ERROR|ERR_STREAM_PREMATURE_CLOSE)$/;

/** What each request carries to prove who we are, and to check who the server is. */
interface Login {
  readonly options: https.RequestOptions;
  readonly expires: number;
}

/** How one attempt ended. */
type Attempt =
  | { readonly response: Response; readonly error?: undefined }
  | {
      readonly response?: Response;
      readonly error: UserError;
      readonly transient: boolean;
      readonly timedOut?: boolean;
    };

function parseStatus(text: string): Status {
  try {
    const status = JSON.parse(text) as Status;
    return status.kind === "Status" ? status : {};
  } catch {
    return {};
  }
}

/** Authenticated requests to one API server, with bounded concurrency, deadlines and retries. */
export class Client {
  readonly id: ClusterId;
  private readonly agent: Agent;
  private readonly ca?: Buffer;
  private readonly limit = pLimit(CONCURRENCY);
  /** Apart, because reads go on working while a webhook or etcd holds up every write. */
  private readonly stalls = { reads: new StallDetector(), writes: new StallDetector() };
  private login?: Promise<Login>;
  /** How far the server's clock is ahead of ours, at least, in milliseconds. */
  private clockAhead?: number;

  constructor(readonly connection: Connection) {
    const { cluster } = connection;
    this.ca = pem(cluster["certificate-authority-data"], cluster["certificate-authority"]);
    const trust = { ca: this.ca, insecure: cluster["insecure-skip-tls-verify"] };
    this.agent = agentFor(cluster.server, cluster["proxy-url"], trust);
    const server = cluster.server.replace(/\/\/[^/]*@/, "//");
    this.id = { server, ca: this.ca && createHash("sha256").update(this.ca).digest("hex").slice(0, 16) };
  }

  /** The time by the server's clock, which is the one to compare an object's timestamps with. */
  now(): number {
    return Date.now() + (this.clockAhead ?? 0);
  }

  async request<T>(method: string, path: string, options: RequestOptions = {}): Promise<T> {
    let renewed = false;
    let timeouts = 0;
    for (let count = 1; ; count++) {
      const attempt = await this.limit(() => this.attempt(method, path, options));
      const { response } = attempt;
      if (response?.code === 401 && !renewed) {
        renewed = true;
        continue;
      }
      const mayHaveHappened = attempt.error && (response ? response.code >= 500 && attempt.transient : true);
      const found = mayHaveHappened ? await options.lookFor?.() : undefined;
      if (found) return found as T;
      if (attempt.error && attempt.transient && options.retry !== false) {
        if (attempt.timedOut) timeouts++;
        if (count < ATTEMPTS && timeouts < MAX_TIMEOUTS) {
          // A deadline that has passed was already a long wait.
          if (!attempt.timedOut) await sleep(backoff(count - 1, response));
          continue;
        }
      }
      for (const text of response ? warningsIn(response) : []) options.onWarning?.(text);
      if (attempt.error) throw attempt.error;
      return options.text ? (attempt.response.text as T) : this.parse<T>(attempt.response);
    }
  }

  private async attempt(method: string, path: string, options: RequestOptions): Promise<Attempt> {
    const stall = method === "GET" ? this.stalls.reads : this.stalls.writes;
    stall.throwIfStalled();
    const used = this.currentLogin();
    const login = await used;
    const started = Date.now();
    const attempt = await this.send(method, path, options, login).then(
      (response) => this.answered(response),
      (error: NodeJS.ErrnoException) => this.unanswered(error),
    );
    const { response } = attempt;
    if (response?.code === 401 && this.login === used) this.login = undefined;
    // A server that throttles us is at work.
    if (attempt.error && attempt.transient && response?.code !== 429) {
      const { error } = attempt;
      stall.failed(options, started, error instanceof ApiError ? this.unavailable(error) : error);
    } else {
      stall.answered();
    }
    return attempt;
  }

  private answered(response: Response): Attempt {
    const { code, headers } = response;
    // The header drops the fraction of a second, so the greatest lead is the truest.
    const ahead = Date.parse(headers.date ?? "") - Date.now();
    if (ahead > (this.clockAhead ?? -Infinity)) this.clockAhead = ahead;
    if (code >= 200 && code < 300) return { response };
    const error = new ApiError(code, parseStatus(response.text));
    if (code === 401) return { response, error: this.unauthorized(), transient: false };
    if (code === 429 || code > 500) return { response, error: this.unavailable(error), transient: true };
    return { response, error, transient: code === 500 && !error.malformed };
  }

  private unanswered({ code = "", message }: NodeJS.ErrnoException): Attempt {
    const error = new ClusterError(
      `Cannot reach the cluster at ${this.id.server}: ${message || code}. Check the kubeconfig and the network.`,
    );
    return { error, transient: TRANSIENT.test(code), timedOut: code === "ETIMEDOUT" };
  }

  private unauthorized(): ClusterError {
    const { server } = this.id;
    const reason = server.startsWith("http:")
      ? "wants credentials (401 Unauthorized), which are never sent over plain HTTP. Use its https:// address"
      : "refused the credentials (401 Unauthorized). Log in again, or renew the token";
    return new ClusterError(`The cluster at ${server} ${reason}.`);
  }

  private unavailable({ code, message }: ApiError): ClusterError {
    return new ClusterError(
      `The cluster at ${this.id.server} is unavailable (${code}: ${message}). Try again when it is back.`,
    );
  }

  private parse<T>({ text, headers }: Response): T {
    try {
      return (
        headers["content-type"]?.startsWith("text/plain") && !text.startsWith("{") ? text : JSON.parse(text)
      ) as T;
    } catch {
      throw new ClusterError(`${this.id.server} did not answer with JSON. Check that it is a Kubernetes API server.`);
    }
  }

  /** Concurrent requests share one run of a credential plugin, and its failure too. */
  private currentLogin(): Promise<Login> {
    if (this.login) return this.login;
    const login = (this.login = this.logIn());
    const forgetIn = (milliseconds: number) => {
      const forget = () => this.login === login && (this.login = undefined);
      if (milliseconds < 2 ** 31) setTimeout(forget, milliseconds).unref();
    };
    login.then(
      ({ expires }) => forgetIn(Math.max(expires - Date.now() - 5000, 1000)),
      () => forgetIn(0),
    );
    return login;
  }

  private async logIn(): Promise<Login> {
    const { cluster } = this.connection;
    const { headers, cert, key, expires } = await fetchCredentials(this.connection);
    const trust = {
      ca: this.ca,
      serverName: cluster["tls-server-name"],
      insecure: cluster["insecure-skip-tls-verify"],
    };
    return { options: { ...tlsOptions(cluster.server, { ...trust, cert, key }), headers }, expires };
  }

  private send(method: string, path: string, options: RequestOptions, login: Login): Promise<Response> {
    const { cluster } = this.connection;
    const query = Object.entries(options.query ?? {}).filter(
      (entry): entry is [string, string] => entry[1] !== undefined,
    );
    return send(
      `${cluster.server}${path}${query.length > 0 ? `?${new URLSearchParams(query)}` : ""}`,
      {
        ...login.options,
        method,
        agent: this.agent,
        timeout: requestTimeout(),
        headers: {
          ...login.options.headers,
          ...(cluster["disable-compression"] && { "accept-encoding": "identity" }),
          accept: options.accept ?? "application/json",
          "content-type": options.contentType ?? "application/json",
        },
      },
      options.body === undefined ? undefined : stringifyForYaml(options.body),
    );
  }
}

export function connect(access: Access): Client {
  return new Client(loadConnection(access));
}
