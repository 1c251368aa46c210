// Where one wait stands.
import type { Trouble } from "../health/trouble";
import type { WaitOperation } from "../model/change-set";
import type { KubeDocument } from "../model/object";

/** Why a wait is not over. */
export interface Verdict {
  readonly reason: string;
  readonly failed?: boolean;
  /** Those of its pods. Absent if they were not looked at. */
  readonly troubles?: readonly Trouble[];
  /** It has a broken pod, so it is not on its way to anything that another pod could be waiting for. */
  readonly stuck?: boolean;
  /** All is well and only has to stay so, for which it may run this many milliseconds past its timeout. */
  readonly overtime?: number;
  /** It may be waiting for what comes after it, so it is left unfinished once only its like remain. */
  readonly yields?: boolean;
  /** The next look should come no later than this, in milliseconds. */
  readonly recheckIn?: number;
}

export interface Open extends Verdict {
  readonly operation: WaitOperation;
  readonly live?: KubeDocument;
}
