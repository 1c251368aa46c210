// Settles what the Helm releases of a program declare, given what was applied before.
import { isCrd } from "../../kinds/kinds";
import { marksOf, writtenByUs } from "../../model/marks";
import { keyOf } from "../../model/object";
import type { Desired, Program } from "../../model/program";
import { hookEvents, needsCluster } from "../../model/release";
import type { Hook, Release, ReleaseRecord } from "../../model/release";
import type { ObjectRecord, State } from "../../model/state";
import { describeField } from "../generated/fields";
import { keepGenerated } from "../generated/keep";
import type { RenderedObject } from "../generated/candidate";
import type { Scope } from "../../plan/scope";
import { candidatesOf } from "./candidates";
import { guessProblem, undoGuesses } from "./denied";
import { findByKey, hasPast, historyOf, chartObjectId, readLive, recordsByKey } from "./history";
import type { ChartObject, ReleasePast } from "./history";
import { asInstall, withInstalledValues } from "./retry";
import { asRecorded, matchesRecord, unchangedObjects, withEditedVariants } from "./unchanged";

export interface ResolvedRelease {
  readonly release: Release;
  readonly stored?: ReleaseRecord;
  /** "new" is an install or a takeover: the plans of its objects tell which. */
  readonly status: "unchanged" | "install" | "upgrade" | "new";
  readonly revision: number;
  readonly objects: ChartObject[];
  /** With their generated values kept. */
  readonly hooks: Hook[];
  /** By id, the generated fields that are new. */
  readonly made: Map<string, string[]>;
  /** By id, what else the plan has to say. */
  readonly warnings: Map<string, string[]>;
  /** What would be overwritten on a guess. */
  readonly guesses: string[];
  /** New values that would not match those that are kept. */
  readonly mismatches: string[];
}

export interface Releases {
  /** All that the program declares, in place of its own list. */
  readonly objects: Desired[];
  readonly current: ResolvedRelease[];
  /** Releases that the program no longer has. */
  readonly departed: ReleaseRecord[];
  /** The keys of records that stand for hooks, as earlier releases of kubesteady kept them. They are never pruned. */
  readonly hookRecords: Set<string>;
}

export const unchangedIn = ({ current }: Releases) =>
  current.filter(({ status }) => status === "unchanged").map(({ stored, release }) => stored ?? release);

/** Helm leaves a CRD or a Namespace that exists as it is. An install takes back a CRD that a removal left behind. */
async function withoutForeign(
  scope: Scope,
  objects: readonly ChartObject[],
  { records, stored }: ReleasePast,
): Promise<ChartObject[]> {
  const unrecorded = objects.filter((object) => object.keep && !records.has(chartObjectId(object)));
  const lives = await readLive(
    scope,
    unrecorded.map((object) => ({ id: chartObjectId(object), manifest: object.manifest })),
  );
  const isInstall = !stored || stored.pending === "install";
  return objects.filter((object) => {
    const live = lives.get(chartObjectId(object));
    if (!live) return true;
    const { owner } = marksOf(live);
    if (owner !== undefined) return owner === scope.marks.owner;
    return isCrd(live) && (scope.settings.adopt || (isInstall && writtenByUs(live)));
  });
}

/** For a release with records and no digest: whether its chart and values can be the ones that made those records. */
function looksUnchanged(
  scope: Scope,
  release: Release,
  candidates: Map<string, RenderedObject>,
  history: ReleasePast,
): boolean {
  const known = new Set([...release.rendered, ...(release.offlineOnly ?? [])]);
  const matches = ([id, candidate]: [string, RenderedObject]) => {
    const record = history.records.get(id) ?? history.hookRecords.get(id);
    if (record) return matchesRecord(scope, candidate, record);
    // No record was kept of most hooks, nor of what only an upgrade renders.
    return hookEvents(candidate.manifest) !== undefined || needsCluster(candidate.variants);
  };
  return [...history.records.keys()].every((id) => known.has(id)) && [...candidates].every(matches);
}

function statusOf(
  scope: Scope,
  release: Release,
  objects: readonly ChartObject[],
  candidates: Map<string, RenderedObject>,
  history: ReleasePast,
): ResolvedRelease["status"] {
  const { stored } = history;
  if (!hasPast(history)) return "new";
  if (!stored) return looksUnchanged(scope, release, candidates, history) ? "unchanged" : "upgrade";
  if (stored.pending === "install") return "install";
  // The digest leaves out `skipCrds` and `createNamespace`. They matter only if there is something new to create.
  const bringsMore = objects.some((object) => object.keep && !stored.rendered.includes(chartObjectId(object)));
  const regenerates = [...candidates.values()].some((candidate) => candidate.regenerates);
  return stored.pending || regenerates || bringsMore || stored.digest !== release.digest ? "upgrade" : "unchanged";
}

