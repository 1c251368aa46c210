import { isNamespace } from "../../kinds/kinds";
import type { ChangeSet } from "../../model/change-set";
import { keyOf } from "../../model/object";
import type { ReleaseRecord } from "../../model/release";
import type { PublicRecord } from "../../model/state";
import type { Scope } from "../../plan/scope";
import { planHooks, toPhasedPlan } from "./hooks";
import type { PhasedPlan } from "./hooks";

/** Puts delete hooks around a removal, for each of these releases that it uninstalls. */
export async function withDeleteHooks(
  scope: Scope,
  removal: ChangeSet,
  releases: readonly ReleaseRecord[],
  records: readonly PublicRecord[],
): Promise<PhasedPlan> {
  const deleted = new Set(removal.waves.flat().flatMap(({ verb, key }) => (verb === "delete" ? key : [])));
  const refsOf = ({ name }: ReleaseRecord) =>
    records.filter(({ applied, keep }) => applied?.chart?.release === name && !keep).map(({ ref }) => ref);
  // A release that moves to another resource is not uninstalled, though some of its objects may be pruned.
  const uninstalled = releases.filter((release) => {
    const refs = refsOf(release);
    return refs.some((ref) => deleted.has(keyOf(ref))) && !refs.some((ref) => scope.stack.declarationOf(ref));
  });
  const recorded = records.filter(({ applied }) => applied?.chart).map(({ ref }) => keyOf(ref));
  const phases = (event: string, present: string[]) =>
    Promise.all(uninstalled.map(({ name, hooks }) => planHooks(scope, name, hooks, event, new Set(present))));
  const [before, after] = await Promise.all([
    phases("pre-delete", recorded),
    phases(
      "post-delete",
      recorded.filter((key) => !deleted.has(key)),
    ),
  ]);

  // The last hooks need their Namespace.
  const namespacesAt = removal.waves.findIndex((wave) =>
    wave.some(({ verb, ref }) => verb === "delete" && isNamespace(ref)),
  );
  const split = namespacesAt < 0 ? removal.waves.length : namespacesAt;
  const last = { waves: removal.waves.slice(split), plans: [], problems: [] };
  return toPhasedPlan([...before, { ...removal, waves: removal.waves.slice(0, split) }, ...after, last]);
}
