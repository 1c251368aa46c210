// What is known of one Pulumi resource's objects, before and after they are planned.
import type { ReleaseChange } from "../helm/release/plan";
import type { Releases } from "../helm/release/resolve";
import type { Reading } from "../kube/reader";
import type { ChangeSet } from "../model/change-set";
import type { Program } from "../model/program";
import type { Access, ObjectRecord, State } from "../model/state";
import type { ObjectChange, Scope, Target } from "../plan/scope";

/** A resource's program, with the identity of each object settled. */
export interface ResolvedSet {
  readonly scope: Scope;
  readonly program: Program;
  readonly state?: State;
  readonly access: Access;
  /** The namespace of objects that name none. */
  readonly namespace: string;
  readonly targets: Target[];
  readonly releases: Releases;
}

export interface SetPlan extends ResolvedSet {
  readonly changes: ObjectChange[];
  readonly changeSet: ChangeSet;
  /** What happens to each Helm release that changes, by its name. */
  readonly releaseChanges: Map<string, ReleaseChange>;
  /** What the program no longer declares. It is removed last, by `planRemovals`. */
  readonly dropped: ObjectRecord[];
  /** Those of `dropped` that no revision uses. */
  readonly unreferenced: ObjectRecord[];
  /** Absent while the kubeconfig is unknown. */
  readonly readings?: Map<string, Reading>;
  /** Whether an up has anything to write, to the cluster or to the state. */
  readonly changed: boolean;
}
