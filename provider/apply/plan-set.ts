// Plans all the objects of one Pulumi resource.
import { randomBytes } from "node:crypto";
import { isApiError } from "../cluster/errors";
import type { Reading } from "../cluster/reader";
import { isCrd } from "../kinds/kinds";
import { allOrRefuse, UserError } from "../model/errors";
import { UNKNOWN } from "../model/json";
import { stackId } from "../model/marks";
import { keyOf } from "../model/object";
import type { ObjectPlan } from "../model/plan";
import type { Program } from "../model/program";
import type { Access, ObjectRecord, State } from "../model/state";
import { changesConfig, usesReloader, withReloads } from "../plan/reloader";
import { UNKNOWN_TEXT } from "../plan/redact";
import { followsTemplate } from "../plan/rollout";
import { RuleSet } from "../rules/rules";
import { combine } from "../settings/combine";
import type { Effective } from "../settings/combine";
import { planFromState, planObject } from "./plan-object";
import { findDrops } from "./prune";
import type { Drop } from "./prune";
import { optionsChanged } from "./record";
import type { Link, Run } from "./run";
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

export function openScope(
  run: Run,
  settings: Effective,
  access: Access,
  stackName: string,
  state?: State,
  protect = false,
): Scope {
  return {
    run,
    link: Object.values(access).includes(UNKNOWN) ? undefined : run.link(access),
    settings,
    rules: new RuleSet(settings),
    marks: { stack: stackId(stackName), stackName, owner: state?.marks.owner ?? randomBytes(8).toString("hex") },
    formerStack: state?.marks.stack,
    protect,
  };
}

/** On another cluster every object looks deleted, so an up would build a second copy and a destroy would forget the first. */
async function assertSameCluster({ cluster }: Link, state: State, readings: Map<string, Reading>): Promise<void> {
  const isThere = ({ ref, uid }: ObjectRecord) => {
    const reading = readings.get(keyOf(ref));
    return !isApiError(reading) && reading?.metadata.uid === uid;
  };
  if (state.records.length === 0 || state.records.some(isThere) || process.env.KUBESTEADY_NEW_CLUSTER) return;
  const [was, now] = [state.cluster, await cluster.identify()];
  if (
    was.uid && now.uid ? was.uid === now.uid : was.server === now.server || (was.ca !== undefined && was.ca === now.ca)
  )
    return;
  throw new UserError(
    `These objects were deployed to the cluster at ${was.server}, and the kubeconfig now leads to a different cluster, at ${now.server}. ` +
      "Select the right context. If the old cluster is gone for good, run once with KUBESTEADY_NEW_CLUSTER=1.",
  );
}

/** Reads what the state records and these targets, on the cluster that the state is about. */
export async function readObjects(
  link: Link,
  stack: string,
  state?: State,
  targets: readonly Target[] = [],
): Promise<Map<string, Reading>> {
  const refs = new Map([...(state?.records ?? []), ...targets].map(({ ref }) => [keyOf(ref), ref]));
  const readings = await link.reader.read([...refs.values()], stack, targets.length === 0);
  if (state) await assertSameCluster(link, state, readings);
  return readings;
}

export async function planTargets(
  scope: Scope,
  link: Link,
  targets: readonly Target[],
  readings: Map<string, Reading>,
): Promise<Step[]> {
  const plan = (some: Target[]) =>
    allOrRefuse(some.map((target) => planObject(scope, link, target, readings.get(target.key))));
  // Definitions first: the server cannot judge a custom resource by a schema that is about to change.
  const definitions = await plan(targets.filter(({ ref }) => isCrd(ref)));
  for (const { target, plan } of definitions) {
    const known = link.site.definitions.get(definedKind(target.normalized.manifest));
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
  const { link } = scope;
  const namespace = settings.namespace ?? link?.cluster.client.connection.namespace ?? state?.namespace ?? "default";
  const records = state?.records ?? [];
  const targets = await resolveTargets(scope, program, namespace, records);
  const declared = new Set(targets.map(({ key }) => key));
  const undeclared = program.unknown ? [] : records.filter(({ ref }) => !declared.has(keyOf(ref)));

  const readings = link && (await readObjects(link, scope.marks.stack, state, targets));
  const steps = readings
    ? await planTargets(scope, link, targets, readings)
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

/** The plans to show for a resource, with those of other resources' workloads that it makes Reloader restart. */
export function plansToShow({ scope, steps }: SetPlan): ObjectPlan[] {
  const site = scope.link?.site;
  const plans = new Map(steps.map(({ target, plan }) => [target.key, plan]));
  if (!site) return [...plans.values()];
  const configs = steps.filter(({ plan }) => changesConfig(plan));
  for (const { target, plan } of configs) {
    site.changedConfigs.set(target.key, {
      object: target.normalized.manifest,
      certain: plan.changes.some(({ after }) => after !== UNKNOWN_TEXT),
    });
  }
  for (const { target, plan, live, draft } of steps) {
    const workload = draft?.expected ?? live;
    if (!live || !workload || !usesReloader(workload) || !followsTemplate(live, workload)) continue;
    site.reloadable.set(target.key, { workload, plan });
  }
  for (const [key, { workload, plan }] of site.reloadable) {
    if (!plans.has(key) && configs.length === 0) continue;
    const reloaded = withReloads(plan, workload, [...site.changedConfigs.values()]);
    if (reloaded.reloadedBy?.length === plan.reloadedBy?.length) continue;
    site.reloadable.set(key, { workload, plan: reloaded });
    plans.set(key, reloaded);
  }
  return [...plans.values()];
}
