// A resource that is being deleted gets no call in a preview. Its removal is planned here, as its delete will plan it.
import { ClusterError } from "../../core/kube";
import { emptyPlan, UserError, withNote } from "../../core/model";
import type { ChangeSet, RecordedState } from "../../core/model";
import { combine, RuleSet } from "../../core/rules";
import { maskPlan } from "../../core/secrets";
import { NO_NOTES } from "../engine/host";
import type { Host, PlanEntry } from "../engine/host";
import { planPatchRemoval } from "../calls/patches";
import { planRemoval } from "./remove";
import { Run } from "../run/run";
import type { RunScope } from "../run/run";
import { holdsObjects } from "../stored/deployment";
import type { StateResource } from "../stored/deployment";
import { decodePublicState } from "../stored/outputs";
import { readStored } from "../stored/scope";

export interface Removals {
  readonly entries: PlanEntry[];
  /** Why the up would stop. */
  readonly problems: string[];
}

/** Tells the run what the preview's provider learnt about the resources that stay. */
async function replay(run: Run, entries: readonly PlanEntry[]): Promise<void> {
  for (const { urn, cluster, declared, patch, uses } of entries) {
    if (!urn) continue;
    const state = cluster && (await run.clusters.stateOf(() => Promise.resolve(cluster)));
    if (uses) state?.notePlanned(urn, uses);
    if (patch) state?.patchesOn(patch.ref).declare({ urn, resource: urn, manager: patch.manager, values: new Map() });
    if (!declared) continue;
    run.program.noteActedOn(declared.owner, urn);
    if (!state) run.program.noteUnplaced({ urn, refs: declared.refs });
    state?.declare(urn, declared.refs, { rules: new RuleSet(combine({ rules: declared.rules })) });
    state?.noteChartCrds(declared.chartCrds);
  }
  run.program.catchUp();
}

const stateOf = ({ outputs }: StateResource) => decodePublicState(`${outputs?.__state}`);

/** The scope of a resource whose cluster is not asked, or does not answer. */
async function offlineScope(run: Run, { cluster, marks }: RecordedState): Promise<RunScope> {
  const stack = await run.clusters.stateOf(() => Promise.resolve(cluster));
  const settings = combine(run.program.stackSettings ?? (await run.stack.settings()) ?? {});
  return { preview: true, stack, settings, rules: new RuleSet(settings), marks, protect: false };
}

export async function planRemovedResource(
  run: Run,
  resource: StateResource,
): Promise<Pick<ChangeSet, "plans" | "problems"> & { scope: RunScope }> {
  const state = stateOf(resource);
  if (resource.retainOnDelete) {
    const note = "Its resource is deleted. The object is retained.";
    const plans = state.records.flatMap(({ ref, dropped }) => (dropped ? [] : withNote(emptyPlan(ref), note)));
    return { scope: await offlineScope(run, state), plans, problems: [] };
  }
  if (resource.type.endsWith("Patch") && state.records.length === 0) {
    // A patch's record is stored encrypted, since it holds values that are someone else's.
    const whole = await run.stack.decryptedState(state.marks.owner);
    if (!whole) throw new UserError("Planning the removal of a Patch needs the stack's secrets. Set its passphrase.");
    run.secrets.learn(whole);
    const { scope, plans, patch } = await planPatchRemoval(run, whole);
    return { scope, plans, problems: plans.length > 0 ? patch.problems : [] };
  }
  const planIn = (scope: RunScope) => planRemoval(run, scope, state, resource.type.endsWith(":Manifests"));
  const { scope, changeSet } = await readStored(run, state, planIn).catch(async (error: unknown) => {
    if (!(error instanceof ClusterError)) throw error;
    return planIn(await offlineScope(run, state));
  });
  return { scope, ...changeSet };
}

/**
 * For a preview that had no last call, or another process. `entries` are what it has reported, and `removed` the old
 * states of what it deletes or replaces.
 */
export async function planRemovedResources(
  host: Host,
  entries: readonly PlanEntry[],
  removed: readonly StateResource[],
): Promise<Removals> {
  const planned = new Set(entries.map((entry) => entry.removed));
  const resources = removed.filter((resource) => holdsObjects(resource) && !planned.has(resource.id));
  if (resources.length === 0) return { entries: [], problems: [] };
  const run = new Run({ ...host, report: () => undefined, notes: () => NO_NOTES });
  run.progress.noteProgram(true);
  for (const { marks } of resources.map(stateOf)) {
    run.stack.identify({ name: marks.stackName, storedBy: marks.owner });
    run.program.noteActedOn(marks.owner);
  }
  await replay(run, entries);

  const removals = await Promise.all(resources.map((resource) => planRemovedResource(run, resource)));
  return {
    entries: resources.map((resource, index) => ({
      cluster: stateOf(resource).cluster,
      plans: removals[index]?.plans.map((plan) => maskPlan(run.secrets, plan)) ?? [],
    })),
    problems: removals.flatMap(({ problems }) => problems),
  };
}
