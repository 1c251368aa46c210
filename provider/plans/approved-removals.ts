// Pulumi calls for a removed resource only to delete it, at the end of an up. An up's preview has seen which resources
// stay, so its update can hold the others to the approved plan before the first write.
import { UserError } from "../../core/model";
import { isWhole } from "../engine/command-line";
import type { Notes, PlanEntry } from "../engine/host";
import { planRemovedResources } from "../removal/removed-resources";
import type { Run } from "../run/run";

/** A resource that stays. One that is renamed keeps its id, and one that is replaced its URN. */
interface Staying extends PlanEntry {
  readonly id?: string;
}

export class ApprovedRemovals {
  private readonly notes: Notes<Staying>;
  private checking?: Promise<void>;

  constructor(private readonly run: Run) {
    this.notes = run.host.notes("staying");
  }

  /** Call it when a resource of the program has been planned. */
  async noteStaying(urn: string, id?: string): Promise<void> {
    const { run } = this;
    if (!run.preview || !run.approval.isGiven) return;
    const set = run.pending.sets.get(urn);
    const declared = set && {
      owner: set.scope.marks.owner,
      refs: set.targets.map(({ ref }) => ref),
      chartCrds: set.chartCrds,
      rules: set.scope.settings.rules.flatMap(({ match, retain }) => (retain === undefined ? [] : { match, retain })),
    };
    this.notes.add([{ urn, id, plans: [], declared, cluster: await set?.scope.stack.identify?.() }]);
  }

  /** Call it before each resource is planned. Only the first call does any work. */
  assertApproved(): Promise<void> {
    const { run } = this;
    if (run.preview || !run.approval.isGiven || !isWhole(run.host.command)) return Promise.resolve();
    return (this.checking ??= this.check());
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