/** The objects that only a permitted `lookup` renders stay while it is not permitted. */
function hiddenByDenial(release: Release, { stored, records }: ReleasePast, revision: number): ChartObject[] {
  return [...records]
    .filter(([id]) => release.denied && !release.rendered.includes(id) && needsCluster(stored?.variants[id]))
    .map(([id, record]) => asRecorded(record, { release: release.name, id, revision }));
}

/** Puts the kept values into the candidates. */
function settleGenerated(
  release: Release,
  candidates: Map<string, RenderedObject>,
): Pick<ResolvedRelease, "made" | "warnings" | "mismatches"> {
  const said = new Map<RenderedObject, string[]>();
  const mismatches: string[] = [];
  const newFields = keepGenerated([...candidates.values()], {
    looksUpOnlyItself: release.looksUpOnlyItself,
    warn: (candidate, warning) => said.set(candidate, [...(said.get(candidate) ?? []), warning]),
    refuse: (problem) => mismatches.push(problem),
  });
  const byId = (list: (candidate: RenderedObject) => string[] | undefined) =>
    new Map([...candidates].map(([id, candidate]) => [id, list(candidate) ?? []]));
  return {
    made: byId((candidate) => newFields.get(candidate)?.map((at) => describeField(candidate.manifest, at))),
    warnings: byId((candidate) => said.get(candidate)),
    mismatches,
  };
}

async function resolveRelease(
  scope: Scope,
  asRendered: Release,
  all: readonly ChartObject[],
  state: State | undefined,
): Promise<ResolvedRelease> {
  const history = await historyOf(scope, asRendered, all, state);
  const [release, rendered] = asInstall(asRendered, all, history);
  const { stored } = history;
  const objects = await withoutForeign(scope, rendered, history);

  const candidates = await candidatesOf(scope, release, objects, history);
  const generated = settleGenerated(release, candidates);
  const hooks = release.hooks.map((hook) => ({ ...hook, manifest: (candidates.get(hook.id) ?? hook).manifest }));

  const status = statusOf(scope, release, objects, candidates, history);
  const revision = (stored?.revision ?? 1) + (stored && status !== "unchanged" ? 1 : 0);
  const guesses: string[] = [];
  const settled = objects.map((object): ChartObject => {
    const { denied } = release;
    const candidate = candidates.get(chartObjectId(object)) ?? { manifest: object.manifest, variants: {} };
    const { restored = [], unsafe = [] } = denied ? undoGuesses(candidate, status === "new") : {};
    if (denied && unsafe.length > 0 && status !== "unchanged") guesses.push(guessProblem(candidate, unsafe, denied));
    const secrets = restored.length > 0 ? [...(object.secrets ?? []), ...restored] : object.secrets;
    return { ...object, manifest: candidate.manifest, secrets, chart: { ...object.chart, revision } };
  });

  // What was applied on a guess is corrected once the lookup is permitted.
  const wasGuessed = stored?.denied !== undefined && release.denied === undefined;
  const declared =
    status === "unchanged" && !wasGuessed
      ? await unchangedObjects(scope, release, settled, rendered, history)
      : [
          ...withInstalledValues(release, settled, objects, history, revision),
          ...hiddenByDenial(release, history, revision),
        ];
  const remembered = stored && status === "unchanged" ? withEditedVariants(stored, release, objects, history) : stored;
  return { release, stored: remembered, status, revision, objects: declared, hooks, guesses, ...generated };
}

export async function resolveReleases(scope: Scope, program: Program, state: State | undefined): Promise<Releases> {
  const { releases = [] } = program;
  const objectsOf = ({ name }: Release) =>
    program.objects.filter((object): object is ChartObject => object.chart?.release === name);
  const current = await Promise.all(
    releases.map((release) => resolveRelease(scope, release, objectsOf(release), state)),
  );

  const names = new Set(releases.map(({ name }) => name));
  const byKey = recordsByKey(state?.records ?? []);
  const hooks = new Set(current.flatMap(({ hooks }) => hooks.map(({ manifest }) => findByKey(byKey, manifest))));
  const isHook = (record: ObjectRecord) => hooks.has(record) || hookEvents(record.applied.declared) !== undefined;
  const hookRecords = releases.length > 0 ? [...byKey.values()].filter(isHook) : [];
  return {
    objects: [...program.objects.filter(({ chart }) => !chart), ...current.flatMap(({ objects }) => objects)],
    current,
    departed: state?.releases?.filter(({ name }) => !names.has(name)) ?? [],
    hookRecords: new Set(hookRecords.map(({ ref }) => keyOf(ref))),
  };
}
