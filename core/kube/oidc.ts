// The `oidc` auth provider: uses the kubeconfig's id-token, and refreshes and saves it as kubectl does.
import * as fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isObject } from "../model/json";
import type { JsonObject } from "../model/json";
import { ClusterError } from "./errors";
import { agentFor, requestTimeout, send } from "./http";
import type { Response } from "./http";
import { pem } from "./kubeconfig";
import { readAuthProviderConfig, updateAuthProviderConfig } from "./kubeconfig-file";
import type { UserSource } from "./kubeconfig-file";
import { tlsOptions } from "./tls";

export interface Token {
  readonly token: string;
  /** In milliseconds since the epoch. */
  readonly expires: number;
}

type Config = Record<string, string>;

/** A token that is about to expire might do so on its way. */
const EXPIRY_MARGIN = 10_000;
const MAX_REDIRECTS = 10;
/** A lock that is older was left by a process that was killed. */
const STALE_LOCK = 30_000;

/**
 * The outcome of each refresh token that this process has spent. An issuer may accept one only once, and a kubeconfig
 * that is inline or read-only goes on naming it.
 */
const refreshes = new Map<string, Promise<Config>>();

const failure = (reason: string) =>
  new ClusterError(`The kubeconfig's OIDC login has expired and cannot be refreshed: ${reason}. Log in again.`);

/** Empty unless the text is a JSON object. The parser's own message might quote a token. */
function parseObject(text: string): JsonObject {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}

function tokenIn(config: Config): Token {
  const token = config["id-token"] ?? "";
  const claims = parseObject(Buffer.from(token.split(".")[1] ?? "", "base64url").toString());
  return { token, expires: (Number(claims.exp) || 0) * 1000 };
}

const isValid = (config: Config) => tokenIn(config).expires > Date.now() + EXPIRY_MARGIN;

/** A GET, or with `form` a POST. */
async function callIssuer(config: Config, url: string, form?: Config, authorization?: string): Promise<Response> {
  if (!URL.canParse(url)) throw failure("the issuer's address is not a URL");
  const ca = pem(config["idp-certificate-authority-data"], config["idp-certificate-authority"]);
  const agent = agentFor(url, undefined, { ca });
  const headers = {
    accept: "application/json",
    ...(form && { "content-type": "application/x-www-form-urlencoded" }),
    ...(authorization && { authorization }),
  };
  const options = { ...tlsOptions(url, { ca }), method: form ? "POST" : "GET", agent, headers };
  try {
    return await send(url, { ...options, timeout: requestTimeout() }, form && `${new URLSearchParams(form)}`);
  } catch (error) {
    throw new ClusterError(
      `Cannot reach the OIDC issuer at ${new URL(url).origin} to refresh the kubeconfig's login: ` +
        `${(error as Error).message}. Check the network and idp-certificate-authority.`,
    );
  } finally {
    agent.destroy();
  }
}

async function findTokenEndpoint(config: Config, issuer: string): Promise<string> {
  let url = `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
  let response = await callIssuer(config, url);
  for (let redirects = 0; response.headers.location && redirects < MAX_REDIRECTS; redirects++) {
    url = new URL(response.headers.location, url).href;
    response = await callIssuer(config, url);
  }
  const { token_endpoint: endpoint } = parseObject(response.text);
  if (typeof endpoint === "string") return endpoint;
  throw failure(`idp-issuer-url leads to no token endpoint (${response.code})`);
}

/** The kubeconfig's new `id-token` and `refresh-token`. */
async function requestTokens(config: Config): Promise<Config> {
  const { "idp-issuer-url": issuer, "client-id": id, "client-secret": secret, "refresh-token": refreshToken } = config;
  if (!issuer || !id || !refreshToken) throw failure("that needs a refresh-token, an idp-issuer-url and a client-id");
  const endpoint = await findTokenEndpoint(config, issuer);
  const grant = { grant_type: "refresh_token", refresh_token: refreshToken };
  // Issuers take the client's credentials either in a header or in the form, so try both, in kubectl's order.
  const basic = Buffer.from(`${encodeURIComponent(id)}:${encodeURIComponent(secret ?? "")}`).toString("base64");
  let response = await callIssuer(config, endpoint, grant, `Basic ${basic}`);
  if (response.code >= 300) {
    response = await callIssuer(config, endpoint, {
      ...grant,
      client_id: id,
      ...(secret && { client_secret: secret }),
    });
  }
  const answer = parseObject(response.text);
  if (response.code >= 300) {
    // Only the error's code is safe to show: its description may quote the token.
    const code = typeof answer.error === "string" && /^[a-z_]+$/.test(answer.error) ? ` ${answer.error}` : "";
    throw failure(`the issuer answered ${response.code}${code}`);
  }
  if (typeof answer.id_token !== "string") throw failure('the issuer gave no id_token, which needs the scope "openid"');
  return { "id-token": answer.id_token, "refresh-token": `${answer.refresh_token || refreshToken}` };
}

/** The newest tokens that descend from those in `config`, refreshed if they too have expired. */
async function refresh(config: Config): Promise<Config> {
  const key = JSON.stringify([config["idp-issuer-url"], config["client-id"], config["refresh-token"]]);
  const earlier = refreshes.get(key)?.catch(() => config) ?? Promise.resolve(config);
  const next = earlier.then((tokens) => (isValid(tokens) ? tokens : requestTokens({ ...config, ...tokens })));
  // After a failure, the earlier tokens are still the newest.
  refreshes.set(
    key,
    next.catch(() => earlier),
  );
  return next;
}

/** Lets one process at a time refresh a file's login. Those that waited find the new tokens in the file. */
async function withLock<T>(file: string, work: () => Promise<T>): Promise<T> {
  // Not kubectl's own `.lock`: it fails at once on meeting that, and for good if we are killed.
  const lock = `${file}.kubesteady-lock`;
  const unlock = () => fs.rmSync(lock, { force: true });
  for (;;) {
    try {
      fs.writeFileSync(lock, "", { flag: "wx" });
      break;
    } catch (error) {
      // A folder that is read-only takes no lock.
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") return work();
      const created = fs.lstatSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
      if (Math.abs(Date.now() - created) > STALE_LOCK) unlock();
      await sleep(50);
    }
  }
  return work().finally(unlock);
}

function save(source: UserSource, tokens: Config): void {
  try {
    updateAuthProviderConfig(source, tokens);
  } catch {
    // The old refresh token is spent by now, so stopping would save nothing.
    process.stderr.write(`The refreshed OIDC login cannot be saved to ${source.file}. You may have to log in again.\n`);
  }
}

export async function oidcToken(loaded: Config, source?: UserSource): Promise<Token> {
  if (!source) return tokenIn(await refresh(loaded));
  // kubectl, or another process of this run, may have refreshed the login since the file was loaded.
  const current = () => readAuthProviderConfig(source) ?? loaded;
  const stored = current();
  if (isValid(stored)) return tokenIn(stored);
  return withLock(source.file, async () => {
    const config = current();
    if (isValid(config)) return tokenIn(config);
    const tokens = await refresh(config);
    save(source, tokens);
    return tokenIn(tokens);
  });
}
