// Reads kubeconfig files by kubectl's rules. client-node's loader refuses a name that two files define, lets the
// last file's context win, misses `tokenFile`, and takes half a second to load.
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { load } from "js-yaml";
import type { YAMLException } from "js-yaml";
import { UserError } from "../model/errors";
import { isObject, objectsIn } from "../model/json";
import type { Access } from "../model/state";

export interface ClusterEntry {
  server: string;
  "certificate-authority"?: string;
  "certificate-authority-data"?: string;
  "insecure-skip-tls-verify"?: boolean;
  "tls-server-name"?: string;
  "proxy-url"?: string;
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
  "auth-provider"?: { name: string; config: Record<string, string> };
  exec?: {
    apiVersion: string;
    command: string;
    args?: string[];
    env?: { name: string; value: string }[];
    installHint?: string;
    provideClusterInfo?: boolean;
  };
}

export interface Connection {
  readonly cluster: ClusterEntry;
  readonly user: UserEntry;
  readonly namespace: string;
}

interface Merged {
  current?: string;
  cluster: Map<string, ClusterEntry>;
  user: Map<string, UserEntry>;
  context: Map<string, { cluster?: string; user?: string; namespace?: string }>;
}

const FILE_FIELDS = ["certificate-authority", "client-certificate", "client-key", "tokenFile"];
const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** The first file to set a value wins. */
function add(merged: Merged, text: string, file?: string): void {
  const source = file ? `The kubeconfig ${file}` : "The kubeconfig";
  let config: unknown;
  try {
    config = load(text, { json: true }) ?? {};
  } catch (error) {
    // The parser's own message quotes the text, tokens and all.
    throw new UserError(
      `${source} is not valid YAML at line ${(error as YAMLException).mark.line + 1}. Fix that line.`,
    );
  }
  if (!isObject(config)) throw new UserError(`${source} is not a kubeconfig: it needs clusters, users and contexts.`);
  const absolute = (name: string) => path.resolve(path.dirname(file ?? "./inline"), name);
  merged.current ||= config["current-context"] as string | undefined;
  for (const type of ["cluster", "user", "context"] as const) {
    for (const { name, [type]: entry } of objectsIn(config[`${type}s`])) {
      if (!isObject(entry) || merged[type].has(`${name}`)) continue;
      for (const key of FILE_FIELDS) if (entry[key]) entry[key] = absolute(`${entry[key]}`);
      const { exec } = entry as UserEntry;
      if (exec?.command?.includes(path.sep)) exec.command = absolute(exec.command);
      merged[type].set(`${name}`, entry as never);
    }
  }
}

export function readCredentialFile(file: string): Buffer {
  try {
    return fs.readFileSync(file);
  } catch (error) {
    throw new UserError(
      `Cannot read ${file} (${(error as NodeJS.ErrnoException).code}), which the cluster settings name. Check the path.`,
    );
  }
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
  const merged: Merged = { cluster: new Map(), user: new Map(), context: new Map() };
  const home = (file: string) => file.replace(/^~(?=[\\/])/, os.homedir());
  if (kubeconfig !== undefined && /\n|^\s*\{|: /.test(kubeconfig)) {
    add(merged, kubeconfig);
  } else {
    const listed = (kubeconfig ?? (env.KUBECONFIG || "~/.kube/config")).split(path.delimiter).filter(Boolean).map(home);
    const files = listed.filter((file) => fs.existsSync(file));
    if (kubeconfig !== undefined && files.length === 0) {
      // What is not shaped like a path may be an encoded kubeconfig.
      const named = kubeconfig.length < 200 && /[./\\]/.test(kubeconfig) ? ` ${kubeconfig}` : "";
      throw new UserError(`The kubeconfig${named} does not exist. Give the path of a file, or the YAML itself.`);
    }
    for (const file of files) add(merged, readCredentialFile(file).toString(), file);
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
  const server = cluster?.server && (cluster.server.includes("://") ? cluster.server : `https://${cluster.server}`);
  if (!server || !URL.canParse(server)) {
    throw new UserError(
      `Context "${name}" names cluster "${chosen.cluster}", which has no valid server. Fix the kubeconfig.`,
    );
  }
  return {
    cluster: { ...cluster, server: server.replace(/\/+$/, "") },
    user: merged.user.get(chosen.user ?? "") ?? {},
    namespace: chosen.namespace || "default",
  };
}
