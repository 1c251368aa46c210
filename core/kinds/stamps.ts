// A stamp is a value that a tool writes into a pod template only to make the pods restart.
import { field } from "../model/json";
import { RESTART_STAMP } from "../model/marks";
import { metadataKey } from "../model/path";
import type { Path } from "../model/path";

export const RELOADER_ANNOTATION = "reloader.stakater.com/last-reloaded-from";
export const RELOADER_ENV_PREFIX = "STAKATER_";

/** Patterns for annotation keys, each with the tool that writes it. */
export const RESTART_STAMPS: Record<string, string> = {
  [String.raw`^kubectl\.kubernetes\.io/restartedAt$`]: "kubectl rollout restart",
  [String.raw`^vso\.secrets\.hashicorp\.com/restartedAt$`]: "Vault Secrets Operator",
  "/restartedAt$": "a restart",
  [`^${RESTART_STAMP}$`]: "restartOnConfigChange",
  [String.raw`^reloader\.stakater\.com/last-reloaded-from$`]: "Reloader",
  [String.raw`^wave\.pusher\.com/config-hash$`]: "Wave",
  [String.raw`^keel\.sh/update-time$`]: "Keel",
  [String.raw`^cattle\.io/timestamp$`]: "Rancher",
  [String.raw`^operator\.1password\.io/last-restarted$`]: "1Password",
};

/** These stand on the workload itself too. */
export const SECRET_OPERATOR_STAMPS: Record<string, string> = {
  [String.raw`^secrets\.doppler\.com/secretsupdate\.`]: "Doppler",
  [String.raw`^secrets\.infisical\.com/managed-secret\.`]: "Infisical",
};

const WRITERS = Object.entries({ ...RESTART_STAMPS, ...SECRET_OPERATOR_STAMPS }).map(
  ([pattern, tool]) => [new RegExp(pattern), tool] as const,
);

/** The variable of Reloader's that the path is in, if any. */
export function reloaderVariableAt(path: Path): string | undefined {
  const step = path[path.indexOf("env") + 1];
  const name = typeof step === "object" ? field(step.item, "name") : undefined;
  return typeof name === "string" && name.startsWith(RELOADER_ENV_PREFIX) && /_(CONFIGMAP|SECRET)$/.test(name)
    ? name
    : undefined;
}

/** The tool whose stamp is at this path, if one is. */
export function stampWriterAt(path: Path): string | undefined {
  if (reloaderVariableAt(path)) return "Reloader";
  const found = metadataKey(path);
  return found?.type === "annotations" ? WRITERS.find(([pattern]) => pattern.test(found.key))?.[1] : undefined;
}

/** What the stamp of `restartOnConfigChange` says, such as `PORT in ConfigMap settings`. */
export const causesIn = (stamp: string) => stamp.split("; ").map((mark) => mark.replace(/ #\d+$/, ""));
