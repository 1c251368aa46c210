// New objects in a Namespace that does not exist, and that the program has not declared so far. That is no error yet:
// another provider's resource may be about to create it.
import { isBuiltin, isNamespace } from "../kinds/kinds";
import type { ChangeSet, WaitOperation } from "../model/change-set";
import { groupBy } from "../model/group";
import { UNKNOWN } from "../model/json";
import { keyOf, refOf } from "../model/object";
import { withNote } from "../model/plan";
import type { ObjectChange } from "../plan/scope";
import type { ResolvedSet } from "./set-plan";

interface Missing {
  readonly name: string;
  /** The first object that goes into it. */
  readonly first: ObjectChange;
}

const namespaceRef = (name: string) => ({ apiVersion: "v1", kind: "Namespace", name });

async function findMissing(
  { scope: { session, stack }, releases }: ResolvedSet,
  changes: readonly ObjectChange[],
): Promise<Missing[]> {
  if (!session) return [];
  const hooks = releases.current.flatMap(({ release }) => release.hooks.map(({ manifest }) => refOf(manifest)));
  // A chart's hook may be the Namespace, and an operator makes one for such an object as an OpenShift Project.
  const mayMake = (name: string) =>
    hooks.some((ref) => isNamespace(ref) && ref.name === name) ||
    changes.some(({ target: { ref } }) => !isBuiltin(ref) && ref.name === name && ref.namespace !== name);
  const found = groupBy(changes, ({ target }) => target.ref.namespace ?? "").map(async (group) => {
    const first = group.find(({ plan }) => plan.action === "create");
    const name = first?.target.ref.namespace;
    if (
      !first ||
      !name ||
      name === UNKNOWN ||
      group.some(({ live }) => live) ||
      stack.declarationOf(namespaceRef(name))
    )
      return [];
    // A role that is bound in one namespace may not read it. Such a refusal is no sign that it is missing.
    const reading = await session.reader.namespace(name);
    return reading || mayMake(name) ? [] : { name, first };
  });
  return (await Promise.all(found)).flat();
}

/** Names each such Namespace in the plan, and gives the waits that come before the set's first write. */
export async function withMissingNamespaces(
  set: ResolvedSet,
  changes: readonly ObjectChange[],
): Promise<{ changes: ObjectChange[]; waits: ChangeSet }> {
  const missing = await findMissing(set, changes);
  const noted = changes.map((change) => {
    const name = missing.find(({ first }) => first === change)?.name;
    const note = `The Namespace ${name} does not exist. Declare it: unless something else creates it first, up stops before it writes these objects.`;
    return name ? { ...change, plan: withNote(change.plan, note) } : change;
  });
  const waits = missing.map(({ name, first: { plan } }): WaitOperation => {
    const ref = namespaceRef(name);
    return { verb: "wait", until: "exists", key: keyOf(ref), ref, plan, timeout: set.scope.settings.timeout };
  });
  return { changes: noted, waits: { waves: waits.length > 0 ? [waits] : [], plans: [], problems: [] } };
}
