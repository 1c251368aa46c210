import { describeRef, groupKind, isSameCluster, keyOf, known, throwIfAny } from "../core/model";
import type { ClusterId, Known, Ref, StackInventory } from "../core/model";
import { ReloadTracker } from "../core/plan";
import type { Declaration, KindDefinition, StackView } from "../core/plan";
import type { RuleSet } from "../core/rules";
import { PatchLedger } from "./patch-ledger";
import type { Run } from "./run";
import { resourceName } from "./stored/legacy";

/** What the resources of one run know about one cluster, and about each other. */
export class ClusterRunState implements StackView {
  /** Custom kinds that the program defines, by group and kind. */
  readonly definitions = new Map<string, KindDefinition>();
  readonly reloads = new ReloadTracker();
  private readonly declaredBy = new Map<string, Declaration & { urn: string }>();
  private readonly patchLedgers = new Map<string, PatchLedger>();
  private ownInventory?: Promise<StackInventory | undefined>;

  /** `identify` is absent while the kubeconfig is unknown. */
  constructor(
    private readonly run: Run,
    readonly identify?: () => Promise<ClusterId>,
  ) {}

  /** Notes what a resource declares. Pulumi deletes last, and no delete may touch these. */
  declare(urn: string, refs: readonly Ref[], rules: RuleSet): void {
    const resource = resourceName(urn);
    const problems: string[] = [];
    for (const ref of refs) {
      const earlier = this.declaredBy.get(keyOf(ref));
      if (!earlier || earlier.urn === urn) this.declaredBy.set(keyOf(ref), { ref, urn, resource, rules });
      else {
        const names = `"${earlier.resource}" and "${resource}"`;
        problems.push(`${describeRef(ref)} is declared twice, by the resources ${names}. Remove it from one of them.`);
      }
    }
    throwIfAny(problems);
  }

  declarationOf(ref: Ref): Declaration | undefined {
    // What is left out may name no namespace, and is spared in any.
    const mayBeThis = ({ ref: other }: Declaration) =>
      !other.namespace || !ref.namespace || other.namespace === ref.namespace;
    return this.declaredBy.get(keyOf(ref)) ?? this.run.leftOut.get(`${groupKind(ref)}/${ref.name}`)?.find(mayBeThis);
  }

  declarations(): Declaration[] {
    return [...this.declaredBy.values(), ...[...this.run.leftOut.values()].flat()];
  }

  seesWholeProgram(): Promise<Known<true>> {
    return Promise.resolve(known(true));
  }

  patchesOn(ref: Ref): PatchLedger {
    if (!this.patchLedgers.has(keyOf(ref))) this.patchLedgers.set(keyOf(ref), new PatchLedger(ref));
    return this.patchLedgers.get(keyOf(ref))!;
  }

  definitionOf(kind: string): KindDefinition | undefined {
    return this.definitions.get(kind);
  }

  inventory(): Promise<StackInventory | undefined> {
    return (this.ownInventory ??= this.readInventory());
  }

  lastApplied = (owner: string, uid: string) => this.run.stack.lastApplied(owner, uid);
  lastReleases = (owner: string) => this.run.stack.lastReleases(owner);
  chartCrds = (owner: string) => this.run.stack.chartCrds(owner);
  madeOnThisBackend = (owner: string) => this.run.stack.madeOnThisBackend(owner);
  leavesOut = (owner: string) => this.run.leavesOut(owner);
  mask = (text: string, key?: string) => this.run.secrets.mask(text, key);

  private async readInventory(): Promise<StackInventory | undefined> {
    const all = await this.run.stack.inventory();
    if (!all) return undefined;
    const [first, ...rest] = all.resources;
    const id = rest.some(({ cluster }) => !isSameCluster(cluster, first!.cluster))
      ? await this.identify?.()
      : undefined;
    // Pulumi forgets a killed update when it next saves the state, which may be before we read it. The preview has seen it.
    const previewed = this.run.preview ? [] : this.run.confirmedPlan.deletes();
    return {
      ...all,
      resources: all.resources.filter(({ cluster }) => !id || isSameCluster(cluster, id)),
      interrupted: [...all.interrupted, ...(previewed.length > 0 ? [{ refs: previewed, ownSettings: {} }] : [])],
    };
  }
}
