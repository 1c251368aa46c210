// Which of the stack's resources this run acts on, and what the program declares in those that it leaves out.
import { setTimeout as sleep } from "node:timers/promises";
import { groupBy, groupKind, known, unknown } from "../../core/model";
import type { Known, Ref, Settings } from "../../core/model";
import type { Declaration } from "../../core/plan";
import { isCommand, isWhole } from "../engine/command-line";
import type { DeclaredByResource, Host } from "../engine/host";
import type { Progress } from "./progress";
import { resourceName } from "../stored/pulumi-kubernetes";

/** Deletes that do not depend on each other are sent together, and arrive within this many milliseconds. */
const DELETES_ARRIVE_WITHIN = 1000;

const kindAndName = (ref: Ref) => `${groupKind(ref)}/${ref.name}`;

export class ProgramView {
  private programSettings?: Settings;
  /** The resources that are planned or being deleted, by owner label and by URN. */
  private readonly actedOn = new Set<string>();
  /** The owner labels of the resources whose delete has failed. */
  private readonly staying = new Set<string>();
  private told: Known<DeclaredByResource[]> = known([]);
  private readonly unplaced: DeclaredByResource[] = [];
  private byKindAndName?: Map<string, Declaration[]>;

  constructor(
    private readonly host: Host,
    private readonly progress: Progress,
  ) {}

  /** The stack's settings, as the running program has them. */
  get stackSettings(): Settings | undefined {
    return this.programSettings;
  }

  noteStackSettings(settings: Settings): void {
    this.programSettings = settings;
  }

  /** Pulumi has asked to plan this resource, or to delete it. A refresh says nothing about its fate. */
  noteActedOn(owner: string, urn?: string): void {
    this.actedOn.add(owner);
    if (urn) this.actedOn.add(urn);
    this.byKindAndName = undefined;
  }

  /** What a resource declares on a cluster that is not known yet is spared on any. */
  noteUnplaced(resource: DeclaredByResource): void {
    this.unplaced.push(resource);
    this.byKindAndName = undefined;
  }

  hasActedOn(owner: string): boolean {
    return this.actedOn.has(owner);
  }

  noteFailedDelete(owner: string): void {
    this.staying.add(owner);
  }

  /** Asks what the program has declared. Call it before each removal is planned. */
  catchUp(): void {
    // A destroy may run the program too, but not in order to keep anything.
    if (isCommand(this.host.command, "destroy")) return;
    this.told = this.host.declared();
    this.byKindAndName = undefined;
  }

  /** What a resource that is left out declares under this name. One that names no namespace is spared in any. */
  leftOutDeclaration(ref: Ref): Declaration | undefined {
    this.byKindAndName ??= new Map(
      groupBy(this.leftOutDeclarations(), (other) => kindAndName(other.ref)).flatMap((group) =>
        group.slice(0, 1).map((first) => [kindAndName(first.ref), group] as const),
      ),
    );
    return this.byKindAndName
      .get(kindAndName(ref))
      ?.find(({ ref: other }) => !other.namespace || !ref.namespace || other.namespace === ref.namespace);
  }

  leftOutDeclarations(): Declaration[] {
    return this.leftOut().flatMap(({ urn, refs }) => refs.map((ref) => ({ ref, resource: resourceName(urn) })));
  }

  seesWholeProgram(): Known<true> {
    if (!this.told.known) return this.told;
    const unnamed = this.leftOut().find(({ incomplete }) => incomplete);
    if (!unnamed) return known(true);
    return unknown(`the objects of "${resourceName(unnamed.urn)}", which this run leaves out, are not known yet`);
  }

  /** Whether a resource may keep all that it has. Of one that is planned, the plan says what it keeps. */
  async leavesOut(owner: string): Promise<boolean> {
    if (isWhole(this.host.command)) return this.staying.has(owner);
    if (!this.actedOn.has(owner) && !this.progress.preview) await sleep(DELETES_ARRIVE_WITHIN);
    return !this.actedOn.has(owner) || this.staying.has(owner);
  }

  private leftOut(): DeclaredByResource[] {
    const told = this.told.known ? this.told.value.filter(({ urn }) => !this.actedOn.has(urn)) : [];
    return [...told, ...this.unplaced];
  }
}
