// Plans all the objects of one Pulumi resource.
import type { Reading } from "../kube/reader";
import { isCrd } from "../kinds/kinds";
import { settleAll } from "../model/errors";
import { keyOf } from "../model/object";
import type { Program } from "../model/program";
import type { Access, State } from "../model/state";
import { combine } from "../rules/combine-settings";
import { planObject } from "./plan-object";
import { planFromState } from "./plan-offline";
import { findDrops } from "./prune";
import type { Drop } from "./prune";
import { readObjects } from "./read";
import { optionsChanged } from "./record";
import type { ClusterSession, Run } from "./run";
import { openScope } from "./scope";
import type { Scope, Step, Target } from "./scope";
import { definedKind, resolveTargets } from "./targets";

export interface SetPlan {
  readonly program: Program;
  readonly state?: State;
  readonly scope: Scope;
  readonly access: Access;
  readonly namespace: string;
  readonly steps: Step[];
  /** Objects that the program no longer declares, and that are still there. */
  readonly drops: Drop[];
  /** Whether an up has anything to write, to the cluster or to the state. */
  readonly changed: boolean;
}

export async function planTargets(
  scope: Scope,
  session: ClusterSession,
  targets: readonly Target[],
  readings: Map<string, Reading>,
): Promise<Step[]> {
  const plan = (some: Target[]) =>
    settleAll(some.map((target) => planObject(scope, session, target, readings.get(target.key))));
  // Definitions first: the server cannot judge a custom resource by a schema that is about to change.
  const definitions = await plan(targets.filter(({ ref }) => isCrd(ref)));
  for (const { target, plan } of definitions) {
    const known = session.site.definitions.get(definedKind(target.normalized.manifest));
    if (known) known.changing = plan.changes.some(({ path }) => path.startsWith("spec"));
  }
  return [...definitions, ...(await plan(targets.filter(({ ref }) => !isCrd(ref))))];
}

function changesState(scope: Scope, { target, plan, write, draft, live }: Step): boolean {
  const { record } = target;
  if (plan.held) return record?.dropped === true;
  if (!record || write || plan.action !== "none" || draft?.edited || record.dropped) return true;
  return (
    record.pending === true ||
    (live?.metadata.uid ?? record.uid) !== record.uid ||
    optionsChanged(scope, target, record)
  );
}

export async function planSet(run: Run, program: Program, state?: State): Promise<SetPlan> {
  const settings = combine(program.stackSettings, program.ownSettings);
  const access = { kubeconfig: program.kubeconfig, context: settings.context };
  const scope = openScope(run, settings, access, program.stackName, state, program.protect);
  const { session } = scope;
  const namespace = settings.namespace ?? session?.cluster.client.connection.namespace ?? state?.namespace ?? "default";
  const records = state?.records ?? [];
  const targets = await resolveTargets(scope, program, namespace, records);
  const declared = new Set(targets.map(({ key }) => key));
  const undeclared = program.unknown ? [] : records.filter(({ ref }) => !declared.has(keyOf(ref)));

  const readings = session && (await readObjects(session, scope.marks.stack, state, targets));
  const steps = readings
    ? await planTargets(scope, session, targets, readings)
    : targets.map((target) => planFromState(scope, target, "the cluster is not known yet"));
  const remembered = ({ access, wait, timeout, marks }: Pick<State, "access" | "wait" | "timeout" | "marks">) =>
    JSON.stringify([access.kubeconfig, access.context, wait, timeout, marks.stack]);
  const changed =
    !state ||
    program.unknown !== undefined ||
    remembered(state) !== remembered({ ...settings, access, marks: scope.marks }) ||
    undeclared.some(({ dropped }) => !dropped) ||
    steps.some((step) => changesState(scope, step));
  const drops = await findDrops(scope, undeclared, readings, changed);
  return { program, state, scope, access, namespace, steps, drops, changed };
}
