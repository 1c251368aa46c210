import { createHash } from "node:crypto";
import type { Agent } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { checkServerIdentity } from "node:tls";
import pLimit from "p-limit";
import { UserError } from "../model/errors";
import type { Json } from "../model/json";
import type { Access, ClusterId } from "../model/state";
import { fetchCredentials } from "./credentials";
import type { Credentials } from "./credentials";
import { ApiError, ClusterError } from "./errors";
import type { Status } from "./errors";
import { agentFor, backoff, send, warningsIn } from "./http";
import type { Response } from "./http";
import { loadConnection, pem } from "./kubeconfig";
import type { Connection } from "./kubeconfig";

export interface RequestOptions {
  readonly query?: Record<string, string | undefined>;
  readonly body?: Json;
  readonly contentType?: string;
  readonly accept?: string;
  /** @default true */
  readonly retry?: boolean;
  /** Gives the body as a string, unparsed. For a pod's log, which may itself look like JSON. */
  readonly text?: boolean;
  /** Called with each of the server's warnings about this request, whether it succeeds or is refused. */
  readonly onWarning?: (text: string) => void;
}

export const CONCURRENCY = 32;
const ATTEMPTS = 7;
const TRANSIENT =
  /^(ECONNRESET|ECONNREFUSED|ECONNABORTED|EPIPE|ETIMEDOUT|EAI_AGAIN|EHOSTUNREACH|Z_BUF_ERROR|ERR_STREAM_PREMATURE_CLOSE)$/;

const requestTimeout = () => 1000 * (Number(process.env.KUBESTEADY_REQUEST_TIMEOUT) || 45);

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
  private credentials?: Promise<Credentials>;

  constructor(readonly connection: Connection) {
    const { cluster } = connection;
    this.ca = pem(cluster["certificate-authority-data"], cluster["certificate-authority"]);
    this.agent = agentFor(cluster.server, cluster["proxy-url"]);
    const server = cluster.server.replace(/\/\/[^/]*@/, "//");
    this.id = { server, ca: this.ca && createHash("sha256").update(this.ca).digest("hex").slice(0, 16) };
  }

  async request<T>(method: string, path: string, options: RequestOptions = {}): Promise<T> {
    let renewed = false;
    for (let attempt = 0; ; attempt++) {
      const last = options.retry === false || attempt >= ATTEMPTS - 1;
      const used = this.currentCredentials();
      let response: Response;
      try {
        response = await this.limit(async () => this.send(method, path, options, await used));
      } catch (error) {
        if (error instanceof UserError) throw error;
        const { code = "", message } = error as NodeJS.ErrnoException;
        // A deadline that has passed was already a long wait.
        if (code === "ETIMEDOUT") attempt += 2;
        if (last || !TRANSIENT.test(code)) {
          throw new ClusterError(
            `Cannot reach the cluster at ${this.id.server}: ${message || code}. Check the kubeconfig and the network.`,
          );
        }
        await sleep(backoff(attempt));
        continue;
      }

      const reportWarnings = () => warningsIn(response).forEach((text) => options.onWarning?.(text));
      if (response.code >= 200 && response.code < 300) {
        reportWarnings();
        return options.text ? (response.text as T) : this.parse<T>(response);
      }
      if (response.code === 401 && !renewed) {
        renewed = true;
        if (this.credentials === used) this.credentials = undefined;
        continue;
      }
      const error = new ApiError(response.code, parseStatus(response.text));
      const transient = response.code === 429 || (response.code >= 500 && !error.malformed);
      if (!transient || last) {
        reportWarnings();
        throw this.widen(error);
      }
      await sleep(backoff(attempt, response));
    }
  }

  private widen(error: ApiError): UserError {
    const at = `The cluster at ${this.id.server}`;
    if (error.code === 401)
      return new ClusterError(`${at} refused the credentials (401 Unauthorized). Log in again, or renew the token.`);
    if (error.code === 429 || error.code > 500)
      return new ClusterError(`${at} is unavailable (${error.code}: ${error.message}). Try again when it is back.`);
    return error;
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

  /** Concurrent requests share one run of a credential plugin. */
  private currentCredentials(): Promise<Credentials> {
    if (this.credentials) return this.credentials;
    const fetching = (this.credentials = fetchCredentials(this.connection));
    const forget = () => this.credentials === fetching && (this.credentials = undefined);
    fetching.then(({ expires }) => {
      const left = Math.max(expires - Date.now() - 5000, 1000);
      if (left < 2 ** 31) setTimeout(forget, left).unref();
    }, forget);
    return fetching;
  }

  private send(
    method: string,
    path: string,
    options: RequestOptions,
    { headers, cert, key }: Credentials,
  ): Promise<Response> {
    const { cluster } = this.connection;
    const query = Object.entries(options.query ?? {}).filter(
      (entry): entry is [string, string] => entry[1] !== undefined,
    );
    return send(
      `${cluster.server}${path}${query.length > 0 ? `?${new URLSearchParams(query)}` : ""}`,
      {
        method,
        agent: this.agent,
        timeout: requestTimeout(),
        ca: this.ca,
        // Through a proxy, Node would check the certificate of a server that has only an IP address against "localhost".
        checkServerIdentity: (_host, certificate) =>
          checkServerIdentity(
            cluster["tls-server-name"] ?? new URL(cluster.server).hostname.replace(/^\[|\]$/g, ""),
            certificate,
          ),
        cert,
        key,
        rejectUnauthorized: !cluster["insecure-skip-tls-verify"],
        ...(cluster["tls-server-name"] && { servername: cluster["tls-server-name"] }),
        headers: {
          ...headers,
          accept: options.accept ?? "application/json",
          "content-type": options.contentType ?? "application/json",
        },
      },
      options.body === undefined ? undefined : JSON.stringify(options.body),
    );
  }
}

export function connect(access: Access): Client {
  return new Client(loadConnection(access));
}
