// What owns and what uses what. It is pure: read.ts gives it the objects that a question needs.
import { endOf } from "../kinds/completion";
import { isStatefulSet } from "../kinds/kinds";
import { dig } from "../model/json";
import { groupKind, keyOf, refOf } from "../model/object";
import type { KubeDocument, Ref, Type } from "../model/object";
import {
  claimsOf,
  deletesClaims,
  holds,
  isClaim,
  isContainerKind,
  isReclaimed,
  ordinalsOf,
  ownerRefsOf,
  VOLUME,
} from "./owners";
import type { OwnerRef } from "./owners";
import { usesOf } from "./uses";
import type { Use } from "./uses";

/** A kind that could not be listed, in one namespace or anywhere. The graph knows nothing of its objects. */
export interface Unread extends Type {
  readonly namespace?: string;
  /** The server's error, unless we only lack the permission. */
  readonly failure?: string;
}

interface Absent {
  /** The APIs that are down, so that even their kinds are not known. */
  readonly unavailable?: readonly string[];
  /** The uids of owners that the server no longer has. */
  readonly goneOwners?: ReadonlySet<string>;
}

/** A delete, or with `after`, an update. */
export interface Write {
  readonly before: KubeDocument;
  readonly after?: KubeDocument;
}

export interface User {
  readonly object: KubeDocument;
  readonly use: Use;
}

/** Stands for an object of which only the name is known. */
export const stubOf = ({ apiVersion, kind, namespace, name }: Ref): KubeDocument => ({
  apiVersion,
  kind,
  metadata: { namespace, name },
});

const keyIn = (object: KubeDocument) => keyOf(refOf(object));

function indexBy<T>(entries: Iterable<readonly [string, T]>): Map<string, T[]> {
  const index = new Map<string, T[]>();
  for (const [key, value] of entries) {
    if (!index.get(key)?.push(value)) index.set(key, [value]);
  }
  return index;
}

/** All that `next` leads to from `start`, nearest first. Owners may form a cycle. */
function reach(start: readonly KubeDocument[], next: (object: KubeDocument) => KubeDocument[]): KubeDocument[] {
  const found = new Map(start.map((object) => [keyIn(object), object]));
  for (const object of found.values()) {
    for (const other of next(object)) if (!found.has(keyIn(other))) found.set(keyIn(other), other);
  }
  return [...found.values()];
}

export class Graph {
  private readonly byKey: Map<string, KubeDocument>;
  private readonly byUid: Map<string | undefined, KubeDocument>;
  private readonly byOwner: Map<string, KubeDocument[]>;
  private byUsed?: Map<string, User[]>;

  /** Of two objects with one name, the later counts. */
  constructor(
    objects: readonly KubeDocument[],
    readonly unread: readonly Unread[] = [],
    readonly absent: Absent = {},
  ) {
    this.byKey = new Map(objects.map((object) => [keyIn(object), object]));
    this.byUid = new Map(this.objects.map((object) => [object.metadata.uid, object]));
    this.byOwner = indexBy(
      this.objects.flatMap((object) => ownerRefsOf(object).map(({ uid }) => [uid, object] as const)),
    );
  }

  get objects(): KubeDocument[] {
    return [...this.byKey.values()];
  }

  get(ref: Ref): KubeDocument | undefined {
    return this.byKey.get(keyOf(ref));
  }

  /** The graph once these objects have been written. Each keeps the uid and the owners that it has. */
  with(planned: readonly KubeDocument[]): Graph {
    const written = planned.map((object) => ({
      ...object,
      metadata: { ...this.get(refOf(object))?.metadata, ...object.metadata },
    }));
    return new Graph([...this.objects, ...written], this.unread, this.absent);
  }

  /** What it owns by owner references, to any depth. */
  ownedBy(owner: KubeDocument): KubeDocument[] {
    return reach([owner], (object) => this.dependentsOf(object)).slice(1);
  }

  /** What owns it, to any depth, nearest first. A StatefulSet counts as the owner of its claims. */
  ownersOf(object: KubeDocument): KubeDocument[] {
    const makersOf = (claim: KubeDocument) => {
      const ordinal = Number(claim.metadata.name.split("-").at(-1));
      const makes = (set: KubeDocument) => claimsOf(set, [ordinal]).some((ref) => keyOf(ref) === keyIn(claim));
      return this.objects.filter((set) => isStatefulSet(set) && makes(set));
    };
    return reach([object], (one) => [...this.parentsOf(one), ...(isClaim(one) ? makersOf(one) : [])]).slice(1);
  }

  /** The pods of a workload of any kind. A Pod is its own. */
  podsOf(workload: KubeDocument): KubeDocument[] {
    return [workload, ...this.ownedBy(workload)].filter((object) => groupKind(object) === "Pod");
  }

