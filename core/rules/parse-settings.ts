import { throwIfAny } from "../model/errors";
import type { Settings } from "../model/settings";
import type { Parsed } from "./combine-settings";

/** Loading zod takes a tenth of a second, and in an up the provider gets its settings ready parsed. */
// eslint-disable-next-line @typescript-eslint/no-require-imports -- settings are parsed synchronously
const load = () => require("./settings-schema") as typeof import("./settings-schema");

export const settingNames = () => Object.keys(load().shape);

/**
 * Validates settings. Errors name each key after `prefix`, with its value unless the key is in `secretKeys`.
 */
export function parseSettings(raw: Record<string, unknown>, prefix: string, secretKeys: string[] = []): Parsed {
  if (Object.keys(raw).length === 0) return {};
  const result = load().schema.safeParse(raw, { reportInput: true });
  const secretRules = secretKeys.filter((key) => /^(rules|ignoreAnnotations|ignoreLabels)$/.test(key));
  if (result.success) return secretRules.length > 0 ? { ...result.data, secretRules } : result.data;
  throwIfAny(
    result.error.issues.map((issue) => {
      const { path, message, input } = issue;
      const key = path.map((part, i) => (typeof part === "number" ? `[${part}]` : `${i ? "." : ""}${String(part)}`));
      const root = String(path[0]);
      // A misspelt key may well hold a kubeconfig, so its value is not shown either.
      const isUnknownKey = issue.code === "custom" && issue.params?.isUnknownKey === true;
      const hidden = root === "kubeconfig" || secretKeys.includes(root) || isUnknownKey;
      const value = hidden
        ? ""
        : ` ${typeof input === "string" ? `'${input}'` : JSON.stringify(valueAt(raw, path, input))}`;
      const reason = secretKeys.includes(root) ? message.replace(/\(.*\)/s, "(the value is secret)") : message;
      return `${prefix}${key.join("")}:${value} ${reason}${/[.?]$/.test(reason) ? "" : "."}`;
    }),
  );
  throw result.error;
}

/** The value as it was written, where the path leads to it; coercion may have changed `input`. */
function valueAt(raw: unknown, path: PropertyKey[], input: unknown): unknown {
  return path.reduce((value, key) => (value as Record<PropertyKey, unknown> | undefined)?.[key], raw) ?? input;
}

const NAMESPACE = "kubesteady:";

/** Picks the settings out of a stack's whole config. */
export function parseStackConfig(config: Record<string, unknown>, secretKeys: string[]): Settings {
  const own = (keys: string[]) =>
    keys.filter((key) => key.startsWith(NAMESPACE)).map((key) => key.slice(NAMESPACE.length));
  const raw = Object.fromEntries(own(Object.keys(config)).map((name) => [name, config[NAMESPACE + name]]));
  return parseSettings(raw, NAMESPACE, own(secretKeys));
}
