// Adds to a resource's plan the restarts that kubesteady makes itself: for `restartOnConfigChange`, and for a label that
// cannot wait for the next rollout after all.
import { quirksOf } from "../../kinds/kinds";
import { causesIn } from "../../kinds/stamps";
import { followsTemplate } from "../../merge/rollout";
import { marksOf } from "../../model/marks";
import { describeRef, refOf, uidOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import { editsTemplate, emptyPlan, withNote } from "../../model/plan";
import type { ObjectPlan } from "../../model/plan";
import { planObject } from "../object/plan";
import { restartsOnConfigChange } from "../record";
import { isOnline } from "../scope";
import type { ObjectChange, Scope } from "../scope";
import { waveOf } from "../waves";
import { changedKeysReadBy, readReaders } from "./config-change";
import type { ChangedConfig } from "./config-change";
import { describeKinds } from "./indirect-rollouts";
import { newMarkFor, nextOf, postponedLabelsOf, RestartLedger } from "./ledger";
import type { TrackedConfig, Due, TrackedWorkload, Writer } from "./ledger";
import { withPostponingAdvice, whyNotPostponed } from "./postponing";
import { readSelectors } from "./selectors";
import type { Selector } from "./selectors";

/** The live workloads that read what changes and had `restartOnConfigChange` at the last up. */
export async function recordedReaders(scope: Scope, changed: ChangedConfig): Promise<KubeDocument[]> {
  if (!scope.session) return [];
  const graph = await readReaders(scope.session, changed.object.metadata.namespace);
  const users = new Set(graph.usersOf(refOf(changed.object)).map(({ object }) => object));
  const readers = [...users].filter(
    (one) => quirksOf(one).rolling && marksOf(one).stack === scope.marks.stack && changedKeysReadBy(one, changed),
  );
  const inventory = readers.length > 0 ? await scope.stack.inventory() : undefined;
  return readers.filter((one) => {
    if (!inventory) return restartsOnConfigChange(scope, refOf(one));
    const resource = inventory.resources.find(({ owner }) => owner === marksOf(one).owner);
    return resource?.records.some(({ uid, restartsOnConfig }) => uid === uidOf(one) && restartsOnConfig);
  });
}

/** By the key of each workload that postpones a label: the selectors in its namespace, and what could not be listed. */
async function readLiveSelectors({ session }: Scope, changes: readonly ObjectChange[]) {
  const [selectors, unlisted] = [new Map<string, Selector[]>(), new Map<string, string>()];
  const reads = changes.map(async (change) => {
    if (!session || postponedLabelsOf(change).length === 0) return;
    const found = await readSelectors(session, change.target.ref.namespace);
    selectors.set(change.target.key, found.selectors);
    if (found.unlisted.length > 0) unlisted.set(change.target.key, describeKinds(found.unlisted));
  });
  await Promise.all(reads);
  return { selectors, unlisted };
}

/** Whether its own resource writes the workload before this config, by a rule's wave or a source's stage. */
function comesBefore({ writer, change: { target } }: TrackedWorkload, { config }: Due): boolean {
  const other = config.change.target;
  const waves = waveOf(writer.scope.rules, other.ref) - waveOf(writer.scope.rules, target.ref);
  return config.writer === writer && (waves || (other.desired.stage ?? 0) - (target.desired.stage ?? 0)) > 0;
}

function twiceNote(workload: TrackedWorkload, by: Writer, dues: readonly Due[]): string[] {
  const late = dues.find(
    (due) => due.isNew && (workload.writer === by ? comesBefore(workload, due) : due.config.writer === by),
  );
  if (!workload.rolls || !late) return [];
  const config = describeRef(late.config.change.target.ref);
  if (workload.writer === by)
    return [`It rolls twice, since it is written before ${config}. Give that the earlier wave.`];
  if (by.name === undefined) return [`It rolls twice, since the removed Patch of ${config} is taken back last.`];
  const [own, theirs] = [workload.writer, by].map(({ name }) => `"${name}"`);
  return [
    `It may roll twice: it waits only a few seconds for the resource ${theirs} to write ${config}. ` +
      `To be sure of one rollout, let ${own} depend on ${theirs}.`,
  ];
}

/** The workload's change with the restart in it. `by` is the resource that is being planned. */
async function withRestart(ledger: RestartLedger, workload: TrackedWorkload, by: Writer): Promise<ObjectChange> {
  const { change, writer } = workload;
  const { scope } = writer;
  const dues = ledger.duesOf(workload).filter(({ needsRestart }) => needsRestart);
  const selected = ledger.selected(workload);
  if (dues.length === 0 && selected.size === 0) return change;
  const restartedFor = dues.length > 0 ? dues.flatMap(({ mark }) => causesIn(mark)) : undefined;
  const { plan, live } = change;
  if (plan.action === "create") {
    const note = `It is created before its config is written, and then restarts for ${restartedFor?.join("; ")}.`;
    return writer === by ? change : { ...change, plan: withNote(plan, note) };
  }
  const isCertain = plan.rollout === true || selected.size > 0 || dues.some(({ certain }) => certain);
  const notes = [...twiceNote(workload, by, dues), ...whyNotPostponed(selected)];
  // A controller's restart is awaited first, and ours is only for when that does not come.
  const isLeftToController =
    selected.size === 0 && !editsTemplate(plan) && !plan.held && dues.every(({ isWatched }) => isWatched);
  if (!live || !isOnline(scope) || isLeftToController) {
    const follows = !live || followsTemplate(live, nextOf(change));
    const rollout = plan.rollout === true || (follows && ((isCertain && !!live) || "unknown"));
    workload.rolls ||= follows;
    return { ...change, plan: withNote({ ...plan, restartedFor, rollout }, ...notes) };
  }
  const restarted = await planObject(scope, ledger.targetFor(workload, dues), live);
  const rollout = restarted.plan.rollout && (isCertain ? restarted.plan.rollout : "unknown");
  workload.rolls ||= rollout !== false;
  const shown = withNote({ ...restarted.plan, restartedFor, rollout }, ...notes);
  return { ...restarted, plan: shown, operations: restarted.operations.map((one) => ({ ...one, plan: shown })) };
}

/** For a workload of another resource, which has shown all the rest itself. */
function onlyRestart(own: ObjectPlan, { action, rollout, changes, notes, ...plan }: ObjectPlan): ObjectPlan {
  const shown = new Set(own.changes.map(({ path }) => path));
  const added = changes.filter(({ path }) => !shown.has(path));
  const { restartedFor, rolloutReason, held, hold } = plan;
  const rest = { rollout, restartedFor, rolloutReason, held, hold, changes: added };
  const news = notes?.filter((note) => !own.notes?.includes(note)) ?? [];
  return withNote({ ...emptyPlan(own, added.length > 0 && action !== "none" ? "update" : "none"), ...rest }, ...news);
}

interface PlannedRestarts {
  /** The resource's changes, with the restarts of its own workloads. */
  readonly changes: ObjectChange[];
  /** The restarts of other resources' workloads. */
  readonly others: ObjectPlan[];
  /** Pulumi has to call the resource, even if it has no other change. */
  readonly hasWork: boolean;
}

function markConfig(ledger: RestartLedger, config: TrackedConfig, recorded: readonly KubeDocument[]): void {
  const planned = ledger.readersOf(config).filter(({ restartsOnConfig }) => restartsOnConfig);
  const readers = [
    ...planned.map(({ change, live }) => ({ next: nextOf(change), live })),
    // Its own resource comes later, or is left out of this run.
    ...recorded.filter((live) => !ledger.knows(live)).map((live) => ({ next: live, live })),
  ];
  for (const { next, live } of readers) {
    const mark = newMarkFor(config, next, live);
    if (live && mark) config.marks.set(uidOf(live), mark);
  }
}

export async function planRestarts(writer: Writer, given: readonly ObjectChange[]): Promise<PlannedRestarts> {
  const { ledger, scope } = writer;
  const configs = RestartLedger.configsIn(writer, given);
  const [{ selectors, unlisted }, recorded] = await Promise.all([
    readLiveSelectors(scope, given),
    Promise.all(
      configs.map(async ({ changed }) => (changed && !changed.isFirst ? recordedReaders(scope, changed) : [])),
    ),
  ]);
  ledger.add(writer, given, configs, selectors);
  configs.forEach((config, index) => markConfig(ledger, config, recorded[index] ?? []));

  const concerned = ledger.workloadsFor(writer);
  const owes = (workload: TrackedWorkload) =>
    ledger.selected(workload).size > 0 ||
    ledger
      .duesOf(workload)
      .some(({ config, takenBy }) => !takenBy && (workload.writer === writer || config.writer === writer));
  const owing = concerned.filter(owes);
  const own = new Map<string, ObjectChange>();
  const others = await Promise.all(
    owing.map(async (workload) => {
      const change = await withRestart(ledger, workload, writer);
      if (workload.writer !== writer)
        return change === workload.change ? [] : onlyRestart(workload.change.plan, change.plan);
      own.set(change.target.key, (workload.change = change));
      return [];
    }),
  );
  const changes = given.map((change) => {
    const { key } = change.target;
    return withPostponingAdvice(writer, own.get(key) ?? change, unlisted.get(key));
  });
  return { changes, others: others.flat(), hasWork: owing.some(({ change }) => !change.plan.held) };
}
