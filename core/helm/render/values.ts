import * as fs from "node:fs";
import { UserError } from "../../model/errors";
import { readText } from "../../sources/files";
import { canonicalJson, digestOf } from "../../model/leaves";
import { parseDocuments } from "../../sources/yaml";
import { isUrl } from "../fetch/address";
import type { ChartArgs } from "./args";
import { writeChart } from "./chart";
import { templateOffline } from "./helm";

/** Only Helm and its plugins can fetch these, so a chart of one line reports what it was given. */
async function digestRemote(valueFiles: string[], scratch: string): Promise<string | undefined> {
  const files = {
    "Chart.yaml": "{ apiVersion: v2, name: values, version: 1.0.0 }",
    "templates/digest.yaml": "digest: {{ toJson .Values | sha256sum }}",
  };
  const location = writeChart(Object.entries(files), scratch);
  const request = { location, releaseName: "values", namespace: "default", skipCrds: true, values: {}, valueFiles };
  return /^digest: (\w+)/m.exec(await templateOffline(request))?.[1];
}

/** What a file says, so that a new comment is no upgrade. What our parser refuses is left for Helm to judge. */
function contentOf(file: string): unknown {
  if (!fs.existsSync(file))
    throw new UserError(`helm.valueFiles: there is no ${file} in ${process.cwd()}. Check the path.`);
  const text = readText(file);
  try {
    return parseDocuments(text, file).map(({ value }) => value);
  } catch {
    return text;
  }
}

export interface Values {
  readonly digest: string;
  /** All of them as text. Absent if some come from a URL. */
  readonly text?: string;
}

export async function readValues({ values, valueFiles }: ChartArgs, scratch: string): Promise<Values> {
  const isRemote = valueFiles.some(isUrl);
  const text = canonicalJson([isRemote ? await digestRemote(valueFiles, scratch) : valueFiles.map(contentOf), values]);
  return { digest: digestOf(text), text: isRemote ? undefined : text };
}
