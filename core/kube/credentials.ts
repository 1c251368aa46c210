// Picks among a kubeconfig user's ways to log in, in kubectl's order.
import * as fs from "node:fs";
import type { OutgoingHttpHeaders } from "node:http";
import { askAuthProvider } from "./auth-provider";
import { ClusterError } from "./errors";
import { runExecPlugin } from "./exec-plugin";
import { pem } from "./kubeconfig";
import type { Connection, UserEntry } from "./kubeconfig";
import { readCredentialFile } from "./kubeconfig-file";

export interface Credentials {
  readonly headers: OutgoingHttpHeaders;
  readonly cert?: Buffer | string;
  readonly key?: Buffer | string;
  /** When to fetch them again, in milliseconds since the epoch. */
  readonly expires: number;
}

/** Token and certificate files are rotated in place. */
const REREAD_AFTER = 60_000;

/** Node sends a header as Latin-1, and the server reads it as UTF-8. */
const asHeader = (text: string) => Buffer.from(`${text}`).toString("latin1");
const bearer = (token: string | undefined) => (token ? { authorization: `Bearer ${token.trim()}` } : {});

function impersonationHeaders(user: UserEntry): OutgoingHttpHeaders {
  const { as: name, "as-uid": uid, "as-groups": groups = [], "as-user-extra": extra = {} } = user;
  if (!name) {
    if (!uid && groups.length === 0 && Object.keys(extra).length === 0) return {};
    throw new ClusterError(
      "The kubeconfig's user has as-uid, as-groups or as-user-extra, but impersonates nobody. Set `as`, or remove them.",
    );
  }
  const headers: OutgoingHttpHeaders = { "impersonate-user": asHeader(name) };
  if (uid) headers["impersonate-uid"] = asHeader(uid);
  const lists = Object.entries(extra).map(([key, values]) => {
    const escaped = encodeURIComponent(key).replaceAll("(", "%28").replaceAll(")", "%29");
    return [`impersonate-extra-${escaped}`, values] as const;
  });
  for (const [header, values] of [["impersonate-group", groups] as const, ...lists]) {
    if (values?.length) headers[header] = [values].flat().map(asHeader);
  }
  return headers;
}

/** The file wins, as it holds the newer token. `token` stands in while the file is missing or empty. */
function staticToken({ token, tokenFile }: UserEntry): string | undefined {
  if (!tokenFile || (token && !fs.existsSync(tokenFile))) return token && `${token}`;
  return readCredentialFile(tokenFile).toString().trim() || token;
}

function staticAuthorization(user: UserEntry): OutgoingHttpHeaders {
  const token = staticToken(user);
  if (token || !user.username) return bearer(token);
  return { authorization: `Basic ${Buffer.from(`${user.username}:${user.password ?? ""}`).toString("base64")}` };
}

async function authenticate(connection: Connection): Promise<Credentials> {
  const { user, cluster, userSource } = connection;
  const headers = staticAuthorization(user);
  const cert = pem(user["client-certificate-data"], user["client-certificate"]);
  const key = cert && pem(user["client-key-data"], user["client-key"]);
  const reread = Date.now() + REREAD_AFTER;
  if (headers.authorization) return { headers, cert, key, expires: reread };
  if (user["auth-provider"]) {
    const { token, expires } = await askAuthProvider(user["auth-provider"], userSource);
    return { headers: bearer(token), cert, key, expires: Math.min(expires, reread) };
  }
  if (cert || !user.exec) return { headers, cert, key, expires: reread };
  const status = await runExecPlugin(user.exec, cluster);
  return {
    headers: bearer(status.token),
    cert: status.clientCertificateData || undefined,
    key: status.clientKeyData || undefined,
    expires: status.expirationTimestamp ? new Date(status.expirationTimestamp).getTime() : Infinity,
  };
}

export async function fetchCredentials(connection: Connection): Promise<Credentials> {
  const impersonation = impersonationHeaders(connection.user);
  // Like kubectl, send no credential in the clear.
  if (new URL(connection.cluster.server).protocol === "http:") return { headers: impersonation, expires: Infinity };
  const credentials = await authenticate(connection);
  return { ...credentials, headers: { ...credentials.headers, ...impersonation } };
}
