import * as http from "node:http";
import * as https from "node:https";
import { createRequire } from "node:module";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { getProxyForUrl } from "proxy-from-env";

export interface Response {
  readonly code: number;
  readonly headers: http.IncomingHttpHeaders;
  readonly text: string;
}

/** A keep-alive agent for one server, through `proxy` or else the one that the environment names. */
export function agentFor(url: string, proxy?: string): http.Agent {
  const { protocol, hostname } = new URL(url);
  // As in Go, the environment's proxy is never used for loopback.
  const via = proxy ?? (/^(localhost|127\.|\[::1\])/.test(hostname) ? "" : getProxyForUrl(url));
  const options = { keepAlive: true };
  if (!via) return protocol === "http:" ? new http.Agent(options) : new https.Agent(options);
  // Loaded on demand: few runs use a proxy.
  const load = createRequire(__filename);
  if (via.startsWith("socks")) {
    const { SocksProxyAgent } = load("socks-proxy-agent") as typeof import("socks-proxy-agent");
    return new SocksProxyAgent(via.replace(/^socks5:/, "socks5h:"), options);
  }
  return new (load("https-proxy-agent") as typeof import("https-proxy-agent")).HttpsProxyAgent(via, options);
}

/** One request, with a deadline for all of it. */
export async function send(
  url: string,
  options: https.RequestOptions & { timeout: number },
  body?: string,
): Promise<Response> {
  const { timeout, ...rest } = options;
  const signal = AbortSignal.timeout(timeout);
  const headers = {
    "user-agent": "kubesteady",
    "accept-encoding": "gzip",
    ...rest.headers,
    "content-length": Buffer.byteLength(body ?? ""),
  };
  try {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      (url.startsWith("http:") ? http : https)
        .request(url, { ...rest, headers, signal }, resolve)
        .on("error", reject)
        .end(body);
    });
    const data = await buffer(response);
    const text = (response.headers["content-encoding"] === "gzip" ? gunzipSync(data) : data).toString();
    return { code: response.statusCode ?? 0, headers: response.headers, text };
  } catch (error) {
    throw signal.aborted ? Object.assign(new Error(`no answer in ${timeout / 1000} s`), { code: "ETIMEDOUT" }) : error;
  }
}

/** How long to wait before attempt number `attempt + 1`, in milliseconds. */
export function backoff(attempt: number, response?: Response): number {
  const asked = Number(response?.headers["retry-after"]) * 1000;
  return Number.isFinite(asked)
    ? Math.min(asked, 60_000)
    : Math.min(150 * 2 ** attempt, 4000) * (0.75 + Math.random() / 2);
}

/** The texts of the `Warning: 299 - "text"` headers, which is how Kubernetes reports deprecations and policy warnings. */
export function warningsIn({ headers }: Response): string[] {
  // Node joins repeated headers with commas, and reads their UTF-8 as Latin-1.
  const joined = Buffer.from(headers.warning ?? "", "latin1").toString();
  return [...joined.matchAll(/(\d{3}) \S+ "((?:[^"\\]|\\.)*)"/g)]
    .filter(([, code]) => code === "299")
    .map(([, , text]) => text!.replace(/\\(.)/g, "$1"));
}
