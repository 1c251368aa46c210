import type { Ref } from "./object";

/** What a rollback has reached. */
export interface RollbackSummary {
  readonly putBack: Ref[];
  /** The failed up had created them. */
  readonly deleted: Ref[];
  /** They stay as the failed up left them, in whole or in part. */
  readonly staying: { readonly ref: Ref; readonly reason: string }[];
  /** All that could go back has. */
  readonly isComplete: boolean;
  /** They were not ready before the up either, and were not awaited. */
  readonly unreadyBefore: Ref[];
  /** Undefined if nothing was awaited. */
  readonly isReady?: boolean;
  readonly failure?: string;
}
