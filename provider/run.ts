// All that lives between two of Pulumi's calls.
import { setTimeout as sleep } from "node:timers/promises";
import type { PhasedPlan } from "../core/helm";
import { openSession } from "../core/kube";
import type { ClusterSession } from "../core/kube";
import { hasSecrets, isSwitchedOn, keyOf, stackId, UNKNOWN } from "../core/model";
import type { Access, ChangeSet, ClusterId, ObjectRecord, PublicRecord, RecordedState, Settings } from "../core/model";
import type { Declaration, Scope, SetPlan } from "../core/plan";
import { RuleSet } from "../core/rules";
import type { Effective } from "../core/rules";
import { Redactor, StackSecrets } from "../core/secrets";
import { ClusterRunState } from "./cluster-state";
import { ConfirmedPlan } from "./confirmed-plan";
import type { Host } from "./engine/host";
import type { PlannedPatch } from "./patches";
import { StoredStack } from "./stored-stack";

export interface RunScope extends Scope {
  readonly stack: ClusterRunState;
}

/** What a companion resource has shown, and will remove when Pulumi deletes its old self. */
export interface PlannedPrune {
  readonly scope: RunScope;
  readonly records: PublicRecord[];
  readonly deletes: Set<string>;
  /** Adds the delete hooks of the Helm releases that go. */
  readonly withHooks: (removal: ChangeSet) => Promise<PhasedPlan>;
}

/** Deletes that do not depend on each other are sent together, and arrive within this many milliseconds. */
const DELETES_ARRIVE_WITHIN = 1000;

/** Without a uid, two addresses might be two clusters, and treating them as one would refuse a valid program. */
function isCertainlySame(a: ClusterId, b: ClusterId): boolean {
  return a.uid && b.uid ? a.uid === b.uid : a.server === b.server && a.ca === b.ca;
}

/** One phase of one `pulumi` command: its preview, or its update. Nothing here outlives it. */
export class Run {
  preview = false;
  /** A program is being run, as opposed to a refresh or a destroy. */
  hasProgram = false;
  /** Some resource has failed, as `--continue-on-error` allows. */
  failed = false;
  /** The stack's settings, as the running program has them. */
  programSettings?: Settings;
  /** The inputs that the running program has registered. */
  readonly checked = new Set<string>();
  /** By id, whether a refresh found that a resource has changed. */
  readonly refreshed = new Map<string, boolean>();
  /** By URN. `check` or `diff` makes a plan, and `create` or `update` carries out that very plan. */
  readonly planned = new Map<string, SetPlan & { scope: RunScope }>();
  /** The same for each Patch. */
  readonly patches = new Map<string, PlannedPatch>();
  /** The URNs of the resources whose replacements are still to be created, by the ids of their old selves. */
  readonly replacing = new Map<string, string>();
  /** Whether a cluster is gone, by its identity and credentials. */
  readonly gone = new Map<string, Promise<boolean>>();
  /** The URNs whose plans have changes that are not carried out yet. */
  readonly unapplied = new Set<string>();
  /** By the id of the companion resource. */
  readonly prunes = new Map<string, PlannedPrune>();
  /** The keys of what a killed run left, once a companion resource has taken them on. */
  readonly unrecorded = new Set<string>();
  /** What the resources that `--target` leaves out declare, by kind and name. */
  readonly leftOut = new Map<string, Declaration[]>();
  /** The owner labels of the resources that Pulumi has asked about. */
  readonly seenOwners = new Set<string>();
  readonly secrets = new StackSecrets();
  readonly clusters: ClusterRunState[] = [];
  private readonly sessions = new Map<string, Promise<{ session: ClusterSession; stack: ClusterRunState }>>();
  private readonly warned = new Set<string>();
  private lastLookUp: Promise<unknown> = Promise.resolve();
  private stored?: StoredStack;
  private learning?: Promise<void>;

