// Puts the hooks of a set's Helm releases around the changes to its objects.
import { randomBytes } from "node:crypto";
import { isNamespace, Rank, rankOf } from "../../kinds/kinds";
import { inSequence } from "../../model/change-set";
import type { ChangeSet } from "../../model/change-set";
import { marksOf } from "../../model/marks";
import { helmList, isInstalledByHelm } from "../../model/release";
import type { ReleaseAttempt, ReleaseEvent } from "../../model/release";
import type { ObjectChange, Scope } from "../../plan/scope";
import { toChangeSet, waveOf } from "../../plan/waves";
import { explained, generatedNotes, maskingNotes } from "./explain";
import { withHooksAfter } from "../hooks/after";
import { planEvent } from "../hooks/event";
import type { PlannedEvent } from "../hooks/event";
import type { PlannedHook } from "../hooks/planned-hook";
import type { Releases, ResolvedRelease } from "./resolve";

/** A release with no record is installed, unless Helm or another tool has done that. Then it is upgraded if it changes. */
function eventOfNew(changes: readonly ObjectChange[]): ReleaseEvent | undefined {
  const isKept = ({ target }: ObjectChange) =>
    target.desired.keep || helmList(target.desired.manifest, "helm.sh/resource-policy")?.includes("keep");
  const telling = changes.filter((change) => !isKept(change));
  // What has our marks and no record is from an install that was killed.
  const found = telling.flatMap(({ live }) => (live && marksOf(live).stack === undefined ? live : []));
  if (!found.some(isInstalledByHelm) && found.length * 2 <= telling.length) return "install";
  const changesContent = ({ plan, target }: ObjectChange) =>
    !target.desired.keep &&
    (plan.action === "create" || plan.changes.some(({ path }) => !path.startsWith("metadata.")));
  return changes.some(changesContent) ? "upgrade" : undefined;
}

function eventOf({ status }: ResolvedRelease, changes: readonly ObjectChange[]): ReleaseEvent | undefined {
  if (status === "new") return eventOfNew(changes);
  return status === "unchanged" ? undefined : status;
}

function problemsOf(
  { preview }: Scope,
  { release, guesses }: ResolvedRelease,
  event: ReleaseEvent | undefined,
): string[] {
  if (event && release.renderProblem) return [release.renderProblem];
  // The role that runs the up may be allowed what this one is not.
  if (release.denied) return preview ? [] : guesses;
  return event === "upgrade" && release.upgradeProblem ? [release.upgradeProblem] : [];
}

/** What the first hooks may need: earlier waves, and new Namespaces, CRDs, and config from the set's other sources. */
function comesBeforeHooks({ rules }: Scope, { target: { ref, desired }, plan }: ObjectChange): boolean {
  if (waveOf(rules, ref, 0) < 0) return true;
  const isPrerequisite = desired.chart ? desired.keep === true || isNamespace(ref) : rankOf(ref) <= Rank.config;
  return plan.action === "create" && isPrerequisite;
}

/** An up with the same chart and values goes on where the last one failed. */
function attemptOf({ release, stored, revision }: ResolvedRelease): ReleaseAttempt {
  const earlier = stored?.digest === release.digest ? stored.attempt : undefined;
  return earlier ?? { id: randomBytes(8).toString("hex"), revision, finished: [] };
}

/** What happens to a release that changes. */
export interface ReleaseChange {
  readonly event: ReleaseEvent;
  readonly attempt: ReleaseAttempt;
  readonly hooks: PlannedHook[];
}

interface ReleasePlan {
  /** As given, with what the releases add to their plans. */
  readonly changes: ObjectChange[];
  readonly changeSet: ChangeSet;
  /** By the name of the release. */
  readonly releaseChanges: Map<string, ReleaseChange>;
}

export async function planReleases(
  scope: Scope,
  releases: Releases,
  planned: readonly ObjectChange[],
): Promise<ReleasePlan> {
  const changes = planned.filter(({ target }) => !target.desired.chart);
  const keys = new Set(planned.map(({ target }) => target.key));
  const releaseChanges = new Map<string, ReleaseChange>();
  const [before, after, problems]: [PlannedEvent[], PlannedEvent[], string[]] = [[], [], []];
  for (const resolved of releases.current) {
    const { name } = resolved.release;
    const own = planned.filter(({ target }) => target.desired.chart?.release === name);
    const event = eventOf(resolved, own);
    changes.push(...explained(resolved, own, event));
    problems.push(...problemsOf(scope, resolved, event));
    if (!event) continue;
    problems.push(...resolved.mismatches);
    const attempt = attemptOf(resolved);
    const notesFor = (id: string) => [
      ...generatedNotes(resolved, id, event),
      ...(resolved.warnings.get(id) ?? []),
      ...maskingNotes(resolved.hooks.find((hook) => hook.id === id)?.secrets),
    ];
    const common = { release: name, hooks: resolved.hooks, attempt, own: keys, notesFor };
    const [pre, post] = await Promise.all([
      planEvent(scope, { ...common, event: `pre-${event}` }),
      planEvent(scope, { ...common, event: `post-${event}` }),
    ]);
    releaseChanges.set(name, { event, attempt, hooks: [...pre.hooks, ...post.hooks] });
    before.push(pre);
    after.push(post);
  }

  const hasFirstHooks = before.some(({ hooks }) => hooks.length > 0);
  const shared = before.flatMap((planned) => planned.shared);
  const isEarly = (change: ObjectChange) =>
    hasFirstHooks && (shared.includes(change.target.key) || comesBeforeHooks(scope, change));
  const awaiting = { ...scope, settings: { ...scope.settings, wait: true } };
  const changeSet = inSequence(
    { waves: [], plans: [], problems },
    toChangeSet(awaiting, changes.filter(isEarly)),
    ...before.map((hooks) => hooks.changeSet),
    withHooksAfter(
      toChangeSet(
        scope,
        changes.filter((change) => !isEarly(change)),
      ),
      after,
    ),
  );
  return { changes, changeSet, releaseChanges };
}
