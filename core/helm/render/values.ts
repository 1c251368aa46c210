import * as fs from "node:fs";
import { UserError } from "../../model/errors";
import { readText } from "../../sources/files";
import { canonicalJson, digestOf } from "../../model/leaves";
import { parseDocuments } from "../../sources/yaml";
import { isUrl } from "../fetch/address";
import type { ChartArgs } from "./args";
import { evaluate } from "./evaluate";

/** Only Helm and its plugins can fetch these, so Helm reports what it was given. */
const digestRemote = (valueFiles: string[], scratch: string) =>
  evaluate("toJson .Values | sha256sum", scratch, valueFiles);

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
