// What the state remembers of each Helm release.
import type { Outcome } from "../../model/change-set";
import { keyOf } from "../../model/object";
import { hooksOn, needsCluster } from "../../model/release";
import type { Hook, ReleaseRecord, Variants } from "../../model/release";
import type { ObjectRecord, State } from "../../model/state";
import type { Target } from "../../plan/scope";
import { hasFinished } from "../hooks/planned-hook";
import type { ReleaseChange } from "./plan";
import type { Releases, ResolvedRelease } from "./resolve";

/** A destroy runs these from the state, so an edit to them has to reach it. */
const editsOfDeleteHooks = (hooks: readonly Hook[]) =>
  new Map(hooksOn(hooks, "delete").map(({ id, edits }) => [id, edits]));

function changesRecord({ release, stored, hooks }: ResolvedRelease): boolean {
  if (!stored) return false;
  const [was, now] = [editsOfDeleteHooks(stored.hooks), editsOfDeleteHooks(hooks)];
  const isEdited = ([id, edits]: [string, string | undefined]) =>
    release.rendered.includes(id) && now.get(id) !== edits;
  return [...was].some(isEdited) || (stored.denied !== undefined && release.denied === undefined);
}

/** Whether an up has to be run for the releases' sake. A missing record alone is no reason. */
export function changesReleases(releases: Releases, changes: ReadonlyMap<string, ReleaseChange>): boolean {
  return changes.size > 0 || releases.current.some(changesRecord);
}

/** Each object's variants go with the revision that it has, so those of one that was not written stay. */
function nextVariants({ release, stored, revision }: ResolvedRelease, records: readonly ObjectRecord[]) {
  const behind = records.flatMap(({ applied: { chart } }) =>
    chart?.release === release.name && chart.revision !== revision ? chart.id : [],
  );
  const variants: Record<string, Variants> = {};
  for (const id of new Set([...Object.keys(release.variants), ...Object.keys(stored?.variants ?? {})])) {
    const [now, then] = [release.variants[id], stored?.variants[id]];
    // A render that was refused its lookups does not show which fields come from them.
    const latest = behind.includes(id) || (release.denied && then) ? then : now;
    if (latest) variants[id] = { generated: latest.generated, offline: latest.offline };
  }
  return variants;
}

function nextRelease(
  resolved: ResolvedRelease,
  records: readonly ObjectRecord[],
  change: ReleaseChange | undefined,
  outcome: Outcome,
): ReleaseRecord {
  const succeeded = outcome.failure === undefined;
  const finished = change?.hooks.filter((hook) => hasFinished(hook, outcome)).map(({ target }) => target.key) ?? [];
  const { release, stored, revision, hooks, objects, status } = resolved;
  const declared = objects.map(({ chart }) => chart.id);
  const isSkipped = (id: string) => needsCluster(release.variants[id]) && !declared.includes(id);
  const rendered =
    status === "unchanged" ? (stored?.rendered ?? release.rendered.filter((id) => !isSkipped(id))) : release.rendered;
  return {
    name: release.name,
    chart: release.chart,
    digest: release.digest,
    revision,
    hooks,
    // Objects that were not written, or are declared as last applied, still hold the earlier ones.
    secretTexts:
      succeeded && status !== "unchanged"
        ? release.secretTexts
        : [...new Set([...(stored?.secretTexts ?? []), ...(release.secretTexts ?? [])])],
    rendered: [...new Set([...rendered, ...declared])],
    variants: status === "unchanged" && stored ? stored.variants : nextVariants(resolved, records),
    regenerate: status === "upgrade" && !succeeded ? stored?.regenerate : release.regenerate,
    denied: change || stored?.denied ? release.denied : undefined,
    savedRender: succeeded ? release.savedRender : undefined,
    pending: succeeded ? undefined : change?.event,
    attempt: change && !succeeded ? { ...change.attempt, finished } : undefined,
  };
}

/** `records` are those of the next state. */
export function nextReleases(
  set: { releases: Releases; releaseChanges: ReadonlyMap<string, ReleaseChange>; targets: Target[]; state?: State },
  records: readonly ObjectRecord[],
  outcome: Outcome,
): ReleaseRecord[] | undefined {
  const { current, departed } = set.releases;
  const declared = new Set(set.targets.map(({ key }) => key));
  const isOf = (name: string) => (record: ObjectRecord) => record.applied.chart?.release === name;
  // A release that is being pruned stays for its delete hooks. One whose objects live on under another name has none.
  const leaving = departed.filter(({ name }) => {
    const livesOn = set.state?.records.filter(isOf(name)).some(({ ref, keep }) => !keep && declared.has(keyOf(ref)));
    return records.some(isOf(name)) && !livesOn;
  });
  const releases = [
    ...current.map((resolved) =>
      nextRelease(resolved, records, set.releaseChanges.get(resolved.release.name), outcome),
    ),
    ...leaving.map((release): ReleaseRecord => ({ ...release, pending: "delete" })),
  ];
  return releases.length > 0 ? releases : undefined;
}
