// A resource that is being deleted gets no call in a preview. Its removal is planned here, as its delete will plan it.
import { ClusterError } from "../../core/kube";
import { emptyPlan, known, UserError, withNote } from "../../core/model";
import type { ChangeSet, RecordedState } from "../../core/model";
import { combine, RuleSet } from "../../core/rules";
import { NO_NOTES } from "../engine/host";
import type { Host, PlanEntry } from "../engine/host";
import { planPatchRemoval } from "../calls/patches";
import { planRemoval } from "./remove";
import { Run } from "../run/run";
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
  for (const { urn, cluster, declared } of entries) {
    if (!urn || !declared) continue;
    run.program.noteActedOn(declared.owner, cluster && urn);
    if (!cluster) continue;
    const state = await run.clusters.stateOf(() => Promise.resolve(cluster));
    state.declare(urn, declared.refs, new RuleSet(combine({ rules: declared.rules })));
    state.noteChartCrds(declared.chartCrds);
  }
  run.program.catchUp();
}

/** A patch's record is stored encrypted, since it holds values that are someone else's. */
async function planRemovedPatch(run: Run, { marks }: RecordedState): Promise<ChangeSet> {
  const state = await run.stack.decryptedState(marks.owner);
  if (!state) throw new UserError("Planning the removal of a Patch needs the stack's secrets. Set its passphrase.");
  const { plans, patch } = await planPatchRemoval(run, state);
  return { waves: [], plans, problems: patch.problems };
}

async function planOne(run: Run, state: RecordedState, { retainOnDelete, type }: StateResource): Promise<ChangeSet> {
  if (type.endsWith("Patch") && state.records.length === 0 && !retainOnDelete) return planRemovedPatch(run, state);
  if (retainOnDelete) {
    const retained = state.records.filter(({ dropped }) => !dropped);
    const plans = retained.map(({ ref }) =>
      withNote(emptyPlan(ref), "Its resource is deleted. The object is retained."),
    );
    return { waves: [], plans, problems: [] };
  }
  const isSet = type.endsWith(":Manifests");
  try {
    return (await readStored(run, state, (scope) => planRemoval(run, scope, state, isSet))).changeSet;
  } catch (error) {
    if (!(error instanceof ClusterError)) throw error;
    const stack = await run.clusters.stateOf(() => Promise.resolve(state.cluster));
    const settings = combine((await run.stack.settings()) ?? {});
    const scope = { preview: true, stack, settings, rules: new RuleSet(settings), marks: state.marks, protect: false };
    return (await planRemoval(run, scope, state, isSet)).changeSet;
  }
}

/** `entries` are what a preview has reported, and `removed` the old states of what it deletes or replaces. */
export async function planRemovedResources(
  host: Host,
  entries: readonly PlanEntry[],
  removed: readonly StateResource[],
): Promise<Removals> {
  const resources = removed.flatMap((resource) => {
    const text = resource.outputs?.__state;
    return typeof text === "string" ? { resource, state: decodePublicState(text) } : [];
  });
  if (resources.length === 0) return { entries: [], problems: [] };
  // What a resource declares on a cluster that is not known yet is spared on any.
  const unplaced = entries.flatMap(({ urn, cluster, declared }) =>
    urn && declared && !cluster ? { urn, refs: declared.refs } : [],
  );
  const told = host.declared();
  const declared = told.known ? known([...told.value, ...unplaced]) : told;
  const run = new Run({ ...host, report: () => undefined, notes: () => NO_NOTES, declared: () => declared });
  run.progress.noteProgram(true);
  for (const { state } of resources) {
    run.stack.identify({ name: state.marks.stackName, storedBy: state.marks.owner });
    run.program.noteActedOn(state.marks.owner);
  }
  await replay(run, entries);

  const planned = await Promise.all(
    resources.map(async ({ resource, state }) => ({
      cluster: state.cluster,
      ...(await planOne(run, state, resource)),
    })),
  );
  return {
    entries: planned.map(({ cluster, plans }) => ({ cluster, plans })),
    problems: planned.flatMap(({ problems }) => problems),
  };
}
