import { UserError } from "../../model/errors";
import { field, isContainer, isObject } from "../../model/json";
import type { Json, JsonObject } from "../../model/json";
import { unknownKey } from "../../rules/unknown-key";

export interface ChartArgs {
  readonly chart: string;
  readonly repo?: string;
  readonly version?: string;
  readonly releaseName: string;
  readonly namespace: string;
  readonly values: JsonObject;
  readonly valueFiles: string[];
  readonly skipCrds: boolean;
  readonly regenerate?: Record<string, string>;
}

const TEXTS = ["chart", "repo", "version", "releaseName", "namespace"];
const KEYS = [...TEXTS, "values", "valueFiles", "skipCrds", "regenerate"];

function parseRegenerate(value: Json | undefined): Record<string, string> | undefined {
  if (value === undefined) return undefined;
  const entries = isObject(value) ? Object.entries(value) : undefined;
  if (!entries?.every(([target, token]) => /^\w+\/[^/]/.test(target) && !isContainer(token)))
    throw new UserError('helm.regenerate must map objects to any text or number, as in { "Secret/db": 1 }.');
  return Object.fromEntries(entries.map(([target, token]) => [target, `${token}`]));
}

export function parseChartArgs(
  value: Json | undefined,
  defaults: Pick<ChartArgs, "releaseName" | "namespace">,
): ChartArgs {
  if (!isObject(value) || !field(value, "chart"))
    throw new UserError("helm.chart is missing. Give a folder, an archive, a URL or a chart's name.");
  const unknown = Object.keys(value).find((key) => !KEYS.includes(key));
  if (unknown) throw new UserError(`helm.${unknown}: ${unknownKey(unknown, KEYS)}`);
  const given = Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null));
  const { values = {}, valueFiles = [], skipCrds = false, regenerate } = given;
  const notText = TEXTS.find((key) => isContainer(given[key]));
  if (notText) throw new UserError(`helm.${notText} must be a string.`);
  if (!isObject(values)) throw new UserError("helm.values must be an object. For a file, use valueFiles.");
  if (typeof skipCrds !== "boolean") throw new UserError("helm.skipCrds must be true or false.");
  const files = [valueFiles].flat();
  if (!files.every((file) => typeof file === "string")) throw new UserError("helm.valueFiles must be a list of paths.");
  const text = (key: string) => (given[key] ? `${given[key]}` : undefined);
  return {
    chart: text("chart")!,
    repo: text("repo"),
    version: text("version"),
    releaseName: text("releaseName") ?? defaults.releaseName,
    namespace: text("namespace") ?? defaults.namespace,
    values,
    valueFiles: files,
    skipCrds,
    regenerate: parseRegenerate(regenerate),
  };
}
