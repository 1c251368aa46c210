// A kubeconfig's `auth-provider`. kubectl has only `oidc` left, but stacks were deployed with `gcp` and `azure` too.
import { exec } from "node:child_process";
import { promisify } from "node:util";
import { dig } from "../model/json";
import type { Json } from "../model/json";
import { ClusterError } from "./errors";
import type { UserEntry } from "./kubeconfig";
import { readCredentialFile } from "./kubeconfig-file";
import type { UserSource } from "./kubeconfig-file";
import { oidcToken } from "./oidc";
import type { Token } from "./oidc";

const SUCCESSORS = new Map([
  ["gcp", "gke-gcloud-auth-plugin"],
  ["azure", "kubelogin"],
]);
const COMMAND_TIMEOUT = 120_000;

/** The stored token while it lasts, and then the one that `cmd-path` prints. */
async function cloudToken(config: Record<string, string>): Promise<string | undefined> {
  const expires = config.expiry ? Date.parse(config.expiry) : Number(config["expires-on"] || Infinity) * 1000;
  const expired = expires < Date.now();
  if (config["access-token"] && !expired) return config["access-token"];
  if (!config["cmd-path"]) return undefined;
  const command = `"${config["cmd-path"]}" ${config["cmd-args"] ?? ""}`;
  const { stdout } = await promisify(exec)(command, { timeout: COMMAND_TIMEOUT });
  // The key is a path such as {.credential.access_token}.
  const keys = (config["token-key"] ?? "{.access_token}").match(/[^{}.]+/g) ?? [];
  return dig(JSON.parse(stdout) as Json, ...keys) as string | undefined;
}

export async function askAuthProvider(
  { name, config: written }: NonNullable<UserEntry["auth-provider"]>,
  source?: UserSource,
): Promise<Token> {
  const config = written ?? {};
  if (name === "oidc") return oidcToken(config, source);
  if (config.tokenFile) return { token: readCredentialFile(config.tokenFile).toString(), expires: Infinity };
  const successor = SUCCESSORS.get(name);
  // A failed command's error may quote a token, and the advice is the same whatever it says.
  const token = successor && (await cloudToken(config).catch(() => undefined));
  if (token) return { token, expires: Infinity };
  throw new ClusterError(
    `The kubeconfig's auth provider "${name}" gave no valid token, and kubectl does not support it. ` +
      `Log in with ${successor ?? "an exec plugin"} in its place.`,
  );
}
