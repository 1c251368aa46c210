import { importNamespace, importRelease, writeNewFiles } from "../../core/import";
import { parseObjectName } from "../../core/inspect";
import { openSession } from "../../core/kube";
import { UserError } from "../../core/model";
import type { Access } from "../../core/model";
import { namespaceImportLines, releaseImportLines } from "../../core/report";
import { printAnswer } from "../inspection";
import type { AnswerOptions } from "../inspection";

export interface ImportOptions extends AnswerOptions, Access {
  readonly namespace?: string;
  readonly out: string;
  readonly selector?: string;
  readonly release?: string;
  readonly showSecrets?: boolean;
}

export async function importLive(words: string[], options: ImportOptions): Promise<void> {
  const { kubeconfig, context, out, selector, release } = options;
  if (release !== undefined && words.length > 0)
    throw new UserError("--release imports a whole Helm release. Leave out the names of objects, or --release.");
  // An unset variable in a script must not widen the import to other namespaces.
  const empty = (["namespace", "out", "selector", "release"] as const).find((name) => options[name]?.trim() === "");
  if (empty) throw new UserError(`--${empty} is empty. Give it a value.`);
  const names = words.map((word) => parseObjectName(word));

  const { cluster } = openSession({ kubeconfig, context });
  const namespace = options.namespace ?? cluster.client.connection.namespace ?? "default";
  if (release !== undefined) {
    const { result, files } = await importRelease(cluster, { namespace, release, out });
    writeNewFiles(files);
    return printAnswer("import", options, result, releaseImportLines(result));
  }
  const request = { namespace, out, selector, names, withSecrets: options.showSecrets };
  const { result, files } = await importNamespace(cluster, request);
  writeNewFiles(files);
  printAnswer("import", options, result, namespaceImportLines(result, options.full));
}
