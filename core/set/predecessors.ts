// Config whose name changes with its content is a new object at every edit. What a reviewer wants to see is the edit.
import { isConfig } from "../kinds/kinds";
import { isLive } from "../kube/reader";
import type { Reading } from "../kube/reader";
import { describeChange } from "../merge/describe";
import { diff } from "../merge/diff";
import { Mask } from "../merge/mask";
import { Ownership } from "../merge/ownership";
import { groupBy } from "../model/group";
import { keyOf } from "../model/object";
import type { KubeDocument, Ref } from "../model/object";
import { withNote } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import type { Applied, PublicRecord } from "../model/state";
import type { ObjectChange } from "../plan/scope";
import type { ResolvedSet } from "./set-plan";

/** kustomize's hash, or any other last part with a digit, as in `settings-3f9a` and `settings-v2`. */
const SUFFIX = /[-.]([bcdfghkmt]{10}|[a-z]*\d[a-z0-9]*)$/;

const familyOf = (ref: Ref) => keyOf({ ...ref, name: ref.name.replace(SUFFIX, "") });

/** By family. Where a family has several, there is no telling which takes the place of which. */
function onlyOnes<T>(items: readonly T[], refOf: (item: T) => Ref): Map<string, T> {
  const families = groupBy(items, (item) => familyOf(refOf(item)));
  return new Map(families.flatMap(([first, other]) => (other ? [] : [[familyOf(refOf(first)), first] as const])));
}

/** The config that the last up declared, and this one does not. That of a renamed resource is in another's records. */
async function findLeaving({ scope: { stack, marks }, state, program }: ResolvedSet): Promise<PublicRecord[]> {
  const others = ((await stack.inventory())?.resources ?? []).filter(({ owner }) => owner !== marks.owner);
  const theirs = others.flatMap(({ urn, records }) => records.filter(({ hashed }) => hashed || urn === program.urn));
  return [...(state?.records ?? []), ...theirs].filter(
    ({ ref, dropped, applied }) => isConfig(ref) && applied && !dropped && !stack.declarationOf(ref),
  );
}

function withDiff({ target, plan }: ObjectChange, old: Applied, live: Reading): ObjectPlan {
  const { manifest, secrets } = target.normalized;
  const paths = [...secrets, ...(old.secrets ?? [])];
  const mask = new Mask({ type: target.ref, paths, versions: [manifest, old.declared], unrecorded: {} });
  const changesTo = (other: KubeDocument) =>
    diff(old.declared, other, Ownership.of(old.declared))
      .filter(({ path }) => path.join(".") !== "metadata.name")
      .map((one) => describeChange(target.ref, mask, one, { path: one.path, cause: "program", foreign: false }));
  const { name } = old.declared.metadata;
  const edited = isLive(live) ? changesTo({ ...old.declared, data: live.data }).map(({ path }) => path) : [];
  const notes =
    edited.length > 0
      ? [`Someone has edited ${name} in the cluster (${edited.join(", ")}). Those edits are not carried over.`]
      : [];
  return withNote({ ...plan, predecessor: { name, changes: changesTo(manifest) } }, ...notes);
}

/** After a revert, the config that comes back may still be there, and is compared all the same. */
export async function withPredecessors(
  set: ResolvedSet,
  changes: readonly ObjectChange[],
  readings: ReadonlyMap<string, Reading> | undefined,
): Promise<ObjectChange[]> {
  const comes = ({ target: { ref, record }, plan }: ObjectChange) =>
    isConfig(ref) && SUFFIX.test(ref.name) && (record ? record.dropped : plan.action === "create");
  const coming = onlyOnes(changes.filter(comes), ({ target }) => target.ref);
  const leaving = onlyOnes(coming.size > 0 ? await findLeaving(set) : [], ({ ref }) => ref);
  return changes.map((change) => {
    const family = leaving.size > 0 ? familyOf(change.target.ref) : "";
    const old = coming.get(family) === change ? leaving.get(family) : undefined;
    return old?.applied ? { ...change, plan: withDiff(change, old.applied, readings?.get(keyOf(old.ref))) } : change;
  });
}
