// Puts the hooks of a set's Helm releases around the changes to its objects.
import { isNamespace, Rank, rankOf } from "../../kinds/kinds";
import { marksOf } from "../../model/marks";
import { withNote } from "../../model/plan";
import { helmList, isInstalledByHelm } from "../../model/release";
import type { ReleaseEvent } from "../../model/release";
import type { ResolvedSet } from "../../plan/set";
import type { ObjectChange, Scope } from "../../plan/scope";
import { toChangeSet, waveOf } from "../../plan/waves";
import { explained, generatedNotes } from "./explain";
import { planHooks, toPhasedPlan } from "../hooks/hooks";
import type { HookPhase, PhasedPlan } from "../hooks/hooks";
import type { ResolvedRelease } from "./resolve";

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

interface ReleasePlan extends PhasedPlan {
  /** As given, with what the releases add to their plans. */
  readonly changes: ObjectChange[];
  readonly events: Map<string, ReleaseEvent>;
}

export async function planReleases(
  { scope, releases }: ResolvedSet,
  planned: readonly ObjectChange[],
): Promise<ReleasePlan> {
  const changes = planned.filter(({ target }) => !target.desired.chart);
  const keys = new Set(planned.map(({ target }) => target.key));
  const events = new Map<string, ReleaseEvent>();
  const [before, after, problems, shared]: [HookPhase[], HookPhase[], string[], string[]] = [[], [], [], []];
  for (const resolved of releases.current) {
    const { name } = resolved.release;
    const own = planned.filter(({ target }) => target.desired.chart?.release === name);
    const event = eventOf(resolved, own);
    changes.push(...explained(resolved, own, event));
    problems.push(...problemsOf(scope, resolved, event));
    if (!event) continue;
    events.set(name, event);
    const phase = async (when: string) => {
      const found = await planHooks(scope, name, resolved.hooks, `${when}-${event}`, keys);
      const hooks = found.hooks.map((hook) => ({
        ...hook,
        plan: withNote(
          hook.plan,
          ...generatedNotes(resolved, hook.id, event),
          ...(resolved.warnings.get(hook.id) ?? []),
        ),
      }));
      return { ...found, hooks };
    };
    const [pre, post] = await Promise.all([phase("pre"), phase("post")]);
    before.push(pre);
    after.push(post);
    shared.push(...pre.shared);
  }

  const hasFirstHooks = before.some(({ hooks }) => hooks.length > 0);
  const isEarly = (change: ObjectChange) =>
    hasFirstHooks && (shared.includes(change.target.key) || comesBeforeHooks(scope, change));
  const awaiting = { ...scope, settings: { ...scope.settings, wait: true } };
  const early = toChangeSet(awaiting, changes.filter(isEarly));
  const main = toChangeSet(
    scope,
    changes.filter((change) => !isEarly(change)),
  );
  return {
    ...toPhasedPlan([{ ...early, problems: [...problems, ...early.problems] }, ...before, main, ...after]),
    changes,
    events,
  };
}
