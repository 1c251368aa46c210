// What the resources of one run know of each other's config and workloads, for the restarts that kubesteady makes itself.
// Pulumi plans and writes resources in any order, so whichever of the two comes later sees to the restart.
import { setTimeout as sleep } from "node:timers/promises";
import { usesOf } from "../../graph/uses";
import { isConfig, quirksOf } from "../../kinds/kinds";
import { restarterOf } from "../../kinds/restarters";
import { keyOf, refOf, uidOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import { Redactor } from "../../secrets/redact";
import { restartsOnConfigChange } from "../record";
import type { ObjectChange, RunningStack, Scope, Target } from "../scope";
import { changedConfigOf, changedKeysReadBy } from "./config-change";
import type { ChangedConfig } from "./config-change";
import { hasStampFor, keysInMark, markFor, marksOn, stampFor, wasRestartedSince } from "./marks";
import { dependsOn, selectorsIn } from "./selectors";
import type { Selector } from "./selectors";

/** In seconds: how long a workload's write waits for another resource that shows no sign of coming, and at most. */
const PATIENCE = 5;
const LONGEST_WAIT = 60;

/** One Pulumi resource. It is "idle" once it is known to have nothing more to write. */
export class Writer {
  phase: "planning" | "waiting" | "writing" | "idle" | "failed" = "planning";
  changes: readonly ObjectChange[] = [];
  readonly configs: TrackedConfig[] = [];
  readonly workloads: TrackedWorkload[] = [];
  private declaredSelectors?: Selector[];

  /** A resource that is being removed has no name, and its owner label for a URN. */
  constructor(
    readonly ledger: RestartLedger,
    readonly scope: Scope,
    readonly urn: string,
    readonly name?: string,
  ) {}

  /** Call it once its plan has been allowed. */
  notePlanned({ willWrite }: { willWrite: boolean }): void {
    this.phase = willWrite ? "waiting" : "idle";
  }

  get selectors(): Selector[] {
    return (this.declaredSelectors ??= this.changes.flatMap(({ target }) => selectorsIn(target.normalized.manifest)));
  }
}

/** A ConfigMap or a Secret that this run changes, or that an earlier one has left marks on. */
export interface TrackedConfig {
  readonly writer: Writer;
  readonly change: ObjectChange;
  readonly changed?: ChangedConfig;
  /** What its write is to add, by the uid of the workload. */
  readonly marks: Map<string, string>;
  /** The result of that write. */
  written?: KubeDocument;
}

/** A workload that has or had `restartOnConfigChange`, or whose labels wait for a rollout. */
export interface TrackedWorkload {
  readonly writer: Writer;
  readonly restartsOnConfig: boolean;
  /** As it was last planned. */
  change: ObjectChange;
  /** As it was last seen. */
  live?: KubeDocument;
  /** The keys of the objects that it reads. */
  readonly reads: ReadonlySet<string>;
  readonly liveSelectors: readonly Selector[];
  readonly dues: Map<TrackedConfig, Due | undefined>;
  /** Some plan of this run rolls it. */
  rolls: boolean;
}

/** What one workload owes to one config. */
export interface Due {
  readonly config: TrackedConfig;
  readonly mark: string;
  /** The uid under which the config has that mark, if it does. */
  readonly markedAs?: string;
  /** This run changes the config. Otherwise an earlier one has left the mark. */
  readonly isNew: boolean;
  readonly certain: boolean;
  /** A controller is expected to restart the workload for it. */
  readonly isWatched: boolean;
  /** Otherwise all that is left is to see the workload ready, and to take the mark off. */
  needsRestart: boolean;
  /** The resource that has taken it on. */
  takenBy?: Writer;
}

export const nextOf = ({ expected, target }: ObjectChange) => expected ?? target.normalized.manifest;

export const postponedLabelsOf = ({ recordDraft }: ObjectChange) =>
  recordDraft?.postponed?.flatMap(({ type, key }) => (type === "labels" ? key : [])) ?? [];

/** The config is in the cluster, so pods that start now have it. */
export const isPayable = ({ config, isNew }: Due) =>
  config.writer.phase !== "failed" && (!isNew || config.written !== undefined);

/** The mark that an earlier run has left for this workload, and whether it has restarted since. */
function leftFor(workload: KubeDocument | undefined, { change: { live } }: TrackedConfig) {
  const mark = workload && marksOn(live).get(uidOf(workload));
  if (!workload || !live || !mark) return undefined;
  const isWatched = restarterOf(workload, { object: live }) !== undefined;
  return { mark, isPaid: hasStampFor(workload, mark) || wasRestartedSince(workload, live, { isWatched }) };
}

/** The mark for a workload that reads what this run changes. `next` is what it is after this run. */
export function newMarkFor(
  config: TrackedConfig,
  next: KubeDocument,
  live: KubeDocument | undefined,
): string | undefined {
  const keys = config.changed && changedKeysReadBy(next, config.changed);
  if (!keys) return undefined;
  const { ref, normalized, record } = config.change.target;
  const redactor = new Redactor(ref, [...normalized.secrets, ...(record?.applied.secrets ?? [])]);
  const left = leftFor(live, config);
  const shown = keys.map((key) => redactor.path(["data", key])[1] as string);
  return markFor(ref, [...(left?.isPaid === false ? keysInMark(left.mark) : []), ...shown], live);
}

function dueOf({ change, live, restartsOnConfig }: TrackedWorkload, config: TrackedConfig): Due | undefined {
  const [next, uid] = [nextOf(change), live && uidOf(live)];
  const { changed } = config;
  const written = uid && config.marks.get(uid);
  const markedAs = written || (uid && marksOn(config.change.live).has(uid)) ? uid : undefined;
  const fresh = restartsOnConfig && newMarkFor(config, next, live);
  if (changed && (fresh || written)) {
    const certain = changedKeysReadBy(next, changed)?.some((key) => changed.certainKeys?.includes(key)) ?? false;
    const isWatched = [live, next].every((version) => version && restarterOf(version, changed));
    return { config, mark: written || fresh || "", markedAs, isNew: true, certain, isWatched, needsRestart: !!fresh };
  }
  const left = leftFor(live, config);
  const needsRestart = restartsOnConfig && left?.isPaid === false;
  if (!left || (!needsRestart && config.change.plan.held)) return undefined;
  return { config, mark: left.mark, markedAs, isNew: false, certain: true, isWatched: false, needsRestart };
}

function addTo<T>(index: Map<string, T[]>, key: string, item: T): void {
  if (!index.get(key)?.push(item)) index.set(key, [item]);
}

export class RestartLedger {
  private readonly writers = new Map<string, Writer>();
  private readonly configsByKey = new Map<string, TrackedConfig[]>();
  private readonly readersByKey = new Map<string, TrackedWorkload[]>();
  private readonly plannedWorkloads = new Set<string>();
  private readonly postponing: TrackedWorkload[] = [];
  /** When a resource was last heard of, as a sign that Pulumi is still going through the program. */
  private lastPlanned = 0;

  /** Call it before a resource is planned. One that is planned again takes the place of its earlier self. */
  open(scope: Scope & { readonly stack: RunningStack }, urn?: string): Writer {
    const writer = new Writer(this, scope, urn ?? scope.marks.owner, urn && scope.stack.nameOf(urn));
    this.writers.set(writer.urn, writer);
    this.lastPlanned = Date.now();
    return writer;
  }

  /** The config among these changes that matters to restarts. */
  static configsIn(writer: Writer, changes: readonly ObjectChange[]): TrackedConfig[] {
    return changes.flatMap((change) => {
      if (!isConfig(change.target.ref)) return [];
      const changed = changedConfigOf(change);
      return changed || marksOn(change.live).size > 0 ? { writer, change, changed, marks: new Map() } : [];
    });
  }

  /** It awaits nothing, so that of two resources that are planned together, the later one sees the earlier. */
  add(
    writer: Writer,
    changes: readonly ObjectChange[],
    configs: readonly TrackedConfig[],
    selectors: Map<string, Selector[]>,
  ) {
    this.lastPlanned = Date.now();
    writer.changes = changes;
    writer.phase = "waiting";
    for (const config of configs) {
      writer.configs.push(config);
      addTo(this.configsByKey, config.change.target.key, config);
    }
    for (const change of changes) {
      const { target, live, plan } = change;
      if (plan.patch || change.problem || !quirksOf(target.ref).rolling) continue;
      this.plannedWorkloads.add(target.key);
      const restartsOnConfig = restartsOnConfigChange(writer.scope, target.ref);
      const postpones = postponedLabelsOf(change).length > 0;
      if (!restartsOnConfig && !target.record?.restartsOnConfig && !postpones) continue;
      const uses = [nextOf(change), ...(live ? [live] : [])].flatMap(usesOf);
      const reads = new Set(uses.filter((use) => use.reads.length > 0).map(({ ref }) => keyOf(ref)));
      const liveSelectors = selectors.get(target.key) ?? [];
      const rolls = plan.rollout !== false;
      const workload: TrackedWorkload = {
        writer,
        restartsOnConfig,
        change,
        live,
        reads,
        liveSelectors,
        dues: new Map(),
        rolls,
      };
      writer.workloads.push(workload);
      for (const key of reads) addTo(this.readersByKey, key, workload);
      if (postpones) this.postponing.push(workload);
    }
  }

  private readonly isCurrent = ({ writer }: { writer: Writer }) => this.writers.get(writer.urn) === writer;

  readersOf({ change }: TrackedConfig): TrackedWorkload[] {
    return this.readersByKey.get(change.target.key)?.filter(this.isCurrent) ?? [];
  }

  /** The resource's own workloads, and those of others that its config or its selectors concern. */
  workloadsFor(writer: Writer): TrackedWorkload[] {
    const selected = this.postponing.filter(
      (one) => this.isCurrent(one) && this.selected(one, writer.selectors).size > 0,
    );
    return [
      ...new Set([...writer.workloads, ...writer.configs.flatMap((config) => this.readersOf(config)), ...selected]),
    ];
  }

  duesOf(workload: TrackedWorkload): Due[] {
    const configs = [...workload.reads].flatMap((key) => this.configsByKey.get(key) ?? []).filter(this.isCurrent);
    for (const config of configs) if (!workload.dues.has(config)) workload.dues.set(config, dueOf(workload, config));
    const dues = configs.flatMap((config) => workload.dues.get(config) ?? []);
    // A set and a Patch of one object both see the same mark on it.
    return dues.filter((due) => due.isNew || dues.find(({ mark }) => mark === due.mark) === due);
  }

  /** The postponed labels that a selector depends on, each with the object that has that selector. */
  selected({ change, live, liveSelectors }: TrackedWorkload, among?: readonly Selector[]): Map<string, KubeDocument> {
    const labels = postponedLabelsOf(change);
    if (labels.length === 0 || !live) return new Map();
    const selectors = among ?? [...liveSelectors, ...[...this.writers.values()].flatMap((writer) => writer.selectors)];
    const versions = [live, change.target.normalized.manifest];
    return new Map(
      labels.flatMap((label) => {
        const holder = selectors.find((selector) => dependsOn(selector, label, versions))?.holder;
        return holder ? [[label, holder] as const] : [];
      }),
    );
  }

  /** The workload's target for a write that pays these dues, and that leaves no selected label waiting. */
  targetFor(workload: TrackedWorkload, dues: readonly Due[]): Target {
    const { target } = workload.change;
    const restartStamp = dues.length > 0 ? stampFor(dues.map(({ mark }) => mark)) : undefined;
    const selectedLabels = [...(target.normalized.selectedLabels ?? []), ...this.selected(workload).keys()];
    return { ...target, normalized: { ...target.normalized, restartStamp, selectedLabels } };
  }

  /**
   * Waits until other resources have written the config that a workload reads, so that one rollout has it all. Pulumi
   * does not say which of them wait for `self` in turn, so one that does not come is given up on.
   */
  async untilConfigIsWritten(workload: TrackedWorkload, self: Writer, signal: AbortSignal): Promise<void> {
    if (!workload.restartsOnConfig || workload.reads.size === 0) return;
    const { stack, settings } = self.scope;
    // A Patch has no records, and may be of any object.
    const holders = ((await stack.inventory())?.resources ?? []).filter(
      ({ records }) =>
        records.length === 0 || records.some(({ ref }) => isConfig(ref) && workload.reads.has(keyOf(ref))),
    );
    const start = Date.now();
    const hasWaited = (seconds: number, since = start) =>
      Date.now() - since > Math.min(seconds, settings.timeout) * 1000;
    while (!signal.aborted && !hasWaited(LONGEST_WAIT)) {
      const unwritten = this.duesOf(workload).filter((due) => due.needsRestart && !isPayable(due));
      const phases = [
        ...holders
          .map(({ urn }) => this.writers.get(urn)?.phase ?? "unseen")
          .filter((phase) => phase === "unseen" || phase === "planning"),
        ...unwritten.flatMap(({ config: { writer } }) => (writer === self ? [] : writer.phase)),
      ];
      const isComing = phases.includes("planning") || phases.includes("writing");
      const mayCome = phases.includes("unseen") || phases.includes("waiting");
      if (!isComing && (!mayCome || hasWaited(PATIENCE, Math.max(start, this.lastPlanned)))) return;
      await sleep(50);
    }
  }

  /** Whether its own resource has been planned. */
  knows(workload: KubeDocument): boolean {
    return this.plannedWorkloads.has(keyOf(refOf(workload)));
  }
}
