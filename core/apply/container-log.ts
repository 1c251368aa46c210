// The end of a failing container's log. It goes into an error, which Pulumi stores unencrypted, so it is masked.
import { stripVTControlCharacters } from "node:util";
import { referencesIn } from "../kinds/references";
import type { Cluster } from "../kube/cluster";
import { dig, objectsIn } from "../model/json";
import type { JsonObject } from "../model/json";
import { refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { Redactor, SECRET } from "../secrets/redact";

const MAX_LINES = 10;
const MAX_LINE_LENGTH = 300;
const SECRET_TYPE = { apiVersion: "v1", kind: "Secret" };
/** Such as the pod's ServiceAccount token, which is in no Secret. */
const JSON_WEB_TOKEN = /eyJ[\w-]+\.[\w-]+\.[\w-]+/g;

export const containersOf = (pod: KubeDocument) =>
  ["initContainerStatuses", "containerStatuses"].flatMap((list) => objectsIn(dig(pod, "status", list)));

const hasCrashed = ({ state }: JsonObject) =>
  Boolean(dig(state, "terminated", "exitCode")) || dig(state, "waiting", "reason") === "CrashLoopBackOff";
const isRunningUnready = ({ state, ready }: JsonObject) => dig(state, "running") !== undefined && ready !== true;

function findFailing(pods: readonly KubeDocument[]) {
  const createdAt = (pod: KubeDocument) => `${dig(pod, "metadata", "creationTimestamp")}`;
  const containers = pods
    .toSorted((a, b) => createdAt(b).localeCompare(createdAt(a)))
    .flatMap((pod) => containersOf(pod).map((status) => ({ pod, status })));
  return (
    containers.find(({ status }) => hasCrashed(status)) ?? containers.find(({ status }) => isRunningUnready(status))
  );
}

/** The Secrets that the pod is given, which need not be the stack's. Throws if one cannot be read. */
function readSecretsOf(cluster: Cluster, pod: KubeDocument): Promise<(KubeDocument | undefined)[]> {
  const given = referencesIn(pod).filter(
    ({ kind, pointer }) => kind === "Secret" && !pointer.includes("imagePullSecrets"),
  );
  const names = [...new Set(given.map(({ name }) => name))];
  return Promise.all(names.map((name) => cluster.get({ ...SECRET_TYPE, namespace: pod.metadata.namespace, name })));
}

/** A heading and the lines under it; nothing if no container is failing. Throws if the log cannot be read. */
export async function failingLog(
  cluster: Cluster,
  pods: readonly KubeDocument[],
  mask: (text: string) => string,
): Promise<string[]> {
  const failing = findFailing(pods);
  if (!failing) return [];
  const { pod, status } = failing;
  const log = await cluster.log(refOf(pod), { container: `${status.name}`, lines: MAX_LINES });
  if (!log?.trim()) return [];
  const subject = `log of container ${status.name} in pod ${pod.metadata.name}`;
  const secrets = await readSecretsOf(cluster, pod).catch(() => undefined);
  if (!secrets) return [`The ${subject} is not shown, since the pod's Secrets could not be read to mask it.`];

  const plain = stripVTControlCharacters(log).replace(JSON_WEB_TOKEN, SECRET);
  const lines = mask(new Redactor(SECRET_TYPE, [], secrets).text(plain))
    .trimEnd()
    .split(/\r\n?|\n/)
    .slice(-MAX_LINES)
    .map((line) => (line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}...` : line));
  return [`The end of the ${subject}:`, ...lines.map((line) => `  | ${line}`)];
}
