import type { ClusterSession } from "../kube/session";
import type { KubeDocument } from "../model/object";
import type { ChangeSet, Outcome } from "../model/change-set";
import type { Activity } from "./activity";
import type { EndedPods } from "./ended-pods";

/**
 * Plans the operations with this key against the cluster as it is now, with the object's own plan first. Undefined if
 * they are never planned again, and a conflict is an error.
 */
export type PlanAgain = (key: string, attempt: number, soFar: Outcome) => Promise<ChangeSet | undefined>;

/** What carrying out a ChangeSet needs from its caller. */
export interface ApplyContext {
  readonly session: ClusterSession;
  /** The value of the stack label, which keeps lists small. */
  readonly stack: string;
  /** The id of the resource. */
  readonly owner: string;
  /** Aborted when the user cancels the run. */
  readonly signal: AbortSignal;
  /** Shared by all the resources of the run. */
  readonly activity: Activity;
  /** Shared too. */
  readonly endedPods: EndedPods;
  /** A failure is not left for the next up, so its error gives no advice about that. */
  readonly rollsBack?: boolean;
  /** Shows progress and warnings. */
  say(line: string): void;
  /** Shows a line unless this run has shown it before. */
  warnOnce(line: string): void;
  /**
   * Gives a function that takes secrets out of what the cluster says about the object with this key. Our `ownWords` can
   * hold no other resource's secret, so nothing has to be decrypted for them.
   */
  masker(key: string, ownWords?: boolean): Promise<(text: string) => string>;
  /** Has these live Secrets masked too, such as those that a pod is given and that are not the stack's. */
  learnSecrets(secrets: readonly KubeDocument[]): void;
  readonly planAgain: PlanAgain;
}
