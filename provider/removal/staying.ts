// Pulumi calls for a removed resource only to delete it, at the end of an up, and never in a preview. So a preview notes
// which resources stay. If others are left over, the program makes one last call at its end, in which those are planned.
import { isSwitchedOn, UserError } from "../../core/model";
import { isCommand, isWhole } from "../engine/command-line";
import type { Notes, PlanEntry } from "../engine/host";
import { assertAllowed, report } from "../plans/present";
import { UnmetNeedsReport } from "../plans/unmet-needs";
import type { Run } from "../run/run";
import type { StateResource } from "../stored/deployment";
import { resourceName } from "../stored/pulumi-kubernetes";
import { planRemovedResource, planRemovedResources } from "./removed-resources";

/** What a resource declares, but for the settings that may be secret. One that is new or replaced has no id. */
type Staying = PlanEntry & { readonly id?: string };

export class StayingResources {
  private readonly notes: Notes<Staying>;
  /** By id, the stored resources that the program has not declared so far. */
  private leftOver?: Promise<Map<string | undefined, StateResource>>;
  /** It has to wait for the last call too. */
  private readonly unmetNeeds: UnmetNeedsReport;
  private checking?: Promise<void>;

  constructor(private readonly run: Run) {
    this.unmetNeeds = new UnmetNeedsReport(run);
    this.notes = run.host.notes("staying");
  }

  /** Call it when a resource of the program has been planned. A partial run leaves out others that stay too. */
  async note(urn: string, id?: string): Promise<void> {
    const { run } = this;
    await this.unmetNeeds.note(urn);
    if (!run.preview || !isWhole(run.host.command) || isCommand(run.host.command, "destroy")) return;
    const leftOver = await this.readLeftOver();
    leftOver.delete(id);
    run.host.wantLastCall(leftOver.size > 0 || !this.unmetNeeds.isEmpty);
    if (!run.approval.isGiven) return;
    const set = run.pending.sets.get(urn);
    const declared = set && {
      owner: set.scope.marks.owner,
      refs: set.targets.map(({ ref }) => ref),
      chartCrds: set.chartCrds,
      rules: set.scope.settings.rules.flatMap(({ match, retain }) => (retain === undefined ? [] : { match, retain })),
    };
    const stack = (set ?? run.pending.patches.get(urn))?.scope.stack;
    this.notes.add([
      { urn, id, plans: [], declared, uses: stack?.plannedUses(urn), cluster: await stack?.identify?.() },
    ]);
  }

  /** The last call of a preview. Shows the plans of the other resources, and throws if the up would refuse one. */
  async previewTheOthers(): Promise<void> {
    const { run } = this;
    if (run.progress.failed || isSwitchedOn("KUBESTEADY_CLUSTER_GONE")) return;
    await this.unmetNeeds.show();
    // Pulumi makes no call for a resource that goes with another.
    const removed = [...(await this.readLeftOver()).values()].filter(({ deletedWith }) => !deletedWith);
    for (const { id = "" } of removed) run.program.noteActedOn(id);
    for (const [urn, { scope, targets }] of run.pending.sets)
      if (!scope.session) run.program.noteUnplaced({ urn, refs: targets.map(({ ref }) => ref) });
    const shown = await Promise.all(removed.map((resource) => this.show(resource)));
    const problems = shown.flatMap((one) => one?.problems ?? []);
    const plans = shown.flatMap((one) => one?.plans ?? []);
    const namesAreKnown = [...run.pending.sets.values()].every(({ program }) => !program.unknown);
    if (namesAreKnown) return assertAllowed(run, plans, problems);
    for (const problem of problems) run.host.say(`Unless it moves to another resource, up will fail: ${problem}`);
  }

  /**
   * Call it before each resource is planned. A program in another language makes no last call, so the update itself
   * holds its removals to the approved plan, before the first write.
   */
  assertApproved(): Promise<void> {
    const { run } = this;
    if (run.preview || !run.approval.isGiven) return Promise.resolve();
    return (this.checking ??= this.check());
  }

  private readLeftOver() {
    return (this.leftOver ??= this.run.stack.storedResources().then((all) => new Map(all.map((one) => [one.id, one]))));
  }

  /** What cannot be planned now, as for want of a passphrase, may well work in the up. */
  private async show(resource: StateResource) {
    const { urn, id } = resource;
    const planned = await planRemovedResource(this.run, resource).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      this.run.host.say(`warning: The removal of "${resourceName(urn)}" could not be planned. ${error.message}`);
    });
    if (!planned) return undefined;
    return { ...planned, plans: await report(this.run, planned.scope, { urn, removed: id, plans: planned.plans }) };
  }

  private async check(): Promise<void> {
    const staying = this.notes.all();
    if (staying.length === 0) return;
    const kept = new Set(staying.flatMap(({ urn, id }) => [urn, id ?? urn]));
    const removed = (await this.run.stack.storedResources()).filter(({ urn, id }) => !kept.has(urn) && !kept.has(id));
    const host = { ...this.run.host, say: () => undefined };
    // What cannot be planned now is planned and checked again when it is deleted.
    const removals = await planRemovedResources(host, staying, removed).catch((error: unknown) =>
      error instanceof UserError ? undefined : Promise.reject(error as Error),
    );
    this.run.approval.assertCovers(removals?.entries.flatMap(({ plans }) => plans) ?? []);
  }
}
