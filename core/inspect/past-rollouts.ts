// What changed from each revision of a workload to the next, and what the evidence says of why.
import { causesIn, RELOADER_ANNOTATION, reloaderVariableAt, stampWriterAt } from "../kinds/stamps";
import { diff } from "../merge/diff";
import type { Difference } from "../merge/diff";
import { Ownership } from "../merge/ownership";
import type { PastRollout, TemplateChange } from "../model/inspection";
import { dig, equal, field, walk } from "../model/json";
import type { Json } from "../model/json";
import { FIELD_MANAGER, RESTART_STAMP } from "../model/marks";
import type { KubeDocument } from "../model/object";
import { isPatchManager } from "../model/patch";
import { formatPath, overlaps } from "../model/path";
import type { Path } from "../model/path";
import type { Author } from "../model/plan";
import type { Redactor } from "../secrets/redact";
import type { Revision } from "./revisions";

const distinct = <T>(items: readonly T[]) => [...new Set(items)];

/** An old revision holds old secrets, and nothing says where. These values are safe to show. */
function isShown(path: Path): boolean {
  const [list, , name] = path.slice(3);
  const inContainer = list === "containers" || list === "initContainers";
  return (inContainer && (name === "image" || name === "resources")) || stampWriterAt(path) !== undefined;
}

function describeChange({ path, before, after, order }: Difference, redactor: Redactor): TemplateChange {
  const type = order ? "changed" : before === undefined ? "added" : after === undefined ? "removed" : "changed";
  const shown = (value: Json | undefined) =>
    redactor.value(path, reloaderVariableAt(path) ? (field(value, "value") ?? value) : value);
  return {
    path: formatPath(redactor.path(path)),
    type,
    ...(isShown(path) && { before: shown(before), after: shown(after) }),
  };
}

const describeConfig = (type: string, name: string) => `${type === "SECRET" ? "Secret" : "ConfigMap"} ${name}`;

/** The ConfigMap or Secret that one of Reloader's stamps is about. */
function configOf({ path, after }: Difference, workload: KubeDocument): string[] {
  if (path.at(-1) === RELOADER_ANNOTATION) {
    const read = (key: string) => new RegExp(`"${key}":"([\\w.-]+)"`).exec(`${after as string}`)?.[1];
    const [type, name] = [read("type"), read("name")];
    return type && name ? [describeConfig(type, name)] : [];
  }
  const [, spelt, type] = /^STAKATER_(\w+)_(CONFIGMAP|SECRET)$/.exec(reloaderVariableAt(path) ?? "") ?? [];
  if (!spelt || !type) return [];
  // The variable has the name in capitals. The workload has it as it is, unless it watches a pattern.
  let name = spelt;
  walk({ spec: workload.spec, annotations: workload.metadata.annotations }, (value) => {
    const words = typeof value === "string" ? value.split(/\s*,\s*/).filter((word) => /^[a-z0-9.-]+$/.test(word)) : [];
    name = words.find((word) => word.toUpperCase().replace(/[^A-Z0-9]+/g, "_") === spelt) ?? name;
  });
  return [describeConfig(type, name)];
}

/** `managedFields` knows only who wrote the live values, so a value counts if nothing has changed it `since`. */
function writersOf(workload: KubeDocument, differences: readonly Difference[], since: readonly Difference[]): Author[] {
  const root = Ownership.of(workload);
  return differences.flatMap(({ path, after }) => {
    if (after === undefined || since.some((later) => overlaps(later.path, path))) return [];
    const owners = path.reduce((outer, step) => outer.at(step), root);
    // An atomic value belongs to whoever last changed any of it.
    return owners.insideAtomic && since.length > 0 ? [] : (owners.writer ?? []);
  });
}

/** In milliseconds, between the clocks of a person's machine and of the cluster. */
const CLOCK_SKEW = 120_000;

