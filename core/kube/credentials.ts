import { execFile } from "node:child_process";
import type { OutgoingHttpHeaders } from "node:http";
import { promisify } from "node:util";
import { ClusterError } from "./errors";
import { pem, readCredentialFile } from "./kubeconfig";
import type { Connection, UserEntry } from "./kubeconfig";

export interface Credentials {
  readonly headers: OutgoingHttpHeaders;
  readonly cert?: Buffer | string;
  readonly key?: Buffer | string;
  /** When to fetch them again, in milliseconds since the epoch. */
  readonly expires: number;
}

interface ExecStatus {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

const PLUGIN_TIMEOUT = 120_000;
/** Token files are rotated in place. */
const REREAD_AFTER = 60_000;

async function runPlugin(exec: NonNullable<UserEntry["exec"]>, { cluster }: Connection): Promise<ExecStatus> {
  const { "certificate-authority": caFile, extensions, ...info } = cluster;
  const details = {
    ...info,
    "certificate-authority-data": pem(info["certificate-authority-data"], caFile)?.toString("base64"),
    config: extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension,
  };
  const spec = { interactive: false, cluster: exec.provideClusterInfo ? details : undefined };
  const env = {
    ...process.env,
    ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: exec.apiVersion, kind: "ExecCredential", spec }),
  };
  const failure = (reason: string) => new ClusterError(`The kubeconfig's credential plugin ${exec.command} ${reason}`);
  const running = promisify(execFile)(exec.command, exec.args ?? [], { env, timeout: PLUGIN_TIMEOUT });
  running.child.stdin?.end();
  const { stdout } = await running.catch((error: NodeJS.ErrnoException & { stderr: string }) => {
    if (error.code === "ENOENT")
      throw failure(`was not found. ${exec.installHint ?? "Install it, or put it on PATH."}`);
    throw failure(`failed: ${error.stderr.trim() || "it gave no reason"}. Log in again, and check that kubectl works.`);
  });
  try {
    const { status } = JSON.parse(stdout) as { status: ExecStatus };
    if (status.token ?? status.clientCertificateData) return status;
  } catch {
    // Its output may hold a token, so the parser's message stays unsaid.
  }
  throw failure("printed no ExecCredential. Check that kubectl works.");
}

/** OIDC and the other older providers, which client-node knows how to refresh. */
async function askAuthProvider({ cluster, user }: Connection): Promise<OutgoingHttpHeaders> {
  const { KubeConfig } = await import("@kubernetes/client-node");
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    { name: "cluster", server: cluster.server, skipTLSVerify: true },
    { name: "user", authProvider: user["auth-provider"] },
  );
  const options = { headers: {} };
  await config.applyToHTTPSOptions(options).catch((error: Error) => {
    throw new ClusterError(`The kubeconfig's auth provider failed: ${error.message}. Log in again.`);
  });
  return options.headers;
}

export async function fetchCredentials(connection: Connection): Promise<Credentials> {
  const { user } = connection;
  const plugin = user.exec ? await runPlugin(user.exec, connection) : {};
  const token = (user.tokenFile ? readCredentialFile(user.tokenFile).toString() : user.token) ?? plugin.token;
  const basic = user.username && `Basic ${Buffer.from(`${user.username}:${user.password}`).toString("base64")}`;
  const headers = {
    authorization: token ? `Bearer ${token.trim()}` : basic,
    "impersonate-user": user.as,
    "impersonate-uid": user["as-uid"],
    "impersonate-group": user["as-groups"],
    ...(user["auth-provider"] && (await askAuthProvider(connection))),
  };
  const rotates = (user.tokenFile ?? user["auth-provider"]) ? Date.now() + REREAD_AFTER : Infinity;
  return {
    headers: Object.fromEntries(Object.entries(headers).filter(([, value]) => value !== undefined && value !== "")),
    cert: pem(user["client-certificate-data"], user["client-certificate"]) ?? plugin.clientCertificateData,
    key: pem(user["client-key-data"], user["client-key"]) ?? plugin.clientKeyData,
    expires: plugin.expirationTimestamp ? Date.parse(plugin.expirationTimestamp) : rotates,
  };
}
