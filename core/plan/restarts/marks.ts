// What `restartOnConfigChange` leaves in the cluster. The write that changes config also marks it with each restart that
// is then due, so no kill can lose one. The restart repeats that mark in the pod template's stamp, and the mark is taken
// off once the workload is ready. A mark has names and a number, and nothing that is derived from a value.
import { RELOADER_ENV_PREFIX, stampWriterAt } from "../../kinds/stamps";
import type { Operation } from "../../model/change-set";
import { dig, isObject, keysOf } from "../../model/json";
import type { Json } from "../../model/json";
import { FIELD_MANAGER, RESTART_DUE_PREFIX, RESTART_STAMP } from "../../model/marks";
import type { KubeDocument, Ref } from "../../model/object";

const MAX_KEYS = 10;
const MORE = "more keys";

/** `PORT, HOST in ConfigMap settings #3`. The workload's generation tells one change of these keys from the next. */
export function markFor(config: Ref, keys: readonly string[], workload: KubeDocument | undefined): string {
  const distinct = [...new Set(keys)];
  const named = distinct.length > MAX_KEYS ? [...distinct.slice(0, MAX_KEYS), MORE] : distinct;
  return `${named.join(", ") || "any key"} in ${config.kind} ${config.name} #${workload?.metadata.generation ?? 0}`;
}

export const keysInMark = (mark: string) => mark.replace(/ in \S+ \S+ #\d+$/, "").split(", ");

export const stampFor = (marks: readonly string[]) => [...new Set(marks)].sort().join("; ");

/** By the uid of the workload. */
export function marksOn(config: KubeDocument | undefined): Map<string, string> {
  const entries = Object.entries(config?.metadata.annotations ?? {});
  const marks = entries.filter(([key]) => key.startsWith(RESTART_DUE_PREFIX));
  return new Map(marks.map(([key, mark]) => [key.slice(RESTART_DUE_PREFIX.length), mark]));
}

export function hasStampFor(workload: KubeDocument, mark: string): boolean {
  const stamp = dig(workload, "spec", "template", "metadata", "annotations", RESTART_STAMP);
  return typeof stamp === "string" && stamp.split("; ").includes(mark);
}

function holdsStamp(fields: Json | undefined): boolean {
  const template = dig(fields, "f:spec", "f:template");
  const annotations = [...keysOf(dig(template, "f:metadata", "f:annotations"))].map((key) => key.slice("f:".length));
  if (annotations.some((key) => stampWriterAt(["spec", "template", "metadata", "annotations", key]))) return true;
  return !!dig(fields, "f:spec", "f:restartAt") || JSON.stringify(template ?? {}).includes(RELOADER_ENV_PREFIX);
}

/**
 * Whether a person or a controller has restarted the workload since the config was last written. The server keeps these
 * times in seconds, so the same second counts only where a controller is known to follow that config.
 */
export function wasRestartedSince(workload: KubeDocument, config: KubeDocument, { isWatched }: { isWatched: boolean }) {
  const latest = (entries: readonly { time?: string }[]) =>
    Math.max(...entries.map(({ time }) => Date.parse(time ?? "")));
  const theirs = (workload.metadata.managedFields ?? []).filter(({ manager }) => manager !== FIELD_MANAGER);
  const restarted = latest(theirs.filter(({ fieldsV1 }) => holdsStamp(fieldsV1)));
  const written = latest(config.metadata.managedFields ?? []);
  return Number.isFinite(written) && (restarted > written || (isWatched && restarted === written));
}

/** The operation, with these marks in what it writes. */
export function withRestartMarks(
  operation: Operation,
  marks: ReadonlyMap<string, string>,
  live?: KubeDocument,
): Operation {
  if (marks.size === 0 || !("body" in operation) || operation.interim) return operation;
  const annotations = Object.fromEntries([...marks].map(([uid, mark]) => [RESTART_DUE_PREFIX + uid, mark]));
  const { body } = operation;
  if (operation.verb === "patch" && Array.isArray(body)) {
    const path = (key: string) => `/metadata/annotations/${key.replace("/", "~1")}`;
    const steps = live?.metadata.annotations
      ? Object.entries(annotations).map(([key, value]) => ({ op: "add", path: path(key), value }))
      : [{ op: "add", path: "/metadata/annotations", value: annotations }];
    return { ...operation, body: [...steps, ...body] };
  }
  const marked = <T>(object: T) => {
    const [metadata, earlier] = [dig(object, "metadata"), dig(object, "metadata", "annotations")];
    const all = { ...(isObject(earlier) && earlier), ...annotations };
    return { ...object, metadata: { ...(isObject(metadata) && metadata), annotations: all } };
  };
  const expected = "expectation" in operation && operation.expectation;
  const expectation = expected && { expectation: { ...expected, planned: marked(expected.planned) } };
  return { ...operation, body: marked(body), ...expectation } as Operation;
}

/** The merge patch that takes the marks for these workloads off. */
export function unmarking(uids: readonly string[]): Json {
  return { metadata: { annotations: Object.fromEntries(uids.map((uid) => [RESTART_DUE_PREFIX + uid, null])) } };
}