  /** Whether it is being deleted, or has lost all its owners and is about to be. */
  isOnItsWayOut(object: KubeDocument): boolean {
    const isRead = ({ uid }: OwnerRef) => this.byUid.has(uid) || this.absent.goneOwners?.has(uid);
    const chain = reach([object], (one) => (one.metadata.deletionTimestamp ? [] : this.parentsOf(one)));
    const ends = chain.filter((one) => one.metadata.deletionTimestamp || this.parentsOf(one).length === 0);
    const goes = (one: KubeDocument) =>
      one.metadata.deletionTimestamp || (ownerRefsOf(one).length > 0 && ownerRefsOf(one).every(isRead));
    return ends.length > 0 && chain.every(goes);
  }

  /** Who names this object, once for each place. Old revisions and pods that have ended are among them. */
  usersOf(ref: Ref): User[] {
    this.byUsed ??= indexBy(
      this.objects.flatMap((object) => usesOf(object).map((use) => [keyOf(use.ref), { object, use }] as const)),
    );
    return this.byUsed.get(keyOf(ref)) ?? [];
  }

  /**
   * What Kubernetes deletes because of a write, to any depth and of any kind. An object with several owners goes only
   * with the last of them, so `mayGoToo` says which other objects the same run may delete.
   */
  lossOf({ before, after }: Write, mayGoToo: (object: KubeDocument) => boolean = () => false): KubeDocument[] {
    const start = after ? this.erasedBy(before, after) : [before];
    // Start from all that it leads to. Each object that turns out to stay may keep others.
    for (let lost = reach(start, (object) => this.takenWith(object)); ;) {
      const keys = new Set(lost.map(keyIn));
      const isGoing = (object: KubeDocument) => keys.has(keyIn(object)) || mayGoToo(object);
      lost = reach(start, (object) =>
        this.takenWith(object).filter((other) => holds(object, refOf(other)) || !this.keepsAnOwner(other, isGoing)),
      );
      if (lost.length === keys.size) return after ? lost : lost.slice(1);
    }
  }

  private dependentsOf({ metadata }: KubeDocument): KubeDocument[] {
    return this.byOwner.get(metadata.uid ?? "") ?? [];
  }

  private parentsOf(object: KubeDocument): KubeDocument[] {
    return ownerRefsOf(object).flatMap(({ uid }) => this.byUid.get(uid) ?? []);
  }

  /** What goes at once if this goes and nothing else owns it. */
  private takenWith(object: KubeDocument): KubeDocument[] {
    const contents = isContainerKind(object) ? this.objects.filter((other) => holds(object, refOf(other))) : [];
    // The controller takes a moment to put its owner reference on them.
    const claims = deletesClaims(object, "whenDeleted") ? claimsOf(object, ordinalsOf(object)) : [];
    const volume = isClaim(object) && this.get({ ...VOLUME, name: `${dig(object, "spec", "volumeName")}` });
    return [
      ...this.dependentsOf(object),
      ...contents,
      ...claims.flatMap((claim) => this.get(claim) ?? []),
      ...(volume && isReclaimed(volume) ? [volume] : []),
    ].filter(({ metadata }) => !metadata.deletionTimestamp);
  }

  /** Whether a chain of owners that stay leads from it to an object that has none. */
  private keepsAnOwner(object: KubeDocument, isGoing: (object: KubeDocument) => boolean): boolean {
    if (ownerRefsOf(object).length < 2) return false;
    const containers = this.objects.filter((other) => isContainerKind(other) && isGoing(other));
    const goes = (one: KubeDocument) =>
      isGoing(one) || one.metadata.deletionTimestamp || containers.some((container) => holds(container, refOf(one)));
    const owners = reach(this.parentsOf(object), (one) => (goes(one) ? [] : this.parentsOf(one)));
    return owners.some((owner) => !goes(owner) && ownerRefsOf(owner).length === 0);
  }

  /** The updates that delete something: a StatefulSet gives up replicas, or a released volume is to be reclaimed. */
  private erasedBy(before: KubeDocument, after: KubeDocument): KubeDocument[] {
    if (deletesClaims(after, "whenScaled")) {
      const staying = new Set(ordinalsOf(after));
      const leaving = ordinalsOf(before).filter((ordinal) => !staying.has(ordinal));
      return claimsOf(before, leaving).map((claim) => this.get(claim) ?? stubOf(claim));
    }
    const isReleased = ["Released", "Failed"].includes(`${dig(before, "status", "phase")}`);
    return isReleased && !isReclaimed(before) && isReclaimed(after) ? [before] : [];
  }
}

/** Whether it has pods now, or starts them by itself. An old revision does neither. */
export function isActive(object: KubeDocument): boolean {
  if (object.metadata.deletionTimestamp || endOf(object) || object.kind === "ControllerRevision") return false;
  return object.kind !== "ReplicaSet" || dig(object, "spec", "replicas") !== 0;
}
