import type { Ref } from "./object";

/** An object that stays as the failed up left it, in whole or in part. */
export interface Staying {
  readonly ref: Ref;
  readonly reason: string;
}

/** What a rollback has reached. */
export interface RollbackSummary {
  readonly putBack: Ref[];
  /** The failed up had created them. */
  readonly deleted: Ref[];
  readonly staying: Staying[];
  /** All that could go back has. */
  readonly isComplete: boolean;
  /** They were not ready before the up either, and were not awaited. */
  readonly unreadyBefore: Ref[];
  /** Undefined if nothing was awaited. */
  readonly isReady?: boolean;
  readonly failure?: string;
}
