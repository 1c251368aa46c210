// Reads the pods behind objects, and their events.
import { Graph } from "../graph/graph";
import { POD, readGraph, WORKLOADS } from "../graph/read";
import { isWorkload, workloadsOf } from "../graph/revisions";
import type { WorkloadPods } from "../graph/revisions";
import { isBuiltin } from "../kinds/kinds";
import { isTrue } from "../kinds/status";
import type { ListOptions } from "../kube/cluster";
import { catchApiError, isApiError } from "../kube/errors";
import type { ClusterSession } from "../kube/session";
import { groupBy } from "../model/group";
import { dig, isObject } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument, Type } from "../model/object";
import { containersOf, parseEvent } from "./pod";
import type { Event, EventsOf } from "./pod";

const EVENT = { apiVersion: "v1", kind: "Event" };
const REPLICA_SET = { apiVersion: "apps/v1", kind: "ReplicaSet" };
const OWNABLE = [...WORKLOADS, REPLICA_SET, { apiVersion: "batch/v1", kind: "Job" }, POD];

/** Up to this many objects get lists of their own pods. More share one list of their namespace's. */
const FEW = 4;

/** What runs for one object, at one moment. */
export interface Sight {
  readonly workloads: readonly WorkloadPods[];
  readonly eventsOf: EventsOf;
  /** By the cluster's clock. */
  readonly now: number;
  /** The kinds that could not be listed. */
  readonly unread: readonly string[];
}

export const mayHavePods = (type: Type) => isWorkload(type) || !isBuiltin(type);

function selectorOf(object: KubeDocument): string | undefined {
  const labels = dig(object, "spec", "selector", "matchLabels");
  const pairs = Object.entries(isObject(labels) ? labels : {});
  return pairs.map((pair) => pair.join("=")).join() || undefined;
}

function needsEvents({ pods }: WorkloadPods): boolean {
  const isProbed = (pod: KubeDocument) => containersOf(pod).some(({ spec }) => spec.livenessProbe);
  return pods.length === 0 || pods.some((pod) => !isTrue(pod, "Ready") || isProbed(pod));
}

function once<T>(answers: Map<string, Promise<T>>, question: object, ask: () => Promise<T>): Promise<T> {
  const key = JSON.stringify(question);
  const answer = answers.get(key) ?? ask();
  answers.set(key, answer);
  return answer;
}

/**
 * Sends each request once, so it serves one look at some objects. Make it after reading them: pods that were read before
 * a workload may lack those that its status counts.
 */
export class PodReader {
  private readonly lists = new Map<string, Promise<KubeDocument[] | undefined>>();
  private readonly graphs = new Map<string, Promise<Graph>>();
  private readonly events = new Map<string, Promise<Map<unknown, Event[]> | undefined>>();

  /** `count` is how many objects it will be asked about. */
  constructor(
    private readonly session: ClusterSession,
    private readonly count: number,
  ) {}

  async see(object: KubeDocument): Promise<Sight> {
    // What has been read is at least as new as this.
    const now = this.session.cluster.client.now();
    const graphs = isWorkload(object) ? [await this.ofWorkload(object)] : await this.ofOwner(object);
    const workloads = graphs.flatMap((graph) => workloadsOf(graph, object));
    const namespaces = new Set(workloads.filter(needsEvents).map((workload) => workload.object.metadata.namespace));
    const events = await Promise.all([...namespaces].map((namespace) => this.eventsIn(namespace)));
    // A custom resource that is seen to own no pods has none to follow, whatever else could not be listed.
    const unread = graphs
      .flatMap((graph) => graph.unread.map(({ kind }) => kind))
      .filter((kind) => isWorkload(object) || kind === POD.kind || kind === REPLICA_SET.kind);
    return {
      workloads,
      eventsOf: ({ metadata }) => events.flatMap((byUid) => byUid?.get(metadata.uid) ?? []),
      now,
      unread: [...new Set([...unread, ...(events.includes(undefined) ? [EVENT.kind] : [])])],
    };
  }

  /** The warnings about the object itself. */
  async warningsOf({ metadata }: KubeDocument): Promise<readonly Event[]> {
    return (
      (await this.eventsIn(metadata.namespace))?.get(metadata.uid)?.filter(({ reason }) => reason !== "Pulling") ?? []
    );
  }

  private ofWorkload(object: KubeDocument): Promise<Graph> {
    const types = { Pod: [], "Deployment.apps": [REPLICA_SET, POD] }[groupKind(object)] ?? [POD];
    const { namespace } = object.metadata;
    const options = { namespace, labelSelector: this.count > FEW ? undefined : selectorOf(object) };
    return once(this.graphs, { types, options }, async () => {
      const lists = await Promise.all(types.map((type) => this.list(type, options)));
      const unread = types.filter((_, index) => !lists[index]);
      return new Graph(
        lists.flatMap((list) => list ?? []),
        unread,
      );
    });
  }

  /** Most custom resources own no pods, which metadata is enough to show. */
  private async ofOwner(object: KubeDocument): Promise<Graph[]> {
    const read = (namespace: string | undefined, metadataOnly: boolean) =>
      once(this.graphs, { namespace, metadataOnly }, () =>
        readGraph(this.session, OWNABLE, { namespace, metadataOnly, fresh: true }),
      );
    const outline = await read(object.metadata.namespace, true);
    const namespaces = new Set(
      outline
        .ownedBy(object)
        .filter(isWorkload)
        .map(({ metadata }) => metadata.namespace),
    );
    return namespaces.size === 0 ? [outline] : Promise.all([...namespaces].map((namespace) => read(namespace, false)));
  }

  /** By the uid of their object. Beside warnings, it has the events that say that a pull has begun. */
  private eventsIn(namespace: string | undefined): Promise<Map<unknown, Event[]> | undefined> {
    return once(this.events, { namespace }, async () => {
      const selectors = ["type=Warning", "reason=Pulling"];
      const lists = await Promise.all(selectors.map((fieldSelector) => this.list(EVENT, { namespace, fieldSelector })));
      if (lists.includes(undefined)) return undefined;
      const uidIn = (event: KubeDocument) => `${dig(event, "involvedObject", "uid")}`;
      const groups = groupBy(
        lists.flatMap((list) => list ?? []),
        uidIn,
      );
      return new Map(groups.map((group) => [uidIn(group[0]), group.map(parseEvent).sort((a, b) => a.at - b.at)]));
    });
  }

  /** Undefined if the server refuses. */
  private list(type: Type, options: ListOptions): Promise<KubeDocument[] | undefined> {
    return once(this.lists, { type, options }, async () => {
      const answer = await catchApiError(this.session.cluster.list(type, options));
      return isApiError(answer) ? undefined : answer;
    });
  }
}
