// Reads and writes one kubeconfig file.
import * as fs from "node:fs";
import { DEFAULT_SCHEMA, dump, loadAll, Type } from "js-yaml";
import type { YAMLException } from "js-yaml";
import { decode } from "whatwg-encoding";
import { UserError } from "../model/errors";
import { dig, isObject, objectsIn } from "../model/json";
import type { Json, JsonObject } from "../model/json";

/** The file that defines a user, and the user's name there. */
export interface UserSource {
  readonly file: string;
  readonly name: string;
}

/** To kubectl, a name or an expiry that looks like a date is still text. */
const schema = DEFAULT_SCHEMA.extend({
  implicit: [new Type("tag:yaml.org,2002:timestamp", { kind: "scalar", resolve: () => false })],
});

const FLAGS = ["insecure-skip-tls-verify", "disable-compression", "provideClusterInfo", "colors"];

/** kubectl reads YAML 1.1, in which `no` is false. As a string it would count as true, and turn TLS checks off. */
function convertFlags(value: Json | undefined): void {
  if (typeof value !== "object" || value === null) return;
  for (const [key, child] of Object.entries(value)) {
    if (FLAGS.includes(key) && typeof child === "string") (value as JsonObject)[key] = /^(y|yes|on|true)$/i.test(child);
    else if (key !== "extensions" && key !== "auth-provider") convertFlags(child);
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

export function parseKubeconfig(text: string, file?: string): JsonObject {
  const source = file ? `The kubeconfig ${file}` : "The kubeconfig";
  let config: unknown;
  try {
    // kubectl reads the first document, so a closing `---` does no harm.
    config = loadAll(text, null, { json: true, schema }).find((document) => document !== null) ?? {};
  } catch (error) {
    // The parser's own message quotes the text, tokens and all.
    throw new UserError(
      `${source} is not valid YAML at line ${(error as YAMLException).mark.line + 1}. Fix that line.`,
    );
  }
  if (!isObject(config)) throw new UserError(`${source} is not a kubeconfig: it needs clusters, users and contexts.`);
  convertFlags(config);
  return config;
}

const readText = (file: string) => decode(readCredentialFile(file), "UTF-8");

export const readKubeconfig = (file: string) => parseKubeconfig(readText(file), file);

function authProviderConfigIn(config: JsonObject, name: string): Record<string, string> | undefined {
  const user = objectsIn(config.users).find((entry) => `${entry.name}` === name);
  const settings = dig(user, "user", "auth-provider", "config");
  return isObject(settings) ? (settings as Record<string, string>) : undefined;
}

/** A user's `auth-provider.config`, as the file has it now. */
export function readAuthProviderConfig({ file, name }: UserSource): Record<string, string> | undefined {
  return fs.existsSync(file) ? authProviderConfigIn(readKubeconfig(file), name) : undefined;
}

/** Like kubectl, this writes the file in place, which keeps its mode and its links but not its comments. */
export function updateAuthProviderConfig({ file, name }: UserSource, changes: Record<string, string>): void {
  const text = readText(file);
  const config = parseKubeconfig(text, file);
  Object.assign(authProviderConfigIn(config, name) ?? {}, changes);
  const isJson = text.trimStart().startsWith("{");
  fs.writeFileSync(
    file,
    isJson ? `${JSON.stringify(config, null, 2)}\n` : dump(config, { lineWidth: -1, noRefs: true }),
  );
}
