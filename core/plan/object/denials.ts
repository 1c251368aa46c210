// A webhook may judge an object by the others of its kind, as when two Ingresses must not have one host. Its denial of
// a dry run then says nothing about the write, if this up first takes such a value out of another object.
import { groupBy } from "../../model/group";
import { settleAll } from "../../model/errors";
import type { Json } from "../../model/json";
import { leavesOf } from "../../model/leaves";
import { describeRef, groupKind } from "../../model/object";
import type { Ref } from "../../model/object";
import type { ObjectPlan } from "../../model/plan";
import { isOnline } from "../scope";
import type { ObjectChange, Scope } from "../scope";
import { planCreate } from "./create";

const valuesIn = (plan: ObjectPlan, values: (Json | undefined)[]) =>
  values.flatMap((value) => leavesOf(value)).map(({ value }) => `${groupKind(plan)} ${JSON.stringify(value)}`);
const inBody = ({ changes }: ObjectPlan) => changes.filter(({ path }) => !path.startsWith("metadata."));

const givenUp = (plan: ObjectPlan) =>
  plan.held
    ? []
    : valuesIn(
        plan,
        inBody(plan).map(({ before }) => before),
      );

/** A new host may be denied for the paths that go with it too, so all of the manifest counts. */
const wanted = ({ plan, target }: ObjectChange) => valuesIn(plan, [target.normalized.manifest.spec]);

function afterwards(change: ObjectChange, first: ObjectPlan, turn: number): ObjectChange {
  const unverified = `a webhook denies it, perhaps only until ${describeRef(first)} is written: ${change.denial}`;
  const plan = change.denial ? { ...change.plan, unverified } : change.plan;
  const operations = change.operations.map((operation) => ({ ...operation, plan, freedValue: true as const }));
  return { ...change, plan, operations, problem: undefined, denial: undefined, turn };
}

/** Puts a write after the one that frees a value for it. Two objects that swap values stay denied. */
export function withEarlierWrites(scope: Scope, changes: readonly ObjectChange[]): ObjectChange[] {
  // An up makes no dry run of a create, so any of those may be denied.
  const waiting = new Set(changes.filter(({ denial, plan }) => denial ?? (!scope.preview && plan.action === "create")));
  const settled = new Map<ObjectChange, ObjectChange>();
  const own = changes.filter((change) => !waiting.has(change) && !change.problem).map(({ plan }) => plan);
  const earlier = changes.some(({ denial }) => denial) ? scope.stack.plans.all() : [];
  let written = waiting.size > 0 ? [...earlier, ...own] : [];
  for (let turn = 1; written.length > 0; turn++) {
    const freedBy = new Map(written.flatMap((plan) => givenUp(plan).map((value) => [value, plan] as const)));
    written = [];
    for (const change of freedBy.size > 0 ? waiting : []) {
      const first = wanted(change)
        .map((value) => freedBy.get(value))
        .find(Boolean);
      if (!first) continue;
      waiting.delete(change);
      settled.set(change, afterwards(change, first, turn));
      written.push(change.plan);
    }
  }
  return changes.map((change) => settled.get(change) ?? change);
}

/** An up deletes last, so the object that another takes the place of is still there when that one is written. */
export async function withRenameAdvice(
  scope: Scope,
  changes: readonly ObjectChange[],
  dropped: readonly { readonly ref: Ref }[],
): Promise<readonly ObjectChange[]> {
  const mayBeDenied = ({ denial, plan, turn, problem }: ObjectChange) =>
    denial ?? (!scope.preview && plan.action === "create" && !turn && !problem);
  if (!isOnline(scope) || !changes.some(mayBeDenied)) return changes;
  const leaving = [...dropped, ...((await scope.previousResource?.())?.records ?? [])]
    .map(({ ref }) => ref)
    .filter((ref) => !scope.stack.declarationOf(ref));
  const byKind = new Map(groupBy(leaving, groupKind).map(([first]) => [groupKind(first), first]));
  const advise = async (change: ObjectChange): Promise<ObjectChange> => {
    const old = byKind.get(groupKind(change.plan));
    if (!old || !mayBeDenied(change) || !change.target.normalized.manifest.spec) return change;
    const { denial, problem } = change.denial ? change : await planCreate({ ...scope, preview: true }, change.target);
    const advice = `If it takes the place of ${describeRef(old)}, which is only deleted at the end of this up, keep the old name; or remove the old object in one up, and add the new one in the next.`;
    return denial ? { ...change, problem: `${problem} ${advice}` } : change;
  };
  return settleAll(changes.map(advise));
}
