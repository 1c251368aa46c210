import type { PlannedUse } from "../../core/graph";
import { describeRef, isSameCluster, keyOf, spansClusters, throwIfAny } from "../../core/model";
import type { ClusterId, Known, Ref, StackInventory } from "../../core/model";
import { PatchLedger } from "../../core/patch";
import { ReloadTracker, RestartLedger } from "../../core/plan";
import type { Declaration, KindDefinition, RunningStack, Scope } from "../../core/plan";
import type { SecretSet } from "../../core/secrets";
import { JoinedPlans } from "../../core/shown";
import type { ConfirmedPlan } from "../plans/confirmed";
import { resourceName } from "../stored/pulumi-kubernetes";
import type { StoredStack } from "../stored/stack";
import type { ProgramView } from "./program-view";

/** What a run knows about the stack, on whichever cluster. */
export interface StackContext {
  readonly preview: boolean;
  readonly stack: StoredStack;
  readonly program: ProgramView;
  readonly secrets: SecretSet;
  readonly confirmedPlan: ConfirmedPlan;
}

export interface RunScope extends Scope {
  readonly stack: ClusterRunState;
}

/** What the resources of one run know about one cluster, and about each other. */
export class ClusterRunState implements RunningStack {
  readonly definitions = new Map<string, KindDefinition>();
  readonly plans = new JoinedPlans();
  readonly reloads = new ReloadTracker();
  readonly restarts = new RestartLedger();
  private readonly declaredBy = new Map<string, Declaration & { urn: string }>();
  private readonly patchLedgers = new Map<string, PatchLedger>();
  private readonly plannedBy = new Map<string, readonly PlannedUse[]>();
  private readonly chartCrdNames = new Set<string>();
  private ownInventory?: Promise<StackInventory | undefined>;

  /** `identify` is absent while the kubeconfig is unknown. */
  constructor(
    private readonly run: StackContext,
    readonly identify?: () => Promise<ClusterId>,
  ) {}

  get secrets(): SecretSet {
    return this.run.secrets;
  }

  /** Notes what a resource declares. Pulumi deletes last, and no delete may touch these. */
  declare(...[urn, objects, { rules, settings }]: Parameters<RunningStack["declare"]>): void {
    const resource = resourceName(urn);
    const problems: string[] = [];
    for (const object of objects) {
      const ref = "ref" in object ? object.ref : object;
      const earlier = this.declaredBy.get(keyOf(ref));
      const target = "ref" in object ? object : earlier?.target;
      if (!earlier || earlier.urn === urn)
        this.declaredBy.set(keyOf(ref), { ref, urn, resource, rules, settings, target });
      else {
        const names = `"${earlier.resource}" and "${resource}"`;
        problems.push(`${describeRef(ref)} is declared twice, by the resources ${names}. Remove it from one of them.`);
      }
    }
    throwIfAny(problems);
  }

  notePlanned(urn: string, planned: readonly PlannedUse[]): void {
    this.plannedBy.set(urn, planned);
  }

  /** Of all resources, or of the one with this URN. */
  plannedUses(urn?: string): PlannedUse[] {
    return urn ? [...(this.plannedBy.get(urn) ?? [])] : [...this.plannedBy.values()].flat();
  }

  noteChartCrds(names: readonly string[]): void {
    for (const name of names) this.chartCrdNames.add(name);
  }

  isChartCrd({ name }: Ref): boolean {
    return this.chartCrdNames.has(name);
  }

  declarationOf(ref: Ref): Declaration | undefined {
    return this.declaredBy.get(keyOf(ref)) ?? this.run.program.leftOutDeclaration(ref);
  }

  declarations(): Declaration[] {
    return [...this.declaredBy.values(), ...this.run.program.leftOutDeclarations()];
  }

  seesWholeProgram(): Promise<Known<true>> {
    return Promise.resolve(this.run.program.seesWholeProgram());
  }

  patchesOn(ref: Ref): PatchLedger {
    const ledger = this.patchLedgers.get(keyOf(ref)) ?? new PatchLedger(ref, () => this.run.stack.decryptedStates());
    this.patchLedgers.set(keyOf(ref), ledger);
    return ledger;
  }

  definitionOf(kind: string): KindDefinition | undefined {
    return this.definitions.get(kind);
  }

  inventory(): Promise<StackInventory | undefined> {
    return (this.ownInventory ??= this.readInventory());
  }

  nameOf = resourceName;
  lastApplied = (owner: string, uid: string) => this.run.stack.lastApplied(owner, uid);
  lastReleases = (owner: string) => this.run.stack.lastReleases(owner);
  chartCrds = (owner: string) => this.run.stack.chartCrds(owner);
  madeHere = (owner: string) => this.run.stack.madeHere(owner);
  leavesOut = (owner: string) => this.run.program.leavesOut(owner);
  mask = (text: string, key?: string) => this.run.secrets.maskQuoted(text, key);

  private async readInventory(): Promise<StackInventory | undefined> {
    const all = await this.run.stack.inventory();
    if (!all) return undefined;
    const id = spansClusters(all) ? await this.identify?.() : undefined;
    // Pulumi forgets a killed update when it next saves the state, which may be before we read it. The preview has seen it.
    const previewed = this.run.preview ? [] : this.run.confirmedPlan.deletes();
    return {
      ...all,
      resources: all.resources.filter(({ cluster }) => !id || isSameCluster(cluster, id)),
      interrupted: [...all.interrupted, ...(previewed.length > 0 ? [{ refs: previewed, ownSettings: {} }] : [])],
    };
  }
}
