// Opens a stack's resources for `kubesteady explain` and `kubesteady rules`, under today's rules and credentials.
import { explain, isKindOf, notFound } from "../../core/inspect";
import type { Deployed, Inspected, ObjectName, Question, RuleSources } from "../../core/inspect";
import { describeRef, settleAll, UserError } from "../../core/model";
import type { Explanation, Ref, State } from "../../core/model";
import { PlannedPatch } from "../../core/patch";
import { planLastUp } from "../../core/set";
import { maskExplanation } from "../../core/secrets";
import type { Run } from "../run/run";
import { readStored } from "../stored/scope";
import type { StoredScope } from "../stored/scope";

type Files = RuleSources["files"];

const refsOf = ({ patch, records }: State): Ref[] =>
  patch ? [patch.ref] : records.filter(({ dropped }) => !dropped).map(({ ref }) => ref);

async function sourcesOf(run: Run, { marks }: State, files: Files): Promise<RuleSources> {
  const resource = await run.stack.resource(marks.owner);
  const own = resource && (await run.stack.ownSettings(resource));
  return {
    files,
    resource: resource?.name ?? marks.owner,
    own: own?.known ? own.value : (resource?.ownSettings ?? {}),
  };
}

async function objectsOf(scope: StoredScope, state: State, only?: readonly Ref[]): Promise<Inspected[]> {
  return state.patch ? [(await PlannedPatch.ofLastUp(scope, state)).change] : planLastUp(scope, state, only);
}

export function inspectResources(run: Run, states: readonly State[], files: Files): Promise<Deployed[]> {
  const inspect = async (scope: StoredScope, state: State) => ({
    rules: scope.rules,
    sources: await sourcesOf(run, state, files),
    objects: await objectsOf(scope, state),
  });
  return settleAll(states.map((state) => readStored(run, state, (scope) => inspect(scope, state))));
}

/** Explains each of the stack's objects that goes by this name: it may be in several namespaces or clusters. */
export async function explainObjects(
  run: Run,
  states: readonly State[],
  files: Files,
  wanted: ObjectName,
  question: Question,
): Promise<Explanation[]> {
  for (const state of states) run.secrets.learn(state);
  const hasName = ({ name, namespace }: Ref) =>
    name === wanted.name && (!wanted.namespace || !namespace || namespace === wanted.namespace);
  const severalClusters = new Set(states.map(({ cluster }) => cluster.server)).size > 1;

  async function explainIn(scope: StoredScope, state: State): Promise<Explanation[]> {
    const named = refsOf(state).filter(hasName);
    const served = await Promise.all(named.map((ref) => scope.session.cluster.discovery.find(ref)));
    const refs = named.filter((ref, index) => isKindOf(wanted.kind, ref, served[index]));
    if (refs.length === 0) return [];
    const [sources, objects] = await Promise.all([sourcesOf(run, state, files), objectsOf(scope, state, refs)]);
    const explained = await settleAll(objects.map((object) => explain(scope, sources, object, question)));
    return severalClusters ? explained.map((object) => ({ ...object, cluster: state.cluster.server })) : explained;
  }
  const holders = states.filter((state) => refsOf(state).some(hasName));
  const found = await settleAll(holders.map((state) => readStored(run, state, (scope) => explainIn(scope, state))));
  const unreadable = found.flat().find((object) => object.unreadable);
  if (unreadable) {
    throw new UserError(
      `There is no permission to read ${describeRef(unreadable)}. Grant get on ${unreadable.kind} objects.`,
    );
  }
  if (found.flat().length > 0) return found.flat().map((object) => maskExplanation(run.secrets, object));
  const where = `${wanted.namespace ? `in the namespace ${wanted.namespace} ` : ""}among the objects that this stack deployed with kubesteady`;
  throw notFound(wanted, states.flatMap(refsOf), where, "Check the name, and the stack.");
}
