// Reads the chart and the values of a release from where Helm stores it.
import * as path from "node:path";
import { gunzipSync } from "node:zlib";
import type { Cluster } from "../kube/cluster";
import { catchApiError, isApiError } from "../kube/errors";
import { firstFew, UserError } from "../model/errors";
import type { ReleaseImport } from "../model/import";
import { dig, isEmptyContainer } from "../model/json";
import type { JsonObject } from "../model/json";
import { describeRef, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { printYaml } from "../sources/yaml";
import type { OutputFile } from "./files";

interface StoredRelease {
  readonly chart: { readonly metadata: { readonly name: string; readonly version: string } };
  /** The values that the user gave. */
  readonly config?: JsonObject | null;
}

const labelOf = ({ metadata }: KubeDocument, name: string) => metadata.labels?.[name] ?? "";
const revisionOf = (stored: KubeDocument) => Number(labelOf(stored, "version"));

/** Helm keeps each revision in a Secret, or with `HELM_DRIVER=configmap` in a ConfigMap. The newest comes first. */
async function findRevisions(cluster: Cluster, namespace: string, release: string): Promise<KubeDocument[]> {
  const options = { namespace, labelSelector: "owner=helm", metadataOnly: true };
  const lists = await Promise.all(
    ["Secret", "ConfigMap"].map((kind) => catchApiError(cluster.list({ apiVersion: "v1", kind }, options))),
  );
  const all = lists.flatMap((list) => (isApiError(list) ? [] : list));
  const revisions = all.filter((stored) => labelOf(stored, "name") === release);
  if (revisions.length > 0) return revisions.sort((a, b) => revisionOf(b) - revisionOf(a));

  const [secrets] = lists;
  if (isApiError(secrets) && secrets.code !== 403) throw secrets;
  if (isApiError(secrets)) {
    throw new UserError(
      `Helm keeps a release in Secrets, which these credentials may not list in ${namespace}. Use credentials that may get and list them.`,
    );
  }
  const others = [...new Set(all.map((stored) => labelOf(stored, "name")))];
  const wayOut = others.length > 0 ? `It has ${firstFew(others)}.` : "Check -n against `helm list --all-namespaces`.";
  throw new UserError(`There is no Helm release ${release} in the namespace ${namespace}. ${wayOut}`);
}

function decode(stored: KubeDocument) {
  const data = `${dig(stored, "data", "release")}`;
  const encoded = stored.kind === "Secret" ? Buffer.from(data, "base64").toString() : data;
  try {
    const { chart, config } = JSON.parse(gunzipSync(Buffer.from(encoded, "base64")).toString()) as StoredRelease;
    return { name: chart.metadata.name, version: chart.metadata.version, config };
  } catch {
    // The parser's own message could quote a value.
    throw new UserError(
      `${describeRef(refOf(stored))} does not hold a release as Helm writes it. Try \`helm get values\`.`,
    );
  }
}

/** Reads only. The caller writes the file. */
export async function importRelease(
  cluster: Cluster,
  { namespace, release, out }: { namespace: string; release: string; out: string },
): Promise<{ result: ReleaseImport; files: OutputFile[] }> {
  const revisions = await findRevisions(cluster, namespace, release);
  const latestStatus = revisions.map((stored) => labelOf(stored, "status"))[0];
  const deployed = revisions.find((stored) => labelOf(stored, "status") === "deployed");
  const stored = deployed && (await cluster.get(refOf(deployed)));
  if (!stored) {
    throw new UserError(
      `The Helm release ${release} has no deployed revision: its last is ${latestStatus}. Finish it with \`helm upgrade\` or \`helm rollback\` first.`,
    );
  }

  const { name, version, config } = decode(stored);
  const file = path.join(out, `${release}-values.yaml`);
  const files = config && !isEmptyContainer(config) ? [{ file, text: printYaml(config), secret: true }] : [];
  const helm = {
    chart: name,
    version,
    releaseName: release,
    namespace,
    valueFiles: files.length > 0 ? [file] : undefined,
  };
  return {
    files,
    result: {
      namespace,
      revision: revisionOf(stored),
      laterRevision: deployed === revisions[0] ? undefined : latestStatus,
      args: { helm, adopt: true },
      storedIn: stored.kind === "Secret" ? "Secret" : "ConfigMap",
    },
  };
}
