// Checks a server's certificate as kubectl does.
import * as fs from "node:fs";
import type { RequestOptions } from "node:https";
import { isIP } from "node:net";
import * as path from "node:path";
import * as tls from "node:tls";
import { ClusterError } from "./errors";
import { hostOf } from "./proxy";

export interface TlsSettings {
  /** @default the authorities that this machine trusts */
  readonly ca?: Buffer;
  readonly cert?: Buffer | string;
  readonly key?: Buffer | string;
  /** The name to ask for and to check, in place of the URL's. */
  readonly serverName?: string;
  readonly insecure?: boolean;
}

/** Where Debian, Red Hat, SUSE, and Alpine or macOS keep the system's authorities. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** Node trusts only its own list, where kubectl trusts the system's, to which companies add their authority. */
export function machineAuthorities(env = process.env): (string | Buffer)[] {
  const folders = (env.SSL_CERT_DIR ?? "").split(path.delimiter).filter((folder) => fs.existsSync(folder));
  const files = [
    env.SSL_CERT_FILE || SYSTEM_BUNDLES.find((file) => fs.existsSync(file)),
    env.NODE_EXTRA_CA_CERTS,
    ...folders.flatMap((folder) => fs.readdirSync(folder).map((name) => path.join(folder, name))),
  ];
  const contents = files.flatMap((file) => {
    try {
      return file ? [fs.readFileSync(file)] : [];
    } catch {
      // Go passes over what it cannot read, too.
      return [];
    }
  });
  return [...tls.rootCertificates, ...contents];
}

function createContext({ ca, cert, key, insecure }: TlsSettings): tls.SecureContext {
  const trusted = ca ?? (insecure ? undefined : machineAuthorities());
  try {
    // OpenSSL wants a chain to end at a self-signed root. Go stops at any trusted certificate, such as an intermediate.
    return tls.createSecureContext({ ca: trusted, cert, key, allowPartialTrustChain: true });
  } catch (error) {
    throw new ClusterError(
      `The client certificate or its key cannot be used (${(error as Error).message}). ` +
        "Check that both are PEM, that the key has no passphrase, and that they belong together.",
    );
  }
}

/** Options for requests to `url`. Make them once for many requests, since reading certificates is slow. */
export function tlsOptions(url: string, settings: TlsSettings): RequestOptions & tls.ConnectionOptions {
  const target = new URL(url);
  if (target.protocol !== "https:") return {};
  const name = settings.serverName ?? hostOf(target);
  return {
    secureContext: createContext(settings),
    // An agent pools connections by this, so a renewed certificate gets new ones.
    cert: settings.cert,
    rejectUnauthorized: !settings.insecure,
    servername: isIP(name) ? "" : name,
    // Through a proxy, Node would check the certificate of a server that has only an IP address against "localhost".
    checkServerIdentity: (_host, certificate) => tls.checkServerIdentity(name, certificate),
  };
}
