import { connect } from "../kube/client";
import { Cluster } from "../kube/cluster";
import { Reader } from "../kube/reader";
import type { StateResource } from "../model/deployment";
import { neighboursIn } from "../model/neighbours";
import type { StackInventory } from "../model/neighbours";
import type { KubeDocument } from "../model/object";
import type { ObjectPlan } from "../model/plan";
import type { Access } from "../model/state";
import type { ChangedConfig } from "./reloader";
import type { RuleSet } from "../rules/rules";

/** What one resource has to show. */
export interface PlanEntry {
  readonly plans: ObjectPlan[];
  /** The keys of all the objects that the resource declares. */
  readonly claimed: string[];
  /** The address of the server, if it is known. */
  readonly cluster?: string;
}

/** What a run needs from its surroundings. */
export interface Host {
  report(entry: PlanEntry): void;
  /** Shows progress and warnings. */
  say(line: string): void;
  /** The stack's state, with its secrets encrypted; undefined if it cannot be read. */
  resources(stackName: string): Promise<StateResource[] | undefined>;
}

/** What the resources of one run know about one cluster, and about each other. */
class ClusterRunState {
  /** The resource that declares each object, by key. Pulumi deletes last, and no delete may touch these. */
  readonly claims = new Map<string, { urn: string; rules: RuleSet }>();
  /** Custom kinds that the program defines, by group and kind. */
  readonly definitions = new Map<string, { namespaced: boolean; changing: boolean }>();
  readonly changedConfigs = new Map<string, ChangedConfig>();
  readonly reloadable = new Map<string, { workload: KubeDocument; plan: ObjectPlan }>();
}

export interface ClusterSession {
  readonly cluster: Cluster;
  readonly reader: Reader;
  readonly site: ClusterRunState;
}

/** One `pulumi` command. Nothing here outlives it. */
export class Run {
  preview = false;
  /** A program is being run, as opposed to a refresh or a destroy. */
  hasProgram = false;
  private readonly sessions = new Map<string, ClusterSession>();
  private readonly sites = new Map<string, ClusterRunState>();
  private exported?: Promise<StackInventory | undefined>;

  constructor(readonly host: Host) {}

  session(access: Access): ClusterSession {
    const key = JSON.stringify([access.kubeconfig, access.context]);
    if (!this.sessions.has(key)) {
      const cluster = new Cluster(connect(access));
      const { server } = cluster.client.id;
      if (!this.sites.has(server)) this.sites.set(server, new ClusterRunState());
      this.sessions.set(key, { cluster, reader: new Reader(cluster), site: this.sites.get(server)! });
    }
    return this.sessions.get(key)!;
  }

  /** Undefined if the state cannot be read. */
  neighbours(stackName: string): Promise<StackInventory | undefined> {
    return (this.exported ??= this.host.resources(stackName).then((found) => found && neighboursIn(found)));
  }
}
