import * as http from "node:http";
import * as https from "node:https";
import { createRequire } from "node:module";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { proxyFor } from "./proxy";
import { machineAuthorities } from "./tls";
import type { TlsSettings } from "./tls";

export interface Response {
  readonly code: number;
  readonly headers: http.IncomingHttpHeaders;
  readonly text: string;
}

/** The deadline of one request, in milliseconds. */
export const requestTimeout = () => Math.ceil(1000 * (Number(process.env.KUBESTEADY_REQUEST_TIMEOUT) || 45));

function proxyAgent(target: URL, proxy: URL, { ca, insecure }: TlsSettings): http.Agent {
  // Loaded on demand: few runs use a proxy.
  const load = createRequire(__filename);
  if (proxy.protocol.startsWith("socks")) {
    const { SocksProxyAgent } = load("socks-proxy-agent") as typeof import("socks-proxy-agent");
    // With socks5h the proxy resolves the server's name, as it does for kubectl.
    return new SocksProxyAgent(proxy.href.replace(/^socks5:/, "socks5h:"), { keepAlive: true });
  }
  // kubectl checks an https:// proxy against the cluster's authority.
  const trust = proxy.protocol === "https:" && {
    ca: [...machineAuthorities(), ...(ca ? [ca] : [])],
    allowPartialTrustChain: true,
    rejectUnauthorized: !insecure,
  };
  const options = { keepAlive: true, ...trust };
  if (target.protocol === "http:") {
    return new (load("http-proxy-agent") as typeof import("http-proxy-agent")).HttpProxyAgent(proxy, options);
  }
  const agent = new (load("https-proxy-agent") as typeof import("https-proxy-agent")).HttpsProxyAgent(proxy, options);
  // The agent waits for a tunnel without end, and that socket would keep a command from exiting.
  const connect = agent.connect.bind(agent);
  agent.connect = (...args) => {
    const opening = new AbortController();
    const timer = setTimeout(() => opening.abort(), requestTimeout());
    Object.assign(agent.connectOpts, { signal: opening.signal });
    return connect(...args).finally(() => clearTimeout(timer));
  };
  return agent;
}

/** A keep-alive agent for one server, through `proxyUrl` or else the proxy that the environment names. */
export function agentFor(url: string, proxyUrl?: string, trust: TlsSettings = {}): http.Agent {
  const target = new URL(url);
  const proxy = proxyFor(target, proxyUrl);
  if (proxy) return proxyAgent(target, proxy, trust);
  return new (target.protocol === "http:" ? http : https).Agent({ keepAlive: true });
}

function proxyRefusal(statusCode: number): Error {
  // A proxy says 5xx when it cannot reach the server, which may pass.
  const code = statusCode >= 500 ? "ECONNREFUSED" : undefined;
  return Object.assign(new Error(`the proxy refused to connect (${statusCode})`), { code });
}

/** One request, with a deadline for all of it. */
export async function send(
  url: string,
  options: https.RequestOptions & { timeout: number },
  body?: string,
): Promise<Response> {
  const { timeout, ...rest } = options;
  const signal = AbortSignal.timeout(timeout);
  // Given a string, Node would encode the headers' bytes as UTF-8 a second time.
  const bytes = Buffer.from(body ?? "");
  const headers = {
    "user-agent": "kubesteady",
    "accept-encoding": "gzip",
    ...rest.headers,
    "content-length": bytes.length,
  };
  try {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const request = (new URL(url).protocol === "http:" ? http : https).request(
        url,
        { ...rest, headers, signal },
        resolve,
      );
      // Node ignores the signal until the request has a socket, which a silent proxy never gives it.
      const giveUp = () => reject(signal.reason as Error);
      signal.addEventListener("abort", giveUp);
      request.on("close", () => signal.removeEventListener("abort", giveUp));
      // The agent would pass the proxy's refusal off as the server's answer.
      request.on("proxyConnect", ({ statusCode }: { statusCode: number }) => {
        if (statusCode !== 200) reject(proxyRefusal(statusCode));
      });
      request.on("error", reject).end(bytes);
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
  return [...joined.matchAll(/(\d{3}) \S+ "((?:[^"\\]|\\.)*)"/g)].flatMap(([, code, text]) =>
    code === "299" && text !== undefined ? text.replace(/\\(.)/g, "$1") : [],
  );
}
