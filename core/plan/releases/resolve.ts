// Settles what the Helm releases of a program declare, given what was applied before.
import { UserError } from "../../model/errors";
import type { Pointer } from "../../model/json";
import { marksOf, writtenByUs } from "../../model/marks";
import { keyOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import type { Desired, Program } from "../../model/program";
import { hookEvents } from "../../model/release";
import type { Hook, Release, ReleaseRecord } from "../../model/release";
import type { ObjectRecord, State } from "../../model/state";
import { describeField } from "../generated/fields";
import { keepGenerated } from "../generated/keep";
import type { Candidate } from "../generated/keep";
import type { Scope } from "../scope";
import { guessProblem, undoGuesses } from "./denied";
import { findByKey, historyOf, idOf, readLive, recordsByKey } from "./history";
import type { History } from "./history";
import { asRecorded, couldHaveMade, unchangedObjects } from "./unchanged";

export interface ResolvedRelease {
  readonly release: Release;
  readonly stored?: ReleaseRecord;
  /** "new" is an install or a takeover: the plans of its objects tell which. */
  readonly status: "unchanged" | "install" | "upgrade" | "new";
  readonly revision: number;
  readonly objects: Desired[];
  /** With their generated values kept. */
  readonly hooks: Hook[];
  /** By id, the generated fields that are new. */
  readonly made: Map<string, string[]>;
  /** What would be overwritten on a guess. */
  readonly guesses: string[];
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

/** The entries of `regenerate` that have a new value, as tests of an object's field. */
function regeneration(
  { name, regenerate = {}, variants }: Release,
  { stored, records }: History,
  all: readonly Part[],
) {
  // Where the record of what was asked for is lost, as in a rename, an entry may be years old.
  const predatesEntries = records.size > 0 && [...records.values()].every(({ applied }) => !applied.chart);
  const isNew = (target: string) => (stored ? regenerate[target] !== stored.regenerate?.[target] : predatesEntries);
  const asked = Object.keys(regenerate).filter(isNew);
  const covers = (target: string, { kind, metadata }: KubeDocument, pointer: Pointer) =>
    [`${kind}/${metadata.name}`, `${kind}/${metadata.name}/${pointer.at(-1)}`].includes(target);
  const idle = asked.find(
    (target) =>
      !all.some(({ id, manifest }) =>
        variants[id]?.generated?.some(({ pointer }) => covers(target, manifest, pointer)),
      ),
  );
  if (idle) {
    throw new UserError(
      `helm.regenerate: the release ${name} generates nothing in ${idle}. Check the name. If the chart keeps that value through lookup, give a new one in its values.`,
    );
  }
  return asked.length > 0
    ? (manifest: KubeDocument, pointer: Pointer) => asked.some((target) => covers(target, manifest, pointer))
    : undefined;
}

/** An object or a hook. */
type Part = Pick<Hook, "id" | "manifest">;

/** Helm leaves a CRD that exists as it is. One that a stack's removal left behind is taken back. */
async function withoutForeignCrds(scope: Scope, objects: readonly Desired[], { records }: History): Promise<Desired[]> {
  const unrecorded = objects.filter((object) => object.keep && !records.has(idOf(object)));
  const lives = await readLive(
    scope,
    unrecorded.map((object) => ({ id: idOf(object), manifest: object.manifest })),
  );
  return objects.filter((object) => {
    const live = lives.get(idOf(object));
    if (!live) return true;
    const { owner } = marksOf(live);
    return owner === undefined ? scope.settings.adopt || writtenByUs(live) : owner === scope.marks.owner;
  });
}

function statusOf(release: Release, stored: ReleaseRecord, regenerates: boolean): ResolvedRelease["status"] {
  if (stored.pending === "install") return "install";
  return stored.pending || regenerates || stored.digest !== release.digest ? "upgrade" : "unchanged";
}

async function resolveRelease(
  scope: Scope,
  release: Release,
  rendered: readonly Desired[],
  state: State | undefined,
): Promise<ResolvedRelease> {
  const own = state?.records ?? [];
  const stored = state?.releases?.find(({ name, pending }) => name === release.name && pending !== "delete");
  const history = await historyOf(scope, release, rendered, own, stored);
  const { records } = history;
  const objects = await withoutForeignCrds(scope, rendered, history);
  const parts: Part[] = [
    ...objects.map((object) => ({ id: idOf(object), manifest: object.manifest })),
    ...release.hooks,
  ];
  const regenerates = regeneration(release, history, parts);

  const ownByKey = recordsByKey(own);
  const hookRecord = ({ manifest }: Part) => (hookEvents(manifest) ? findByKey(ownByKey, manifest) : undefined);
  const lastApplied = (part: Part) =>
    records.get(part.id)?.applied.declared ??
    stored?.hooks.find(({ id }) => id === part.id)?.manifest ??
    hookRecord(part)?.applied.declared;
  const hasHistory = stored !== undefined || [...records.values()].some(({ keep }) => !keep);
  const isBlindTakeover = release.denied !== undefined && !hasHistory;
  const needsLive = (part: Part) => !lastApplied(part) && (release.variants[part.id] || isBlindTakeover);
  const lives = await readLive(scope, parts.filter(needsLive));

  const candidates = new Map(
    parts.map((part): [string, Candidate] => {
      const { id, manifest } = part;
      const mayChange = release.variants[id] ?? release.denied;
      const candidate = {
        manifest: mayChange ? structuredClone(manifest) : manifest,
        variants: release.variants[id] ?? {},
        previous: lastApplied(part) ?? lives.get(id),
        previousVariants: stored?.variants[id],
        regenerates: regenerates && ((pointer: Pointer) => regenerates(manifest, pointer)),
      };
      return [id, candidate];
    }),
  );
  const newFields = keepGenerated([...candidates.values()], release.looksUpOnlyItself === true);
  const made = new Map(
    [...candidates].map(([id, candidate]) => [
      id,
      newFields.get(candidate)!.map((at) => describeField(candidate.manifest, at)),
    ]),
  );
  const hooks = release.hooks.map((hook) => ({ ...hook, manifest: candidates.get(hook.id)!.manifest }));

  const known = new Set([...release.rendered, ...(release.offlineOnly ?? [])]);
  const looksUnchanged = () =>
    parts.every((part) => {
      const { manifest, variants } = candidates.get(part.id)!;
      const record = records.get(part.id) ?? hookRecord(part);
      if (record) return couldHaveMade(scope, candidates.get(part.id)!, record);
      // No record was kept of these: what only an upgrade renders, and most hooks.
      return hookEvents(manifest) !== undefined || variants.offline?.[0]?.pointer.length === 0;
    }) && [...records.keys()].every((id) => known.has(id));
  const withoutDigest = () => (looksUnchanged() ? "unchanged" : "upgrade");
  const status = stored ? statusOf(release, stored, regenerates !== undefined) : hasHistory ? withoutDigest() : "new";
  const revision = (stored?.revision ?? 1) + (stored && status !== "unchanged" ? 1 : 0);

  const guesses: string[] = [];
  const settled = objects.map((object): Desired => {
    const candidate = candidates.get(idOf(object))!;
    const { restored = [], unsafe = [] } = release.denied ? undoGuesses(candidate, isBlindTakeover) : {};
    if (unsafe.length > 0 && status !== "unchanged") guesses.push(guessProblem(candidate, unsafe, release.denied!));
    const secrets = restored.length > 0 ? [...(object.secrets ?? []), ...restored] : object.secrets;
    return { ...object, manifest: candidate.manifest, secrets, chart: { ...object.chart!, revision } };
  });
  const resolved = { release, stored, status, revision, hooks, made, guesses } as const;

  // What was applied on a guess is corrected once the lookup is permitted.
  const wasGuessed = stored?.denied !== undefined && release.denied === undefined;
  if (status === "unchanged" && !wasGuessed) {
    return { ...resolved, objects: await unchangedObjects(scope, release, settled, history) };
  }
  const onlyWithLookup = (id: string) => stored?.variants[id]?.offline?.[0]?.pointer.length === 0;
  const unseen = [...records].filter(([id]) => release.denied && !release.rendered.includes(id) && onlyWithLookup(id));
  const kept = unseen.map(([id, record]) => asRecorded(record, { release: release.name, id, revision }));
  return { ...resolved, objects: [...settled, ...kept] };
}

export async function resolveReleases(scope: Scope, program: Program, state: State | undefined): Promise<Releases> {
  const { releases = [] } = program;
  const objectsOf = ({ name }: Release) => program.objects.filter(({ chart }) => chart?.release === name);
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