/** `kubectl rollout restart` writes the time at which it runs, to the second. */
function isUnlikeKubectl({ path, after }: Difference, began: string | undefined): boolean {
  if (path.at(-1) !== "kubectl.kubernetes.io/restartedAt") return false;
  if (typeof after !== "string" || !/^[\d-]{10}T[\d:]{8}(Z|[+-]\d\d:\d\d)$/.test(after)) return true;
  return began !== undefined && Math.abs(Date.parse(after) - Date.parse(began)) > CLOCK_SKEW;
}

function causeOf(
  { reused, time }: Revision,
  differences: readonly Difference[],
  managers: readonly string[],
  workload: KubeDocument,
): Partial<PastRollout> {
  const stamps = differences.filter(({ path }) => stampWriterAt(path));
  const set = stamps.filter(({ after }) => after !== undefined);
  const onlyStamps = stamps.length > 0 && stamps.length === differences.length;
  if (onlyStamps && set.length === 0) return { cause: "stamp-removed", needless: true };
  const isOurs = (manager: string) => manager === FIELD_MANAGER || isPatchManager(manager);
  // A template that comes back brings its stamp along.
  const restart = reused ? undefined : set.find(({ path }) => path.at(-1) === RESTART_STAMP);
  if (restart) return { cause: "up", configs: causesIn(`${restart.after as string}`) };
  if (managers.length > 0 && managers.every(isOurs)) return { cause: "up" };
  if (reused) return { cause: "undo" };
  // A program may set kubectl's stamp too, and who wrote a value is forgotten once it has changed again.
  if (managers.length === 0 && set.some((stamp) => isUnlikeKubectl(stamp, time))) return { cause: "unknown" };
  const tools = distinct(set.flatMap(({ path }) => stampWriterAt(path) ?? []));
  // Keel sets its stamp along with an image.
  if (onlyStamps || tools.includes("Keel")) {
    const configs = set.flatMap((stamp) => configOf(stamp, workload));
    return { cause: "restart", tools, configs: configs.length > 0 ? configs : undefined };
  }
  return { cause: managers.length > 0 ? "edit" : "unknown" };
}

/** A rollback restores `managedFields` with their old times, which then say nothing of when it happened. */
function lastWrite(writers: readonly Author[], previous: Revision | undefined): string | undefined {
  const times = writers.flatMap((writer) => writer.time ?? []).sort();
  return times.findLast((time) => time >= (previous?.time ?? ""));
}

/** `revisions` come oldest first. */
export function pastRollouts(
  workload: KubeDocument,
  revisions: readonly Revision[],
  redactor: Redactor,
): PastRollout[] {
  const owners = Ownership.of(workload);
  const document = (template: Json | undefined) => ({
    apiVersion: workload.apiVersion,
    kind: workload.kind,
    metadata: { name: "" },
    spec: { template },
  });
  const between = (a: Json | undefined, b: Json | undefined) => diff(document(a), document(b), owners);
  const steps = revisions.map((revision, index) => {
    const previous = revisions[index - 1];
    const differences = previous ? between(previous.template, revision.template) : [];
    return { revision, differences, follows: previous?.number === revision.number - 1 };
  });
  // A paused Deployment has changes that are no revision yet.
  const [last, live] = [revisions.at(-1)?.template, dig(workload, "spec", "template")];
  const pending = equal(last, live) ? [] : between(last, live);

  return steps.map(({ revision, differences, follows }, index): PastRollout => {
    const { number, time, reused } = revision;
    const common = { revision: number, time, returnsTo: reused?.from };
    if (!follows) return { ...common, cause: number === 1 ? "created" : reused ? "undo" : "unknown" };
    const later = steps.slice(index + 1);
    const since = [...later.flatMap((step) => step.differences), ...pending];
    const writers = later.every((step) => step.follows) ? writersOf(workload, differences, since) : [];
    const managers = distinct(writers.flatMap(({ manager }) => manager ?? []));
    return {
      ...common,
      notAfter: time ? undefined : lastWrite(writers, revisions[index - 1]),
      cause: "unknown",
      ...causeOf(revision, differences, managers, workload),
      managers: managers.length > 0 ? managers : undefined,
      changes: differences.map((difference) => describeChange(difference, redactor)),
    };
  });
}