  readonly confirmedPlan: ConfirmedPlan;

  constructor(readonly host: Host) {
    this.confirmedPlan = new ConfirmedPlan(host.command);
  }

  /** Each of Pulumi's calls names the stack before it needs this. */
  get stack(): StoredStack {
    return this.stored!;
  }

  /** A state has the stack's name at its last up. A program has today's, and so overrides it. */
  nameStack(stackName: string, override = false): void {
    if (!this.stored || (override && this.stored.name !== stackName))
      this.stored = new StoredStack(this.host, stackName);
  }

  warnOnce(line: string): void {
    if (!this.warned.has(line)) this.host.say(line);
    this.warned.add(line);
  }

  async openScope(settings: Effective, access: Access, state?: RecordedState, protect = false): Promise<RunScope> {
    const stackName = this.stack.name;
    const unknown = Object.values(access).includes(UNKNOWN);
    const [connection, owner] = await Promise.all([
      unknown ? { stack: new ClusterRunState(this) } : this.connect(access, state?.cluster),
      state?.marks.owner ?? this.stack.newOwner(this.preview),
    ]);
    return {
      ...connection,
      preview: this.preview,
      settings,
      rules: new RuleSet(settings),
      marks: { stack: stackId(stackName), stackName, owner },
      formerStack: state?.marks.stack,
      protect,
    };
  }

  /** What the run knows of the cluster with this identity. It is only asked for when there may be two. */
  clusterState(identify: () => Promise<ClusterId>): Promise<ClusterRunState> {
    const lookUp = async () => {
      for (const known of this.clusters) {
        const other = await known.identify!().catch(() => undefined);
        if (other && isCertainlySame(other, await identify())) return known;
      }
      this.clusters.push(new ClusterRunState(this, identify));
      return this.clusters.at(-1)!;
    };
    // One at a time, or two ways to one cluster would each find it new.
    return (this.lastLookUp = this.lastLookUp.then(lookUp, lookUp));
  }

  /** Whether `--target` keeps Pulumi from asking about a resource that stays. */
  async leavesOut(owner: string): Promise<boolean> {
    if (!this.host.command?.partial) return false;
    if (!this.seenOwners.has(owner) && !this.preview) await sleep(DELETES_ARRIVE_WITHIN);
    return !this.seenOwners.has(owner);
  }

  learnSecrets(records: readonly ObjectRecord[]): void {
    for (const { ref, applied } of records.filter((record) => hasSecrets(record.applied))) {
      this.secrets.add(keyOf(ref), new Redactor(ref, applied.secrets ?? [], [applied.declared]));
    }
  }

  /** An event or a log may quote the secret of a resource that Pulumi has not asked about, so those are read first. */
  async masker(key: string): Promise<(text: string) => string> {
    await (this.learning ??= this.stack.inventory().then(async (inventory) => {
      const unseen = inventory?.resources.filter(({ owner }) => !this.seenOwners.has(owner)) ?? [];
      if (!unseen.some(({ records }) => records.some(({ applied }) => !applied))) return;
      for (const { records } of await this.stack.decryptedStates()) this.learnSecrets(records);
    }));
    return (text) => this.secrets.mask(text, key);
  }

  private connect(access: Access, recorded?: ClusterId) {
    const key = JSON.stringify([access.kubeconfig, access.context]);
    if (!this.sessions.has(key)) {
      const session = openSession(access);
      const { server, ca } = session.cluster.client.id;
      // The state's word saves a request. If it is wrong, reading the state's objects stops the run.
      const trusted = recorded?.server === server && recorded.ca === ca && !isSwitchedOn("KUBESTEADY_NEW_CLUSTER");
      const identify = () => (trusted ? Promise.resolve(recorded) : session.cluster.identify());
      this.sessions.set(
        key,
        this.clusterState(identify).then((stack) => ({ session, stack })),
      );
    }
    return this.sessions.get(key)!;
  }
}
