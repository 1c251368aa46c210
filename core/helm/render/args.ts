import * as fs from "node:fs";
import * as path from "node:path";
import { UserError } from "../../model/errors";
import { field, isContainer, isObject } from "../../model/json";
import type { Json, JsonObject } from "../../model/json";
import { unknownKey } from "../../rules/unknown-key";

/** For the server that a chart comes from. What is not given has no key. */
export type Login = { readonly username?: string; readonly password?: string; readonly caFile?: string };

export interface ChartArgs {
  readonly chart: string;
  readonly repo?: string;
  readonly version?: string;
  readonly login: Login;
  readonly releaseName: string;
  readonly namespace: string;
  readonly createNamespace: boolean;
  readonly values: JsonObject;
  readonly valueFiles: string[];
  readonly skipCrds: boolean;
  readonly apiVersions: string[];
  /** `v1.34.0` */
  readonly kubeVersion?: string;
  readonly regenerate?: Record<string, string>;
}

const KEYS = [
  ...["chart", "repo", "version", "username", "password", "caFile", "releaseName", "namespace", "createNamespace"],
  ...["values", "valueFiles", "skipCrds", "apiVersions", "kubeVersion", "regenerate"],
];

function text(args: JsonObject, key: string): string | undefined {
  if (isContainer(args[key])) throw new UserError(`helm.${key} must be a string.`);
  return args[key] ? `${args[key]}` : undefined;
}

function flag(args: JsonObject, key: string): boolean {
  const value = args[key] ?? false;
  if (typeof value !== "boolean") throw new UserError(`helm.${key} must be true or false.`);
  return value;
}

function list(args: JsonObject, key: string, what: string, pattern = /(?:)/): string[] {
  const items = [args[key] ?? []].flat();
  if (items.every((item): item is string => typeof item === "string" && pattern.test(item))) return items;
  throw new UserError(`helm.${key} must be a list of ${what}.`);
}

function parseLogin(args: JsonObject): Login {
  const [username, password, caFile] = ["username", "password", "caFile"].map((key) => text(args, key));
  if (!username !== !password) throw new UserError("helm.username and helm.password go together. Give both.");
  if (caFile && !fs.existsSync(caFile))
    throw new UserError(`helm.caFile names no file in ${process.cwd()}. Give the path of a PEM file.`);
  return { ...(password && { username, password }), ...(caFile && { caFile: path.resolve(caFile) }) };
}

function parseKubeVersion(value: Json | undefined): string | undefined {
  if (!value) return undefined;
  // As a number, 1.30 is 1.3.
  const [, minor, patch = ".0", suffix = ""] =
    (typeof value === "string" && /^v?(\d+\.\d+)(\.\d+)?([-+][\w.+-]+)?$/.exec(value)) || [];
  if (!minor) throw new UserError('helm.kubeVersion must be a string such as "1.34.0".');
  return `v${minor}${patch}${suffix}`;
}

function parseRegenerate(value: Json | undefined): Record<string, string> | undefined {
  if (value === undefined || value === null) return undefined;
  const entries = isObject(value) ? Object.entries(value) : undefined;
  if (!entries?.every(([target, token]) => /^\w+\/[^/]/.test(target) && !isContainer(token)))
    throw new UserError('helm.regenerate must map objects to any text or number, as in { "Secret/db": 1 }.');
  return Object.fromEntries(entries.map(([target, token]) => [target, `${token}`]));
}

const API = /^([a-z0-9.-]+\/)?[a-z0-9.-]+(\/[A-Z]\w*)?$/;

export function parseChartArgs(
  args: Json | undefined,
  defaults: Pick<ChartArgs, "releaseName" | "namespace">,
): ChartArgs {
  const chart = isObject(args) && text(args, "chart");
  if (!chart) throw new UserError("helm.chart is missing. Give a folder, an archive, a URL or a chart's name.");
  const unknown = Object.keys(args).find((key) => !KEYS.includes(key));
  if (unknown) throw new UserError(`helm.${unknown}: ${unknownKey(unknown, KEYS)}`);
  const values = field(args, "values") ?? {};
  if (!isObject(values)) throw new UserError("helm.values must be an object. For a file, use valueFiles.");
  return {
    chart,
    repo: text(args, "repo"),
    version: text(args, "version"),
    login: parseLogin(args),
    releaseName: text(args, "releaseName") ?? defaults.releaseName,
    namespace: text(args, "namespace") ?? defaults.namespace,
    createNamespace: flag(args, "createNamespace"),
    values,
    valueFiles: list(args, "valueFiles", "paths"),
    skipCrds: flag(args, "skipCrds"),
    apiVersions: list(args, "apiVersions", 'APIs such as "example.com/v1" or "example.com/v1/Widget"', API),
    kubeVersion: parseKubeVersion(args.kubeVersion),
    regenerate: parseRegenerate(args.regenerate),
  };
}
