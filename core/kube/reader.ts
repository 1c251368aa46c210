import { groupBy } from "../model/group";
import type { Group } from "../model/group";
import { STACK_LABEL } from "../model/marks";
import { keyOf, refOf } from "../model/object";
import type { KubeDocument, Ref } from "../model/object";
import { CONCURRENCY } from "./client";
import type { Cluster, ListOptions } from "./cluster";
import { isApiError } from "./errors";
import type { ApiError } from "./errors";

/** The object; undefined if it does not exist; the server's refusal if we may not read it. */
export type Reading = KubeDocument | undefined | ApiError;

export const isLive = (reading: Reading): reading is KubeDocument => reading !== undefined && !isApiError(reading);

/** Up to this many gets take one round trip, and cost the server less than a list among other people's objects. */
const FEW = CONCURRENCY / 2;
/** Pulumi plans resources one by one. After this many have asked for a kind, more are sure to follow. */
const REPEATED = 3;
/** For how long resources may share a list, in milliseconds. Any write of ours ends that sooner. */
const SHARED_FOR = 5000;

const forbidden = (error: unknown): error is ApiError => isApiError(error) && error.code === 403;

type Listed = Map<string, KubeDocument>;

/** Reads many objects in few round trips. */
export class Reader {
  private readonly shared = new Map<
    string,
    { writes: number; since: number; asked: number; list?: Promise<Listed | undefined> }
  >();
  private readonly names = new Map<string, { asked: number; since: number; list?: Promise<Listed | undefined> }>();
  private readonly namespaces = new Map<string, Promise<Reading>>();

  constructor(private readonly cluster: Cluster) {}

  /** By key. `bypassCache` shares nothing with earlier reads. */
  async read(refs: readonly Ref[], stack: string, bypassCache = false): Promise<Map<string, Reading>> {
    const readings = new Map<string, Reading>();
    const readKind = async (group: Group<Ref>) => {
      const labelSelector = `${STACK_LABEL}=${stack}`;
      const listed = await (group.length > FEW
        ? this.list(group, { labelSelector })
        : bypassCache
          ? undefined
          : this.sharedList(group[0], labelSelector));
      let rest = group.filter((ref) => !listed?.has(keyOf(ref)));
      for (const ref of group) readings.set(keyOf(ref), listed?.get(keyOf(ref)));

      // The others are new, or not ours yet. One list of names tells which.
      const existing = listed && rest.length > FEW ? await this.list(rest, { metadataOnly: true }) : undefined;
      if (existing) rest = rest.filter((ref) => existing.has(keyOf(ref)));
      await Promise.all(rest.map(async (ref) => readings.set(keyOf(ref), await this.get(ref))));
    };
    await Promise.all(groupBy(refs, ({ apiVersion, kind }) => `${apiVersion} ${kind}`).map(readKind));
    return readings;
  }

  get(ref: Ref): Promise<Reading> {
    return this.cluster.get(ref).catch((error: unknown) => (forbidden(error) ? error : Promise.reject(error as Error)));
  }

  /** A Namespace is read once in a run, unless it is missing. */
  async namespace(name: string): Promise<Reading> {
    const reading = this.namespaces.get(name) ?? this.get({ apiVersion: "v1", kind: "Namespace", name });
    this.namespaces.set(name, reading);
    if (!(await reading)) this.namespaces.delete(name);
    return reading;
  }

  /**
   * For the one object of a new resource. Once many have asked for a kind, they share a list of its names, and so cost no
   * round trip each. The answer may be seconds old, which does for a create: that fails if the object has appeared.
   */
  async wasJustMissing(ref: Ref): Promise<boolean> {
    const key = [ref.apiVersion, ref.kind, ref.namespace].join(" ");
    const entry = this.names.get(key) ?? { asked: 0, since: 0 };
    this.names.set(key, entry);
    if (++entry.asked > FEW && Date.now() - entry.since > SHARED_FOR)
      Object.assign(entry, { since: Date.now(), list: this.list([ref], { metadataOnly: true }) });
    return (await entry.list)?.has(keyOf(ref)) === false;
  }

  /** Lists the kind of these objects in their namespaces. Undefined if we may not. */
  async list(refs: readonly Ref[], options: ListOptions): Promise<Listed | undefined> {
    const [type] = refs;
    if (!type) return new Map();
    const namespaces = [...new Set(refs.map(({ namespace }) => namespace))];
    const listIn = (scopes: (string | undefined)[]) =>
      Promise.all(scopes.map((namespace) => this.cluster.list(type, { ...options, namespace }))).catch(
        (error: unknown) => {
          if (forbidden(error) || (isApiError(error) && error.code === 405)) return undefined;
          throw error;
        },
      );
    const lists = (namespaces.length > REPEATED ? await listIn([undefined]) : undefined) ?? (await listIn(namespaces));
    return lists && new Map(lists.flat().map((object) => [keyOf(refOf(object)), object]));
  }

  private sharedList(ref: Ref, labelSelector: string): Promise<Listed | undefined> | undefined {
    const { apiVersion, kind, namespace } = ref;
    const key = [apiVersion, kind, namespace, labelSelector].join(" ");
    let entry = this.shared.get(key);
    if (entry?.writes !== this.cluster.writes || Date.now() - entry.since > SHARED_FOR) {
      this.shared.set(key, (entry = { writes: this.cluster.writes, since: Date.now(), asked: 0 }));
    }
    if (++entry.asked >= REPEATED) entry.list ??= this.list([ref], { labelSelector });
    return entry.list;
  }
}
