// Puts delete hooks around a removal, for each release that it uninstalls.
import { createHash } from "node:crypto";
import { isNamespace } from "../../kinds/kinds";
import { isApiError } from "../../kube/errors";
import type { Reading } from "../../kube/reader";
import { inSequence, oneByOne } from "../../model/change-set";
import type { ChangeSet, Outcome } from "../../model/change-set";
import { keyOf } from "../../model/object";
import type { Ref } from "../../model/object";
import { hooksOn } from "../../model/release";
import type { ReleaseRecord } from "../../model/release";
import type { RecordedState } from "../../model/state";
import type { RemovalPlan } from "../../plan/removal/in-turn";
import { isOnline } from "../../plan/scope";
import type { Scope } from "../../plan/scope";
import { planHookAgain } from "./again";
import { cleanUpOperations } from "./clean-up";
import { planEvent } from "./event";
import type { PlannedHook } from "./planned-hook";

export interface WithHooks {
  readonly changeSet: ChangeSet;
  readonly hooks: PlannedHook[];
  /** For the deletes and the hooks, each in its turn. */
  readonly planAgain: RemovalPlan["planAgain"];
}

/** Whether a removal has deleted these objects and then failed, so that the last hooks may be yet to run. */
async function wasCutShort(
  { session }: Scope,
  { name, hooks, pending }: ReleaseRecord,
  refs: readonly Ref[],
  readings: Map<string, Reading> | undefined,
): Promise<boolean> {
  const isGone = (ref: Ref) => readings?.has(keyOf(ref)) && !readings.get(keyOf(ref));
  if (pending === "delete" || hooksOn(hooks, "delete").length === 0 || !refs.some(isGone)) return false;
  const namespace = await session?.reader.get({ apiVersion: "v1", kind: "Namespace", name: name.replace(/\/.*/, "") });
  return isApiError(namespace) || (namespace !== undefined && !namespace.metadata.deletionTimestamp);
}

/** `readings` is given where the whole resource goes, since only then does its being there show that it is not done. */
export async function withDeleteHooks(
  scope: Scope,
  removal: RemovalPlan,
  { releases = [], records }: Pick<RecordedState, "releases" | "records">,
  readings?: Map<string, Reading>,
): Promise<WithHooks> {
  const deleted = new Set(removal.plans.filter(({ action }) => action === "delete").map(keyOf));
  const recorded = records.filter(({ applied }) => applied?.chart).map(({ ref }) => keyOf(ref));
  const staying = recorded.filter((key) => !deleted.has(key) && (!readings || readings.get(key)));

  const planRelease = async (release: ReleaseRecord) => {
    const { name, hooks, revision } = release;
    const refs = records.filter(({ applied, keep }) => applied?.chart?.release === name && !keep).map(({ ref }) => ref);
    // A release that moves to another resource is not uninstalled, though some of its objects may be pruned.
    if (refs.some((ref) => scope.stack.declarationOf(ref))) return [];
    const deletes = refs.some((ref) => deleted.has(keyOf(ref)));
    if (!deletes && !(await wasCutShort(scope, release, refs, readings))) return [];

    const id = createHash("sha256").update(`${scope.marks.owner} ${name} ${revision}`).digest("hex").slice(0, 16);
    const common = { release: name, hooks, attempt: { id, finished: [] } };
    const [pre, post] = await Promise.all([
      planEvent(scope, { ...common, event: "pre-delete", own: new Set(recorded) }),
      planEvent(scope, { ...common, event: "post-delete", own: new Set(staying) }),
    ]);
    // With the objects gone it is too late for the first hooks, and only their Jobs are left to clean up.
    const over = { hooks: pre.hooks.map((hook) => ({ ...hook, finished: true })), changeSet: oneByOne([]) };
    return { pre: deletes ? pre : over, post };
  };
  const events = (await Promise.all(releases.map(planRelease))).flat();

  // The last hooks need their Namespace.
  const namespacesAt = removal.waves.findIndex((wave) =>
    wave.some(({ verb, ref }) => verb === "deferred" && isNamespace(ref)),
  );
  const split = namespacesAt < 0 ? removal.waves.length : namespacesAt;
  const [first, last] = [events.flatMap(({ pre }) => pre.hooks), events.flatMap(({ post }) => post.hooks)];
  const changeSet = inSequence(
    ...events.map(({ pre }) => pre.changeSet),
    { ...removal, waves: removal.waves.slice(0, split) },
    ...events.map(({ post }) => post.changeSet),
    { waves: removal.waves.slice(split), plans: [], problems: [] },
    oneByOne([...cleanUpOperations(first, true), ...cleanUpOperations(last, true)]),
  );
  const hooks = [...first, ...last];
  const planAgain = async (key: string, soFar: Outcome) =>
    (await removal.planAgain(key, soFar)) ?? (isOnline(scope) ? planHookAgain(scope, hooks, key, soFar) : undefined);
  return { changeSet, hooks, planAgain };
}
