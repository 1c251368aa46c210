// Finds and merges kubeconfig files by kubectl's rules.
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { UserError } from "../model/errors";
import { isObject, objectsIn } from "../model/json";
import type { JsonObject } from "../model/json";
import type { Access } from "../model/state";
import { parseKubeconfig, readCredentialFile, readKubeconfig } from "./kubeconfig-file";
import type { UserSource } from "./kubeconfig-file";

export interface ClusterEntry {
  server: string;
  "certificate-authority"?: string;
  "certificate-authority-data"?: string;
  "insecure-skip-tls-verify"?: boolean;
  "tls-server-name"?: string;
  "proxy-url"?: string;
  "disable-compression"?: boolean;
  extensions?: { name: string; extension: unknown }[];
}

export interface UserEntry {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  "client-certificate"?: string;
  "client-certificate-data"?: string;
  "client-key"?: string;
  "client-key-data"?: string;
  as?: string;
  "as-uid"?: string;
  "as-groups"?: string[];
  "as-user-extra"?: Record<string, string[]>;
  "auth-provider"?: { name: string; config?: Record<string, string> };
  exec?: ExecEntry;
}

export interface ExecEntry {
  apiVersion: string;
  command: string;
  args?: string[];
  env?: { name: string; value: string }[];
  installHint?: string;
  provideClusterInfo?: boolean;
  interactiveMode?: "Never" | "IfAvailable" | "Always";
}

export interface Connection {
  readonly cluster: ClusterEntry;
  readonly user: UserEntry;
  readonly namespace: string;
  /** Absent if the user comes from no file. */
  readonly userSource?: UserSource;
}

interface Merged {
  current?: string;
  cluster: Map<string, ClusterEntry>;
  user: Map<string, UserEntry>;
  userSources: Map<UserEntry, UserSource>;
  context: Map<string, { cluster?: string; user?: string; namespace?: string }>;
}

const FILE_FIELDS = ["certificate-authority", "client-certificate", "client-key", "tokenFile"];
const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** An entry as kubectl sees it: an empty field is an absent one, and a path starts at the kubeconfig's folder. */
function resolveEntry(written: JsonObject, folder: string): JsonObject {
  const entry = Object.fromEntries(Object.entries(written).filter(([, value]) => value !== "" && value !== null));
  for (const key of FILE_FIELDS) if (entry[key]) entry[key] = path.resolve(folder, `${entry[key]}`);
  const { exec } = entry;
  if (isObject(exec) && `${exec.command}`.includes(path.sep)) {
    entry.exec = { ...exec, command: path.resolve(folder, `${exec.command}`) };
  }
  return entry;
}

/** The first file to set a value wins. */
function add(merged: Merged, config: JsonObject, file?: string): void {
  merged.current ||= config["current-context"] as string | undefined;
  for (const type of ["cluster", "user", "context"] as const) {
    for (const { name, [type]: written } of objectsIn(config[`${type}s`])) {
      if (merged[type].has(`${name}`)) continue;
      const entry = resolveEntry(isObject(written) ? written : {}, file ? path.dirname(file) : ".");
      merged[type].set(`${name}`, entry as never);
      if (type === "user" && file) merged.userSources.set(entry, { file: path.resolve(file), name: `${name}` });
    }
  }
}

/** kubectl takes a server with no scheme for plain HTTP. That cannot be meant where there is a login or TLS setting. */
function withScheme(cluster: ClusterEntry, user: UserEntry): string {
  if (`${cluster.server}`.includes("://")) return cluster.server;
  const secure = Object.keys(user).length > 0 || Object.keys(cluster).some((key) => /certificate|tls/.test(key));
  return `${secure ? "https" : "http"}://${cluster.server}`;
}

/** PEM data that a kubeconfig gives inline or by file. */
export function pem(data: string | undefined, file: string | undefined): Buffer | undefined {
  if (data) return Buffer.from(data, "base64");
  return file ? readCredentialFile(file) : undefined;
}

function inCluster(env: NodeJS.ProcessEnv, folder: string): Connection | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const file = (name: string) => path.join(folder, name);
  if (!host || !port || !fs.existsSync(file("token"))) return undefined;
  return {
    cluster: {
      server: `https://${host.includes(":") ? `[${host}]` : host}:${port}`,
      "certificate-authority": file("ca.crt"),
    },
    user: { tokenFile: file("token") },
    namespace: fs.existsSync(file("namespace")) ? fs.readFileSync(file("namespace"), "utf8").trim() : "default",
  };
}

export function loadConnection(
  { kubeconfig, context }: Access,
  env = process.env,
  serviceAccount = SERVICE_ACCOUNT,
): Connection {
  const merged: Merged = { cluster: new Map(), user: new Map(), context: new Map(), userSources: new Map() };
  const home = (file: string) => file.replace(/^~(?=[\\/])/, os.homedir());
  if (kubeconfig !== undefined && /\n|^\s*\{|: /.test(kubeconfig)) {
    add(merged, parseKubeconfig(kubeconfig));
  } else {
    const listed = (kubeconfig ?? (env.KUBECONFIG || "~/.kube/config")).split(path.delimiter).filter(Boolean).map(home);
    const files = listed.filter((file) => fs.existsSync(file));
    if (kubeconfig !== undefined && files.length === 0) {
      // What is not shaped like a path may be an encoded kubeconfig.
      const named = kubeconfig.length < 200 && /[./\\]/.test(kubeconfig) ? ` ${kubeconfig}` : "";
      throw new UserError(`The kubeconfig${named} does not exist. Give the path of a file, or the YAML itself.`);
    }
    for (const file of files) add(merged, readKubeconfig(file), file);
  }

  const name = context ?? merged.current;
  const contexts = [...merged.context.keys()].join(", ") || "none";
  if (!name) {
    const pod = kubeconfig === undefined ? inCluster(env, serviceAccount) : undefined;
    if (pod) return pod;
    throw new UserError(
      `No cluster is selected (contexts found: ${contexts}). Set KUBECONFIG, kubesteady:kubeconfig or kubesteady:context.`,
    );
  }
  const chosen = merged.context.get(name);
  if (!chosen)
    throw new UserError(`The kubeconfig has no context "${name}". Set kubesteady:context to one of: ${contexts}.`);
  const cluster = merged.cluster.get(chosen.cluster ?? "");
  const user = merged.user.get(chosen.user ?? "") ?? {};
  const server = cluster?.server && withScheme(cluster, user);
  if (!server || !URL.canParse(server)) {
    throw new UserError(
      `Context "${name}" names cluster "${chosen.cluster}", which has no valid server. Fix the kubeconfig.`,
    );
  }
  return {
    cluster: { ...cluster, server: server.replace(/\/+$/, "") },
    user,
    userSource: merged.userSources.get(user),
    namespace: chosen.namespace || "default",
  };
}
