import type { ClusterSession } from "../kube/session";
import type { ChangeSet } from "../model/change-set";

/** What carrying out a ChangeSet needs from its caller. */
export interface ApplyContext {
  readonly session: ClusterSession;
  /** The value of the stack label, which keeps lists small. */
  readonly stack: string;
  /** Aborted when the user cancels the run. */
  readonly signal: AbortSignal;
  /** Shows progress and warnings. */
  say(line: string): void;
  /** Gives a function that takes secrets out of what the cluster says about the object with this key. */
  masker(key: string): Promise<(text: string) => string>;
  /** A new plan for the writes to one object, whose plan is outdated. Without it, a conflict is an error. */
  planAgain?(key: string, attempt: number): Promise<ChangeSet>;
}
