// Where the user's Helm keeps things, and the repositories that `helm repo add` has told it of.
import * as fs from "node:fs";
import { load } from "js-yaml";
import { UserError } from "../../model/errors";
import { field, objectsIn } from "../../model/json";
import type { JsonObject } from "../../model/json";
import { runHelm } from "../render/helm";

/** An entry of Helm's repositories.yaml, with its login and TLS settings. */
export type Repository = JsonObject & { url: string };

const outputByEnvironment = new Map<string, Promise<string>>();

export async function helmSetting(name: "HELM_CACHE_HOME" | "HELM_REPOSITORY_CONFIG"): Promise<string> {
  const environment = JSON.stringify(process.env);
  const output = outputByEnvironment.get(environment) ?? runHelm(["env"]);
  outputByEnvironment.set(environment, output);
  const value = new RegExp(`^${name}="(.+)"`, "m").exec(await output)?.[1];
  if (!value) throw new UserError(`\`helm env\` does not give ${name}. Check that the helm on PATH works.`);
  return value;
}

export async function addedRepositories(): Promise<Repository[]> {
  const file = await helmSetting("HELM_REPOSITORY_CONFIG");
  if (!fs.existsSync(file)) return [];
  try {
    const entries = objectsIn(field(load(fs.readFileSync(file, "utf8")), "repositories"));
    return entries.filter((entry): entry is Repository => typeof entry.url === "string");
  } catch {
    // The parser's message would quote the passwords in it.
    throw new UserError(`Helm's list of repositories, ${file}, cannot be read. Check that \`helm repo list\` works.`);
  }
}
