// Pulumi's check, diff, create and update, for a KubeObject or a Manifests.
import type { PlanAgain } from "../../core/apply";
import { isCrd } from "../../core/kinds";
import { hasSecrets, keyOf, UserError } from "../../core/model";
import type { KubeDocument, Program, State } from "../../core/model";
import {
  definitionIn,
  definitionsIn,
  isOnline,
  nextState,
  planRemovals,
  planSet,
  resolveSet,
  Replanner,
} from "../../core/plan";
import type { SetPlan, Target } from "../../core/plan";
import { withIrreversible } from "../../core/rollback";
import { combine } from "../../core/rules";
import { Redactor } from "../../core/secrets";
import { PartialFailure } from "./failures";
import { assertAllowed, carryOut, learnHookSecrets, report } from "../plans/present";
import { rollBack, wantsRollback } from "./rollback";
import type { Run, RunScope } from "../run/run";
import { resourceName } from "../stored/legacy";
import { encodeState } from "../stored/outputs";
import type { Outputs } from "../stored/outputs";

type Planned = SetPlan & { scope: RunScope };

function learnSecrets(run: Run, { key, ref, desired, normalized }: Target, version: KubeDocument): void {
  if (hasSecrets(desired) || normalized.secrets.length > 0)
    run.secrets.add(key, new Redactor(ref, normalized.secrets, [version]));
}

export const chartCrdsIn = ({ objects }: Program) =>
  objects.flatMap(({ keep, manifest }) => (keep ? manifest.metadata.name : []));

async function plan(
  run: Run,
  program: Program,
  state?: State,
  replacement: Partial<Pick<RunScope, "previousResource" | "replacedOnRequest">> = {},
): Promise<Planned> {
  const settings = combine(program.stackSettings, program.ownSettings);
  const access = { kubeconfig: program.kubeconfig, context: settings.context };
  const scope = { ...(await run.openScope(settings, access, state, program.protect)), ...replacement };
  run.program.noteActedOn(scope.marks.owner, program.urn);
  if (state) run.secrets.learn(state);

  const name = resourceName(program.urn);
  const resolved = await resolveSet(scope, program, access, state);
  // As under Helm, of two charts that bring the same CRD, the first installs it.
  const isTaken = ({ ref, desired, record }: Target) =>
    desired.keep && !record && (scope.stack.declarationOf(ref)?.resource ?? name) !== name;
  const set = { ...resolved, targets: resolved.targets.filter((target) => !isTaken(target)) };
  // Before anything is read, since other resources are being planned at the same time.
  scope.stack.declare(
    program.urn,
    set.targets.map(({ ref }) => ref),
    scope.rules,
  );
  scope.stack.noteChartCrds(chartCrdsIn(program));
  for (const target of set.targets) {
    const { manifest } = target.normalized;
    learnSecrets(run, target, manifest);
    if (isCrd(manifest)) scope.stack.definitions.set(...definitionIn(manifest, false));
  }

  const planned = await planSet(set);
  for (const [kind, definition] of definitionsIn(planned.changes)) scope.stack.definitions.set(kind, definition);
  for (const { target, live } of planned.changes) if (live) learnSecrets(run, target, live);
  for (const { hooks } of planned.releaseChanges.values()) learnHookSecrets(run, hooks);
  const plans = withIrreversible(scope, planned.changeSet.plans, planned.changes);
  return scope.stack.reloads.addTo({ ...planned, scope, changeSet: { ...planned.changeSet, plans } });
}

/** Shows a plan, stops the run if it may not be carried out, and keeps it for the call that will. */
async function propose(run: Run, set: Planned): Promise<void> {
  const { scope, program, changeSet, targets } = set;
  const plans = await report(run, scope, {
    urn: program.urn,
    plans: [...changeSet.plans, ...(program.unknown ?? [])],
    declared: {
      owner: scope.marks.owner,
      refs: targets.map(({ ref }) => ref),
      rules: scope.settings.rules,
      chartCrds: chartCrdsIn(program),
    },
  });
  assertAllowed(run, plans, changeSet.problems);
  await run.approval.assertCoversPrune(set);
  run.pending.sets.set(program.urn, set);
  if (set.changed) run.progress.noteChanges(program.urn);
}

/** Pulumi calls nothing else for a new resource in a preview. */
export async function checkNew(run: Run, program: Program, isFirstCheck: boolean): Promise<void> {
  const previousResource = async () => (await run.stack.inventory())?.resources.find(({ urn }) => urn === program.urn);
  // Any other replacement than `--replace` starts with a check against the old inputs.
  await propose(run, await plan(run, program, undefined, { previousResource, replacedOnRequest: isFirstCheck }));
}

export async function diff(run: Run, program: Program, state: State): Promise<"same" | "update" | "replace"> {
  const set = await plan(run, program, state);
  const [was, now] = [set.state?.records.find(({ dropped }) => !dropped), set.targets[0]];
  if (program.pruned || !was || !now || keyOf(was.ref) === now.key) {
    await propose(run, set);
    return set.changed ? "update" : "same";
  }
  // Pulumi checks the new object as a resource of its own, and deletes the old one last.
  const removal = await planRemovals(set.scope, "prune", set.dropped, set.readings);
  assertAllowed(run, await report(run, set.scope, { urn: program.urn, plans: removal.plans }), removal.problems);
  return "replace";
}

export async function apply(run: Run, urn: string, isUpdate: boolean): Promise<{ id: string; outputs: Outputs }> {
  const set = run.pending.sets.get(urn);
  if (!set) throw new Error(`Pulumi asked to apply ${urn}, which it had not asked to check.`);
  const { scope } = set;
  if (!isOnline(scope)) throw new Error(`Pulumi asked to apply ${urn}, whose kubeconfig is not known.`);

  const cluster = await scope.session.cluster.identify();
  const replanner = new Replanner(scope, set);
  const planAgain: PlanAgain = async (key, attempt, soFar) => {
    const changeSet = await replanner.planAgain(key, attempt, soFar);
    // Its kind may be served only now, and in another scope than was guessed.
    const ref = replanner.changes.get(key)?.target.ref;
    if (ref) scope.stack.declare(urn, [ref], scope.rules);
    return changeSet;
  };
  // A first up has nothing to go back to, unless it is that of a resource which was renamed.
  const hasPast = isUpdate || set.changes.some(({ formerOwner }) => formerOwner !== undefined);
  const rollsBack = () => hasPast && wantsRollback(run, scope);
  const outcome = await carryOut(run, scope, set.changeSet, planAgain, rollsBack());
  const state = nextState(set, [...replanner.changes.values()], outcome, cluster);
  const { failure } = outcome;
  const id = state.marks.owner;
  if (failure === undefined) {
    run.progress.noteWritten(urn);
    return { id, outputs: encodeState(state) };
  }
  if (rollsBack()) {
    const back = await rollBack(run, { scope, set, done: replanner, outcome, state });
    const message = `${failure}\n${back.result}`;
    throw isUpdate || back.state.records.length > 0
      ? new PartialFailure(message, id, encodeState(back.state))
      : new UserError(message);
  }
  // The next up has to know which hooks an install has run, also where they are all that it got to.
  const hasRunHooks = outcome.written.size + outcome.unconfirmed.size > 0;
  const hasState = isUpdate || state.records.length > 0 || (hasRunHooks && state.releases?.[0]?.pending === "install");
  throw hasState ? new PartialFailure(failure, id, encodeState(state)) : new UserError(failure);
}
